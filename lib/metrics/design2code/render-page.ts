// Renders one side's code in both views (see page.ts), and detects which of the reference's bugs affect it.
import { Buffer } from "node:buffer";
import { UievalError } from "../../base/errors.ts";
import { decodeImage } from "../../image/decode.ts";
import type { Raster } from "../../image/raster.ts";
import { whitePage } from "../../render/capture.ts";
import { CodeError } from "../../render/errors.ts";
import type { Code } from "../../render/extract-code.ts";
import type { Renderer, Rendering, RenderRequest } from "../../render/renderer.ts";
import { type Block, joinBlocksByBox } from "./blocks.ts";
import { parse } from "./markup.ts";
import { type Failure, isFailure, type Page, type PageBug, type View } from "./page.ts";
import { prepare } from "./prepare.ts";
import { findBlocks, recolour, writtenText } from "./recolour.ts";
import { isSameMarkup } from "./same-markup.ts";
import { type VisibleText, visibleText } from "./visible-text.ts";

/** These limits exist because each block is compared with every block of the other page. */
const PAGE_LIMITS = { blocks: 4096, characters: 200_000 };
/** A block is unseen if more than this share of its characters is hidden. */
const MAX_HIDDEN_SHARE = 0.25;

const MAY_WRITE_TEXT = /<script|\bon(load|error)\s*=/i;
/** Matches a word or a symbol. In writing systems without spaces, each character is a token. */
const TOKEN = /[\u2e80-\ud7ff\uf900-\uffef\p{P}\p{S}]|(?:(?![\u2e80-\ud7ff\uf900-\uffef])[\p{L}\p{N}])+/gu;

/** The render of the unmodified page. `page` has both views, and is absent if there was no usable code. */
export type PageRendering = Rendering & { page?: Page };

type Render = (text: string) => Promise<Rendering>;

/** The unmodified page's PNG, decoded pixels and visible text. */
type VisiblePage = VisibleText & { png: Uint8Array; pixels: Raster };

export async function renderPage(
  renderer: Renderer,
  request: RenderRequest,
  { isPrediction, signal }: { isPrediction: boolean; signal?: AbortSignal },
): Promise<PageRendering> {
  const unmodified = await renderer.render({ ...request, findsText: true }, signal);
  let code: Code;
  try {
    code = renderer.read(request);
  } catch (error) {
    if (error instanceof CodeError) return unmodified;
    throw error;
  }
  // Design2Code scores a prediction that fails to load as a white image.
  const scoresFailureAsWhite = isPrediction && renderer.settings.preset === "design2code";
  if (unmodified.error !== undefined && (!scoresFailureAsWhite || unmodified.error_code === "syntax")) {
    return unmodified;
  }

  const files = { ...unmodified.files };
  const render: Render = async (text) => {
    const variant: Code = { language: "html", text, warnings: [] };
    const rendering = await renderer.render({ ...request, code: variant, findsArtwork: false }, signal);
    Object.assign(files, rendering.files);
    return rendering;
  };
  const shown = unmodified.error === undefined ? await findVisibleText(unmodified) : undefined;
  const seen = shown ? withinLimits(shown) : toFailure(unmodified as Failure);
  const page = await addReferenceView(code, seen, shown, { render, isPrediction, hasStandIn: scoresFailureAsWhite });
  // Finding the text alters the page, so the reward's artwork needs a separate render.
  const plain = shown && request.findsArtwork ? await renderer.render(request, signal) : unmodified;
  return { ...plain, files, page };
}

const decodePage = (bytes: Uint8Array) => decodeImage({ name: "page", bytes }, { asViewed: true });
const toFailure = ({ error, error_code }: Failure): Failure => ({ error, error_code });

async function findVisibleText({ png, layers = [] }: Rendering & { error?: undefined }): Promise<VisiblePage> {
  const pixels = await decodePage(png);
  const decoded = await Promise.all(
    layers.map(async ({ texts, without }) => ({ texts, without: await decodePage(without) })),
  );
  return { png, pixels, ...visibleText(pixels, decoded) };
}

