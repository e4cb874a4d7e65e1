const PLACEHOLDER = "data:image/svg+xml," + encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" width="320" height="200" viewBox="0 0 32 20" preserveAspectRatio="xMidYMid slice">` +
    `<path d="M0 0h32v20H0z" fill="#d5dae1"/><path d="M10 14l4-5 3 3.5 2-2 3 3.5z" fill="#9aa4b2"/>` +
    `<circle cx="19.5" cy="7.5" r="1.3" fill="#9aa4b2"/></svg>`,
);
const STILL_IMAGE = /^data:image\/(png|jpeg)[;,]/;

/** Waits until nothing under `root` will change, with a placeholder for every picture that would have been fetched. */
export async function settle(root: Element): Promise<void> {
  const isUpdating = (element: Element) => "isUpdatePending" in element && element.isUpdatePending;
  // Lit renders, and Markdown resolves, in microtasks, which all run before the next task.
  do await new Promise((resolve) => setTimeout(resolve)); while (descendants(root).some(isUpdating));

  const elements = descendants(root);
  for (const media of elements.filter((element) => element instanceof HTMLMediaElement)) {
    // A player that has ever had a source shows its failure to load, at a pace of its own.
    const idle = document.createElement(media.localName);
    idle.className = media.className;
    idle.setAttribute("controls", "");
    media.replaceWith(idle);
  }
  await Promise.all(elements.filter((element) => element instanceof HTMLImageElement).map(showImage));
  root.getBoundingClientRect(); // Layout is what asks for fonts.
  await document.fonts.ready;
}

async function showImage(image: HTMLImageElement): Promise<void> {
  if (STILL_IMAGE.test(image.src) && await image.decode().then(() => true, () => false)) return;
  image.src = PLACEHOLDER;
  await image.decode();
}

function descendants(root: Element | ShadowRoot): Element[] {
  return [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...descendants(element.shadowRoot)] : [element]
  );
}
