// Zooms each `.zoomable` in the dialog with its buttons, a click, a touchpad pinch, or the keys +, - and 0.
// The panes of a zoomable scroll together, and dragging pans them.
import { closest, find, findAll } from "./dom.ts";

const MAX_ZOOM = 16;
const ZOOM_STEP = 1.5;
const CLICK_ZOOM = 3;
/** A press that moves further than this is a drag, and does not zoom. */
const MAX_CLICK_PIXELS = 5;

/** The pane that the user is moving, which the other panes follow. */
let activePane: HTMLElement | null = null;

export function setUpZoom(): void {
  const dialog = find("dialog");
  let draggedPixels = 0;
  dialog.addEventListener("pointerdown", (event) => {
    activePane = closest(event, ".pane");
    draggedPixels = 0;
  });
  dialog.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse" || closest(event, ".divider")) return;
    draggedPixels += Math.abs(event.movementX) + Math.abs(event.movementY);
    activePane?.scrollBy(-event.movementX, -event.movementY);
  });
  dialog.addEventListener("focusin", (event) => activePane = closest(event, ".pane") ?? activePane);
  dialog.addEventListener("scroll", ({ target }) => target === activePane && alignPanesWith(activePane!), true);
  dialog.addEventListener("wheel", (event) => {
    activePane = closest(event, ".pane");
    // Browsers report a touchpad pinch as a wheel event with Ctrl held.
    if (!activePane || !event.ctrlKey) return;
    event.preventDefault();
    const box = closest(event, ".zoomable")!;
    zoomTo(box, currentZoom(box) * Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
  }, { passive: false });
  dialog.addEventListener("click", (event) => {
    const box = closest(event, ".zoomable");
    const steps = closest(event, "[data-zoom]")?.dataset.zoom;
    if (!box) return;
    if (steps) zoomBy(box, Number(steps));
    else if (closest(event, "img") && draggedPixels < MAX_CLICK_PIXELS) {
      zoomTo(box, currentZoom(box) > 1 ? 1 : CLICK_ZOOM, event);
    }
  });
  dialog.addEventListener("keydown", (event) => {
    const steps = { "+": 1, "=": 1, "-": -1, "0": 0 }[event.key];
    if (steps === undefined || event.ctrlKey || event.metaKey) return;
    zoomBy(closest(event, ".zoomable") ?? find(".zoomable", dialog), steps);
  });
}

function currentZoom(box: HTMLElement): number {
  return Number(box.style.getPropertyValue("--zoom")) || 1;
}

/** Zooms in or out by a number of steps. Zero steps fits the images to their panes again. */
function zoomBy(box: HTMLElement, steps: number): void {
  zoomTo(box, steps === 0 ? 1 : currentZoom(box) * ZOOM_STEP ** steps);
}

/** Sets the zoom, without moving the point under the pointer or, if there is no pointer, the centre of the pane. */
function zoomTo(box: HTMLElement, requested: number, pointer?: MouseEvent): void {
  activePane = pointer ? closest(pointer, ".pane") : box.querySelector<HTMLElement>(".pane");
  if (!activePane) return;
  const canvas = find(".canvas", activePane);
  const view = activePane.getBoundingClientRect();
  const x = pointer?.clientX ?? view.x + view.width / 2;
  const y = pointer?.clientY ?? view.y + view.height / 2;
  const before = canvas.getBoundingClientRect();
  const zoom = Math.max(1, Math.min(MAX_ZOOM, requested));
  box.style.setProperty("--zoom", String(zoom));
  box.classList.toggle("zoomed", zoom > 1);
  const after = canvas.getBoundingClientRect();
  activePane.scrollBy(
    after.x + (x - before.x) / before.width * after.width - x,
    after.y + (y - before.y) / before.height * after.height - y,
  );
  alignPanesWith(activePane);
}

/** Scrolls the other panes to the same relative position. */
function alignPanesWith(pane: HTMLElement): void {
  const x = pane.scrollLeft / Math.max(1, pane.scrollWidth - pane.clientWidth);
  const y = pane.scrollTop / Math.max(1, pane.scrollHeight - pane.clientHeight);
  for (const other of findAll(".pane", pane.closest(".zoomable")!).filter((other) => other !== pane)) {
    other.scrollTo(x * (other.scrollWidth - other.clientWidth), y * (other.scrollHeight - other.clientHeight));
  }
}
