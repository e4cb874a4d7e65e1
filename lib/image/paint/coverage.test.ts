import { expect, test } from "bun:test";
import fc from "fast-check";
import { cornersOf } from "../raster.ts";
import { rasteriseMask, rasteriseShape } from "./coverage.ts";
import { rectAt } from "./canvas.ts";

const areaOf = ({ data }) => data.reduce((sum, covered) => sum + covered, 0) / 255;

test("a triangle covers its own area", () => {
  const coordinate = fc.integer({ min: -80, max: 80 }).map((quarters) => quarters / 4);
  const point = fc.tuple(coordinate, coordinate);
  fc.assert(
    fc.property(point, point, point, (a, b, c) => {
      const exact = Math.abs((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 2;
      expect(Math.abs(areaOf(rasteriseShape([[a, b, c]])) - exact)).toBeLessThan(0.15);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a polygon that winds the other way cuts a hole", () => {
  expect(areaOf(rasteriseShape([cornersOf(rectAt(0, 0, 6, 6)), cornersOf(rectAt(2, 2, 2, 2)).reverse()]))).toBe(32);
});

test("a shrunken mask covers each pixel by its share", () => {
  const runs = [{ y: 0, left: 0, right: 3 }, { y: 1, left: 0, right: 2 }];
  const { data } = rasteriseMask([{ runs }], { width: 4, height: 2 }, { width: 2, height: 1 });
  expect([...data.subarray(0, 3)]).toEqual([255, 64, 0]);
});
