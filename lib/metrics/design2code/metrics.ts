// The five metrics of Design2Code (Si et al. 2024).
import { inpaint } from "../../image/inpaint.ts";
import type { Raster } from "../../image/raster.ts";
import { resizeLanczos } from "../../image/resize-bytes.ts";
import { clipFigure, compareEmbeddings } from "../clip.ts";
import { defineMetric, type Features, type NoteCode, type Pair } from "../metric.ts";
import type { Figure } from "../picture/page.ts";
import { fixed } from "../picture/values.ts";
import { type Block, blockRect } from "./blocks.ts";
import { colourDifference } from "./colour-difference.ts";
import { blocksFigure } from "./figure.ts";
import { matchBlocks, type Matching } from "./match.ts";
import { findPageBugs, type View, viewFor, type ViewName } from "./page.ts";

const SHARED = {
  group: "Design2Code",
  readsPages: true,
  best: 1,
  unrounded: true,
  paperScale: 100,
  changedIn: { corrected: "0.4.0" },
};

type Match = Matching["pairs"][number];

/** Decodes both pages in the view that the profile uses, and matches their blocks. */
async function matchPages({ gt, pred, profile }: Pair) {
  const view = viewFor(profile, gt.page, pred.page);
  const pages = { gt: await decodeView(gt, view, profile), pred: await decodeView(pred, view, profile) };
  const bugs = findPageBugs(gt.page, pred.page);
  const isCopy = JSON.stringify(pages.gt.blocks) === JSON.stringify(pages.pred.blocks);
  let matching = matchBlocks(pages.pred.blocks, pages.gt.blocks);
  // If a text occurs twice, the reference's bonus for good neighbours can pair each occurrence with the other.
  if (isCopy && matching.pairs.some(({ gt, pred }) => gt.box.join() !== pred.box.join())) {
    if (bugs.length === 0) bugs.push("mismatched");
    const pairs = pages.gt.blocks.map((gt, i) => ({ gt, pred: pages.pred.blocks[i], similarity: 1 }));
    if (profile === "corrected") matching = { gt: pages.gt.blocks, pred: pages.pred.blocks, pairs };
  }
  return { view, pages, matching, bugs };
}

