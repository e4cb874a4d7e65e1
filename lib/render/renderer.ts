import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { z } from "zod";
import { reasonOf, ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { type Artwork, findArtwork } from "./artwork.ts";
import { type Browser, evaluate, ScriptError } from "./browser.ts";
import { capture, isInView, isOneColour, roundOutwards, type Screenshot } from "./capture.ts";
import { type Layout, layOutFor, scrollableArea } from "./choose-window.ts";
import { componentPage } from "./component-page.ts";
import { CodeError, type ErrorCode } from "./errors.ts";
import { type Code, extractCode, type SourceLanguage } from "./extract-code.ts";
import { shipped } from "./libraries.ts";
import type { FileAccess } from "./local-files.ts";
import { missingFontWarnings } from "./missing-fonts.ts";
import { BLOCKED_WORKER, type Settled } from "./page/protocol.ts";
import { BrowserPool, type JobOptions } from "./pool.ts";
import type { ScreenshotWindow } from "./screenshot-window.ts";
import type { Preset, RenderOptions, RenderSettings, RenderWindow, Viewport, WholeWindow } from "./settings.ts";
import {
  checkRenderOptions,
  DEFAULT_FONTS,
  DEFAULT_TIMEOUT_SECONDS,
  LIMITS,
  overLimit,
  PRESETS,
  SIZE_LIMIT,
} from "./settings.ts";
import { type Inspection, Stage, type Visit } from "./stage.ts";
import { captureLayers, type HiddenLayer } from "./text-layers.ts";
import { MissingLibraries } from "./unsupported.ts";
import { UserPackages } from "./user-packages.ts";

/** Options for `openRenderer`. */
export interface RendererOptions extends RenderOptions {
  /** The maximum number of browsers. @default one per usable core and gigabyte of memory, at most 8 */
  workers?: number;
  /** Under an HTML-only preset, also render components, as `auto` would. @default false */
  takesComponents?: boolean;
  env?: NodeJS.ProcessEnv;
  reporter?: Reporter;
}

/** One item to render. */
export interface RenderRequest extends Pick<FileAccess, "forbids"> {
  /** An HTML page, a component, a model's reply that contains either, or the result of `Renderer.read`. */
  code: string | Code;
  /** Also return the page's text, in `layers`. @default false */
  findsText?: boolean;
  /** Also return the regions of ready-made pixels, in `artwork`. Ignored with `findsText`. @default false */
  findsArtwork?: boolean;
  /** The language to assume for markup that is valid as both HTML and JSX. @default "html" */
  holds?: SourceLanguage;
  /** A folder whose files the page may load. */
  folder?: string;
  /** The root folder of the site that the page belongs to. A file that is not in `folder` is looked for there. */
  site?: string;
  /** The window for this item. The renderer's `viewport` and `scale` options override it. */
  window?: RenderWindow;
  /** The window of the ground-truth screenshot. Pass it only if `followsScreenshot` is true. */
  screenshot?: ScreenshotWindow;
}

/** Diagnostics of a render, whether it succeeded or failed. */
export interface RenderNotes {
  /** Reasons why the image may be misleading. */
  warnings: string[];
  /** The errors that the page threw or logged. */
  console: string[];
  files: Visit["files"];
  /** The URLs and packages that the page requested and uieval lacks. The image may be incomplete without them. */
  unsupported: string[];
}

type Notes = Pick<Visit, "warnings" | "unsupported" | "files"> & { console: string[] };
type Served = Pick<Visit, "html" | "script">;
type Drawn = Screenshot & { isPage: boolean; layers?: HiddenLayer[]; artwork?: Artwork };

/** The result of a render: a PNG with its size, or else `error` and `error_code`. */
export type Rendering = Attempt<Drawn>;

/** What was made from some code, or else why the code failed. */
export type Attempt<T> = RenderNotes & (T & { error?: undefined } | { error: string; error_code: ErrorCode });

// The model's code can tamper with what the page reports, so every report is validated.
const messagesSchema = z.array(z.string().max(400)).max(60);
const boxSchema = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });
const settledSchema: z.ZodType<Settled> = z.object({
  box: boxSchema.nullable(),
  kind: z.enum(["page", "widget", "root"]),
  page: boxSchema,
  contentWidth: z.number(),
  isLocked: z.object({ x: z.boolean(), y: z.boolean() }),
  errors: messagesSchema,
  console: messagesSchema,
  warnings: messagesSchema,
});