function withinLimits({ png, blocks: rawBlocks }: View): View | Failure {
  const blocks = joinBlocksByBox(rawBlocks);
  const size = { blocks: blocks.length, characters: blocks.reduce((sum, { text }) => sum + text.length, 0) };
  const unit = (["blocks", "characters"] as const).find((unit) => size[unit] > PAGE_LIMITS[unit]);
  if (!unit) return { png, blocks };
  const error = `it has ${size[unit]} ${unit} of text, and the limit is ${PAGE_LIMITS[unit]}`;
  return { error, error_code: "too_large" };
}

/** Runs `compute`, and converts the UievalError that the parser throws at a limit into a `too_large` failure. */
async function unlessTooLarge<T>(compute: () => T | Promise<T>): Promise<T | Failure> {
  try {
    return await compute();
  } catch (error) {
    if (!(error instanceof UievalError)) throw error;
    return { error: error.message, error_code: "too_large" };
  }
}

async function addReferenceView(
  code: Code,
  seen: View | Failure,
  shown: VisiblePage | undefined,
  { render, isPrediction, hasStandIn: scoresFailureAsWhite }: {
    render: Render;
    isPrediction: boolean;
    hasStandIn: boolean;
  },
): Promise<Page> {
  const unloaded = async (failure: Failure): Promise<Page> => {
    const reference = scoresFailureAsWhite ? { png: await whitePage(), blocks: [] } : toFailure(failure);
    return { seen, reference, bugs: ["unloaded"] };
  };
  if (code.language !== "html") {
    return shown ? { seen, reference: { png: shown.png, blocks: [] }, bugs: ["scripted"] } : unloaded(seen as Failure);
  }

  // Python converts all line endings to "\n" when it reads a file.
  const source = code.text.replace(/\r\n?/g, "\n");
  const parsed = await unlessTooLarge(() => parse(source));
  const prepared = await unlessTooLarge(async () => {
    const { html, isCut } = isPrediction ? await prepare(source) : { html: source, isCut: false };
    return { html, isCut, ...recolour(html) };
  });
  // Too deep nesting fails both views, unless the reference's clean-up cut those tags off.
  if ("error" in parsed) seen = parsed;
  if ("error" in prepared) return { seen, reference: prepared, bugs: isFailure(seen) ? [] : ["crowded"] };

  const plain = shown && isSameMarkup(source, prepared.html) ? shown : await render(prepared.html);
  if (!("png" in plain)) return unloaded(plain);
  const recoloured: Raster[] = [];
  for (const rendering of await Promise.all(prepared.pages.map(render))) {
    if (rendering.error !== undefined) return unloaded(rendering);
    recoloured.push(await decodePage(rendering.png));
  }
  const looksSame = shown !== undefined && Buffer.compare(plain.png, shown.png) === 0;
  const blocks = findBlocks(prepared.texts, looksSame ? shown.pixels : await decodePage(plain.png), recoloured);
  const reference = withinLimits({ png: plain.png, blocks });
  if (isFailure(reference)) return { seen, reference, bugs: ["crowded"] };
  if (!looksSame || "error" in parsed) {
    if (prepared.isCut) return { seen, reference, bugs: ["cut"] };
    return { seen, reference, bugs: [shown ? "rewritten" : "unloaded"] };
  }

  const bugs: PageBug[] = [];
  const written = MAY_WRITE_TEXT.test(source) ? writtenText(parsed) : undefined;
  if (written !== undefined && shown.words.some((word) => !written.includes(word))) bugs.push("scripted");
  else if (blocks.length === 0 && shown.blocks.length > 0) bugs.push("blockless");
  if (unseenBlocks(reference.blocks, shown.words).length > 0) bugs.push("unseen");
  return { seen, reference, bugs };
}

/** Returns the reference's blocks with too much hidden text. Each visible word accounts for one word of one block. */
function unseenBlocks(blocks: Block[], words: string[]): Block[] {
  const tokenise = (text: string) => text.match(TOKEN) ?? [];
  const visibleCounts = new Map<string, number>();
  for (const token of words.flatMap(tokenise)) visibleCounts.set(token, (visibleCounts.get(token) ?? 0) + 1);
  return blocks.filter(({ text }) => {
    let [hidden, total] = [0, 0];
    for (const token of tokenise(text)) {
      const count = visibleCounts.get(token) ?? 0;
      if (count > 0) visibleCounts.set(token, count - 1);
      else hidden += token.length;
      total += token.length;
    }
    return hidden > MAX_HIDDEN_SHARE * total;
  });
}
