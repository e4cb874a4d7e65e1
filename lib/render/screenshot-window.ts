// Works out, from a screenshot alone, the window that it was taken in.
import { LIMITS, overLimit, type RenderWindow, type Viewport, type WholeWindow } from "./settings.ts";
import { measureText, type TextSize } from "./text-size.ts";

/** The window in which a page is drawn, to be compared with a screenshot. */
export interface ScreenshotWindow extends WholeWindow {
  /** The screenshot's own size, in device pixels. */
  size: Viewport;
  /** A `screen` has the very size of a known or given window. A `page` only looks like one. */
  shows: "screen" | "page" | "widget";
  /** The parts that were worked out, and not given. */
  inferred: (keyof RenderWindow)[];
  /** Whether another density is nearly as likely. */
  isInDoubt: boolean;
}

/** Common phones, tablets and laptops, in CSS pixels. Of one width, the first is the window of a long page. */
const SCREENS = (
  "320x568 360x800 360x640 360x740 360x780 375x812 375x667 384x854 390x844 393x852 393x873 402x874 412x915 414x896 " +
  "414x736 428x926 430x932 440x956 744x1133 768x1024 800x600 800x1280 810x1080 820x1180 834x1194 834x1112 1024x768 " +
  "1024x1366 1180x820 1194x834 1280x720 1280x800 1280x1024 1366x768 1440x900 1470x956 1512x982 1536x864 1600x900 " +
  "1680x1050 1728x1117 1920x1080 1920x1200 2560x1440"
).split(" ").map((size) => size.split("x").map(Number)).map(([width, height]) => ({ width, height }));

const DENSITIES = [1, 2, 3];
/** Nothing narrower is a screen, so a small image is taken at density 1. */
const MIN_SCREEN_WIDTH = 300;
/** The height of ordinary text's small letters in CSS pixels, what smoothing adds in device pixels, and the spread of its logarithm. */
const [LETTER_HEIGHT, SMOOTHING, LETTER_SPREAD] = [6.4, 1.8, 0.17];
/** A density is in doubt unless it leads by this much, which is a likelihood 4.5 times as great. */
const CLEAR_LEAD = 1.5;

/**
 * The window for a screenshot of this size. Its pixels are read only where the density has to be worked out.
 *
 * @param given the parts that the user has set
 */
export async function windowOfScreenshot(
  image: Uint8Array,
  size: Viewport,
  given: RenderWindow = {},
): Promise<ScreenshotWindow> {
  const known = given.scale ?? (given.viewport && densityIn(given.viewport, size));
  const { scale, isInDoubt } = known ? { scale: known, isInDoubt: false } : await inferDensity(image, size);
  const [width, height] = [size.width, size.height].map((side) =>
    Math.max(1, Math.min(LIMITS.side, Math.round(side / scale)))
  );
  const fitted = viewportOf({ width, height });
  const viewport = given.viewport ?? (overLimit(fitted, scale) ? { width, height: Math.min(height, 720) } : fitted);
  const isGivenScreen = given.viewport && Math.abs(width - viewport.width) <= 1 && height >= viewport.height - 1;
  const isScreen = given.viewport ? isGivenScreen : isKnownScreen({ width, height });
  const shows = isScreen ? "screen" : !given.viewport && looksLikePage({ width, height }) ? "page" : "widget";
  const inferred = (["viewport", "scale"] as const).filter((part) => given[part] === undefined);
  return { viewport, scale, size, shows, inferred, isInDoubt };
}

/** A screenshot that is 2, 2.625 or 3 times as wide as its window has that density. A page that overflows adds some width. */
function densityIn(viewport: Viewport, size: Viewport): number {
  const exact = Math.round(8 * size.width / viewport.width) / 8;
  if (exact >= 1 && exact <= 4 && Math.abs(exact * viewport.width - size.width) <= 2) return exact;
  return DENSITIES.findLast((scale) =>
    scale * viewport.width <= size.width && scale * viewport.height <= size.height
  ) ?? 1;
}

