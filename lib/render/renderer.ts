import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { z } from "zod";
import { reasonOf, ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { type Artwork, findArtwork } from "./artwork.ts";
import { type Browser, evaluate, ScriptError } from "./browser.ts";
import { capture, enclosing, isInView, type Picture } from "./capture.ts";
import { type Layout, layOutFor, reachable } from "./choose-window.ts";
import { componentPage } from "./component-page.ts";
import { CodeError, type ErrorCode } from "./errors.ts";
import { type Code, extractCode, type Holds } from "./extract-code.ts";
import { shipped } from "./libraries.ts";
import type { FileAccess } from "./local-files.ts";
import { missingFontWarnings } from "./missing-fonts.ts";
import { BLOCKED_WORKER, type Settled } from "./page/protocol.ts";
import { BrowserPool } from "./pool.ts";
import type { ScreenshotWindow } from "./screenshot-window.ts";
import {
  checkRenderOptions,
  DEFAULT_FONTS,
  DEFAULT_TIMEOUT_SECONDS,
  LIMITS,
  overLimit,
  type Preset,
  PRESETS,
  type RenderOptions,
  type RenderSettings,
  type RenderWindow,
  SIZE_LIMIT,
  type Viewport,
  type WholeWindow,
} from "./settings.ts";
import { Stage, type Visit } from "./stage.ts";
import { captureLayers, type HiddenLayer } from "./text-layers.ts";
import { Lacks } from "./unsupported.ts";
import { UserPackages } from "./user-packages.ts";

export interface RendererOptions extends RenderOptions {
  /** How many browsers may run. Default: one for each usable core, at most 8. */
  workers?: number;
  /** Under a preset that takes only HTML, show a component too, on `auto`'s page. */
  takesComponents?: boolean;
  env?: NodeJS.ProcessEnv;
  reporter?: Reporter;
}

export interface RenderRequest extends Pick<FileAccess, "forbids"> {
  /** A page, a component, a reply that holds one, or what `read` has found in it. */
  code: string | Code;
  /** Also find the page's text, in `layers`. */
  findsText?: boolean;
  /** Or find where it shows ready-made pixels, in `artwork`. */
  findsArtwork?: boolean;
  holds?: Holds;
  /** The folder whose files it may load. */
  folder?: string;
  /** The item's own window. The renderer's `viewport` and `scale` override it. */
  window?: RenderWindow;
  /** The window of the screenshot that it is to be compared with, where `followsScreenshot` holds. */
  screenshot?: ScreenshotWindow;
}

/** What there is to say about a render, whether or not it gave a picture. */
export interface RenderNotes {
  /** Ways in which the picture may mislead. */
  warnings: string[];
  /** The errors that the page threw or logged. */
  console: string[];
  files: Visit["files"];
  /** The addresses and packages that it asked for and we lack. A picture may be without their part. */
  unsupported: string[];
}

type Notes = Pick<Visit, "warnings" | "unsupported" | "files"> & { console: string[] };
type Served = Pick<Visit, "html" | "script">;
type Drawn = Picture & { isPage: boolean; layers?: HiddenLayer[]; artwork?: Artwork };

export type Rendering = RenderNotes & (Drawn & { error?: undefined } | { error: string; error_code: ErrorCode });

/** The model's code can say anything in the page's name. */
const messages = z.array(z.string().max(400)).max(60);
const someBox = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });
const settledPage: z.ZodType<Settled> = z.object({
  box: someBox.nullable(),
  kind: z.enum(["page", "widget", "root"]),
  page: someBox,
  contentWidth: z.number(),
  isLocked: z.object({ x: z.boolean(), y: z.boolean() }),
  errors: messages,
  console: messages,
  warnings: messages,
});

const paintingOf = z.object({ copiesPixels: z.boolean(), writesText: z.boolean(), ownFonts: messages }).catch({
  copiesPixels: true,
  writesText: false,
  ownFonts: [""],
});

