/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { State } from "./state.ts";

/** Tabs, by click or by arrow keys, Home and End. */
export function tabLists(state: State): void {
  for (const list of document.querySelectorAll<HTMLElement>("[role=tablist]")) {
    const tabs = [...list.querySelectorAll("button")];
    state.watch(() => {
      const chosen = tabs[Number(state.get(list.id))] ?? tabs[0];
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        tab.tabIndex = tab === chosen ? 0 : -1;
        document.getElementById(tab.getAttribute("aria-controls")!)!.toggleAttribute("hidden", tab !== chosen);
      }
    });
    const select = (tab: HTMLButtonElement) => {
      state.set({ [list.id]: String(tabs.indexOf(tab) || "") });
      tab.focus();
    };
    tabs.forEach((tab, i) => {
      tab.addEventListener("click", () => select(tab));
      tab.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[event.key];
        if (to === undefined || event.altKey || event.metaKey) return;
        event.preventDefault();
        select(tabs.at(to)!);
      });
    });
  }
}

/** Each section's links to its blocks, the buttons that show the rest of a list, and those that filter a table. */
export function shortcuts(): void {
  for (const nav of document.querySelectorAll("nav")) {
    const headings = [...nav.parentElement!.querySelectorAll("h3")];
    for (const title of new Set(headings.map(({ textContent }) => textContent))) {
      const button = nav.appendChild(Object.assign(document.createElement("button"), { textContent: title }));
      button.addEventListener("click", () => {
        // Tabs may hold several blocks of one title.
        const heading = headings.find((one) => one.textContent === title && !one.closest("[hidden]"));
        heading?.setAttribute("tabindex", "-1");
        heading?.focus({ preventScroll: true });
        heading?.parentElement?.scrollIntoView();
      });
    }
  }
  for (const button of document.querySelectorAll<HTMLElement>(".all")) {
    const rest = button.previousElementSibling as HTMLElement;
    const unfold = () => [rest.hidden, button.hidden] = [false, true];
    rest.addEventListener("reveal", unfold);
    button.addEventListener("click", () => {
      unfold();
      rest.querySelector("button")?.focus();
    });
  }
  for (const link of document.querySelectorAll<HTMLElement>("[data-filter]")) {
    link.addEventListener("click", () => {
      let section = link.parentElement;
      while (section && !section.querySelector(".items")) section = section.parentElement;
      section?.querySelector(".items")?.dispatchEvent(new CustomEvent("filter", { detail: link.dataset.filter }));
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
