/// <reference lib="dom" />

/** The chosen tabs, filters and orders. They live in the address, so Back, a reload and a bookmark all bring them back. */
export interface State {
  get(name: string): string;
  /** An empty value is the default. With `push`, Back undoes the change. */
  set(changes: Record<string, string>, options?: { push?: boolean }): void;
  /** Calls the listener now, and after every change. */
  watch(listener: () => void): void;
}

export function pageState(): State {
  const read = () => new URLSearchParams(location.hash.slice(1));
  const listeners: (() => void)[] = [];
  const tell = () => listeners.forEach((listener) => listener());
  let values = read();
  addEventListener("popstate", () => {
    values = read();
    tell();
  });
  return {
    get: (name) => values.get(name) ?? "",
    set(changes, { push = false } = {}) {
      for (const [name, value] of Object.entries(changes)) value ? values.set(name, value) : values.delete(name);
      try {
        history[push ? "pushState" : "replaceState"](null, "", `#${values}`);
      } catch {
        // A frame without an address of its own, as in a notebook, has no history to keep it in.
      }
      tell();
    },
    watch(listener) {
      listeners.push(listener);
      listener();
    },
  };
}
