/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { LargeFigure, Shown } from "./viewer.ts";

/** The dialog that an id opens. The arrow keys step through the same list or table, which keeps pace behind it. */
export function detailDialog(dialog: HTMLDialogElement, view: (all: Shown[]) => void, largeFigure: LargeFigure): void {
  const part = (selector: string) => dialog.querySelector<HTMLElement>(selector)!;
  const OPENER = "[data-open]:enabled";
  let openers: HTMLElement[] = [];
  let at = 0;
  /** The metric whose picture is shown. Without one, each item shows its worst. */
  let metric: string | undefined;

  /** Takes the pictures out of the items' details, each once, and names the item where captions alone would not do. */
  const takePictures = (): Shown[] => {
    const found = [...dialog.querySelectorAll<HTMLElement>(".articles .figures figure")].map((figure) => {
      const index = figure.querySelector("img")?.dataset.picture;
      const [caption, owner] = [figure.querySelector("figcaption"), figure.closest("article")!.querySelector("h4")];
      return {
        picture: index ? Number(index) : figure.querySelector<HTMLElement>(".absent")!.title,
        caption: caption!.textContent!,
        owner: owner?.firstChild?.textContent?.trim(),
      };
    });
    for (const figures of dialog.querySelectorAll(".articles .figures")) figures.remove();
    const distinct = found.filter((one, i) =>
      typeof one.picture === "string" || i === found.findIndex(({ picture }) => picture === one.picture)
    );
    return distinct.map(({ picture, caption, owner }) => {
      const isAmbiguous = distinct.filter((other) => other.caption === caption).length > 1;
      return { picture, caption: isAmbiguous ? `${caption} of ${owner}` : caption };
    });
  };

  const explain = () => {
    const name = metric ?? dialog.querySelector<HTMLElement>(".scores .worst")?.dataset.metric;
    for (const old of dialog.querySelectorAll(".explanation")) old.remove();
    for (const scores of dialog.querySelectorAll(".scores:has(button)")) {
      const buttons = [...scores.querySelectorAll<HTMLElement>("button")];
      const chosen = buttons.find(({ dataset }) => dataset.metric === name) ?? buttons[0];
      for (const button of buttons) button.ariaPressed = String(button === chosen);
      const box = document.querySelector<HTMLTemplateElement>("#explanation")!.content.firstElementChild!
        .cloneNode(true) as HTMLElement;
      const caption = `How ${chosen.dataset.metric} came about`;
      box.querySelector("h5")!.textContent = caption;
      box.append(largeFigure([{ caption, picture: Number(chosen.dataset.picture) }]));
      scores.after(box);
    }
  };

  /** Error messages name a line. */
  const numberLines = (code: Element) => {
    const lines = code.textContent!.split(/(?<=\n)/);
    code.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
  };

  /** Scrolls to a metric's picture, and again once its height is known. */
  const reach = (box: Element | null) => {
    const scroll = () => box?.scrollIntoView({ block: "nearest" });
    box?.querySelector("img")?.addEventListener("load", scroll, { once: true });
    scroll();
  };

  const show = (index: number) => {
    const opener = openers[at = index];
    const details = opener.dataset.open!.split(" ").map((key) => document.getElementById(`detail${key}`)!.textContent);
    part("h2").textContent = opener.textContent;
    part("output").textContent = `${at + 1} of ${openers.length}`;
    part("[data-step='-1']").ariaDisabled = String(at === 0);
    part("[data-step='1']").ariaDisabled = String(at === openers.length - 1);
    // This is the report's own markup, in which all other text has been escaped.
    part(".articles").innerHTML = details.join("");
    dialog.querySelectorAll("pre.code").forEach(numberLines);
    view(takePictures());
    explain();
    document.querySelector(".current")?.classList.remove("current");
    opener.closest("tr, .case")?.classList.add("current");
    opener.dispatchEvent(new Event("reveal", { bubbles: true }));
    if (!dialog.open) dialog.showModal();
    else if (!dialog.contains(document.activeElement)) part("#close").focus({ preventScroll: true });
  };
  const step = (by: number) => openers[at + by] && show(at + by);

  document.querySelector("main")!.addEventListener("click", ({ target }) => {
    const element = target as HTMLElement;
    const isAsked = element.closest(OPENER) ||
      element.closest("td, img, .tags") && !element.closest("button") && getSelection()!.isCollapsed;
    const opener = isAsked && element.closest("tr, .case")?.querySelector<HTMLElement>(OPENER);
    if (!opener) return;
    const list = opener.closest("tbody, .cards")!;
    const headings = list.closest("table")?.rows[0];
    const column = headings?.cells[element.closest("td")!.cellIndex];
    const about = [column, headings?.querySelector<HTMLElement>("[aria-sort]"), opener.closest<HTMLElement>(".case")];
    metric = about.map((one) => one?.dataset.metric).find(Boolean);
    openers = [...list.querySelectorAll<HTMLElement>(OPENER)].filter((one) => !one.closest(".unmatched"));
    show(openers.indexOf(opener));
    dialog.scrollTop = 0;
    if (column?.dataset.metric) reach(dialog.querySelector(".explanation"));
  });
  // A drag that ends on the backdrop is a click on the dialog too.
  let pressed: EventTarget | null = null;
  dialog.addEventListener("pointerdown", ({ target }) => pressed = target);
  dialog.addEventListener("click", ({ target }) => {
    const button = (target as HTMLElement).closest("button");
    if (target === dialog && pressed === dialog || button?.id === "close") dialog.close();
    else if (button?.dataset.step) step(Number(button.dataset.step));
    else if (button?.dataset.metric) {
      metric = button.dataset.metric;
      explain();
      reach(button.closest("article")!.querySelector(".explanation"));
    }
  });
  dialog.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
    const element = target as HTMLElement;
    const usesArrows = element.matches("select, [type=range]") || element.scrollWidth > element.clientWidth + 1;
    if (!usesArrows && !altKey && !metaKey && /^Arrow(Left|Right)$/.test(key)) step(key === "ArrowLeft" ? -1 : 1);
  });
  dialog.addEventListener("close", () => {
    openers[at].closest("tr, .case")?.scrollIntoView({ block: "nearest" });
    openers[at].focus({ preventScroll: true });
  });
  addEventListener("popstate", () => dialog.close());
}
