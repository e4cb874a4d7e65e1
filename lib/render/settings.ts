import process from "node:process";
import { ValidationError } from "../base/errors.ts";

export interface Viewport {
  width: number;
  height: number;
}

/** One sample's own window. Either part may be left to the preset. */
export interface RenderWindow {
  viewport?: Viewport;
  /** Device pixels for each CSS pixel. */
  scale?: number;
}

export type WholeWindow = Required<RenderWindow>;

/** Reads a size such as `1280x720`; undefined if the text is none. */
export function parseViewport(text: string): Viewport | undefined {
  const [width, height] = /^\s*([1-9]\d{0,8})\s*[x×,]\s*([1-9]\d{0,8})\s*$/i.exec(text)?.slice(1).map(Number) ?? [];
  return width ? { width, height } : undefined;
}

/** How one published script, or `auto`, turns code into a picture. */
export interface Preset {
  takes: readonly ("html" | "component")[];
  viewport: Viewport;
  background: string;
  /** `auto` is a `.widget` that is all that shows, else a component's root, else the page. */
  captures: "auto" | "widget" | "root" | "page";
  /** The viewport is then shrunk around what is captured. */
  fitsViewport?: boolean;
  /** The milliseconds for which slow timers run. */
  waitMs: number;
  /** Every CSS animation stays on its last frame, and charts are resized once. */
  holdsLastFrame?: boolean;
  component?: {
    /** The page's own CSS, and the id of the element that the component is mounted in. */
    css: string;
    container: string;
    /** What may be imported, and the shipped module that it then is. */
    packages: RegExp;
    aliases?: Record<string, string>;
    /** Whether React and the chart libraries need no import. */
    globals: boolean;
    /** Whether only a default export will do. */
    needsDefault: boolean;
    /** Whether CSS may stand bare in a `<style>` element, which JSX does not allow. */
    takesBareCss: boolean;
    /** `if-used` gives Tailwind, with its preflight, only to a component that has one of its classes. */
    tailwind?: "if-used" | "always";
  };
}

const PRESET_LIST = {
  auto: {
    takes: ["html", "component"],
    viewport: { width: 1280, height: 720 },
    background: "white",
    captures: "auto",
    waitMs: 3000,
    component: {
      css: "html, body, #root { margin: 0; height: 100% }",
      container: "root",
      packages: /^/,
      globals: true,
      needsDefault: false,
      takesBareCss: true,
      tailwind: "if-used",
    },
  },
  widget2code: {
    takes: ["component"],
    viewport: { width: 1920, height: 1080 },
    background: "black",
    captures: "root",
    waitMs: 300,
    holdsLastFrame: true,
    component: {
      css: "html, body { margin: 0; padding: 0 } #page-root { display: inline-block }",
      container: "page-root",
      packages: /^(react|react-dom|recharts|echarts|echarts-for-react)($|\/)/,
      globals: true,
      needsDefault: true,
      takesBareCss: false,
    },
  },
  "widget2code-baselines": {
    takes: ["html", "component"],
    viewport: { width: 1200, height: 1000 },
    background: "transparent",
    captures: "widget",
    fitsViewport: true,
    waitMs: 0,
    component: {
      css: "html, body, #root { margin: 0; padding: 0 } body { overflow: hidden } .widget { display: inline-block }",
      container: "root",
      packages: /^(react|react-dom|recharts|lucide-react|react-icons)($|\/)/,
      aliases: { "lucide-react": "lucide-react-0.453" },
      globals: false,
      needsDefault: true,
      takesBareCss: true,
      tailwind: "always",
    },
  },
  design2code: {
    takes: ["html"],
    viewport: { width: 1280, height: 720 },
    background: "white",
    captures: "page",
    waitMs: 0,
  },
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESET_LIST;
export const PRESETS: Record<PresetName, Preset> = PRESET_LIST;
export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];

export const FONT_SETS = ["bundled", "system"] as const;
export type FontSet = typeof FONT_SETS[number];

/** Elsewhere a browser takes its fonts from the system, whatever it is told. */
export const DEFAULT_FONTS: FontSet = process.platform === "linux" ? "bundled" : "system";

export const DEFAULT_TIMEOUT_SECONDS = 20;

