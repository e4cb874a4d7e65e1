import type { Point } from "./raster.ts";

// OpenCV 4.13 computes this in float32, and its rounding errors survive the later truncation to integers, even for
// upright boxes. Every operation below is therefore rounded as in OpenCV.
const f32 = Math.fround;
const mul = (a: number, b: number) => f32(a * b);
const dot = ([ax, ay]: Point, [bx, by]: Point) => f32(mul(ax, bx) + mul(ay, by));
const minus = ([ax, ay]: Point, [bx, by]: Point): Point => [ax - bx, ay - by];
const length = ([x, y]: Point) => Math.sqrt(x * x + y * y);

/** Returns the clockwise corners of the smallest rectangle around integer points, like OpenCV's `minAreaRect`. */
export function minAreaRect(points: readonly Point[]): Point[] {
  const hull = convexHull(points);
  if (hull.length < 3) return [hull[0], hull[0], hull.at(-1)!, hull.at(-1)!];
  const { direction: [a, b], width, height, left, top } = rotateCalipers(hull);
  const c = dot(left, [a, b]);
  const d = dot(top, [-b, a]);
  const r = f32(1 / dot([a, b], [a, b]));
  const u: Point = [mul(a, width), mul(b, width)];
  const v: Point = [mul(-b, height), mul(a, height)];
  const x = f32(mul(dot([c, d], [a, -b]), r) + f32(u[0] + v[0]) / 2);
  const y = f32(mul(dot([a, b], [d, c]), r) + f32(u[1] + v[1]) / 2);
  const [along, across] = (u[0] === 0 ? [v, u] : [u, v]).map((side) => f32(length(side)));
  const degrees = u[0] === 0 ? -90 : f32(-Math.atan2(u[0], u[1]) * 180 / Math.PI);
  const sin = f32(Math.sin(degrees * Math.PI / 180) / 2);
  const cos = f32(Math.cos(degrees * Math.PI / 180) / 2);
  const corner = (sign: number): Point => [
    f32(f32(x + sign * mul(sin, along)) - mul(cos, across)),
    f32(f32(y - sign * mul(cos, along)) - mul(sin, across)),
  ];
  const near = [corner(-1), corner(1)];
  return [...near, ...near.map(([cx, cy]): Point => [f32(2 * x - cx), f32(2 * y - cy)])];
}

/** Returns the hull clockwise (y points down) from the lowest of the rightmost points, without collinear points. */
function convexHull(points: readonly Point[]): Point[] {
  const sorted = [...points].sort((p, q) => q[0] - p[0] || q[1] - p[1]);
  const chain = (ordered: Point[]) => {
    const kept: Point[] = [];
    for (const point of ordered) {
      while (kept.length > 1 && turn(kept[kept.length - 2], kept[kept.length - 1], point) <= 0) kept.pop();
      kept.push(point);
    }
    return kept.slice(0, -1);
  };
  return sorted.length < 2 ? sorted : [...chain(sorted), ...chain([...sorted].reverse())];
}

function turn([ax, ay]: Point, [bx, by]: Point, [cx, cy]: Point): number {
  return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
}

/** Rotates four calipers around the hull, and returns the last position that encloses the least area. */
function rotateCalipers(hull: Point[]) {
  const firstWithLeast = (key: (point: Point) => number) =>
    hull.reduce((best, point, i) => key(point) < key(hull[best]) ? i : best, 0);
  const calipers = [
    firstWithLeast(([, y]) => y),
    firstWithLeast(([x]) => -x),
    firstWithLeast(([, y]) => -y),
    firstWithLeast(([x]) => x),
  ];
  const positions = hull.map(() => {
    const edges = calipers.map((at, k) => quarterTurns(minus(hull[(at + 1) % hull.length], hull[at]), k));
    const chosen = edges.reduce((best, [x, y], k) => dot([x, -y], [edges[best][1], edges[best][0]]) > 0 ? k : best, 0);
    const scale = f32(1 / length(edges[chosen]));
    const [a, b] = edges[chosen].map((part) => mul(part, scale));
    calipers[chosen] = (calipers[chosen] + 1) % hull.length;
    const [top, right, bottom, left] = calipers.map((at) => hull[at]);
    const [width, height] = [dot(minus(right, left), [a, b]), dot(minus(bottom, top), [-b, a])];
    return { direction: [a, b], width, height, left, top, area: mul(width, height) };
  });
  return positions.reduce((best, position) => position.area <= best.area ? position : best);
}

function quarterTurns([x, y]: Point, count: number): Point {
  return count === 0 ? [x, y] : quarterTurns([y, -x], count - 1);
}