const paintingSchema = z.object({ copiesPixels: z.boolean(), writesText: z.boolean(), ownFonts: messagesSchema }).catch(
  {
    copiesPixels: true,
    writesText: false,
    ownFonts: [""],
  },
);

/** Renders code to PNGs. Calls may run concurrently. Create a renderer with `openRenderer`. */
export class Renderer {
  readonly settings: RenderSettings;
  /** The number of concurrent calls that keeps every browser busy. */
  readonly concurrency: number;
  /** The time limit for each item, in seconds. It changes no pixels, so it is not in `settings`. */
  readonly timeout: number;
  readonly #pool: BrowserPool<Stage>;
  readonly #preset: Preset;
  readonly #options: RendererOptions;
  readonly #packages?: UserPackages;

  /** Starts a browser. Throws a ValidationError for a bad option, or if no browser starts. */
  static async open(options: RendererOptions = {}, inspection?: Inspection): Promise<Renderer> {
    checkRenderOptions(options);
    const { preset = "auto", assets, selector = null, scale = 1, viewport, reporter } = options;
    if (assets !== undefined && !statSync(assets, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ValidationError(`--assets ${assets}: no such folder`);
    }
    const packages = options.packages === undefined ? undefined : new UserPackages(options.packages);
    const { fonts = DEFAULT_FONTS } = options;
    if (!options.fonts && fonts === "system") {
      reporter?.log("warn", "using this machine's fonts: the bundled fonts work only on Linux");
    }
    const { captures, waitMs, holdsLastFrame } = PRESETS[preset];
    const { background = PRESETS[preset].background, preflight = false } = options;
    const setUp = async (browser: Browser) => {
      const stage = await Stage.open(browser, { captures, waitMs, holdsLastFrame, selector }, inspection);
      await applyPageOptions(stage.tab, background, selector);
      return stage;
    };
    const pool = await BrowserPool.open(setUp, { ...options, fonts, size: options.workers });
    return new Renderer(pool, options, {
      preset,
      viewport: viewport ? `${viewport.width}x${viewport.height}` : null,
      scale,
      selector,
      background,
      preflight,
      fonts,
      browser: pool.version,
      libraries: shipped().hash,
      ...packages && { packages: packages.versions.join(" ") },
    }, packages);
  }

  private constructor(
    pool: BrowserPool<Stage>,
    options: RendererOptions,
    settings: RenderSettings,
    packages?: UserPackages,
  ) {
    this.#pool = pool;
    this.#options = options;
    this.settings = settings;
    this.#packages = packages;
    const { takes, component } = PRESETS.auto;
    this.#preset = { ...PRESETS[settings.preset] };
    if (options.takesComponents && !this.#preset.component) Object.assign(this.#preset, { takes, component });
    this.timeout = options.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    this.concurrency = 2 * pool.size;
  }

  /** Returns the local files that a request may load. */
  fileAccessFor({ folder, site, forbids }: RenderRequest): FileAccess {
    return { folders: [folder, site, this.#options.assets].filter((path) => path !== undefined), forbids };
  }

  /** Returns the parts of an item's window that no option overrides, or undefined if there are none. */
  appliedWindow({ viewport, scale }: RenderWindow = {}): RenderWindow | undefined {
    const applied = {
      ...viewport && !this.#options.viewport && { viewport },
      ...scale !== undefined && this.#options.scale === undefined && { scale },
    };
    return Object.keys(applied).length > 0 ? applied : undefined;
  }

  /** Returns the viewport and scale that an option or the item sets explicitly. */
  givenWindow(window?: RenderWindow): RenderWindow {
    const { viewport, scale } = this.#options;
    return { viewport, scale, ...this.appliedWindow(window) };
  }

  /** Whether an unset viewport and scale follow the ground truth. Presets other than `auto` have fixed ones. */
  get followsScreenshot(): boolean {
    return this.#preset.captures === "auto" && this.settings.selector === null;
  }

  /**
   * Renders one item. If the code fails, the result has `error` and `error_code`.
   *
   * @throws {BrowserError} If the browser fails three times.
   * @throws {ValidationError} If the request's window is too large.
   */
  render(request: RenderRequest, signal?: AbortSignal): Promise<Rendering> {
    const options = { timeout: this.timeout, signal };
    return this.#attempt(request, (stage, code, notes) => this.#draw(stage, code, request, notes), options);
  }

  /**
   * Loads an item as `render` does, and calls `use` while the page is open. The time limit covers `use` too, which is
   * called again if the item is retried in a new browser. A CodeError that it throws becomes the result's error.
   *
   * @internal
   */
  inspect<T extends object>(
    request: RenderRequest,
    use: (stage: Stage, layout: Layout) => Promise<T>,
    { signal, timeout }: JobOptions,
  ): Promise<Attempt<T>> {
    return this.#attempt(request, async (stage, code, notes) => {
      const { layout } = await this.#load(stage, code, request, notes);
      if (layout.errors.length > 0) notes.unsupported.blameOtherVersions();
      return await use(stage, layout);
    }, { signal, timeout });
  }

  async #attempt<T extends object>(
    request: RenderRequest,
    job: (stage: Stage, code: Code, notes: Notes) => Promise<T>,
    options: JobOptions,
  ): Promise<Attempt<T>> {
    let notes = newNotes();
    this.#checkWindow(request.window);
    try {
      const code = this.read(request);
      const made = await this.#pool.run((stage) => {
        notes = newNotes(code.warnings);
        return job(stage, code, notes);
      }, options);
      return { ...made, ...finishNotes(notes) };
    } catch (error) {
      if (!(error instanceof CodeError)) throw error;
      const failure = notes.unsupported.blame(error);
      return { error: failure.message, error_code: failure.code, ...finishNotes(notes) };
    }
  }

  /** Kills the browsers. Renders that are still running reject. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  /** Extracts the code from a request. Throws a CodeError if there is none that the preset accepts. */
  read({ code: text, holds }: RenderRequest): Code {
    if (typeof text !== "string") return text;
    if (Buffer.byteLength(text) > LIMITS.codeBytes) {
      throw new CodeError("too_large", `the code is over the limit of ${LIMITS.codeBytes / 2 ** 20} MB`);
    }
    // Design2Code opens an HTML file unchanged, even if it contains only prose.
    if (holds === "html" && this.#preset.captures === "page") return { language: "html", text, warnings: [] };
    const code = extractCode(text, holds);
    if (this.#preset.takes.includes(code.language)) return code;
    const mismatch = code.language === "html" ? "a React component, not HTML" : "HTML, not a React component";
    throw new CodeError("syntax", `the preset ${this.settings.preset} takes ${mismatch}`);
  }

  /** Refuses an item's window that is too large once combined with the options. That is bad input, not bad code. */
  #checkWindow(window?: RenderWindow): void {
    const applied = this.appliedWindow(window);
    const { viewport = this.#options.viewport ?? this.#preset.viewport, scale = this.settings.scale } = applied ?? {};
    if (applied && overLimit(viewport, scale)) {
      const size = `${viewport.width}x${viewport.height} at scale ${scale}`;
      throw new ValidationError(`a window of ${size} is too large: an image may have ${SIZE_LIMIT}`);
    }
  }

  /** Loads the code in the right window, and measures the area to capture. */
  async #layOut(stage: Stage, code: Code, page: Served, request: RenderRequest, notes: Notes): Promise<Layout> {
    const preset = this.#preset;
    const load = async (window: WholeWindow) => {
      await stage.resize(window.viewport, window.scale);
      await stage.show({ ...page, ...notes, access: this.fileAccessFor(request), packages: this.#packages });
      if (preset.fitsViewport && code.language === "html") await callInPage(stage, "clearBackground");
      return { ...await waitUntilSettled(stage), window };
    };
    const { viewport: given, scale = 1 } = this.givenWindow(request.window);
    const usual = given ?? preset.viewport;
    if (request.screenshot) {
      const isLikelyPage = code.language === "html" && !/["'\s=]widget["'\s>]/.test(code.text);
      return await layOutFor(request.screenshot, { usual, isLikelyPage }, load);
    }
    const layout = await load({ viewport: usual, scale });
    if (preset.captures === "auto" && layout.kind === "page") return { ...layout, box: scrollableArea(layout) };
    if (!preset.fitsViewport || !layout.box || given) return layout;
    const { x, y, width, height } = layout.box;
    const around = (edge: number) => Math.max(400, Math.ceil(edge + 20));
    const viewport = { width: around(x + width), height: around(y + height) };
    requireSize(viewport, scale);
    return await resizeWindow(stage, { viewport, scale });
  }

  /** Compiles and loads the code. Throws a CodeError if it has nothing to capture. */
  async #load(stage: Stage, code: Code, request: RenderRequest, notes: Notes) {
    const { selector } = this.settings;
    const preset = this.#preset;
    const page = code.language === "html"
      // Disable integrity checks, since a shipped library is not byte for byte the file that the page expects.
      ? { html: code.text.replace(/(<(?:script|link)\b[^<>]{0,2000}?\s)integrity=/gi, "$1data-integrity=") }
      : await componentPage(code, preset.component!, this.settings, stage.compiler, this.#packages);
    const layout = await this.#layOut(stage, code, page, request, notes);
    const { box, errors: [thrown] } = layout;
    notes.console = layout.console;
    for (const warning of layout.warnings) notes.warnings.add(warning);
    if (layout.warnings.includes(BLOCKED_WORKER)) notes.unsupported.noteBlocked("a web worker");
    if (!box || box.width < 1 || box.height < 1) {
      if (thrown !== undefined) throw new CodeError("runtime", thrown);
      const target = selector ?? (code.language === "html" || preset.captures === "widget" ? ".widget" : undefined);
      if (box) throw new CodeError("empty", `${target ?? "the component"} has no area`);
      throw new CodeError("empty", target === undefined ? "the component shows nothing" : `the page has no ${target}`);
    }
    return { page, layout, box };
  }

  async #draw(stage: Stage, code: Code, request: RenderRequest, notes: Notes): Promise<Drawn> {
    const preset = this.#preset;
    const { page, layout, box } = await this.#load(stage, code, request, notes);
    const { errors: [thrown], window: { viewport, scale } } = layout;
    const isPage = layout.kind === "page";
    const clip = roundOutwards(box);
    requireSize(clip, scale);
    if (clip.x < 0 || clip.y < 0) notes.warnings.add("part of the widget lies outside the page");
    if (request.findsText || request.findsArtwork || !isInView(clip, viewport)) await callInPage(stage, "freeze");
    const screenshot = { ...await capture(stage.tab, clip, viewport), isPage };
    if (thrown !== undefined && isPage && preset.captures === "auto" && await isOneColour(screenshot.png)) {
      throw new CodeError("runtime", thrown);
    }
    if (notes.unsupported.blocked.length > 0 && isPage && await isOneColour(screenshot.png)) {
      throw new CodeError("empty", "the page shows nothing");
    }
    if (this.settings.fonts === "bundled") {
      const fontWarnings = await missingFontWarnings(stage.tab, Object.values(page).join());
      for (const warning of fontWarnings) notes.warnings.add(warning);
    }
    if (thrown !== undefined) notes.unsupported.blameOtherVersions();
    for (const error of layout.errors.slice(0, 3)) notes.warnings.add(`script error: ${error}`);
    if (request.findsText) return { ...screenshot, layers: await captureLayers(stage.tab, clip, viewport, scale) };
    if (!request.findsArtwork) return screenshot;
    const painting = paintingSchema.parse(await callInPage(stage, "painting"));
    const isLocalFile = (url: string) => stage.hasServed(url);
    return {
      ...screenshot,
      artwork: await findArtwork(stage.tab, { clip, viewport, scale, painting, isLocalFile }),
    };
  }
}

function newNotes(warnings: string[] = []): Notes {
  return { warnings: new Set(warnings), unsupported: new MissingLibraries(), console: [], files: {} };
}

function finishNotes(notes: Notes): RenderNotes {
  return { ...notes, warnings: [...notes.warnings].sort(), unsupported: notes.unsupported.blocked };
}

function requireSize(size: Viewport, scale: number): void {
  if (!overLimit(size, scale)) return;
  throw new CodeError(
    "too_large",
    `the render is ${size.width}x${size.height} pixels; an image may have ${SIZE_LIMIT}`,
  );
}

/** Calls a function of `page/main.ts`. */
function callInPage(stage: Stage, name: string): Promise<unknown> {
  return evaluateInPage(stage, `__uieval.${name}()`);
}

/** Evaluates an expression beside the page's scripts. If it throws, the model's code is at fault. */
export async function evaluateInPage(stage: Stage, expression: string): Promise<unknown> {
  try {
    return await evaluate(stage.tab, expression);
  } catch (error) {
    if (error instanceof ScriptError) throw new CodeError("runtime", `the code broke the page: ${error.message}`);
    const hasNavigated = /context was destroyed|Inspected target navigated/.test(reasonOf(error));
    const isConnected = stage.tab.connection() && !stage.tab.detached;
    throw hasNavigated && isConnected ? new CodeError("runtime", "the page navigated away") : error;
  }
}

/** Lays the open page out again in another window. */
export async function resizeWindow(stage: Stage, window: WholeWindow): Promise<Layout> {
  await stage.resize(window.viewport, window.scale);
  return { ...await waitUntilSettled(stage), window };
}

/** Waits for the page to settle, and once more if it fetched files meanwhile: it cannot track dynamic imports. */
async function waitUntilSettled(stage: Stage): Promise<Settled> {
  for (let round = 0, before = stage.requests;; round++, before = stage.requests) {
    const { data } = settledSchema.safeParse(await callInPage(stage, "settled"));
    if (!data) throw new CodeError("runtime", "the code broke the page");
    if (stage.requests === before || round > 0) return data;
  }
}

/** Has the browser validate `--background` and `--selector`, and applies the background. */
async function applyPageOptions(tab: Stage["tab"], background: string, selector: string | null): Promise<void> {
  const [colour, isSelector] = await evaluate(
    tab,
    `((colour, selector) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    return [CSS.supports("color", colour) && [...pen.getImageData(0, 0, 1, 1).data], CSS.supports("selector(:not(" + selector + "))")];
  })(${JSON.stringify(background)}, ${JSON.stringify(selector ?? "*")})`,
  ) as [number[] | false, boolean];
  if (!colour) {
    const expected = "expected a CSS colour, such as white, #f5f5f5 or transparent";
    throw new ValidationError(`--background ${background}: ${expected}`);
  }
  if (!isSelector) throw new ValidationError(`--selector ${selector}: not a CSS selector`);
  const [r, g, b, alpha] = colour;
  if (colour.some((value) => value < 255)) {
    await tab.send("Emulation.setDefaultBackgroundColorOverride", { color: { r, g, b, a: alpha / 255 } });
  }
}
