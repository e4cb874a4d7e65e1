// Looks for each point of one image's long lines in the other.
import type { Point, Rect } from "../../image/raster.ts";
import { pixelAt, sameColour } from "./colour.ts";
import { DIRECTIONS } from "./edges.ts";
import { type Elements, heightOf, type LinePoint, widthOf } from "./elements.ts";
import { clarity, credit, type Match, nearness, ramp, ratio, type Scale } from "./match.ts";

/** A step across a line, for each of the directions. */
const ACROSS: Point[] = [[1, 0], [1, 1], [0, 1], [1, -1]];
const MAX_MARKS = 300;

/**
 * A match for each point: the best line of its direction that is met by walking across it, either from where it is, or
 * from where its whole line has moved.
 */
export function matchLines(own: Elements, other: Elements, scale: Scale): Match[] {
  const moves = movesOfMarks(own, other);
  const known = new Map<string, number>();
  const match = (point: LinePoint, [mx, my]: Point, moved: number): Match => {
    const { x, y, direction } = point, [dx, dy] = ACROSS[direction];
    const contrast = own.edges.strength[y * own.edges.width + x];
    const found = walk(other, [x + mx, y + my], direction, contrast, scale);
    const sides = [-2, 2].map((k) =>
      [
        pixelAt(own.edges.image, x + k * dx, y + k * dy),
        pixelAt(other.edges.image, found.x + k * dx, found.y + k * dy),
      ] as const
    );
    const key = `${sides}`;
    if (!known.has(key)) known.set(key, (sameColour(...sides[0], "stroke") + sameColour(...sides[1], "stroke")) / 2);
    // Any line looks like any other, so only one that is near can be the same.
    return {
      presence: found.presence * (moved > 0 ? ramp(found.layout, 0.6, 0.95) : ramp(found.layout, 0.1, 0.4)),
      shape: 1,
      layout: found.layout * nearness(moved, scale),
      colour: known.get(key)!,
      at: { left: found.x, top: found.y, right: found.x + 1, bottom: found.y + 1 },
    };
  };
  return own.lines.map((point) => {
    const move = moves.get(point.mark), moved = move ? Math.sqrt(move[0] ** 2 + move[1] ** 2) : 0;
    const matches = [match(point, [0, 0], 0)];
    if (scale.stretch !== 1) matches.push(match(point, [0, Math.round(point.y * (scale.stretch - 1))], 0));
    if (moved > 0) matches.push(match(point, move!, moved));
    return matches.reduce((best, one) => credit(one) > credit(best) ? one : best);
  });
}

/** How far each whole line is from one of its size in the other image. Each of those serves one, the nearest first. */
function movesOfMarks(...both: Elements[]): Map<Rect, Point> {
  const [own, theirs] = both.map(({ lines }) => [...new Set(lines.map(({ mark }) => mark))].slice(0, MAX_MARKS));
  const pairs = own.flatMap((a) =>
    theirs.filter((b) => [widthOf, heightOf].every((side) => ratio(side(a) + 8, side(b) + 8) > 0.85)).map((b) => {
      const move: Point = [(b.left + b.right - a.left - a.right) >> 1, (b.top + b.bottom - a.top - a.bottom) >> 1];
      return { a, b, move, far: move[0] ** 2 + move[1] ** 2 };
    })
  );
  const [moves, taken] = [new Map<Rect, Point>(), new Set<Rect>()];
  for (const { a, b, move } of pairs.sort((p, q) => p.far - q.far)) {
    if (moves.has(a) || taken.has(b)) continue;
    moves.set(a, move);
    taken.add(b);
  }
  return moves;
}

function walk({ edges, plain }: Elements, [x, y]: Point, direction: number, contrast: number, scale: Scale) {
  const { width, height, strength, directed } = edges, [dx, dy] = ACROSS[direction];
  const isStraight = (i: number) =>
    [-8, -4, 4, 8].every((along) =>
      directed[(i + along * (dx * width - dy)) * DIRECTIONS + direction] > strength[i] / 2
    );
  let best = { presence: 0, layout: 0, x, y };
  for (let step = 0; step <= 4 * scale.noticed; step = step > 0 ? -step : 1 - step) {
    const u = x + step * dx, v = y + step * dy, i = v * width + u;
    if (u < 0 || v < 0 || u >= width || v >= height || strength[i] === 0) continue;
    const layout = nearness(Math.abs(step) * (dx && dy ? Math.SQRT2 : 1), scale);
    if (layout <= best.presence * best.layout) break;
    if (!plain[i] && !isStraight(i)) continue;
    const presence = clarity(strength[i] / contrast) *
      ramp(directed[i * DIRECTIONS + direction] / strength[i], 0.1, 0.4);
    if (presence * layout > best.presence * best.layout) best = { presence, layout, x: u, y: v };
  }
  return best;
}
