/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { ShowLarge } from "./pictures.ts";

export interface Shown {
  caption: string;
  /** Its index among the page's pictures, or why there is none. */
  picture: number | string;
}

/** A figure whose pane shows pictures one over the other, at the size of the first. */
export type LargeFigure = (layers: Shown[], onAspects?: (aspects: number[]) => void) => HTMLElement;

export function largeFigures(showLarge: ShowLarge): LargeFigure {
  return (layers, onAspects) => {
    const figure = document.querySelector<HTMLTemplateElement>("#figure")!.content.firstElementChild!
      .cloneNode(true) as HTMLElement;
    const [stack, legend] = [figure.querySelector(".stack")!, figure.querySelector("figcaption")!];
    const aspects: number[] = [];
    layers.forEach(({ caption, picture }, i) => {
      const label = legend.appendChild(Object.assign(document.createElement("span"), { textContent: `${caption} ` }));
      const about = label.appendChild(document.createElement("small"));
      if (typeof picture === "string") {
        stack.append(Object.assign(document.createElement("span"), { className: "absent", title: picture }));
        return;
      }
      const image = stack.appendChild(Object.assign(new Image(), { alt: caption, draggable: false }));
      showLarge(image, picture, (shown) => {
        if (!shown) return;
        about.textContent = [`${shown.width} × ${shown.height}`, shown.note].filter(Boolean).join(", ");
        aspects[i] = shown.width / shown.height;
        if (i === 0) figure.style.setProperty("--aspect", String(aspects[0]));
        onAspects?.(aspects);
      });
    });
    return figure;
  };
}

/** The dialog's pictures: side by side, or two of them under a slider, as an overlay or as their difference. */
export function viewer(largeFigure: LargeFigure, showLarge: ShowLarge): (all: Shown[]) => void {
  const box = document.querySelector<HTMLElement>(".viewer")!;
  const part = <E extends HTMLElement>(selector: string) => box.querySelector<E>(selector)!;
  const modes = [...box.querySelectorAll<HTMLButtonElement>("button[data-mode]")];
  const menus = [...box.querySelectorAll("select")];
  const [amount, stretch] = [part<HTMLInputElement>("[type=range]"), part<HTMLInputElement>("[type=checkbox]")];
  let [chosen, all, comparable]: [string, Shown[], Shown[]] = ["side", [], []];

  const slide = () => box.style.setProperty("--at", `${amount.value}%`);
  const pair = (mode: string) => {
    const layers = menus.map(({ selectedIndex }) => comparable[selectedIndex]);
    const figure = largeFigure(layers, ([a, b]) => stretch.parentElement!.hidden = !(Math.abs(a / b - 1) > 0.005));
    const canvas = figure.querySelector(".canvas")!;
    if (mode === "difference") {
      const faded = Object.assign(new Image(), { className: "faded", alt: "", draggable: false });
      canvas.prepend(faded);
      showLarge(faded, layers[0].picture as number);
    } else if (mode === "slider") {
      const divider = canvas.appendChild(Object.assign(document.createElement("div"), { className: "divider" }));
      divider.addEventListener("pointerdown", ({ pointerId }) => divider.setPointerCapture(pointerId));
      divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
        if (!divider.hasPointerCapture(pointerId)) return;
        const { x, width } = canvas.getBoundingClientRect();
        amount.value = String((clientX - x) / width * 100);
        slide();
      });
    }
    return figure;
  };
  const draw = () => {
    const mode = box.dataset.mode = comparable.length > 1 ? chosen : "side";
    for (const button of modes) button.ariaPressed = String(button.dataset.mode === mode);
    part(".modes").hidden = comparable.length < 2;
    part(".pair").hidden = mode === "side" || comparable.length < 3;
    amount.hidden = mode !== "slider" && mode !== "overlay";
    stretch.parentElement!.hidden = true;
    part(".panes").replaceChildren(...mode === "side" ? all.map((one) => largeFigure([one])) : [pair(mode)]);
  };

  for (const button of modes) {
    button.addEventListener("click", () => {
      chosen = button.dataset.mode!;
      draw();
    });
  }
  for (const menu of menus) menu.addEventListener("change", draw);
  amount.addEventListener("input", slide);
  slide();

  return (shown) => {
    const count = comparable.length;
    all = shown;
    comparable = all.filter(({ picture }) => typeof picture === "number");
    menus.forEach((menu, side) => {
      // The same pair stays chosen while the items are alike.
      const index = count === comparable.length ? menu.selectedIndex : side && comparable.length - 1;
      menu.replaceChildren(...comparable.map(({ caption }) => new Option(caption)));
      menu.selectedIndex = index;
    });
    box.hidden = all.length === 0;
    box.style.removeProperty("--zoom");
    box.classList.remove("zoomed");
    draw();
  };
}
