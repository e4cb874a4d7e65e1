// Infers, from a screenshot alone, the window in which it was taken. "Density" is the device scale factor.
import { LIMITS, overLimit, type RenderWindow, type Viewport, type WholeWindow } from "./settings.ts";
import { measureText, type TextSize } from "./text-size.ts";

/** The window in which to render code that is compared with a screenshot. */
export interface ScreenshotWindow extends WholeWindow {
  /** The screenshot's size, in device pixels. */
  size: Viewport;
  /** `screen`: the size matches a known or given window exactly. `page`: the size merely resembles a page's. */
  shows: "screen" | "page" | "widget";
  /** The parts that were inferred because the user did not set them. */
  inferred: (keyof RenderWindow)[];
  /** Whether another density is nearly as likely. */
  isInDoubt: boolean;
}

/** Common phones, tablets and laptops, in CSS pixels. A long page gets the first screen that has its width. */
const SCREENS = (
  "320x568 360x800 360x640 360x740 360x780 375x812 375x667 384x854 390x844 393x852 393x873 402x874 412x915 414x896 " +
  "414x736 428x926 430x932 440x956 744x1133 768x1024 800x600 800x1280 810x1080 820x1180 834x1194 834x1112 1024x768 " +
  "1024x1366 1180x820 1194x834 1280x720 1280x800 1280x1024 1366x768 1440x900 1470x956 1512x982 1536x864 1600x900 " +
  "1680x1050 1728x1117 1920x1080 1920x1200 2560x1440"
).split(" ").map((size) => size.split("x").map(Number)).map(([width, height]) => ({ width, height }));

const DENSITIES = [1, 2, 3];
/** No screen is narrower than this, so a small image always has density 1. */
const MIN_SCREEN_WIDTH = 300;
/** The height of lower-case letters in ordinary text, in CSS pixels. */
const LETTER_HEIGHT = 6.4;
/** The height that anti-aliasing adds, in device pixels. */
const SMOOTHING = 1.8;
/** The standard deviation of the logarithm of the letter height. */
const LETTER_SPREAD = 0.17;
/** A density is in doubt unless its log-likelihood leads by this much, which makes it 4.5 times as likely. */
const CLEAR_LEAD = 1.5;

/** Infers the parts of a screenshot's window that are not `given`. Decodes the image only to infer the density. */
export async function inferWindow(
  image: Uint8Array,
  size: Viewport,
  given: RenderWindow = {},
): Promise<ScreenshotWindow> {
  const known = given.scale ?? (given.viewport && densityIn(given.viewport, size));
  const { scale, isInDoubt } = known ? { scale: known, isInDoubt: false } : await inferDensity(image, size);
  const [width, height] = [size.width, size.height].map((side) =>
    Math.max(1, Math.min(LIMITS.side, Math.round(side / scale)))
  );
  const fitted = viewportForSize({ width, height });
  const viewport = given.viewport ?? (overLimit(fitted, scale) ? { width, height: Math.min(height, 720) } : fitted);
  const isGivenScreen = given.viewport && Math.abs(width - viewport.width) <= 1 && height >= viewport.height - 1;
  let shows: ScreenshotWindow["shows"] = "widget";
  if (given.viewport ? isGivenScreen : isKnownScreen({ width, height })) shows = "screen";
  else if (!given.viewport && looksLikePage({ width, height })) shows = "page";
  const inferred = (["viewport", "scale"] as const).filter((part) => given[part] === undefined);
  return { viewport, scale, size, shows, inferred, isInDoubt };
}

/** Returns the ratio of the screenshot's width to the viewport's, rounded down if the page overflowed sideways. */
function densityIn(viewport: Viewport, size: Viewport): number {
  const exact = Math.round(8 * size.width / viewport.width) / 8;
  if (exact >= 1 && exact <= 4 && Math.abs(exact * viewport.width - size.width) <= 2) return exact;
  const fits = (scale: number) => scale * viewport.width <= size.width && scale * viewport.height <= size.height;
  return DENSITIES.findLast(fits) ?? 1;
}

/** Returns the viewport for a size in CSS pixels: the size itself if it is one screenful, or else a usual height. */
function viewportForSize({ width, height }: Viewport): Viewport {
  const usual = SCREENS.find((screen) => screen.width === width)?.height;
  // Full-page screenshots from scripts have a common width. Any other width suggests a window resized by hand.
  const isLaptop = width >= 1000 && usual !== undefined;
  const isPhone = width < 600;
  const tallestOnDesktop = isLaptop ? Math.max(0.82 * width, 900) : 1.5 * width;
  const tallest = isPhone ? Math.max(2.25 * width, 720) : tallestOnDesktop;
  if (height <= tallest || isKnownScreen({ width, height })) return { width, height };
  return { width, height: usual ?? Math.max(720, Math.round(isPhone ? 2.16 * width : width * 9 / 16)) };
}

function isKnownScreen({ width, height }: Viewport): boolean {
  return SCREENS.some((screen) =>
    screen.width === width && screen.height === height || screen.width === height && screen.height === width
  );
}

function hasScreenWidth({ width, height }: Viewport): boolean {
  // The browser's toolbars take up to a third of the screen's height.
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
  // Ignore decoding errors here, since scoring reports them.
  const text = await measureText(image, size.width, size.height).catch(() => undefined);
  const [best, second] = possible.map((scale) => ({
    scale,
    fit: sizeLikelihood(size, scale) + textLikelihood(text, scale),
  }))
    .sort((a, b) => b.fit - a.fit);
  const fitsOtherScreen = possible.some((scale) =>
    sizeLikelihood(size, scale) - sizeLikelihood(size, best.scale) > CLEAR_LEAD
  );
  return { scale: best.scale, isInDoubt: best.fit - second.fit < CLEAR_LEAD || fitsOtherScreen && best.scale === 1 };
}

/** Returns the log-likelihood of an image's size at a density. Common screen sizes are the most likely. */
function sizeLikelihood(size: Viewport, scale: number): number {
  const css = { width: size.width / scale, height: size.height / scale };
  // Very wide screens are rare, and so are phones in landscape.
  const landscapePenalty = css.height < 500 && css.width > css.height ? 4.5 : 0;
  const rarity = css.width > 2000 ? 1 : landscapePenalty;
  if (isKnownScreen(css)) return -rarity;
  if (hasScreenWidth(css)) return -0.7 - rarity;
  if (scale === 1) return css.width > 2000 ? -5 : -2.3;
  const isInteger = Number.isInteger(css.width);
  // Only phones have density 3.
  const isTooWide = scale === 3 && css.width > 480;
  // An image with a common screen width is seldom from a smaller, uncommon screen at a higher density.
  return (isInteger ? -3.8 : -4.8) - (hasScreenWidth(size) ? 2.5 : 0) - (isTooWide ? 4 : 0);
}

/** Returns the log-likelihood of the text's size. Large text is penalised less, as a few words may be a heading. */
function textLikelihood(text: TextSize | undefined, scale: number): number {
  if (!text) return 0;
  const deviation = Math.log(text.height / (scale * LETTER_HEIGHT + SMOOTHING)) / LETTER_SPREAD;
  const limit = deviation < 0 ? 10 : Math.min(4, 0.5 + text.letters / 12);
  return -Math.min(deviation ** 2 / 2, limit);
}
