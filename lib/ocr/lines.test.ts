import { expect, test } from "bun:test";
import { PARITY } from "../../testing/parity-folder.ts";
import { formLines } from "./lines.ts";

test("the reference's boxes make the reference's lines", () => {
  for (const { boxes, level, tilted } of PARITY.flatMap(({ steps }) => [steps.text.gt, steps.text.pred])) {
    const lines = formLines(boxes.map((box) => [0, 2, 4, 6].map((i) => box.slice(i, i + 2))));
    expect(lines.level.map(({ left, right, top, bottom }) => [left, right, top, bottom])).toEqual(level);
    expect(lines.tilted.flat(2)).toEqual(tilted.flat(2).map((value) => expect.closeTo(value, 9)));
  }
});