export const LIMITS = {
  codeBytes: 8 * 2 ** 20,
  fileBytes: 64 * 2 ** 20,
  /** Of an `--assets` folder that is hashed: all that it lists, and then the files that a page may load. */
  assets: { entries: 200_000, files: 20_000, bytes: 2 * 2 ** 30 },
  side: 32_768,
  pixels: 8192 * 8192,
  words: 200_000,
  heapMb: 1024,
  memoryMb: 2048,
};

/** How to render. Each overrides the preset. */
export interface RenderOptions {
  /** Default: `auto`. */
  preset?: PresetName;
  viewport?: Viewport;
  /** Device pixels for each CSS pixel. */
  scale?: number;
  /** Captures the first element that matches. */
  selector?: string;
  /** A CSS colour, or `transparent`. */
  background?: string;
  /** Gives every component Tailwind's base styles. */
  preflight?: boolean;
  /** A folder whose files every page may load. */
  assets?: string;
  /** A `node_modules`, or the folder that has it, whose packages answer imports and CDN addresses before ours do. */
  packages?: string;
  /** The seconds that one item may take. Default 20. */
  timeout?: number;
  /** Default: `bundled`. */
  fonts?: FontSet;
  /** The path of Chromium or Chrome. Default: `UIEVAL_BROWSER`, or else one that is found. */
  browser?: string;
}

/** All that decides a picture, apart from its code and the files that it loads. */
export type RenderSettings = {
  preset: PresetName;
  /** As `1280x720`; null leaves it to the preset. */
  viewport: string | null;
  scale: number;
  selector: string | null;
  background: string;
  preflight: boolean;
  fonts: FontSet;
  /** Its name and version. */
  browser: string;
  /** A hash of the shipped libraries and fonts, and of the script that settles a page. */
  libraries: string;
  /** In `bench`, a hash of the files that pages may load from `--assets`; absent without that flag. */
  assets?: string;
  /** The user's packages, each as `name@version`, with spaces between. Absent without `--packages`. */
  packages?: string;
};

export function checkRenderOptions(
  { preset = "auto", fonts = DEFAULT_FONTS, viewport, scale = 1, ...rest }: RenderOptions,
): void {
  const refuse = (text: string) => {
    throw new ValidationError(text);
  };
  if (!PRESET_NAMES.includes(preset)) refuse(`--preset ${preset}: expected ${PRESET_NAMES.join(", ")}`);
  if (!FONT_SETS.includes(fonts)) refuse(`--fonts ${fonts}: expected ${FONT_SETS.join(" or ")}`);
  if (fonts === "bundled" && DEFAULT_FONTS !== "bundled") {
    refuse("--fonts bundled: only on Linux can a browser be kept from the machine's fonts");
  }
  if (!(scale >= 0.1 && scale <= 8)) refuse(`--scale ${scale}: expected a number from 0.1 to 8`);
  if (rest.timeout !== undefined && !(rest.timeout > 0)) refuse(`--timeout ${rest.timeout}: expected seconds above 0`);
  if (rest.preflight && !PRESETS[preset].component?.tailwind) {
    refuse(`--preflight: the preset ${preset} has no Tailwind`);
  }
  const { width, height } = viewport ?? PRESETS[preset].viewport;
  if (![width, height].every((side) => Number.isInteger(side) && side > 0) || overLimit({ width, height }, scale)) {
    refuse(`--viewport ${width}x${height}: expected whole pixels, and ${SIZE_LIMIT}`);
  }
}

export const SIZE_LIMIT = `at most ${LIMITS.side} a side and ${LIMITS.pixels} in all`;

export function overLimit({ width, height }: Viewport, scale: number): boolean {
  return Math.max(width, height) * scale > LIMITS.side || width * height * scale ** 2 > LIMITS.pixels;
}

/** For a run that turns out to have no code: an option that would be ignored is refused. */
export function refuseRenderOptions(options: RenderOptions, why = "these are all images"): void {
  const names = [
    "preset",
    "viewport",
    "scale",
    "selector",
    "background",
    "preflight",
    "assets",
    "packages",
    "timeout",
    "fonts",
  ] as const;
  const given = names.find((name) => options[name] !== undefined);
  if (given) throw new ValidationError(`--${given} is for rendering code, and ${why}`);
}
