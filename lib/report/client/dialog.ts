// The dialog that shows an item's details. The arrow keys step through the list or table that it was opened from.
import { cloneTemplate, closest, create, detailPieces, find, findAll } from "./dom.ts";
import { imageFor, loadLargeImage } from "./images.ts";
import { writeHistory } from "./state.ts";
import { type CaptionedImage, largeFigure, showInViewer } from "./viewer.ts";

const OPENER = "[data-open]:enabled";
/** The state of the history entry that opening the dialog adds, so that Back closes the dialog. */
const OPEN_STATE = "dialog";

const dialog = find<HTMLDialogElement>("dialog");
/** The buttons of all the items that the dialog can step through, and the index of the one that it shows. */
let openers: HTMLElement[] = [];
let current = 0;
/** The metric whose picture is shown. If it is undefined, each item shows the picture of its worst score. */
let chosenMetric: string | undefined;

export function setUpDialog(): void {
  find("main").addEventListener("click", openClickedItem);
  // A drag that ends on the backdrop also counts as a click on the dialog, and must not close it.
  let pressed: EventTarget | null = null;
  dialog.addEventListener("pointerdown", ({ target }) => pressed = target);
  dialog.addEventListener("click", (event) => {
    const button = closest(event, "button");
    const isOnBackdrop = event.target === dialog && pressed === dialog;
    if (isOnBackdrop || button?.id === "close") dialog.close();
    else if (button?.dataset.step) show(current + Number(button.dataset.step));
    else if (button?.dataset.metric) {
      chosenMetric = button.dataset.metric;
      showMetricPictures();
      scrollToPicture(button.closest("article")!);
    }
  });
  dialog.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
    const element = target as HTMLElement;
    const needsArrows = element.matches("select, [type=range]") || element.scrollWidth > element.clientWidth + 1;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step && !needsArrows && !altKey && !metaKey) show(current + step);
  });
  dialog.addEventListener("close", () => {
    if (history.state === OPEN_STATE) history.back();
    openers[current].closest("tr, .case")?.scrollIntoView({ block: "nearest" });
    openers[current].focus({ preventScroll: true });
  });
  addEventListener("popstate", () => {
    if (history.state !== OPEN_STATE) {
      dialog.close();
      // The browser restores the scroll position just after this event.
      setTimeout(() => history.scrollRestoration = "auto");
    } else if (!dialog.open) show(current);
  });
}

function openClickedItem(event: Event): void {
  const isOnContent = closest(event, "td, img, .tags") && !closest(event, "button") && getSelection()!.isCollapsed;
  if (!isOnContent && !closest(event, OPENER)) return;
  const opener = closest(event, "tr, .case")?.querySelector<HTMLElement>(OPENER);
  if (!opener) return;
  const list = opener.closest("tbody, .cards")!;
  const headings = list.closest("table")?.rows[0];
  const clickedMetric = headings?.cells[closest<HTMLTableCellElement>(event, "td")!.cellIndex].dataset.metric;
  const sortedMetric = headings?.querySelector<HTMLElement>("[aria-sort]")?.dataset.metric;
  chosenMetric = clickedMetric ?? sortedMetric ?? closest(event, ".case")?.dataset.metric;
  openers = findAll(OPENER, list).filter((button) => !button.closest(".unmatched"));
  if (history.state !== OPEN_STATE) {
    // Closing the dialog scrolls to the item that it reached, and going back must not undo that.
    history.scrollRestoration = "manual";
    writeHistory("pushState", OPEN_STATE);
  }
  show(openers.indexOf(opener));
  dialog.scrollTop = 0;
  if (clickedMetric) scrollToPicture(dialog);
}

function show(index: number): void {
  const opener = openers[index];
  if (!opener) return;
  current = index;
  find("h2", dialog).textContent = opener.textContent;
  find("output", dialog).textContent = `${index + 1} of ${openers.length}`;
  find("[data-step='-1']", dialog).ariaDisabled = String(index === 0);
  find("[data-step='1']", dialog).ariaDisabled = String(index === openers.length - 1);
  find(".articles", dialog).innerHTML = detailPieces(opener).join("");
  // Each line gets an element, which the style sheet numbers.
  for (const code of findAll("pre.code", dialog)) {
    code.replaceChildren(...code.textContent!.split(/(?<=\n)/).map((textContent) => create("span", { textContent })));
  }
  showImages();
  showMetricPictures();
  document.querySelector(".current")?.classList.remove("current");
  opener.closest("tr, .case")?.classList.add("current");
  opener.dispatchEvent(new Event("reveal", { bubbles: true }));
  if (!dialog.open) dialog.showModal();
  else if (!dialog.contains(document.activeElement)) find("#close").focus({ preventScroll: true });
}

/** Hands the items' images to the viewer, each once. A caption that would be ambiguous gains its item's name. */
function showImages(): void {
  const images = findAll(".articles figure", dialog).map((figure) => {
    const element = figure.querySelector("img");
    const image = element ? imageFor(element) : { absent: find(".absent", figure).title };
    const itemName = find("h4 span", figure.closest("article")!).textContent;
    return { image, caption: find("figcaption", figure).textContent!, itemName };
  });
  const distinct = images.filter(({ image }, i) => i === images.findIndex((other) => other.image === image));
  const captioned = distinct.map(({ image, caption, itemName }): CaptionedImage => {
    const isAmbiguous = distinct.filter((other) => other.caption === caption).length > 1;
    return { image, caption: isAmbiguous ? `${caption} of ${itemName}` : caption };
  });
  // When several replies have renders, each render stays beside its reply, so that it can't be taken for another's.
  const staysInItems = findAll(".beside", dialog).length > 1;
  if (!staysInItems) { for (const figures of findAll(".articles .figures", dialog)) figures.remove(); }
  for (const element of findAll<HTMLImageElement>(".articles img", dialog)) loadLargeImage(element, imageFor(element));
  showInViewer(captioned, { showsSideBySide: !staysInItems });
}

/** Shows the chosen metric's picture under each item's scores. */
function showMetricPictures(): void {
  const metric = chosenMetric ?? dialog.querySelector<HTMLElement>(".scores .worst")?.dataset.metric;
  for (const previous of findAll(".explanation", dialog)) previous.remove();
  for (const scores of findAll(".scores:has(button)", dialog)) {
    const buttons = findAll("button", scores);
    const chosen = buttons.find(({ dataset }) => dataset.metric === metric) ?? buttons[0];
    for (const button of buttons) button.ariaPressed = String(button === chosen);
    const caption = `How ${chosen.dataset.metric} was computed`;
    const explanation = cloneTemplate("explanation");
    find("h5", explanation).textContent = caption;
    explanation.append(largeFigure([{ caption, image: imageFor(chosen) }]));
    scores.after(explanation);
  }
}

/** Scrolls to the first metric's picture in `root`, and again once the picture has loaded and its height is known. */
function scrollToPicture(root: Element): void {
  const explanation = root.querySelector(".explanation");
  const scroll = () => explanation?.scrollIntoView({ block: "nearest" });
  explanation?.querySelector("img")?.addEventListener("load", scroll, { once: true });
  scroll();
}
