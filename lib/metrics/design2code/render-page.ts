// Renders a side's code in both views, and finds which of the reference's bugs touch it.
import { Buffer } from "node:buffer";
import { UievalError } from "../../base/errors.ts";
import { decodeImage } from "../../image/decode.ts";
import type { Raster } from "../../image/raster.ts";
import { whitePage } from "../../render/capture.ts";
import { CodeError } from "../../render/errors.ts";
import type { Code } from "../../render/extract-code.ts";
import type { Renderer, Rendering, RenderRequest } from "../../render/renderer.ts";
import { type Block, joinedByBox } from "./blocks.ts";
import { parse } from "./markup.ts";
import { type Failure, isFailure, type Page, type PageBug, type View } from "./page.ts";
import { prepare } from "./prepare.ts";
import { findBlocks, recolour, writtenText } from "./recolour.ts";
import { isSameMarkup } from "./same-markup.ts";
import { type VisibleText, visibleText } from "./visible-text.ts";

/** Each block is compared with each of the other page's. */
const PAGE_LIMITS = { blocks: 4096, characters: 200_000 };
/** A block is unseen if more than this share of its characters is hidden. */
const MAX_HIDDEN_SHARE = 0.25;

const MAY_WRITE_TEXT = /<script|\bon(load|error)\s*=/i;
/** Scripts without spaces have a token to each character. */
const TOKEN = /[\u2e80-\ud7ff\uf900-\uffef\p{P}\p{S}]|(?:(?![\u2e80-\ud7ff\uf900-\uffef])[\p{L}\p{N}])+/gu;

/** The render of the page as it is. Unless that failed for want of any usable code, it has both views. */
export type PageRendering = Rendering & { page?: Page };

type Render = (text: string) => Promise<Rendering>;

/** The page as it is, decoded, with its text. */
type Shown = VisibleText & { png: Uint8Array; pixels: Raster };

export async function renderPage(
  renderer: Renderer,
  request: RenderRequest,
  { isPrediction, signal }: { isPrediction: boolean; signal?: AbortSignal },
): Promise<PageRendering> {
  const asItIs = await renderer.render({ ...request, findsText: true }, signal);
  let code: Code;
  try {
    code = renderer.read(request);
  } catch (error) {
    if (error instanceof CodeError) return asItIs;
    throw error;
  }
  // Design2Code scores a prediction that fails to load as a white picture.
  const hasStandIn = isPrediction && renderer.settings.preset === "design2code";
  if (asItIs.error !== undefined && (!hasStandIn || asItIs.error_code === "syntax")) return asItIs;

  const files = { ...asItIs.files };
  const render: Render = async (text) => {
    const variant: Code = { language: "html", text, warnings: [] };
    const rendering = await renderer.render({ ...request, code: variant, findsArtwork: false }, signal);
    Object.assign(files, rendering.files);
    return rendering;
  };
  const shown = asItIs.error === undefined ? await shownBy(asItIs) : undefined;
  const seen = shown ? withinLimits(shown) : failureOf(asItIs as Failure);
  const page = await withReference(code, seen, shown, { render, isPrediction, hasStandIn });
  // Finding the text spoils the page, so the reward's artwork takes a render of its own.
  const plain = shown && request.findsArtwork ? await renderer.render(request, signal) : asItIs;
  return { ...plain, files, page };
}

const pixelsOf = (bytes: Uint8Array) => decodeImage({ name: "page", bytes }, { asViewed: true });
const failureOf = ({ error, error_code }: Failure): Failure => ({ error, error_code });

async function shownBy({ png, layers = [] }: Rendering & { error?: undefined }): Promise<Shown> {
  const pixels = await pixelsOf(png);
  const decoded = await Promise.all(
    layers.map(async ({ texts, without }) => ({ texts, without: await pixelsOf(without) })),
  );
  return { png, pixels, ...visibleText(pixels, decoded) };
}

