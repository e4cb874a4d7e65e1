/** The hidden subcommand that runs the executable as a worker process. */
export const WORKER_COMMAND = "bench-worker";

/** How a missing prediction counts: not at all, as a black or a white image, or at each metric's worst. */
export const MODES = ["raw", "black", "white", "zero"] as const;
export type Mode = typeof MODES[number];

/** The mode of gates and comparisons, so that skipping hard samples never improves a score. */
export const DEFAULT_MODE: Mode = "zero";

export const DEFAULT_CATASTROPHIC_MIN = 5;

export const RUN_FOLDER_DECIMALS = 4;

/** Returns the decimals that the flags ask for. Undefined means each metric's default. */
export function tableDecimals(flags: { decimals?: number; out?: string; runName?: string }): number | undefined {
  const { decimals, out, runName } = flags;
  return decimals ?? (out === undefined && runName === undefined ? undefined : RUN_FOLDER_DECIMALS);
}

/** The settings behind each paper's results. Both also use the `reference` profile. */
export const PROTOCOLS = {
  widget2code: { metrics: "all,clip", preset: "widget2code-baselines" },
  design2code: { metrics: "design2code", preset: "design2code" },
} as const;

export const DEFAULT_DECIMALS = 2;

/** Returns a metric's default decimals in tables. Metrics that widget2code-bench lacks run from 0 to 1, so need more. */
export function usualDecimals({ best, unrounded }: { best: number; unrounded?: boolean }): number {
  return unrounded && best === 1 ? 4 : DEFAULT_DECIMALS;
}
