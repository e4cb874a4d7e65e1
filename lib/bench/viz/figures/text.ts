import type { Point } from "../../../image/raster.ts";
import type { Comparisons } from "../../../metrics/comparisons.ts";
import { MIN_CONFIDENCE, trusted } from "../../../metrics/text.ts";
import type { Word } from "../../../ocr/word.ts";
import { chips } from "../page/chips.ts";
import type { Figure } from "../page/page.ts";
import { section } from "../page/prose.ts";
import { COLOUR, FONT } from "../page/theme.ts";
import { fixed, table } from "../page/values.ts";
import type { Label } from "../page/labels.ts";
import { type Colour, mix } from "../paint/colour.ts";
import type { Scene } from "../scene.ts";

const MAX_LABEL_WIDTH = 220;

export function textFigure(found: Comparisons["TextJaccard"], scene: Scene): Figure {
  const { viewport } = scene;
  const { shared, union } = found;
  const only = { gt: found.onlyGt, pred: found.onlyPred };
  const corrected = scene.details.profile === "corrected";
  return {
    question: "Does OCR read the same words in both images?",
    shows: "OCR boxes and what they read",
    side({ key, name, colour }) {
      const counted = new Set(trusted(found[key]));
      const unshared = new Set(only[key]);
      const colourOf = (word: Word): Colour => {
        if (!counted.has(word)) return COLOUR.muted;
        return word[1].split(/\s+/).some((part) => unshared.has(part)) ? colour : COLOUR.shared;
      };
      const view = scene[key].grey().copy();
      const labels = found[key].map((word): Label => {
        const corners = word[0].map((corner) => viewport.point(corner).map(Math.round) as Point);
        // Lighter than its label, so that it shows on a dark image too.
        view.stroke([...corners, corners[0]], mix(colourOf(word), COLOUR.card, 0.2), 2);
        const text = FONT.label.fit(word[1].trim() || "(blank)", MAX_LABEL_WIDTH);
        return { text, colour: colourOf(word), on: word[0] };
      });
      const doubted = found[key].filter((word) => !counted.has(word))
        .map(([, text, confidence]) => `${text}  (${fixed(Math.floor(confidence * 100) / 100, 2)})`);
      return [
        viewport.show(
          view,
          labels.length > 0 ? labels : [{ text: "no text", colour: COLOUR.muted, on: [viewport.centre] }],
        ),
        section(`Only in the ${name}`, chips(only[key], colour, 5), `${only[key].length}`),
        ...doubted.length > 0
          ? [
            section(
              `Left out: confidence under ${MIN_CONFIDENCE}`,
              chips(doubted, COLOUR.muted, 2),
              `${doubted.length}`,
            ),
          ]
          : [],
      ];
    },
    formula: ["words = the set that OCR reads, case kept", "score = 100 × in both / in either"],
    values: table(
      [["distinct words", `${shared.length + only.gt.length}`, `${shared.length + only.pred.length}`]],
      [["in both", `${shared.length}`], ["in either", `${union}`]],
    ),
    working: union > 0 ? `100 × ${shared.length} / ${union}` : "no words",
    chart: section("In both", chips(shared, COLOUR.shared, 8), `${shared.length}`),
    note: union > 0
      ? undefined
      : `Neither image has text. ${
        corrected
          ? "The corrected profile scores that 100."
          : "The reference scores that 0; the corrected profile, 100."
      }`,
  };
}
