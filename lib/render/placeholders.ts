// Flat boxes in place of the images that a page would fetch from the internet.
import type { Answer } from "./cdn.ts";
import { IMPORTED_IMAGE, PROBE_SIZE } from "./page/protocol.ts";
import type { Viewport } from "./settings.ts";

const GREY = "#cccccc";
const MAX_SIDE = 8192;

/** Services that give a picture of any size, each with the size that it gives when the address has none. */
const SERVICES: [host: RegExp, usual?: Viewport][] = [
  [/^(placehold\.(co|it|jp)|(via\.)?placeholder\.(com|pics)|dummyimage\.com|fakeimg\.pl|dummyjson\.com)$/],
  [/^((fastly\.)?picsum\.photos|loremflickr\.com|lorempixel\.com|place(kitten|bear|img|beard)\.\w+|unsplash\.it)$/],
  [/^((images|plus|source)\.unsplash\.com|images\.pexels\.com)$/],
  [/^(i\.)?pravatar\.cc$/, { width: 500, height: 500 }],
  [/^(xsgames\.co|robohash\.org|api\.dicebear\.com|avatar\.(vercel\.sh|iran\.liara\.run))$/, {
    width: 256,
    height: 256,
  }],
  [/^randomuser\.me$/, { width: 128, height: 128 }],
  [/^((www|secure)\.)?gravatar\.com$/, { width: 80, height: 80 }],
  [/^ui-avatars\.com$/, { width: 64, height: 64 }],
];

/** The paths at which v0's and Claude's own projects serve placeholders. */
const LOCAL_PLACEHOLDER = /^\/(api\/placeholder\/|placeholder(-\w+)?\.(svg|jpg|png)$)/;

export function flatBox({ width, height }: Viewport = { width: 1200, height: 800 }, colour = GREY): Answer {
  const sides = `width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" preserveAspectRatio="none"`;
  const body =
    `<svg xmlns="http://www.w3.org/2000/svg" ${sides}><rect width="100%" height="100%" fill="${colour}"/></svg>`;
  return { type: "svg", body };
}

/**
 * What a page gets for a remote image; undefined if it is to fail.
 *
 * @param takesAnyHost whether an image that is not a placeholder service's may be a box too
 */
export function remoteImage(url: URL, takesAnyHost: boolean): Answer | undefined {
  const service = SERVICES.find(([host]) => host.test(url.hostname));
  const size = service ? sizeIn(url, true) ?? service[1] : sizeIn(url, false);
  if (service && size) return flatBox(size);
  if (!takesAnyHost) return;
  const blocked = `blocked a request for ${url.href.slice(0, 160)}`;
  if (size) return { ...flatBox(size), warning: blocked };
  if (service) {
    const width = numberIn(url, "w", "width") ?? 1200;
    const warning = `a flat box of 3:2 stands for ${url.origin}${
      url.pathname.slice(0, 100)
    }, whose proportions are unknown`;
    return { ...flatBox({ width, height: Math.ceil(width * 2 / 3) }), warning };
  }
  // As a background, a photograph covers its box. A pattern or a logo is mostly transparent.
  const isPhotograph = /\.(jpe?g|webp|avif)$/i.test(url.pathname);
  return { ...flatBox(PROBE_SIZE, isPhotograph ? GREY : "none"), warning: blocked };
}

/** What a page gets for an image at its own origin that is in none of its folders. */
export function localImage(url: URL): Answer | undefined {
  if (LOCAL_PLACEHOLDER.test(url.pathname)) return flatBox(sizeIn(url, true) ?? { width: 1200, height: 1200 });
  if (!url.searchParams.has(IMPORTED_IMAGE)) return;
  return { ...flatBox(PROBE_SIZE), warning: `there is no file ${url.pathname.slice(1, 160)} that the page may load` };
}

function numberIn({ searchParams }: URL, ...names: string[]): number | undefined {
  return names.map((name) => Number(searchParams.get(name))).find((value) => value >= 1 && value <= MAX_SIDE);
}

/** Only a service's paths are known to give sizes as `/W/H` or `/N`. */
function sizeIn(url: URL, isService: boolean): Viewport | undefined {
  const [width, height] = [numberIn(url, "w", "width"), numberIn(url, "h", "height")];
  if (width && height) return { width, height };
  const path = url.pathname.replace(/^\/(id|seed)\/[^/]+/, "");
  const inPath = /\/(\d+)[x×](\d+)(?=$|[/.@?&])/i.exec(path) ??
    (isService ? /^(?:\/api\/placeholder|\/g|\/image)?\/(\d+)(?:\/(\d{1,4}))?(?=$|[/.])/.exec(path) : null);
  const side = isService ? numberIn(url, "size", "s") : undefined;
  const sides = inPath ? [Number(inPath[1]), Number(inPath[2] ?? inPath[1])] : [side, side];
  const [x, y] = sides;
  return x && y && Math.max(x, y) <= MAX_SIDE ? { width: x, height: y } : undefined;
}