/** The window of a screenshot of this size in CSS pixels: all of it if it is one screenful, and else the usual height. */
function viewportOf({ width, height }: Viewport): Viewport {
  const usual = SCREENS.find((screen) => screen.width === width)?.height;
  // A script that captures whole pages has a common width. Any other is a window that someone has resized.
  const isLaptop = width >= 1000 && usual !== undefined;
  const tallest = width < 600 ? Math.max(2.25 * width, 720) : isLaptop ? Math.max(0.82 * width, 900) : 1.5 * width;
  if (height <= tallest || isKnownScreen({ width, height })) return { width, height };
  return {
    width,
    height: usual ??
      (width < 600 ? Math.max(720, Math.round(2.16 * width)) : Math.max(720, Math.round(width * 9 / 16))),
  };
}

function isKnownScreen({ width, height }: Viewport): boolean {
  return SCREENS.some((screen) =>
    screen.width === width && screen.height === height || screen.width === height && screen.height === width
  );
}

function hasScreenWidth({ width, height }: Viewport): boolean {
  // A browser's own bars take up to a third of the screen's height.
  return SCREENS.some((screen) => screen.width === width && height >= 0.65 * screen.height);
}

function looksLikePage(size: Viewport): boolean {
  const { width, height } = size;
  if (width < 700) return width >= 320 && width <= 440 && height >= 1.6 * width;
  return height >= 520 && (hasScreenWidth(size) || width >= Math.max(1000, 1.25 * height));
}

async function inferDensity(image: Uint8Array, size: Viewport): Promise<Pick<ScreenshotWindow, "scale" | "isInDoubt">> {
  const possible = DENSITIES.filter((scale) => scale === 1 || size.width / scale >= MIN_SCREEN_WIDTH);
  if (possible.length === 1) return { scale: 1, isInDoubt: false };
  // An image that can't be decoded is reported when it is scored.
  const text = await measureText(image, size.width, size.height).catch(() => undefined);
  const [best, second] = possible.map((scale) => ({ scale, fit: fitOfSize(size, scale) + fitOfText(text, scale) }))
    .sort((a, b) => b.fit - a.fit);
  const fitsOtherScreen = possible.some((scale) => fitOfSize(size, scale) - fitOfSize(size, best.scale) > CLEAR_LEAD);
  return { scale: best.scale, isInDoubt: best.fit - second.fit < CLEAR_LEAD || fitsOtherScreen && best.scale === 1 };
}

/** The log-likelihood of an image's size at a density: common screens are the likeliest. */
function fitOfSize(size: Viewport, scale: number): number {
  const css = { width: size.width / scale, height: size.height / scale };
  // Few people have the widest screen, and few hold a phone on its side.
  const rarity = css.width > 2000 ? 1 : css.height < 500 && css.width > css.height ? 4.5 : 0;
  if (isKnownScreen(css)) return -rarity;
  if (hasScreenWidth(css)) return -0.7 - rarity;
  if (scale === 1) return css.width > 2000 ? -5 : -2.3;
  // An image that has a common screen's width is seldom a smaller, uncommon one at a higher density.
  const isWhole = Number.isInteger(css.width);
  // Only phones have density 3.
  const isTooWide = scale === 3 && css.width > 480;
  return (isWhole ? -3.8 : -4.8) - (hasScreenWidth(size) ? 2.5 : 0) - (isTooWide ? 4 : 0);
}

/** The log-likelihood of its text's size. Text is never much too small, but a few words may well be a heading. */
function fitOfText(text: TextSize | undefined, scale: number): number {
  if (!text) return 0;
  const deviation = Math.log(text.height / (scale * LETTER_HEIGHT + SMOOTHING)) / LETTER_SPREAD;
  const limit = deviation < 0 ? 10 : Math.min(4, 0.5 + text.letters / 12);
  return -Math.min(deviation ** 2 / 2, limit);
}
