// The five metrics of Design2Code (Si et al. 2024).
import { inpaint } from "../../image/inpaint.ts";
import type { Raster } from "../../image/raster.ts";
import { resizeLanczos } from "../../image/resize-bytes.ts";
import { clipFigure, compareEmbeddings } from "../clip.ts";
import { defineMetric, type Features, type NoteCode, type Pair } from "../metric.ts";
import type { Figure } from "../picture/page.ts";
import { fixed } from "../picture/values.ts";
import { type Block, rectOf } from "./blocks.ts";
import { colourDifference } from "./colour-difference.ts";
import { blocksFigure } from "./figure.ts";
import { matchBlocks, type Matching } from "./match.ts";
import { bugsOf, type View, viewFor, type ViewName } from "./page.ts";

const SHARED = {
  group: "Design2Code",
  readsPages: true,
  best: 1,
  unrounded: true,
  paperScale: 100,
  changedIn: { corrected: "0.4.0" },
};

type Match = Matching["pairs"][number];

/** Both sides in the view that the profile takes, with their blocks matched. */
async function matched({ gt, pred, profile }: Pair) {
  const view = viewFor(profile, gt.page, pred.page);
  const pages = { gt: await decoded(gt, view, profile), pred: await decoded(pred, view, profile) };
  const bugs = bugsOf(gt.page, pred.page);
  const isCopy = JSON.stringify(pages.gt.blocks) === JSON.stringify(pages.pred.blocks);
  let matching = matchBlocks(pages.pred.blocks, pages.gt.blocks);
  // Where a text occurs twice, the reference's bonus for good neighbours can pair each copy with the other.
  if (isCopy && matching.pairs.some(({ gt, pred }) => gt.box.join() !== pred.box.join())) {
    if (bugs.length === 0) bugs.push("mismatched");
    const pairs = pages.gt.blocks.map((gt, i) => ({ gt, pred: pages.pred.blocks[i], similarity: 1 }));
    if (profile === "corrected") matching = { gt: pages.gt.blocks, pred: pages.pred.blocks, pairs };
  }
  return { view, pages, matching, bugs };
}

/** A fill has no page, and no blocks. */
async function decoded(
  { page, original }: Features,
  view: ViewName,
  profile: Pair["profile"],
): Promise<{ image: Raster & { transparent?: boolean }; blocks: Block[] }> {
  if (!page) return { image: original, blocks: [] };
  const { png, blocks } = page[view] as View;
  // Every command that names a metric loads this file, and the decoder is a native library.
  const { decodeImage } = await import("../../image/decode.ts");
  return { image: await decodeImage({ name: "page", bytes: png }, { asViewed: profile === "corrected" }), blocks };
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const area = ({ box }: Block) => box[2] * box[3];
const quotient = (part: number, whole: number) => whole > 0 ? Number((part / whole).toFixed(6)) : 0;

const BLOCK_MATCH = defineMetric({
  ...SHARED,
  name: "BlockMatch",
  paperTitle: "Block",
  async compare(pair: Pair) {
    const found = await pair.once(matched);
    const { gt, pred, pairs } = found.matching;
    const [part, whole] = [pairs.flatMap(({ gt, pred }) => [gt, pred]), [...gt, ...pred]].map((blocks) =>
      sum(blocks.map(area))
    );
    return { ...found, part, whole, score: quotient(part, whole) };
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

/** A metric that is the mean over the matched pairs, and 0 without any. */
function meanOverPairs<Name extends string>(
  name: Name,
  valueOf: (match: Match) => number,
  about: Pick<Figure, "question" | "formula">,
) {
  return defineMetric({
    ...SHARED,
    name,
    async compare(pair: Pair) {
      const found = await pair.once(matched);
      const values = found.matching.pairs.map(valueOf);
      return { ...found, values, score: quotient(sum(values), values.length) };
    },
    bugs: ({ bugs }) => bugs,
    figure: ({ pages, matching, values }) =>
      blocksFigure(pages, matching, {
        ...about,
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

const POSITION = meanOverPairs(
  "Position",
  ({ gt, pred }) => 1 - Math.max(...[0, 1].map((axis) => Math.abs(centre(gt, axis) - centre(pred, axis)))),
  {
    question: "Do the matched blocks lie in the same places, as fractions of their pages?",
    formula: ["d     = max(|dx|, |dy|) between centres", "score = mean (1 − d), over the pairs"],
  },
);

const COLOR = meanOverPairs(
  "Color",
  ({ gt, pred }) => Math.max(0, 1 - colourDifference(pred.colour, gt.colour) / 100),
  {
    question: "Is the text of the matched blocks of the same colour?",
    formula: ["d     = CIEDE2000 between their colours", "score = mean (1 − d / 100), over the pairs"],
  },
);

const INPAINTED_CLIP = defineMetric({
  ...SHARED,
  name: "CLIP",
  pictureName: "CLIP-inpainted",
  needs: "clip",
  async compare(pair: Pair) {
    const found = await pair.once(matched);
    // The reference merges the prediction's blocks in place, and a copy of the ground truth's.
    const blocks = {
      gt: found.pages.gt.blocks,
      pred: found.view === "reference" ? found.matching.pred : found.pages.pred.blocks,
    };
    const withoutText = (side: "gt" | "pred") => {
      const { image } = found.pages[side];
      const shorter = Math.min(image.width, image.height);
      return resizeLanczos(inpaint(image, blocks[side].map((block) => rectOf(block, image))), {
        width: shorter,
        height: shorter,
      });
    };
    return { ...found, ...await compareEmbeddings(pair, `inpainted ${found.view}`, withoutText) };
  },
  isCostlyToRepeat: true,
  bugs: ({ bugs, pages }): NoteCode[] =>
    pages.gt.image.transparent || pages.pred.image.transparent ? [...bugs, "transparent"] : bugs,
  figure: (found) => clipFigure(found, "The text blocks are painted over, and the page is squeezed to a square."),
});

export const DESIGN2CODE = [BLOCK_MATCH, TEXT, POSITION, COLOR, INPAINTED_CLIP] as const;