/** The black or white fill that replaces a missing prediction has no page, and so no blocks. */
async function decodeView(
  { page, original }: Features,
  view: ViewName,
  profile: Pair["profile"],
): Promise<{ image: Raster & { transparent?: boolean }; blocks: Block[] }> {
  if (!page) return { image: original, blocks: [] };
  const { png, blocks } = page[view] as View;
  // Imported lazily: the decoder is a native library, and every command that names a metric loads this file.
  const { decodeImage } = await import("../../image/decode.ts");
  return { image: await decodeImage({ name: "page", bytes: png }, { asViewed: profile === "corrected" }), blocks };
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const area = ({ box }: Block) => box[2] * box[3];
const quotient = (part: number, whole: number) => whole > 0 ? Number((part / whole).toFixed(6)) : 0;

const MAX_UNMATCHED_TEXTS = 100;

const BLOCK_MATCH = defineMetric({
  ...SHARED,
  name: "BlockMatch",
  paperTitle: "Block",
  async compare(pair: Pair) {
    const result = await pair.once(matchPages);
    const { gt, pred, pairs } = result.matching;
    const part = sum(pairs.flatMap(({ gt, pred }) => [gt, pred]).map(area));
    const whole = sum([...gt, ...pred].map(area));
    return { ...result, part, whole, score: quotient(part, whole) };
  },
  fields({ matching }) {
    const matched = new Set(matching.pairs.flatMap(({ gt, pred }) => [gt, pred]));
    const unmatchedTexts = (blocks: Block[]) =>
      blocks.filter((block) => !matched.has(block)).slice(0, MAX_UNMATCHED_TEXTS).map(({ text }) => text);
    return { unmatched_texts: { missed: unmatchedTexts(matching.gt), added: unmatchedTexts(matching.pred) } };
  },
  bugs: ({ bugs }) => bugs,
  figure: ({ pages, matching, part, whole }) =>
    blocksFigure(pages, matching, {
      question: "How much of the two pages' text, by area, has a partner on the other page?",
      formula: [
        "area  = a block's share of its page",
        "score = matched area / all area,",
        "        both pages together",
      ],
      entries: [["matched area", fixed(part)], ["all area", fixed(whole)]],
      working: `${fixed(part)} / ${fixed(whole)}`,
    }),
});

/** Defines a metric that averages `scoreMatch` over the matched pairs. With no pairs, the score is 0. */
function meanOverPairs<Name extends string>(
  name: Name,
  scoreMatch: (match: Match) => number,
  explanation: Pick<Figure, "question" | "formula">,
) {
  return defineMetric({
    ...SHARED,
    name,
    async compare(pair: Pair) {
      const result = await pair.once(matchPages);
      const values = result.matching.pairs.map(scoreMatch);
      return { ...result, values, score: quotient(sum(values), values.length) };
    },
    bugs: ({ bugs }) => bugs,
    figure: ({ pages, matching, values }) =>
      blocksFigure(pages, matching, {
        ...explanation,
        values,
        entries: [["sum over the pairs", fixed(sum(values))]],
        working: values.length > 0 ? `${fixed(sum(values))} / ${values.length}` : "no pairs",
      }),
  });
}

const TEXT = meanOverPairs("Text", ({ similarity }) => similarity, {
  question: "How alike are the words of the matched blocks?",
  formula: ["s     = 2 × shared characters / all", "score = mean s, over the pairs"],
});

const centre = ({ box }: Block, axis: number) => box[axis] + box[axis + 2] / 2;
const centreDistance = ({ gt, pred }: Match) =>
  Math.max(...[0, 1].map((axis) => Math.abs(centre(gt, axis) - centre(pred, axis))));

const POSITION = meanOverPairs("Position", (match) => 1 - centreDistance(match), {
  question: "Do the matched blocks lie in the same places, as fractions of their pages?",
  formula: ["d     = max(|dx|, |dy|) between centres", "score = mean (1 − d), over the pairs"],
});

const colourSimilarity = ({ gt, pred }: Match) => Math.max(0, 1 - colourDifference(pred.colour, gt.colour) / 100);

const COLOR = meanOverPairs("Color", colourSimilarity, {
  question: "Is the text of the matched blocks of the same colour?",
  formula: ["d     = CIEDE2000 between their colours", "score = mean (1 − d / 100), over the pairs"],
});

const INPAINTED_CLIP = defineMetric({
  ...SHARED,
  name: "CLIP",
  pictureName: "CLIP-inpainted",
  needs: "clip",
  async compare(pair: Pair) {
    const result = await pair.once(matchPages);
    // The reference inpaints the prediction's merged blocks (it merges in place), but the ground truth's originals.
    const blocks = {
      gt: result.pages.gt.blocks,
      pred: result.view === "reference" ? result.matching.pred : result.pages.pred.blocks,
    };
    const withoutText = (side: "gt" | "pred") => {
      const { image } = result.pages[side];
      const shorter = Math.min(image.width, image.height);
      const inpainted = inpaint(image, blocks[side].map((block) => blockRect(block, image)));
      return resizeLanczos(inpainted, { width: shorter, height: shorter });
    };
    return { ...result, ...await compareEmbeddings(pair, `inpainted ${result.view}`, withoutText) };
  },
  isCostlyToRepeat: true,
  bugs: ({ bugs, pages }): NoteCode[] =>
    pages.gt.image.transparent || pages.pred.image.transparent ? [...bugs, "transparent"] : bugs,
  figure: (result) => clipFigure(result, "The text blocks are painted over, and the page is squeezed to a square."),
});

export const DESIGN2CODE = [BLOCK_MATCH, TEXT, POSITION, COLOR, INPAINTED_CLIP] as const;
