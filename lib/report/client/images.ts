import type { PageImage } from "../page-image.ts";
import { create, find, findAll } from "./dom.ts";

const IMAGES: PageImage[] = JSON.parse(find("#images").textContent!);

/** Returns the image that an element's `data-image` attribute refers to. */
export function imageFor({ dataset }: HTMLElement): PageImage {
  return IMAGES[Number(dataset.image)];
}

/** Loads an image into `element`. If that fails, the element is replaced by the reason. */
export function loadImage(element: HTMLImageElement, { data, link, absent }: PageImage): void {
  const replace = (title: string, className = "absent") => element.replaceWith(create("span", { className, title }));
  if (absent) return replace(absent);
  element.onerror = () => {
    if (data) return replace("The image is damaged");
    replace(`Not in this file, and not found at ${decodeURIComponent(link!)}`, "absent unlinked");
    find("#moved").hidden = false;
  };
  element.src = data ?? link!;
}

/** Loads thumbnails only once they are no longer hidden, so that a large report opens without decoding them all. */
export function loadImagesWhenShown(): void {
  const main = find("main");
  const loadShown = () => {
    for (const element of findAll<HTMLImageElement>("img:not([src])", main)) {
      if (!element.closest("[hidden]")) loadImage(element, imageFor(element));
    }
  };
  new MutationObserver(loadShown).observe(main, { subtree: true, attributeFilter: ["hidden"] });
  loadShown();
}

/**
 * Loads an image at the best quality available: the linked file if it is still there, and otherwise the embedded copy.
 * `onLoad` receives the file's size, and a note on where the image came from.
 */
export function loadLargeImage(
  element: HTMLImageElement,
  image: PageImage,
  onLoad?: (width: number, height: number, origin: string) => void,
): void {
  const { data, link, size } = image;
  const path = link && decodeURIComponent(link);
  let origin = size ? "a reduced copy" : "";
  if (!data) origin = `from ${path}`;
  const report = () => onLoad?.(size?.[0] ?? element.naturalWidth, size?.[1] ?? element.naturalHeight, origin);
  element.onload = report;
  loadImage(element, image);
  if (!size || !link) return;
  const original = create("img", { src: link });
  original.onload = original.onerror = () => {
    if (original.naturalWidth === size[0] && original.naturalHeight === size[1]) {
      origin = `from ${path}`;
      element.src = link;
    } else {
      origin = `a reduced copy: ${path} ${original.naturalWidth ? "has changed" : "was not found"}`;
      report();
    }
  };
}
