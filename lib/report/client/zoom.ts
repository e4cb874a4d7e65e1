/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/**
 * Zooms each `.zoomable` in the dialog: by its buttons, a click, a pinch of the touchpad, or the keys +, - and 0. Its panes
 * scroll together, and a drag pans them.
 */
export function zooming(dialog: HTMLDialogElement): void {
  const [MOST, STEP, ON_CLICK] = [16, 1.5, 3];
  const boxOf = (target: EventTarget | null) => (target as HTMLElement).closest<HTMLElement>(".zoomable");
  const paneOf = (target: EventTarget | null) => (target as HTMLElement).closest<HTMLElement>(".pane");
  const zoomOf = (box: HTMLElement) => Number(box.style.getPropertyValue("--zoom")) || 1;
  /** The pane in the user's hands, which the others follow. */
  let leader: HTMLElement | null = null;

  const follow = (pane: HTMLElement) => {
    const share = (at: number, room: number) => room > 0 ? at / room : 0;
    const x = share(pane.scrollLeft, pane.scrollWidth - pane.clientWidth);
    const y = share(pane.scrollTop, pane.scrollHeight - pane.clientHeight);
    for (const other of boxOf(pane)!.querySelectorAll(".pane")) {
      if (other === pane) continue;
      other.scrollTo(x * (other.scrollWidth - other.clientWidth), y * (other.scrollHeight - other.clientHeight));
    }
  };

  /** Keeps in place what is under the pointer, or else in the middle. */
  const zoomTo = (box: HTMLElement, wanted: number, pointer?: MouseEvent) => {
    const pane = leader = pointer ? paneOf(pointer.target) : box.querySelector<HTMLElement>(".pane");
    if (!pane) return;
    const [canvas, view] = [pane.firstElementChild!, pane.getBoundingClientRect()];
    const [x, y] = pointer ? [pointer.clientX, pointer.clientY] : [view.x + view.width / 2, view.y + view.height / 2];
    const before = canvas.getBoundingClientRect();
    const zoom = Math.max(1, Math.min(MOST, wanted));
    box.style.setProperty("--zoom", String(zoom));
    box.classList.toggle("zoomed", zoom > 1);
    const after = canvas.getBoundingClientRect();
    pane.scrollBy(
      after.x + (x - before.x) / before.width * after.width - x,
      after.y + (y - before.y) / before.height * after.height - y,
    );
    follow(pane);
  };
  const step = (box: HTMLElement, by: number) => zoomTo(box, by === 0 ? 1 : zoomOf(box) * STEP ** by);

  let dragged = 0;
  dialog.addEventListener("pointerdown", ({ target }) => [leader, dragged] = [paneOf(target), 0]);
  dialog.addEventListener("pointermove", ({ target, buttons, pointerType, movementX, movementY }) => {
    if (buttons !== 1 || pointerType !== "mouse" || (target as HTMLElement).matches(".divider")) return;
    dragged += Math.abs(movementX) + Math.abs(movementY);
    leader?.scrollBy(-movementX, -movementY);
  });
  dialog.addEventListener("focusin", ({ target }) => leader = paneOf(target) ?? leader);
  dialog.addEventListener("scroll", ({ target }) => target === leader && follow(leader!), true);
  dialog.addEventListener("wheel", (event) => {
    leader = paneOf(event.target);
    if (!leader || !event.ctrlKey) return;
    event.preventDefault();
    zoomTo(boxOf(leader)!, zoomOf(boxOf(leader)!) * Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
  }, { passive: false });
  dialog.addEventListener("click", (event) => {
    const [element, box] = [event.target as HTMLElement, boxOf(event.target)];
    if (!box) return;
    if (element.dataset.zoom) step(box, Number(element.dataset.zoom));
    else if (element.matches("img") && dragged < 5) zoomTo(box, zoomOf(box) > 1 ? 1 : ON_CLICK, event);
  });
  dialog.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
    const by = { "+": 1, "=": 1, "-": -1, "0": 0 }[key];
    if (by !== undefined && !ctrlKey && !metaKey) step(boxOf(target) ?? dialog.querySelector(".zoomable")!, by);
  });
}
