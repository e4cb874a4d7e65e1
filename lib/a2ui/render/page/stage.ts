/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// This runs in the browser, as part of each version's `page.ts`.

export const stage = document.querySelector("main")!;

/** Makes form controls use the page's font instead of a system font. */
export const controlFonts = new CSSStyleSheet();
controlFonts.replaceSync("button, input, select, textarea { font-family: inherit; }");

/**
 * Defines the global `showSurface`, which takes a JSON list of messages, shows the surface that they build, and returns
 * its height once it has stopped changing. `mount` must put the surface on the empty stage.
 */
export function showSurfacesWith<Message>(mount: (messages: Message[]) => void): void {
  const showSurface = async (messages: string): Promise<number> => {
    stage.replaceChildren();
    mount(JSON.parse(messages));
    await settle(stage);
    return Math.ceil(stage.getBoundingClientRect().height);
  };
  Object.assign(globalThis, { showSurface });
}

const STILL_IMAGE = /^data:image\/(png|jpeg)[;,]/;

/** Waits until nothing under `root` will change, and replaces each remote image with a placeholder. */
async function settle(root: Element): Promise<void> {
  const isUpdating = (element: Element) => "isUpdatePending" in element && element.isUpdatePending;
  // Lit's rendering and Markdown both run in microtasks, which all finish before the next task.
  do await new Promise((resolve) => setTimeout(resolve)); while (descendants(root).some(isUpdating));

  const elements = descendants(root);
  for (const media of elements.filter((element) => element instanceof HTMLMediaElement)) {
    // A player that has had a source shows a load error after an unpredictable delay, so replace it with an empty one.
    const idle = document.createElement(media.localName);
    idle.className = media.className;
    idle.setAttribute("controls", "");
    media.replaceWith(idle);
  }
  await Promise.all(elements.filter((element) => element instanceof HTMLImageElement).map(showImage));
  root.getBoundingClientRect(); // Forces a layout, which starts loading the fonts.
  await document.fonts.ready;
}

async function showImage(image: HTMLImageElement): Promise<void> {
  if (STILL_IMAGE.test(image.src) && await image.decode().then(() => true, () => false)) return;
  // A header's photo is meant to be at least as wide as the page.
  image.src = placeholder(image.closest(".header, .a2ui-image-header") ? innerWidth : 320);
  await image.decode();
}

function placeholder(width: number): string {
  const viewBox = `${16 - width / 20} 0 ${width / 10} 20`;
  return "data:image/svg+xml," + encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="200" viewBox="${viewBox}"` +
      ` preserveAspectRatio="xMidYMid slice" style="background: #d5dae1" fill="#9aa4b2">` +
      `<path d="M10 14l4-5 3 3.5 2-2 3 3.5z"/><circle cx="19.5" cy="7.5" r="1.3"/></svg>`,
  );
}

function descendants(root: Element | ShadowRoot): Element[] {
  return [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...descendants(element.shadowRoot)] : [element]
  );
}
