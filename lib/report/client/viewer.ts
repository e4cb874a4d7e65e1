// The dialog's images: side by side, or two of them under a slider, as an overlay or as their difference.
import type { PageImage } from "../page-image.ts";
import { cloneTemplate, create, find, findAll } from "./dom.ts";
import { loadLargeImage } from "./images.ts";

export interface CaptionedImage {
  caption: string;
  image: PageImage;
}

const viewer = find(".viewer");
const modeButtons = findAll("button[data-mode]", viewer);
const pairMenus = findAll<HTMLSelectElement>("select", viewer);
const slider = find<HTMLInputElement>("[type=range]", viewer);
const stretchOption = find("label", viewer);
const notice = find(".notices", viewer);

let chosenMode = "side";
/** The captions that the user chose in the two menus. They stay chosen from item to item. */
let chosenPair: string[] = [];
let shown = { images: [] as CaptionedImage[], showsSideBySide: true };

export function setUpViewer(): void {
  for (const button of modeButtons) {
    button.addEventListener("click", () => {
      chosenMode = button.dataset.mode!;
      draw();
    });
  }
  find(".pair", viewer).addEventListener("change", () => {
    chosenPair = pairMenus.map(({ value }) => value);
    draw();
  });
  slider.addEventListener("input", moveDivider);
  moveDivider();
}

/** Shows an item's images. Without `showsSideBySide`, the viewer only offers the views that compare two of them. */
export function showInViewer(images: CaptionedImage[], { showsSideBySide }: { showsSideBySide: boolean }): void {
  shown = { images, showsSideBySide };
  pairMenus.forEach((menu, side) => {
    menu.replaceChildren(...images.map(({ caption }) => create("option", { textContent: caption, value: caption })));
    const chosen = images.findIndex(({ caption }) => caption === chosenPair[side]);
    const firstOrLast = side === 0 ? 0 : images.length - 1;
    menu.selectedIndex = chosen >= 0 ? chosen : firstOrLast;
  });
  viewer.style.removeProperty("--zoom");
  viewer.classList.remove("zoomed");
  draw();
}

function moveDivider(): void {
  viewer.style.setProperty("--at", `${slider.value}%`);
}

function draw(): void {
  const { images, showsSideBySide } = shown;
  const canCompare = images.length > 1 && images.some(({ image }) => !image.absent);
  const requestedMode = canCompare ? chosenMode : "side";
  const pair = requestedMode === "side" ? [] : pairMenus.map(({ selectedIndex }) => images[selectedIndex]);
  // Substituting another image for an absent one would show a difference that the user did not ask for.
  const lacking = pair.find(({ image }) => image.absent);
  const mode = lacking ? "side" : requestedMode;
  notice.hidden = !lacking;
  notice.textContent = lacking ? `Nothing to compare. ${lacking.caption}: ${lacking.image.absent}.` : "";

  const sideBySide = () => showsSideBySide ? images.map((image) => largeFigure([image])) : [];
  const figures = mode === "side" ? sideBySide() : [pairFigure(pair, mode)];
  find(".panes", viewer).replaceChildren(...figures);
  viewer.dataset.mode = mode;
  viewer.hidden = figures.length === 0 && !canCompare;
  for (const button of modeButtons) button.ariaPressed = String(button.dataset.mode === requestedMode);
  find(".modes", viewer).hidden = !canCompare;
  find(".pair", viewer).hidden = requestedMode === "side" || images.length < 3;
  find(".zoom", viewer).hidden = !viewer.querySelector("img");
  slider.hidden = mode !== "slider" && mode !== "overlay";
  stretchOption.hidden = true;
}

function pairFigure(pair: CaptionedImage[], mode: string): HTMLElement {
  // Stretching is offered only once both images have loaded, and their shapes differ.
  const figure = largeFigure(pair, ([a, b]) => stretchOption.hidden = !(Math.abs(a / b - 1) > 0.005));
  const canvas = find(".canvas", figure);
  if (mode === "difference") {
    const backdrop = create("img", { className: "faded", alt: "", draggable: false });
    canvas.prepend(backdrop);
    loadLargeImage(backdrop, pair[0].image);
  } else if (mode === "slider") {
    const divider = canvas.appendChild(create("div", { className: "divider" }));
    divider.addEventListener("pointerdown", ({ pointerId }) => divider.setPointerCapture(pointerId));
    divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
      if (!divider.hasPointerCapture(pointerId)) return;
      const { x, width } = canvas.getBoundingClientRect();
      slider.value = String((clientX - x) / width * 100);
      moveDivider();
    });
  }
  return figure;
}

/** Returns a zoomable figure that stacks images at the size of the first. `onLoad` receives their aspect ratios. */
export function largeFigure(layers: CaptionedImage[], onLoad?: (aspects: number[]) => void): HTMLElement {
  const figure = cloneTemplate("figure");
  const aspects: number[] = [];
  layers.forEach(({ caption, image }, i) => {
    const label = find("figcaption", figure).appendChild(create("span", { textContent: `${caption} ` }));
    const sizeLabel = label.appendChild(create("small", {}));
    const element = find(".stack", figure).appendChild(create("img", { alt: caption, draggable: false }));
    loadLargeImage(element, image, (width, height, origin) => {
      sizeLabel.textContent = [`${width} × ${height}`, origin].filter(Boolean).join(", ");
      aspects[i] = width / height;
      if (i === 0) figure.style.setProperty("--aspect", String(aspects[0]));
      onLoad?.(aspects);
    });
  });
  return figure;
}