function withinLimits({ png, blocks: found }: View): View | Failure {
  const blocks = joinedByBox(found);
  const size = { blocks: blocks.length, characters: blocks.reduce((sum, { text }) => sum + text.length, 0) };
  const unit = (["blocks", "characters"] as const).find((unit) => size[unit] > PAGE_LIMITS[unit]);
  if (!unit) return { png, blocks };
  return {
    error: `it has ${size[unit]} ${unit} of text, and the limit is ${PAGE_LIMITS[unit]}`,
    error_code: "too_large",
  };
}

/** Our parser's limits are errors, which this turns into a page that is too large. */
async function unlessTooLarge<T>(compute: () => T | Promise<T>): Promise<T | Failure> {
  try {
    return await compute();
  } catch (error) {
    if (!(error instanceof UievalError)) throw error;
    return { error: error.message, error_code: "too_large" };
  }
}

async function withReference(
  code: Code,
  seen: View | Failure,
  shown: Shown | undefined,
  { render, isPrediction, hasStandIn }: { render: Render; isPrediction: boolean; hasStandIn: boolean },
): Promise<Page> {
  const unloaded = async (failure: Failure): Promise<Page> => {
    const reference = hasStandIn ? { png: await whitePage(), blocks: [] } : failureOf(failure);
    return { seen, reference, bugs: ["unloaded"] };
  };
  if (code.language !== "html") {
    return shown ? { seen, reference: { png: shown.png, blocks: [] }, bugs: ["scripted"] } : unloaded(seen as Failure);
  }

  // Python reads every kind of line end as one.
  const source = code.text.replace(/\r\n?/g, "\n");
  const parsed = await unlessTooLarge(() => parse(source));
  const prepared = await unlessTooLarge(async () => {
    const { html, isCut } = isPrediction ? await prepare(source) : { html: source, isCut: false };
    return { html, isCut, ...recolour(html) };
  });
  // Tags that are nested too deeply are past the limit of both views, but the reference may cut them off.
  if ("error" in parsed) seen = parsed;
  if ("error" in prepared) return { seen, reference: prepared, bugs: isFailure(seen) ? [] : ["crowded"] };

  const plain = shown && isSameMarkup(source, prepared.html) ? shown : await render(prepared.html);
  if (!("png" in plain)) return unloaded(plain);
  const recoloured: Raster[] = [];
  for (const rendering of await Promise.all(prepared.pages.map(render))) {
    if (rendering.error !== undefined) return unloaded(rendering);
    recoloured.push(await pixelsOf(rendering.png));
  }
  const looksSame = shown !== undefined && Buffer.compare(plain.png, shown.png) === 0;
  const blocks = findBlocks(prepared.texts, looksSame ? shown.pixels : await pixelsOf(plain.png), recoloured);
  const reference = withinLimits({ png: plain.png, blocks });
  if (isFailure(reference)) return { seen, reference, bugs: ["crowded"] };
  if (!looksSame || "error" in parsed) {
    return { seen, reference, bugs: [prepared.isCut ? "cut" : shown ? "rewritten" : "unloaded"] };
  }

  const bugs: PageBug[] = [];
  const written = MAY_WRITE_TEXT.test(source) ? writtenText(parsed) : undefined;
  if (written !== undefined && shown.words.some((word) => !written.includes(word))) bugs.push("scripted");
  else if (blocks.length === 0 && shown.blocks.length > 0) bugs.push("blockless");
  if (unseenBlocks(reference.blocks, shown.words).length > 0) bugs.push("unseen");
  return { seen, reference, bugs };
}

/** The reference's blocks of which too much is hidden. Each word that shows accounts for one word of one block. */
function unseenBlocks(blocks: Block[], words: string[]): Block[] {
  const tokensOf = (text: string) => text.match(TOKEN) ?? [];
  const left = new Map<string, number>();
  for (const token of words.flatMap(tokensOf)) left.set(token, (left.get(token) ?? 0) + 1);
  return blocks.filter(({ text }) => {
    let [hidden, all] = [0, 0];
    for (const token of tokensOf(text)) {
      const count = left.get(token) ?? 0;
      if (count > 0) left.set(token, count - 1);
      else hidden += token.length;
      all += token.length;
    }
    return hidden > MAX_HIDDEN_SHARE * all;
  });
}
