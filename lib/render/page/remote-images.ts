/// <reference lib="dom" />
// A remote image whose URL gives no size is first served as a probe of a recognisable size, because only the finished
// layout shows whether the page sets the image's size.
import { FLAT_BOX_PATH, IMPORTED_IMAGE, PROBE_SIZE } from "./protocol.ts";

const resolved = new WeakSet<HTMLImageElement>();

/** Turns each probe into a flat box if the page sizes it, or else a broken image. Returns false if there were none. */
export function resolveRemoteImages(): boolean {
  const probes = [...document.images].filter((image) =>
    image.naturalWidth === PROBE_SIZE.width && image.naturalHeight === PROBE_SIZE.height && !resolved.has(image) &&
    isRemoteOrImported(new URL(image.currentSrc))
  );
  const sized = probes.map(isSizedByPage);
  probes.forEach((image, i) => {
    resolved.add(image);
    // The page's handlers already saw the probe load, so hide the second load event.
    image.addEventListener("load", (event) => event.stopImmediatePropagation(), { capture: true, once: true });
    for (const source of image.closest("picture")?.querySelectorAll("source") ?? []) source.srcset = "";
    if (sized[i]) keepProportions(image);
    image.srcset = sized[i] ? location.origin + FLAT_BOX_PATH : "data:,";
  });
  return probes.length > 0;
}

function isRemoteOrImported(url: URL): boolean {
  return /^https?:$/.test(url.protocol) && (url.origin !== location.origin || url.searchParams.has(IMPORTED_IMAGE));
}

function attributeSize(image: HTMLImageElement): number[] {
  return ["width", "height"].map((name) => Number(image.getAttribute(name)?.replace(/px$/, "")));
}

/** With `height: auto`, an image takes its file's aspect ratio. Use the ratio that its attributes state instead. */
function keepProportions(image: HTMLImageElement): void {
  const [width, height] = attributeSize(image);
  if (width > 0 && height > 0 && getComputedStyle(image).aspectRatio.startsWith("auto")) {
    image.style.aspectRatio = `${width} / ${height}`;
  }
}

/** Whether the image's box is independent of the file's intrinsic size. */
function isSizedByPage(image: HTMLImageElement): boolean {
  if (attributeSize(image).every((side) => side > 0)) return true;
  const size = () => `${image.offsetWidth}x${image.offsetHeight}`;
  const [before, { contain }] = [size(), image.style];
  image.style.contain = "size";
  const after = size();
  image.style.contain = contain;
  return before === after;
}
