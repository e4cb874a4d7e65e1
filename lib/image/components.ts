import type { Raster, Rect } from "./raster.ts";

/** A horizontal run of pixels in row `y`. `right` is exclusive. */
export interface Run {
  y: number;
  left: number;
  right: number;
}

export interface Component extends Rect {
  /** The number of pixels. */
  area: number;
  /** The component's pixels, in row order. */
  runs: Run[];
}

/** Finds the connected components of a mask of zeros and ones, in row order of their first pixels. */
export function connectedComponents(mask: Raster, connectivity: 4 | 8): Component[] {
  const runs = findRuns(mask);
  const parents = Int32Array.from(runs.keys());
  const findRoot = (i: number) => {
    while (parents[i] !== i) i = parents[i] = parents[parents[i]];
    return i;
  };
  const reach = connectivity === 8 ? 1 : 0;
  let first = 0;
  runs.forEach(({ y, left, right }, i) => {
    while (runs[first].y < y - 1 || (runs[first].y < y && runs[first].right + reach <= left)) first++;
    for (let j = first; runs[j].y < y && runs[j].left < right + reach; j++) {
      const a = findRoot(i), b = findRoot(j);
      parents[Math.max(a, b)] = Math.min(a, b);
    }
  });

  const components = new Map<number, Component>();
  runs.forEach((run, i) => {
    const root = findRoot(i);
    if (root === i) components.set(i, { left: run.left, top: run.y, right: 0, bottom: 0, area: 0, runs: [] });
    const component = components.get(root)!;
    component.left = Math.min(component.left, run.left);
    component.right = Math.max(component.right, run.right);
    component.bottom = run.y + 1;
    component.area += run.right - run.left;
    component.runs.push(run);
  });
  return [...components.values()];
}

function findRuns({ width, height, data }: Raster): Run[] {
  const runs: Run[] = [];
  for (let y = 0; y < height; y++) {
    const row = data.subarray(y * width, (y + 1) * width);
    for (let left = row.indexOf(1); left >= 0;) {
      let right = left + 1;
      while (right < width && row[right] === 1) right++;
      runs.push({ y, left, right });
      left = row.indexOf(1, right);
    }
  }
  return runs;
}
