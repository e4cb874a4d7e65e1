import process from "node:process";
import { ValidationError } from "../base/errors.ts";

export interface Viewport {
  width: number;
  height: number;
}

/** The window in which one sample is rendered. An unset part falls back to the preset. */
export interface RenderWindow {
  viewport?: Viewport;
  /** Device pixels for each CSS pixel. */
  scale?: number;
}

export type WholeWindow = Required<RenderWindow>;

/** Parses a size such as `1280x720`. Returns undefined if the text is not one. */
export function parseViewport(text: string): Viewport | undefined {
  const [width, height] = /^\s*([1-9]\d{0,8})\s*[x×,]\s*([1-9]\d{0,8})\s*$/i.exec(text)?.slice(1).map(Number) ?? [];
  return width ? { width, height } : undefined;
}

/** How to render code: as one of the published benchmarks' scripts does, or as `auto`. */
export interface Preset {
  takes: readonly ("html" | "component")[];
  viewport: Viewport;
  background: string;
  /** `auto` captures a `.widget` if nothing else is visible, or else a component's root, or else the page. */
  captures: "auto" | "widget" | "root" | "page";
  /** Whether to shrink the viewport around the captured element. */
  fitsViewport?: boolean;
  /** How long timers of 250 ms or more may run, in simulated milliseconds. */
  waitMs: number;
  /** Whether to hold every CSS animation on its last frame, and resize each chart once. */
  holdsLastFrame?: boolean;
  component?: {
    /** The host page's CSS, and the id of the element in which the component is mounted. */
    css: string;
    container: string;
    /** Matches the imports that are allowed. `aliases` replaces one shipped module with another. */
    packages: RegExp;
    aliases?: Record<string, string>;
    /** Whether React and the chart libraries are available without an import. */
    globals: boolean;
    /** Whether the component must be a default export. */
    needsDefault: boolean;
    /** Whether to accept unquoted CSS in a `<style>` element, which is not valid JSX. */
    takesBareCss: boolean;
    /** `if-used` adds Tailwind and its preflight only if the component has a Tailwind class. */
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

/** `auto`, or the name of a published benchmark whose render script is imitated. */
export type PresetName = keyof typeof PRESET_LIST;
export const PRESETS: Record<PresetName, Preset> = PRESET_LIST;
export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];

export const FONT_SETS = ["bundled", "system"] as const;
export type FontSet = typeof FONT_SETS[number];

/** Only on Linux can a browser be told to ignore the system's fonts. */
export const DEFAULT_FONTS: FontSet = process.platform === "linux" ? "bundled" : "system";

export const DEFAULT_TIMEOUT_SECONDS = 20;

export const LIMITS = {
  codeBytes: 8 * 2 ** 20,
  fileBytes: 64 * 2 ** 20,
  /** Limits on an `--assets` folder that is hashed: all its entries, and the files that a page may load. */
  assets: { entries: 200_000, files: 20_000, bytes: 2 * 2 ** 30 },
  side: 32_768,
  pixels: 8192 * 8192,
  words: 200_000,
  heapMb: 1024,
  memoryMb: 2048,
};

/** Options for rendering. Each overrides the preset. */
export interface RenderOptions {
  /** Which published script to imitate. @default "auto" */
  preset?: PresetName;
  /** The window size, in CSS pixels. @default the ground truth's, or else the preset's */
  viewport?: Viewport;
  /** Device pixels per CSS pixel. @default the ground truth's, or else 1 */
  scale?: number;
  /** Capture the first element that matches this CSS selector. */
  selector?: string;
  /** The page background: a CSS colour, or `transparent`. @default the preset's */
  background?: string;
  /** Apply Tailwind's base styles to every component. @default false */
  preflight?: boolean;
  /** A folder whose files every page may load. */
  assets?: string;
  /** A `node_modules` folder, or its parent. Its packages take priority over the shipped ones. */
  packages?: string;
  /** The time limit for each item, in seconds. @default 20 */
  timeout?: number;
  /** Use the fonts that ship with uieval, or the system's. @default "bundled" on Linux, "system" elsewhere */
  fonts?: FontSet;
  /** The path of Chromium or Chrome. @default `UIEVAL_BROWSER`, or else the first installed browser that starts */
  browser?: string;
}

/** Everything that determines a render's pixels, apart from the code and the files that it loads. */
export type RenderSettings = {
  preset: PresetName;
  /** A size such as `1280x720`, or null for the default. */
  viewport: string | null;
  scale: number;
  selector: string | null;
  background: string;
  preflight: boolean;
  fonts: FontSet;
  /** The browser's name and version. */
  browser: string;
  /** A hash of the shipped libraries and fonts, and of the scripts built from `page/`. */
  libraries: string;
  /** In `bench`, a hash of the files that pages may load from `--assets`; absent without that flag. */
  assets?: string;
  /** The user's packages as a space-separated list of `name@version`; absent without `--packages`. */
  packages?: string;
};

/** Throws a ValidationError for the first invalid option. */
export function checkRenderOptions(options: RenderOptions): void {
  const { preset = "auto", fonts = DEFAULT_FONTS, viewport, scale = 1, timeout, preflight } = options;
  const refuse = (text: string) => {
    throw new ValidationError(text);
  };
  if (!PRESET_NAMES.includes(preset)) refuse(`--preset ${preset}: expected ${PRESET_NAMES.join(", ")}`);
  if (!FONT_SETS.includes(fonts)) refuse(`--fonts ${fonts}: expected ${FONT_SETS.join(" or ")}`);
  if (fonts === "bundled" && DEFAULT_FONTS !== "bundled") refuse("--fonts bundled: supported only on Linux");
  if (!(scale >= 0.1 && scale <= 8)) refuse(`--scale ${scale}: expected a number from 0.1 to 8`);
  if (timeout !== undefined && !(timeout > 0)) refuse(`--timeout ${timeout}: expected seconds above 0`);
  if (preflight && !PRESETS[preset].component?.tailwind) refuse(`--preflight: the preset ${preset} has no Tailwind`);
  const { width, height } = viewport ?? PRESETS[preset].viewport;
  if (![width, height].every((side) => Number.isInteger(side) && side > 0) || overLimit({ width, height }, scale)) {
    refuse(`--viewport ${width}x${height}: expected whole pixels, and ${SIZE_LIMIT}`);
  }
}

export const SIZE_LIMIT = `at most ${LIMITS.side} pixels per side and ${LIMITS.pixels} in total`;

export function overLimit({ width, height }: Viewport, scale: number): boolean {
  return Math.max(width, height) * scale > LIMITS.side || width * height * scale ** 2 > LIMITS.pixels;
}

/** Throws a ValidationError if any render option is set. Call it when a run has no code, so that none is ignored. */
export function refuseRenderOptions(options: RenderOptions, why = "these are all images"): void {
  const appearance = ["preset", "viewport", "scale", "selector", "background", "preflight"] as const;
  const resources = ["assets", "packages", "timeout", "fonts"] as const;
  const given = [...appearance, ...resources].find((name) => options[name] !== undefined);
  if (given) throw new ValidationError(`--${given} is for rendering code, and ${why}`);
}
