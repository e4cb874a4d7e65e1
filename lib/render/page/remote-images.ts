/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// A remote image whose address gives no size is first answered with a probe. Only the finished layout tells whether the
// page gives it one.
import { FLAT_BOX_PATH, IMPORTED_IMAGE, PROBE_SIZE } from "./protocol.ts";

const resolved = new WeakSet<HTMLImageElement>();

/** Makes each probe a flat box if the page sizes it, and otherwise an image that failed. False if there was none. */
export function resolveRemoteImages(): boolean {
  const probes = [...document.images].filter((image) =>
    image.naturalWidth === PROBE_SIZE.width && image.naturalHeight === PROBE_SIZE.height && !resolved.has(image) &&
    isRemoteOrImported(new URL(image.currentSrc))
  );
  const sized = probes.map(isSizedByPage);
  probes.forEach((image, i) => {
    resolved.add(image);
    // The page's own handlers have already seen it load.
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

/** With `height: auto`, a loaded image takes its file's proportions, which the attributes are meant to state. */
function keepProportions(image: HTMLImageElement): void {
  const [width, height] = attributeSize(image);
  if (width > 0 && height > 0 && getComputedStyle(image).aspectRatio.startsWith("auto")) {
    image.style.aspectRatio = `${width} / ${height}`;
  }
}

/** Whether its box is the same without the file's own size. */
function isSizedByPage(image: HTMLImageElement): boolean {
  if (attributeSize(image).every((side) => side > 0)) return true;
  const size = () => `${image.offsetWidth}x${image.offsetHeight}`;
  const [before, { contain }] = [size(), image.style];
  image.style.contain = "size";
  const after = size();
  image.style.contain = contain;
  return before === after;
}
