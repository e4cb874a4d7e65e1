// What became of each sample, and the caveats that name samples.
import { counted, listNames } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { candidateId } from "../../stats/kind.ts";
import type { ImageFacts } from "../result.ts";
import { MISSING_LIBRARY_CASES, missingLibraries } from "./missing-libraries.ts";
import type { BenchItem } from "./summary.ts";

/** Returns a generated sample as it was after an earlier round. A sample without rounds counts as an error there. */
export function atRound(sample: BenchItem, round: number): BenchItem {
  const { rounds } = sample;
  if (rounds && round >= rounds.length - 1) return sample;
  const { status = "error", scores = null, fills = null, error_code } = rounds?.[round] ?? {};
  const outcome = { status, scores, fills, error_code, isCode: status !== "error", renders: undefined };
  return { ...sample, ...outcome, rounds: rounds?.slice(0, round + 1) };
}

export function statusOf({ status }: BenchItem) {
  return status === "error" ? "failed" : status;
}

export function succeeded({ status }: BenchItem): boolean | null {
  return status === "error" ? null : status === "scored";
}

/** Tests whether a prediction's code rendered. Returns null if it was not code, or if the browser failed. */
export function hasRendered({ isCode, renders, error_code }: BenchItem): boolean | null {
  return isCode || renders?.pred ? !error_code : null;
}

/** Returns a caveat that names the samples that pass `test`, or `[]` if none does. */
export function listSamples(
  samples: readonly BenchItem[],
  test: (sample: BenchItem) => boolean,
  text: (n: string) => string,
) {
  const ids = samples.filter(test).map(candidateId);
  return ids.length > 0 ? [`${text(counted(ids.length, "sample"))}: ${listNames(ids)}`] : [];
}

/** Names the scored samples that lack one of these metrics. */
export function lackingMetrics(samples: readonly BenchItem[], computed: Metric[]): string[] {
  return computed.flatMap(({ name }) => {
    const lacksMetric = ({ scores }: BenchItem) => scores !== null && typeof scores[name] !== "number";
    return listSamples(samples, lacksMetric, (count) => `The mean of ${name} excludes ${count} without that score`);
  });
}

/** Names the samples whose scores depend on what their pages could load, and not only on the model. */
export function renderCaveats(samples: readonly BenchItem[]): string[] {
  return [
    ...MISSING_LIBRARY_CASES.flatMap(({ test, text }) =>
      listSamples(
        samples,
        test,
        (count) => `${text(count)} (${missingLibraries(samples.filter(test))}; see --packages)`,
      )
    ),
    ...listSamples(
      samples,
      (sample) => sample.loadsImages ?? loadsImages(sample),
      (count) => `The prediction loads images from its own folder in ${count}`,
    ),
  ];
}

export function loadsImages({ renders }: Pick<ImageFacts, "renders">): boolean {
  return Boolean(renders?.pred?.images?.length);
}

export function groupTitle({ group }: Metric): string {
  return group.replace(/Score$/, "");
}