/** Turns code into pictures. Any number of calls may be under way. */
export class Renderer {
  readonly settings: RenderSettings;
  /** How many calls to have under way for every browser to be busy. */
  readonly concurrency: number;
  /** Seconds. It decides no picture, and so is not among the settings. */
  readonly timeout: number;
  readonly #pool: BrowserPool<Stage>;
  readonly #preset: Preset;
  readonly #options: RendererOptions;
  readonly #packages?: UserPackages;

  /** Starts a browser. Bad options, and a browser that is absent or does not start, are a ValidationError. */
  static async open(options: RendererOptions = {}): Promise<Renderer> {
    checkRenderOptions(options);
    const { preset = "auto", assets, selector = null, scale = 1, viewport, reporter } = options;
    if (assets !== undefined && !statSync(assets, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ValidationError(`--assets ${assets}: no such folder`);
    }
    const packages = options.packages === undefined ? undefined : new UserPackages(options.packages);
    const { fonts = DEFAULT_FONTS } = options;
    if (!options.fonts && fonts === "system") {
      reporter?.log("warn", "pages get this machine's fonts: only on Linux can they be the bundled ones");
    }
    const { captures, waitMs, holdsLastFrame, background: usual } = PRESETS[preset];
    const { background = usual, preflight = false } = options;
    const setUp = async (browser: Browser) => {
      const stage = await Stage.open(browser, { captures, waitMs, holdsLastFrame, selector });
      await applyChoices(stage.tab, background, selector);
      return stage;
    };
    const pool = await BrowserPool.open(setUp, { ...options, fonts, size: options.workers });
    const size = viewport ? `${viewport.width}x${viewport.height}` : null;
    return new Renderer(pool, options, {
      preset,
      viewport: size,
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
    this.#packages = packages;
    [this.#pool, this.#options, this.settings] = [pool, options, settings];
    const { takes, component } = PRESETS.auto;
    this.#preset = { ...PRESETS[settings.preset] };
    if (options.takesComponents && !this.#preset.component) Object.assign(this.#preset, { takes, component });
    this.timeout = options.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    this.concurrency = 2 * pool.size;
  }

  /** Where a request's files may come from. */
  accessOf({ folder, forbids }: RenderRequest): FileAccess {
    return { folders: [folder, this.#options.assets].filter((one) => one !== undefined), forbids };
  }

  /** The parts of an item's own window that no option overrides; undefined if there are none. */
  appliedWindow({ viewport, scale }: RenderWindow = {}): RenderWindow | undefined {
    const applied = {
      ...viewport && !this.#options.viewport && { viewport },
      ...scale !== undefined && this.#options.scale === undefined && { scale },
    };
    return Object.keys(applied).length > 0 ? applied : undefined;
  }

  /** The parts of an item's window that are set, by an option or by the item. */
  givenWindow(window?: RenderWindow): RenderWindow {
    const { viewport, scale } = this.#options;
    return { viewport, scale, ...this.appliedWindow(window) };
  }

  /** Whether the parts that are not set follow the ground truth. The published scripts have their own. */
  get followsScreenshot(): boolean {
    return this.#preset.captures === "auto" && this.settings.selector === null;
  }

  /** Code that gives no picture is in the result. If the browser keeps failing, this rejects with a BrowserError. */
  async render(request: RenderRequest, signal?: AbortSignal): Promise<Rendering> {
    let notes = { warnings: new Set<string>(), unsupported: new Lacks(), console: [] as string[], files: {} };
    const noted = () => ({
      ...notes,
      warnings: [...notes.warnings].sort(),
      unsupported: notes.unsupported.blocked,
    });
    this.#checkWindow(request.window);
    try {
      const code = this.read(request);
      const picture = await this.#pool.run((stage) => {
        notes = { warnings: new Set(code.warnings), unsupported: new Lacks(), console: [], files: {} };
        return this.#draw(stage, code, request, notes);
      }, { timeout: this.timeout, signal });
      return { ...picture, ...noted() };
    } catch (error) {
      if (!(error instanceof CodeError)) throw error;
      const failure = notes.unsupported.blame(error);
      return { error: failure.message, error_code: failure.code, ...noted() };
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  /** The code that a request would show. Throws a CodeError if it has none that the preset takes. */
  read({ code: text, holds }: RenderRequest): Code {
    if (typeof text !== "string") return text;
    if (Buffer.byteLength(text) > LIMITS.codeBytes) {
      throw new CodeError("too_large", `the code is over the limit of ${LIMITS.codeBytes / 2 ** 20} MB`);
    }
    // Design2Code opens a page as it is, even one that is all talk.
    if (holds === "html" && this.#preset.captures === "page") return { language: "html", text, warnings: [] };
    const code = extractCode(text, holds);
    if (this.#preset.takes.includes(code.language)) return code;
    const [wanted, given] = code.language === "html" ? ["a React component", "HTML"] : ["HTML", "a React component"];
    throw new CodeError("syntax", `the preset ${this.settings.preset} takes ${wanted}, and this is ${given}`);
  }

  /** A window and an option may each be in range, and too large together. That is not the code's fault. */
  #checkWindow(window?: RenderWindow): void {
    const applied = this.appliedWindow(window);
    const { viewport = this.#options.viewport ?? this.#preset.viewport, scale = this.settings.scale } = applied ?? {};
    if (applied && overLimit(viewport, scale)) {
      throw new ValidationError(
        `a window of ${viewport.width}x${viewport.height} at scale ${scale} is too large: a picture may have ${SIZE_LIMIT}`,
      );
    }
  }

  /** Loads the code in its window, and finds what is to be captured. */
  async #layOut(stage: Stage, code: Code, page: Served, request: RenderRequest, notes: Notes): Promise<Layout> {
    const preset = this.#preset;
    const load = async (window: WholeWindow) => {
      await stage.resize(window.viewport, window.scale);
      await stage.show({
        ...page,
        ...notes,
        access: this.accessOf(request),
        packages: this.#packages,
      });
      if (preset.fitsViewport && code.language === "html") await inPage(stage, "clearBackground");
      return { ...await settled(stage), window };
    };
    const { viewport: given, scale = 1 } = this.givenWindow(request.window);
    const usual = given ?? preset.viewport;
    if (request.screenshot) {
      const isLikelyPage = code.language === "html" && !/["'\s=]widget["'\s>]/.test(code.text);
      return await layOutFor(request.screenshot, { usual, isLikelyPage }, load);
    }
    const layout = await load({ viewport: usual, scale });
    if (preset.captures === "auto" && layout.kind === "page") return { ...layout, box: reachable(layout) };
    if (!preset.fitsViewport || !layout.box || given) return layout;
    const { x, y, width, height } = layout.box;
    const around = (edge: number) => Math.max(400, Math.ceil(edge + 20));
    const viewport = { width: around(x + width), height: around(y + height) };
    requireSize(viewport, scale);
    await stage.resize(viewport, scale);
    return { ...await settled(stage), window: { viewport, scale } };
  }

  async #draw(stage: Stage, code: Code, request: RenderRequest, notes: Notes): Promise<Drawn> {
    const { selector } = this.settings;
    const preset = this.#preset;
    const page = code.language === "html"
      // Our copy of a library is not the very file that the hash was taken of.
      ? { html: code.text.replace(/(<(?:script|link)\b[^<>]{0,2000}?\s)integrity=/gi, "$1data-integrity=") }
      : await componentPage(code, preset.component!, this.settings, stage.compiler, this.#packages);
    const found = await this.#layOut(stage, code, page, request, notes);
    const { box, errors: [thrown], window: { viewport, scale } } = found;
    const isPage = found.kind === "page";
    notes.console = found.console;
    for (const warning of found.warnings) notes.warnings.add(warning);
    if (found.warnings.includes(BLOCKED_WORKER)) notes.unsupported.noteBlocked("a web worker");
    if (!box || box.width < 1 || box.height < 1) {
      if (thrown !== undefined) throw new CodeError("runtime", thrown);
      const what = selector ?? (code.language === "html" || preset.captures === "widget" ? ".widget" : "the component");
      throw new CodeError(
        "empty",
        box
          ? `${what} has no area`
          : what === "the component"
          ? "the component shows nothing"
          : `the page has no ${what}`,
      );
    }
    const clip = enclosing(box);
    requireSize(clip, scale);
    if (clip.x < 0 || clip.y < 0) notes.warnings.add("part of the widget lies outside the page");
    if (request.findsText || request.findsArtwork || !isInView(clip, viewport)) await inPage(stage, "freeze");
    const picture = { ...await capture(stage.tab, clip, viewport), isPage };
    if (thrown !== undefined && isPage && preset.captures === "auto" && await isOneColour(picture.png)) {
      throw new CodeError("runtime", thrown);
    }
    if (notes.unsupported.blocked.length > 0 && isPage && await isOneColour(picture.png)) {
      throw new CodeError("empty", "the page shows nothing");
    }
    if (this.settings.fonts === "bundled") {
      for (const warning of await missingFontWarnings(stage.tab, Object.values(page).join())) {
        notes.warnings.add(warning);
      }
    }
    if (thrown !== undefined) notes.unsupported.blameOtherVersions();
    for (const error of found.errors.slice(0, 3)) notes.warnings.add(`script error: ${error}`);
    if (request.findsText) return { ...picture, layers: await captureLayers(stage.tab, clip, viewport, scale) };
    if (!request.findsArtwork) return picture;
    const painting = paintingOf.parse(await inPage(stage, "painting"));
    const isOwnFile = (url: string) => stage.hasServed(url);
    return { ...picture, artwork: await findArtwork(stage.tab, { clip, viewport, scale, painting, isOwnFile }) };
  }
}

function requireSize(size: Viewport, scale: number): void {
  if (overLimit(size, scale)) {
    throw new CodeError("too_large", `it is ${size.width}x${size.height} pixels, and a picture may have ${SIZE_LIMIT}`);
  }
}

/** Calls one of `page/main.ts`'s functions. Only the model's code can keep it from answering. */
async function inPage(stage: Stage, name: string): Promise<unknown> {
  try {
    return await evaluate(stage.tab, `__uieval.${name}()`);
  } catch (error) {
    if (error instanceof ScriptError) throw new CodeError("runtime", `it broke its page: ${error.message}`);
    if (
      /context was destroyed|Inspected target navigated/.test(reasonOf(error)) && stage.tab.connection() &&
      !stage.tab.detached
    ) {
      throw new CodeError("runtime", "it navigated away");
    }
    throw error;
  }
}

/** Waits for the page, and again if it has fetched more meanwhile, as a dynamic import does unseen. */
async function settled(stage: Stage): Promise<Settled> {
  for (let round = 0, before = stage.requests;; round++, before = stage.requests) {
    const { data } = settledPage.safeParse(await inPage(stage, "settled"));
    if (!data) throw new CodeError("runtime", "it broke its page");
    if (stage.requests === before || round > 0) return data;
  }
}

async function isOneColour(png: Uint8Array): Promise<boolean> {
  const { default: sharp } = await import("sharp");
  return (await sharp(png, { limitInputPixels: false }).stats()).channels.every(({ min, max }) => min === max);
}

/** Has the browser read the user's colour and selector, which only it can. */
async function applyChoices(tab: Stage["tab"], background: string, selector: string | null): Promise<void> {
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
    throw new ValidationError(
      `--background ${background}: expected a CSS colour, such as white, #f5f5f5 or transparent`,
    );
  }
  if (!isSelector) throw new ValidationError(`--selector ${selector}: not a CSS selector`);
  const [r, g, b, alpha] = colour;
  if (colour.some((value) => value < 255)) {
    await tab.send("Emulation.setDefaultBackgroundColorOverride", { color: { r, g, b, a: alpha / 255 } });
  }
}
