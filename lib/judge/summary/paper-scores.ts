import { clipped } from "../../base/text.ts";
import type { PaperScore } from "../../stats/kind.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import type { FieldStats, LabelOptions } from "./field-stats.ts";
import { hasFailed, type LoadedJudge } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { summariseJudge } from "./summary.ts";

type Entry = [name: string, title: string, Estimate | null | undefined, PaperScore["better"], kind?: "share" | "score"];

/** A judge's or the panel's figures for a paper: against the labels if there are any, and what it answered. */
export function judgePaperScores(part: LoadedJudge, { items }: LoadedJudge, options: LabelOptions): PaperScore[] {
  const [stats] = summariseJudge(part, positiveLabel(items, options.positiveLabel), options).models;
  if (!stats) return [];
  const fields: [string | undefined, Partial<FieldStats>][] = stats.fields
    ? Object.entries(stats.fields)
    : [[undefined, stats]];
  const failed = part.items.filter(hasFailed).length;
  return fields.flatMap(([field, own]) => {
    const leftOut = own.type
      ? own.ids_without_value! - part.items.filter((one) => one.error && !hasFailed(one)).length
      : failed;
    const scores = (group: string, entries: Entry[]) =>
      entries.flatMap(([name, title, estimate, better, kind]): PaperScore[] =>
        estimate
          ? [{
            name: field === undefined ? name : name.replace(/^\w+/, (statistic) => `${statistic}.${field}`),
            paper: { title, group: field ?? group },
            ...{ better, estimate, leftOut, span: kind === "score" ? 100 : 1, isShare: kind === "share" },
          }]
          : []
      );
    return [
      ...scores("Against the labels", [
        ["accuracy", "Accuracy", own.accuracy, "higher", "share"],
        ["balanced_accuracy", "Balanced", own.balanced_accuracy, "higher", "share"],
        ["f1", "F1", own.f1, "higher"],
        ["f1_micro", "F1 micro", own.f1_micro, "higher"],
        ["f1_macro", "F1 macro", own.f1_macro, "higher"],
        ["jaccard", "Jaccard", own.jaccard, "higher"],
        ["kappa", "Cohen's κ", own.kappa, "higher"],
        ["mae", "MAE", own.mae, "lower", "score"],
        ["calibration_error", "ECE", own.calibration_error, "lower"],
      ]),
      ...scores("Answers", [
        ["value", "Mean", own.mean, null, "score"],
        ["mean_with_missing", "Missing at worst", own.mean_with_missing, null, "score"],
        ...own.answers!.map((
          share,
        ): Entry => [`answer.${share.answer}`, clipped(share.answer, 20), share, null, "share"]),
        ["flip_rate", "Flipped", field === undefined ? stats.flip_rate : null, "lower", "share"],
      ]),
    ];
  });
}
