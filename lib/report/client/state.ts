// Keeps the chosen tabs, filters and sort orders in the URL's fragment, so that Back, a reload and a bookmark restore them.

const listeners: (() => void)[] = [];
let values = new URLSearchParams(location.hash.slice(1));

addEventListener("popstate", () => {
  values = new URLSearchParams(location.hash.slice(1));
  for (const listener of listeners) listener();
});

/** Sets a value, or removes it if it is empty. With `push`, Back undoes the change. */
export function setState(name: string, value: string, { push = false } = {}): void {
  value ? values.set(name, value) : values.delete(name);
  writeHistory(push ? "pushState" : "replaceState", null);
  for (const listener of listeners) listener();
}

/** Calls `listener` with a value now, and again whenever that value changes. */
export function watchState(name: string, listener: (value: string) => void): void {
  let last: string | undefined;
  const check = () => {
    const value = values.get(name) ?? "";
    if (value !== last) listener(last = value);
  };
  listeners.push(check);
  check();
}

export function writeHistory(method: "pushState" | "replaceState", data: unknown): void {
  try {
    history[method](data, "", `#${values}`);
  } catch {
    // A frame without a URL of its own, as in a notebook, may not write history.
  }
}
