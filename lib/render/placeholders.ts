// Serves flat boxes in place of the images that a page would fetch from the internet.
import type { Resource } from "./cdn.ts";
import { IMPORTED_IMAGE, PROBE_SIZE } from "./page/protocol.ts";
import type { Viewport } from "./settings.ts";

const GREY = "#cccccc";
const MAX_SIDE = 8192;

const square = (side: number): Viewport => ({ width: side, height: side });

/** Placeholder image services, each with the size that it serves when the URL gives none. */
const SERVICES: [host: RegExp, usual?: Viewport][] = [
  [/^(placehold\.(co|it|jp)|(via\.)?placeholder\.(com|pics)|dummyimage\.com|fakeimg\.pl|dummyjson\.com)$/],
  [/^((fastly\.)?picsum\.photos|loremflickr\.com|lorempixel\.com|place(kitten|bear|img|beard)\.\w+|unsplash\.it)$/],
  [/^((images|plus|source)\.unsplash\.com|images\.pexels\.com)$/],
  [/^(i\.)?pravatar\.cc$/, square(500)],
  [/^(xsgames\.co|robohash\.org|api\.dicebear\.com|avatar\.(vercel\.sh|iran\.liara\.run))$/, square(256)],
  [/^randomuser\.me$/, square(128)],
  [/^((www|secure)\.)?gravatar\.com$/, square(80)],
  [/^ui-avatars\.com$/, square(64)],
];

/** The paths at which v0 projects and Claude artifacts serve placeholders. */
const LOCAL_PLACEHOLDER = /^\/(api\/placeholder\/|placeholder(-\w+)?\.(svg|jpg|png)$)/;

export function flatBox({ width, height }: Viewport = { width: 1200, height: 800 }, colour = GREY): Resource {
  const sides = `width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" preserveAspectRatio="none"`;
  const body =
    `<svg xmlns="http://www.w3.org/2000/svg" ${sides}><rect width="100%" height="100%" fill="${colour}"/></svg>`;
  return { type: "svg", body };
}

/** Returns a box for a remote image, or undefined to fail it. Without `takesAnyHost`, only services get boxes. */
export function remoteImage(url: URL, takesAnyHost: boolean): Resource | undefined {
  const service = SERVICES.find(([host]) => host.test(url.hostname));
  const size = service ? sizeIn(url, true) ?? service[1] : sizeIn(url, false);
  if (service && size) return flatBox(size);
  if (!takesAnyHost) return;
  const blocked = `blocked a request for ${url.href.slice(0, 160)}`;
  if (size) return { ...flatBox(size), warning: blocked };
  if (service) {
    const width = numberIn(url, "w", "width") ?? 1200;
    const address = url.origin + url.pathname.slice(0, 100);
    const warning = `drew a flat 3:2 box for ${address}, whose proportions are unknown`;
    return { ...flatBox({ width, height: Math.ceil(width * 2 / 3) }), warning };
  }
  // A background photograph covers its box, so it is grey. Patterns and logos are mostly transparent.
  const isPhotograph = /\.(jpe?g|webp|avif)$/i.test(url.pathname);
  return { ...flatBox(PROBE_SIZE, isPhotograph ? GREY : "none"), warning: blocked };
}

/** Returns a box for a missing local image if it is a placeholder path or was imported, or else undefined. */
export function localImage(url: URL): Resource | undefined {
  if (LOCAL_PLACEHOLDER.test(url.pathname)) return flatBox(sizeIn(url, true) ?? square(1200));
  if (!url.searchParams.has(IMPORTED_IMAGE)) return;
  return { ...flatBox(PROBE_SIZE), warning: `there is no file ${url.pathname.slice(1, 160)} that the page may load` };
}

function numberIn({ searchParams }: URL, ...names: string[]): number | undefined {
  return names.map((name) => Number(searchParams.get(name))).find((value) => value >= 1 && value <= MAX_SIDE);
}

/** Reads an image's size from its URL. The forms `/W/H` and `/N` are trusted only on a placeholder service. */
function sizeIn(url: URL, isService: boolean): Viewport | undefined {
  const width = numberIn(url, "w", "width");
  const height = numberIn(url, "h", "height");
  if (width && height) return { width, height };
  const path = url.pathname.replace(/^\/(id|seed)\/[^/]+/, "");
  const inPath = /\/(\d+)[x×](\d+)(?=$|[/.@?&])/i.exec(path) ??
    (isService ? /^(?:\/api\/placeholder|\/g|\/image)?\/(\d+)(?:\/(\d{1,4}))?(?=$|[/.])/.exec(path) : null);
  const side = isService ? numberIn(url, "size", "s") : undefined;
  const [x, y] = inPath ? [Number(inPath[1]), Number(inPath[2] ?? inPath[1])] : [side, side];
  return x && y && Math.max(x, y) <= MAX_SIDE ? { width: x, height: y } : undefined;
}
