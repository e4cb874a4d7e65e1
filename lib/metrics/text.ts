import { type Colour, mix } from "../image/paint/canvas.ts";
import type { Point } from "../image/raster.ts";
import type { Word } from "../ocr/read-text.ts";
import { defineMetric, type Profile } from "./metric.ts";
import type { Figure } from "./picture/page.ts";
import { chips, section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { COLOUR, FONT } from "./picture/theme.ts";
import { fixed, table } from "./picture/values.ts";
import type { Label } from "./picture/viewport.ts";

export const TEXT_JACCARD = defineMetric({
  name: "TextJaccard",
  paperTitle: "Text",
  group: "LegibilityScore",
  needs: "ocr",
  changedIn: { corrected: "0.4.0" },
  compare: async ({ gt, pred, profile }) => compareText(await gt.words(), await pred.words(), profile),
  bugs({ gt, union }) {
    if (isUnreadable(gt)) return ["unreadable_text"];
    return union === 0 ? ["no_text"] : [];
  },
  figure: textFigure,
});

const MIN_CONFIDENCE = 0.5;

const isConfident = ([, , confidence]: Word) => confidence >= MIN_CONFIDENCE;

/** OCR often takes an icon for a character or two. An icon's box is about square, and two Chinese characters' is 1.5 to 1. */
const MIN_LINE_ASPECT = 1.25;

function isLineOfText([corners]: Word): boolean {
  const [width, height] = corners.slice(1).map(([x, y], i) => Math.hypot(x - corners[i][0], y - corners[i][1]));
  return width >= MIN_LINE_ASPECT * height;
}

/** Returns true if OCR found a line of text in an image, but read nothing with confidence. */
export function isUnreadable(words: Word[]): boolean {
  return words.some(isLineOfText) && !words.some(isConfident);
}

/**
 * Returns the OCR results that the text metrics count: normally the confident ones. If none of the ground truth's text
 * is read with confidence, as in a non-Latin script, `corrected` counts all results, or a blank image would match it.
 */
export function countedWords(gt: Word[], pred: Word[], profile: Profile): { gt: Word[]; pred: Word[] } {
  if (profile === "corrected" && isUnreadable(gt)) return { gt, pred };
  return { gt: gt.filter(isConfident), pred: pred.filter(isConfident) };
}

/** `TextJaccard`: the overlap of the two sets of words, case kept. */
export function compareText(gt: Word[], pred: Word[], profile: Profile) {
  const counted = countedWords(gt, pred, profile);
  const gtWords = vocabulary(counted.gt);
  const predWords = vocabulary(counted.pred);
  const shared = [...gtWords].filter((word) => predWords.has(word));
  const onlyGt = [...gtWords].filter((word) => !predWords.has(word));
  const onlyPred = [...predWords].filter((word) => !gtWords.has(word));
  const union = gtWords.size + onlyPred.length;
  const bothWordless = union === 0 && (counted.gt.length === 0 || counted.pred.length > 0);
  const score = bothWordless && profile === "corrected" ? 100 : 100 * (shared.length / (union + 1e-6));
  return { gt, pred, counted, shared, onlyGt, onlyPred, union, score };
}

function vocabulary(words: Word[]): Set<string> {
  return new Set(words.flatMap(([, text]) => text.match(/\S+/g) ?? []));
}

const MAX_LABEL_WIDTH = 220;

function textFigure(result: ReturnType<typeof compareText>, scene: Scene): Figure {
  const { viewport } = scene;
  const { shared, union } = result;
  const only = { gt: result.onlyGt, pred: result.onlyPred };
  const corrected = scene.details.profile === "corrected";
  const hasText = union > 0 || (corrected && result.score === 0);
  const noTextNote = corrected
    ? "The corrected profile scores that 100."
    : "The reference scores that 0; the corrected profile, 100.";
  return {
    question: "Does OCR read the same words in both images?",
    shows: "OCR boxes and what they read",
    side({ key, name, colour }) {
      const counted = new Set(result.counted[key]);
      const unshared = new Set(only[key]);
      const colourOf = (word: Word): Colour => {
        if (!counted.has(word)) return COLOUR.muted;
        return word[1].split(/\s+/).some((part) => unshared.has(part)) ? colour : COLOUR.shared;
      };
      const view = scene[key].grey().copy();
      const labels = result[key].map((word): Label => {
        const corners = word[0].map((corner) => viewport.point(corner).map(Math.round) as Point);
        // The box is lighter than its label, so that it shows on a dark image too.
        view.stroke([...corners, corners[0]], mix(colourOf(word), COLOUR.card, 0.2), 2);
        const text = FONT.label.fit(word[1].trim() || "(blank)", MAX_LABEL_WIDTH);
        return { text, colour: colourOf(word), on: word[0] };
      });
      const unconfident = result[key].filter((word) => !counted.has(word))
        .map(([, text, confidence]) => `${text}  (${fixed(Math.floor(confidence * 100) / 100, 2)})`);
      if (labels.length === 0) labels.push({ text: "no text", colour: COLOUR.muted, on: [viewport.centre] });
      const blocks = [
        viewport.show(view, labels),
        section(`Only in the ${name}`, chips(only[key], colour, 5), `${only[key].length}`),
      ];
      if (unconfident.length === 0) return blocks;
      const title = `Left out: confidence under ${MIN_CONFIDENCE}`;
      return [...blocks, section(title, chips(unconfident, COLOUR.muted, 2), `${unconfident.length}`)];
    },
    formula: ["words = the set that OCR reads, case kept", "score = 100 × in both / in either"],
    values: table(
      [["distinct words", `${shared.length + only.gt.length}`, `${shared.length + only.pred.length}`]],
      [["in both", `${shared.length}`], ["in either", `${union}`]],
    ),
    working: union > 0 ? `100 × ${shared.length} / ${union}` : "no words",
    chart: section("In both", chips(shared, COLOUR.shared, 8), `${shared.length}`),
    note: hasText ? undefined : `Neither image has text. ${noTextNote}`,
  };
}
