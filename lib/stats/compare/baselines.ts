import type { System } from "../kind.ts";

/** What `--fail-on-regression` holds against what. Systems go by their positions. */
export interface Baselines {
  pairs: [baseline: number, later: number][];
  /** The models of the first run that a later run lacks. */
  dropped: { run: string; model: string }[];
  /** The systems of later runs that the first has nothing to hold against. */
  added: number[];
  /** The later runs that share no model with a first run of several, and so can't be held against it. */
  unrelated: string[];
}

/**
 * In one run, the first model is the baseline of the others. Among several runs, each model is held against itself in
 * the first. A run that shares no model with the first is held against its only model, or its panel.
 */
export function baselinesOf(systems: readonly System[]): Baselines {
  const [first, ...others] = byRun(systems);
  const found: Baselines = { pairs: [], dropped: [], added: [], unrelated: [] };
  if (others.length === 0) return { ...found, pairs: first.slice(1).map((b) => [0, b]) };
  const modelOf = (s: number) => systems[s].run.items[0]?.model;
  const isPanel = (s: number) => Boolean(systems[s].isPanel);
  const standIns = (run: number[]) => run.some(isPanel) ? run.filter(isPanel) : run;
  for (const later of others) {
    const run = systems[later[0]].run.name;
    const same = first.flatMap((a) => later.filter((b) => modelOf(a) === modelOf(b)).map((b) => [a, b] as const));
    if (same.every(([a]) => isPanel(a))) {
      const [baseline, ...rest] = standIns(first);
      if (rest.length > 0) found.unrelated.push(run);
      else for (const b of standIns(later)) found.pairs.push([baseline, b]);
      continue;
    }
    for (const [a, b] of same) found.pairs.push([a, b]);
    const alone = (own: number[]) => own.filter((s) => !isPanel(s) && !same.some((pair) => pair.includes(s)));
    found.dropped.push(...alone(first).map((a) => ({ run, model: modelOf(a)! })));
    found.added.push(...alone(later));
  }
  return found;
}

/** The positions of each run's systems. A run may be named twice. */
function byRun(systems: readonly System[]): number[][] {
  const runs: number[][] = [];
  systems.forEach(({ name, run }, s) => {
    const last = runs.at(-1);
    if (last?.every((other) => systems[other].run.name === run.name && systems[other].name !== name)) last.push(s);
    else runs.push([s]);
  });
  return runs;
}
