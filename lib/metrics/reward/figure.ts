import { grow, mix } from "../../image/paint/canvas.ts";
import { resampleImage } from "../../image/paint/resample.ts";
import type { Rect } from "../../image/raster.ts";
import type { Figure } from "../picture/page.ts";
import { chips, section } from "../picture/prose.ts";
import { stack } from "../picture/theme.ts";
import { dimensions, fixed, table, tiles } from "../picture/values.ts";
import { Viewport } from "../picture/viewport.ts";
import type { Comparison } from "./compare.ts";
import type { Match } from "./match.ts";
import type { Rewarded } from "./reward.ts";

/** The colour of each verdict on an element. Later ones are drawn over earlier ones. */
const VERDICTS = {
  "right": 0x22c55e,
  "moved or resized": 0x38bdf8,
  "wrong colour": 0xeab308,
  "wrong word or shape": 0xf97316,
  "absent": 0xef4444,
  "added": 0xef4444,
  "only a picture": 0xc084fc,
};
type Verdict = keyof typeof VERDICTS;

/** Returns what has cost an element most, or "right" if nothing has cost it much. */
export function verdictOn(match: Match, { pictured }: Comparison): Verdict {
  if (match.presence < 0.3) return "absent";
  if (pictured.has(match)) return "only a picture";
  // A block's presence also falls when the page's text is absent, which is no fault of the block's.
  const fading = match.kind === "detail" ? match.shape * (1 - match.presence) : 0;
  const losses: [Verdict, number][] = [
    ["right", 0.12],
    ["wrong word or shape", 0.6 * (1 - match.shape)],
    ["wrong colour", Math.max(0.5 * (1 - match.colour), fading)],
    ["moved or resized", 1 - match.layout],
  ];
  return losses.reduce((a, b) => b[1] > a[1] ? b : a)[0];
}

function verdictsOnSide(side: "gt" | "pred", comparison?: Comparison): { box: Rect; verdict: Verdict }[] {
  if (!comparison) return [];
  if (side === "gt") {
    return comparison.matches.map((match) => ({ box: match.box, verdict: verdictOn(match, comparison) }));
  }
  return comparison.shown.flatMap(({ box, added }) => added > 0.5 ? { box, verdict: "added" } : []);
}

export function rewardFigure({ parts, sides, comparison }: Rewarded): Figure {
  const { content, authored, clean, background, aspect } = parts;
  const factors = Object.entries({ content, authored, clean, background, aspect });
  return {
    question:
      "Is each word, icon and block of the ground truth there, in its shape, colour and place, and nothing else?",
    shows: "and its elements",
    comparedAt: `version ${parts.version}, compared at ${dimensions(sides.gt)}`,
    side({ key }) {
      const viewport = new Viewport(sides[key]);
      const plain = resampleImage(sides[key], viewport.size);
      const marked = plain.map((pixel) => mix(0x0b1120, pixel, 0.35));
      const elements = verdictsOnSide(key, comparison);
      const legend = Object.entries(VERDICTS).flatMap(([label, colour]) => {
        const boxes = elements.filter(({ verdict }) => verdict === label).map(({ box }) => viewport.rect(box));
        for (const { left, top, right, bottom } of boxes) {
          const box = {
            left: Math.floor(left),
            top: Math.floor(top),
            right: Math.ceil(right),
            bottom: Math.ceil(bottom),
          };
          marked.outline(grow(box, 1), colour);
        }
        return boxes.length > 0 ? chips([`${label}: ${boxes.length}`], colour, 1) : [];
      });
      const title = key === "gt" ? "What became of each element" : "What the prediction adds";
      return [
        ...viewport.height <= 360 ? [viewport.show(plain)] : [],
        section(title, stack([viewport.show(marked), ...legend], 8)),
      ];
    },
    formula: [
      "content = mean worth of the ground truth's",
      "          elements, less for a plain fault",
      "score   = content × authored × clean",
      "          × background × aspect",
    ],
    values: table([], factors.map(([name, value]) => [name, fixed(value)])),
    working: factors.map(([, value]) => fixed(value, 2)).join(" × "),
    chart: section(
      "What content is made of",
      tiles((["found", "shape", "layout", "colour"] as const).map((name) => [name, fixed(parts[name], 2)])),
    ),
    note: comparison ? undefined : "The code gave no image, which earns nothing.",
  };
}
