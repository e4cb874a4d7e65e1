import { expect, test } from "bun:test";
import fc from "fast-check";
import { minAreaRect } from "./min-area-rect.ts";

/** The least area over every direction that two of the points give. */
function leastArea(points) {
  const extent = (x, y) => {
    const along = points.map(([px, py]) => px * x + py * y);
    return Math.max(...along) - Math.min(...along);
  };
  const directions = points.flatMap(([ax, ay]) => points.map(([bx, by]) => [bx - ax, by - ay]));
  const areas = directions.filter(([x, y]) => x || y).map(([x, y]) => extent(x, y) * extent(-y, x) / (x * x + y * y));
  return areas.length > 0 ? Math.min(...areas) : 0;
}

test("the rectangle is clockwise, holds every point and has the least area", () => {
  const coordinate = fc.integer({ min: 0, max: 40 });
  fc.assert(
    fc.property(fc.array(fc.tuple(coordinate, coordinate), { minLength: 1, maxLength: 12 }), (points) => {
      const corners = minAreaRect(points);
      const turn = ([ax, ay], [bx, by], [x, y]) => (bx - ax) * (y - ay) - (by - ay) * (x - ax);
      expect(turn(corners[0], corners[1], corners[2])).toBeCloseTo(leastArea(points), 2);
      for (const [i, corner] of corners.entries()) {
        for (const point of points) expect(turn(corner, corners[(i + 1) % 4], point)).toBeGreaterThan(-0.01);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
