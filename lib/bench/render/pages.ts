// Renders a side's code for the metrics that read pages, and finds its text blocks.
import { UievalError } from "../../base/errors.ts";
import { decodeImage } from "../../image/decode.ts";
import { type Block, joinedByBox } from "../../metrics/design2code/blocks.ts";
import { prepare } from "../../metrics/design2code/prepare.ts";
import { findBlocks, recolour, writtenText } from "../../metrics/design2code/recolour.ts";
import { visibleBlocks } from "../../metrics/design2code/visible-text.ts";
import type { NoteCode, Profile } from "../../metrics/metric.ts";
import type { Code } from "../../render/extract-code.ts";
import type { Rendering } from "../../render/renderer.ts";

/** Each block is compared with each of the other page's. */
const PAGE_LIMITS = { blocks: 4096, characters: 200_000 };

export type PageRendering = Rendering & { blocks?: Block[]; notes?: NoteCode[] };

type Render = (code: Code, findsText?: boolean) => Promise<Rendering>;

/** Throws a UievalError for a page that is past a limit. */
export async function renderPage(
  code: Code,
  isPrediction: boolean,
  profile: Profile,
  render: Render,
): Promise<PageRendering> {
  const page = await (profile === "reference" ? asReference(code, isPrediction, render) : asSeen(code, render));
  const blocks = joinedByBox(page.blocks ?? []);
  const size = { blocks: blocks.length, characters: blocks.reduce((sum, { text }) => sum + text.length, 0) };
  for (const unit of ["blocks", "characters"] as const) {
    if (size[unit] > PAGE_LIMITS[unit]) {
      throw new UievalError(`it has ${size[unit]} ${unit} of text, and the limit is ${PAGE_LIMITS[unit]}`);
    }
  }
  return { ...page, blocks };
}

const pixelsOf = (bytes: Uint8Array) => decodeImage({ name: "page", bytes }, { asViewed: true });

async function asSeen(code: Code, render: Render): Promise<PageRendering> {
  const page = await render(code, true);
  if (page.error !== undefined) return page;
  const layers = await Promise.all(
    page.layers!.map(async ({ texts, without }) => ({ texts, without: await pixelsOf(without) })),
  );
  return { ...page, blocks: visibleBlocks(await pixelsOf(page.png), layers) };
}

async function asReference(code: Code, isPrediction: boolean, render: Render): Promise<PageRendering> {
  if (code.language !== "html") return { ...await render(code), notes: ["scripted"] };
  // Python reads every kind of line end as one.
  const source = code.text.replace(/\r\n?/g, "\n");
  const { html, isCut } = isPrediction ? await prepare(source) : { html: source, isCut: false };
  const { pages, texts } = recolour(html);
  const hasScript = /<script|\bonload\s*=/i.test(html);
  const first: PageRendering =
    await (hasScript ? asSeen({ ...code, text: html }, render) : render({ ...code, text: html }));
  const all = [
    first,
    ...first.error === undefined ? await Promise.all(pages.map((text) => render({ ...code, text }))) : [],
  ];
  const failed = all.find(({ error }) => error !== undefined);
  if (failed) return failed;
  const [plain, ...recoloured] = await Promise.all(all.map((one) => pixelsOf((one as { png: Uint8Array }).png)));
  const { blocks, hasUnseen } = findBlocks(texts, plain, recoloured);
  const written = hasScript ? writtenText(html) : "";
  const isScripted = first.blocks?.some(({ text }) => text.split(" ").some((word) => !written.includes(word)));
  const bugs = { scripted: isScripted, unseen: hasUnseen, cut: isCut };
  return { ...first, blocks, notes: (["scripted", "unseen", "cut"] as const).filter((code) => bugs[code]) };
}
