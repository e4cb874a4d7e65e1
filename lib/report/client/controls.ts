import { create, find, findAll } from "./dom.ts";
import { setState, watchState } from "./state.ts";

const THEME_KEY = "uieval-report-theme";

/** Switches a list's tabs on a click, the arrow keys, Home and End. */
export function setUpTabs(list: HTMLElement): void {
  const tabs = findAll("button", list);
  watchState(list.id, (index) => {
    const chosen = tabs[Number(index)] ?? tabs[0];
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      document.getElementById(tab.getAttribute("aria-controls")!)!.hidden = tab !== chosen;
    }
  });
  const select = (tab: HTMLElement) => {
    setState(list.id, String(tabs.indexOf(tab) || ""));
    tab.focus();
  };
  tabs.forEach((tab, i) => {
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      select(tabs.at(next)!);
    });
  });
}

/** Fills each section's `nav` with links to its blocks, and connects the links that filter a table. */
export function setUpSectionLinks(): void {
  for (const nav of findAll("nav")) {
    const headings = findAll("h3", nav.parentElement!);
    for (const title of new Set(headings.map(({ textContent }) => textContent))) {
      nav.appendChild(create("button", { textContent: title })).addEventListener("click", () => {
        // Nested tabs can hold several blocks with the same title.
        const heading = headings.find((h3) => h3.textContent === title && !h3.closest("[hidden]"));
        heading?.setAttribute("tabindex", "-1");
        heading?.focus({ preventScroll: true });
        heading?.parentElement?.scrollIntoView();
      });
    }
  }
  for (const link of findAll("[data-filter]")) {
    link.addEventListener("click", () => {
      let section = link.parentElement;
      while (section && !section.querySelector(".items")) section = section.parentElement;
      section?.querySelector(".items")?.dispatchEvent(new CustomEvent("filter", { detail: link.dataset.filter }));
    });
  }
}

/** Shows the rest of a list when its button is clicked, or when the dialog steps to a hidden card. */
export function setUpFoldedLists(): void {
  for (const button of findAll(".unfold")) {
    const rest = button.previousElementSibling as HTMLElement;
    const unfold = () => {
      rest.hidden = false;
      button.hidden = true;
    };
    rest.addEventListener("reveal", unfold);
    button.addEventListener("click", () => {
      unfold();
      find("button, select", rest).focus();
    });
  }
}

/** Switches between light and dark, and remembers the choice. Until then the page follows the system. */
export function setUpThemeButton(): void {
  const { dataset } = document.documentElement;
  const withStorage = (use: (storage: Storage) => void) => {
    try {
      use(localStorage);
    } catch {
      // A sandboxed frame has no storage, so the choice lasts only until a reload.
    }
  };
  withStorage((storage) => dataset.theme = storage.getItem(THEME_KEY) ?? "");
  find("#theme").addEventListener("click", () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, dataset.theme!));
  });
}
