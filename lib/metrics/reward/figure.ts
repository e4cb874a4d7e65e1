import { along, grow, mix } from "../../image/paint/canvas.ts";
import { resampleImage } from "../../image/paint/resample.ts";
import { colourBar } from "../picture/charts.ts";
import type { Figure } from "../picture/page.ts";
import { caption, section } from "../picture/prose.ts";
import { stack } from "../picture/theme.ts";
import { dimensions, fixed, table, tiles } from "../picture/values.ts";
import { Viewport } from "../picture/viewport.ts";
import type { Judged } from "./compare.ts";
import { belonging, credit } from "./match.ts";
import type { Rewarded } from "./reward.ts";

const BAD_TO_GOOD = [0xef4444, 0xfbbf24, 0x22c55e];
const PICTURED = 0xc084fc;

const SIDES = {
  gt: { title: "What each element earns", ticks: ["nothing", "half", "all"] },
  pred: { title: "Whether each element belongs", ticks: ["added", "", "belongs"] },
};

export function rewardFigure({ parts, sides, elements }: Rewarded): Figure {
  const { content, authored, clean, background, aspect } = parts;
  const factors = Object.entries({ content, authored, clean, background, aspect });
  return {
    question:
      "Is each word, icon and line of the ground truth there, in its shape, place and colour, and nothing else?",
    shows: "and its elements",
    comparedAt: `version ${parts.version}, compared at ${dimensions(sides.gt)}`,
    side({ key }) {
      const viewport = new Viewport(sides[key]), plain = resampleImage(sides[key], viewport.size);
      const marked = plain.map((pixel) => mix(0x0b1120, pixel, 0.35));
      const colourOf = (one: Judged) =>
        elements?.pictured.has(one) ? PICTURED : along(BAD_TO_GOOD, key === "gt" ? credit(one) : belonging(one));
      for (const one of (key === "gt" ? elements?.wanted : elements?.shown) ?? []) {
        const { left, top, right, bottom } = viewport.rect(one.box);
        const box = {
          left: Math.floor(left),
          top: Math.floor(top),
          right: Math.ceil(right),
          bottom: Math.ceil(bottom),
        };
        if (one.isLine) marked.fill(box, colourOf(one));
        else marked.outline(grow(box, 1), colourOf(one));
      }
      const { title, ticks } = SIDES[key];
      return [
        ...viewport.height <= 360 ? [viewport.show(plain)] : [],
        section(title, stack([viewport.show(marked), colourBar({ stops: BAD_TO_GOOD, ticks })], 8)),
        ...key === "gt" && authored < 1
          ? [caption("Purple: the code shows it only as a picture, which earns nothing.")]
          : [],
      ];
    },
    formula: [
      "content = mean worth of the ground truth's",
      "          elements, by their ink",
      "score   = content × authored × clean",
      "          × background × aspect",
    ],
    values: table([], factors.map(([name, value]) => [name, fixed(value)])),
    working: factors.map(([, value]) => fixed(value, 2)).join(" × "),
    chart: section(
      "What content is made of",
      tiles((["found", "shape", "layout", "colour"] as const).map((name) => [name, fixed(parts[name], 2)])),
    ),
    note: elements ? undefined : "The code gave no picture, which earns nothing.",
  };
}
