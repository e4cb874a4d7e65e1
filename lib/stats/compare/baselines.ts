import type { System } from "../kind.ts";

/** The pairs that `--fail-on-regression` tests. Systems are given by their indices. */
export interface Baselines {
  pairs: [baseline: number, later: number][];
  /** The models of the first run that a later run lacks. */
  dropped: { run: string; model: string }[];
  /** The systems of later runs that have no baseline in the first run. */
  added: number[];
  /** The later runs that have no baseline, because the first run has several models and they share none. */
  unrelated: string[];
}

/**
 * In one run, the first model is the baseline. Among several runs, a model's baseline is the same model in the first
 * run. If a run shares no model with the first, its baseline is the first run's only model, or that run's panel.
 */
export function findBaselines(systems: readonly System[]): Baselines {
  const [first, ...others] = byRun(systems);
  const baselines: Baselines = { pairs: [], dropped: [], added: [], unrelated: [] };
  if (others.length === 0) return { ...baselines, pairs: first.slice(1).map((b) => [0, b]) };
  const modelOf = (s: number) => systems[s].run.items[0]?.model;
  const isPanel = (s: number) => Boolean(systems[s].isPanel);
  const representatives = (run: number[]) => run.some(isPanel) ? run.filter(isPanel) : run;
  for (const later of others) {
    const run = systems[later[0]].run.name;
    const sameModel = first.flatMap((a) => later.filter((b) => modelOf(a) === modelOf(b)).map((b) => [a, b] as const));
    if (sameModel.every(([a]) => isPanel(a))) {
      const [baseline, ...rest] = representatives(first);
      if (rest.length > 0) baselines.unrelated.push(run);
      else for (const b of representatives(later)) baselines.pairs.push([baseline, b]);
      continue;
    }
    for (const [a, b] of sameModel) baselines.pairs.push([a, b]);
    const unpaired = (run: number[]) => run.filter((s) => !isPanel(s) && !sameModel.some((pair) => pair.includes(s)));
    baselines.dropped.push(...unpaired(first).map((a) => ({ run, model: modelOf(a)! })));
    baselines.added.push(...unpaired(later));
  }
  return baselines;
}

/** Groups the systems' indices by run. A run that is named twice gives two groups. */
function byRun(systems: readonly System[]): number[][] {
  const runs: number[][] = [];
  systems.forEach(({ name, run }, s) => {
    const last = runs.at(-1);
    if (last?.every((other) => systems[other].run.name === run.name && systems[other].name !== name)) last.push(s);
    else runs.push([s]);
  });
  return runs;
}
