import { expect, test } from "bun:test";
import fc from "fast-check";
import { Canvas } from "../../image/paint/canvas.ts";
import { COLUMN } from "./theme.ts";
import { loadFonts } from "../../image/paint/font.ts";
import { Viewport } from "./viewport.ts";

await loadFonts();

test("every pixel of the scaled image is shown once, within the column", () => {
  const side = fc.oneof(fc.integer({ min: 1, max: 100 }), fc.integer({ min: 1, max: 65_536 }));
  const MARK = 0x123456;
  fc.assert(
    fc.property(side, side, (width, height) => {
      const viewport = new Viewport({ width, height });
      const column = new Canvas({ width: COLUMN, height: viewport.height });
      const scaled = new Canvas(viewport.size).map(() => MARK);
      viewport.show(scaled).draw(column, 0, 0);
      expect(column.data.filter((colour) => colour === MARK).length).toBe(scaled.data.length);
    }),
    { seed: 1 },
  );
});

test("a banner is cut into strips to stay readable, and a phone's screenshot is kept whole", () => {
  expect(new Viewport({ width: 2700, height: 72 }).size).toEqual({ width: 4 * COLUMN, height: 47 });
  const phone = new Viewport({ width: 1170, height: 2532 });
  expect(phone.size.height).toBe(phone.height);
});
