/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// Each function here is sent to the browser as its own source, so it may use nothing from outside its body.

/** Tabs, by click or by arrow keys, Home and End. */
export function tabLists(): void {
  for (const list of document.querySelectorAll<HTMLElement>("[role=tablist]")) {
    const tabs = [...list.querySelectorAll("button")];
    const select = (chosen: HTMLElement) => {
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        tab.tabIndex = tab === chosen ? 0 : -1;
        document.getElementById(tab.getAttribute("aria-controls")!)!.hidden = tab !== chosen;
      }
      chosen.focus();
    };
    tabs.forEach((tab, i) => {
      tab.addEventListener("click", () => select(tab));
      tab.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        select(tabs.at(to)!);
      });
    });
  }
}

/** The dialog that an id opens. The arrow keys step through the ids of the same list or table. */
export function detailDialog(): void {
  const dialog = document.querySelector("dialog")!;
  let opener: HTMLElement;
  const open = (button: HTMLElement) => {
    opener = button;
    const templates = button.dataset.open!.split(" ").map((key) =>
      document.querySelector<HTMLTemplateElement>(`#detail${key}`)!
    );
    dialog.querySelector("h2")!.textContent = button.textContent;
    dialog.querySelector(".articles")!.replaceChildren(...templates.map(({ content }) => content.cloneNode(true)));
    if (!dialog.open) dialog.showModal();
  };
  const step = (by: number) => {
    const all = opener.closest("tbody, .cards")!.querySelectorAll<HTMLElement>("[data-open]:enabled");
    const shown = [...all].filter((button) => !button.closest("[hidden]"));
    open(shown.at((shown.indexOf(opener) + by) % shown.length)!);
  };
  document.addEventListener("click", ({ target }) => {
    const element = target as HTMLElement;
    const card = element.closest("img")?.closest("tr, .case");
    const button = card?.querySelector<HTMLElement>("[data-open]:enabled") ??
      element.closest<HTMLElement>("[data-open]");
    if (button) open(button);
    else if (element.dataset.step) step(Number(element.dataset.step));
    else if (element === dialog || element.id === "close") dialog.close();
  });
  dialog.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
  });
  dialog.addEventListener("close", () => opener.focus());
}

/** Fills in pictures as they come to be shown, so that a large report opens without decoding them all. */
export function lazyPictures(): void {
  const sources: string[] = JSON.parse(document.getElementById("pictures")!.textContent!);
  const fill = () => {
    for (const image of document.querySelectorAll<HTMLImageElement>("img:not([src])")) {
      if (image.closest("[hidden]")) continue;
      const source = sources[Number(image.dataset.picture)];
      if (source.startsWith("data:")) image.src = source;
      else image.replaceWith(Object.assign(document.createElement("span"), { className: "absent", title: source }));
    }
  };
  new MutationObserver(fill).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
  fill();
}

/** Each section's links to its blocks, and the buttons that show the rest of a list. */
export function shortcuts(): void {
  for (const nav of document.querySelectorAll("nav")) {
    const headings = [...nav.parentElement!.querySelectorAll("h3")];
    for (const title of new Set(headings.map(({ textContent }) => textContent))) {
      const button = nav.appendChild(Object.assign(document.createElement("button"), { textContent: title }));
      button.addEventListener("click", () => {
        // Tabs may hold several blocks of one title.
        const heading = headings.find((one) => one.textContent === title && !one.closest("[hidden]"))!;
        heading.tabIndex = -1;
        heading.focus({ preventScroll: true });
        heading.scrollIntoView();
      });
    }
  }
  for (const button of document.querySelectorAll<HTMLElement>(".all")) {
    button.addEventListener("click", () => {
      const rest = button.previousElementSibling as HTMLElement;
      [rest.hidden, button.hidden] = [false, true];
      rest.querySelector("button")?.focus();
    });
  }
}

/** The button that swaps light and dark. Until it is pressed, the page follows the system. */
export function themeButton(): void {
  const { style } = document.documentElement;
  document.getElementById("theme")!.addEventListener("click", () => {
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  });
}
