import { clipped } from "../../base/text.ts";
import type { PaperScore } from "../../stats/kind.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import { isCorrect } from "./answers.ts";
import type { FieldStats, LabelOptions } from "./field-stats.ts";
import { formatIn, hasFailed, isMissing, type LoadedJudge } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { viewOf } from "./scores.ts";
import { summariseJudge } from "./summary.ts";

/** A `score` is on the answer's own scale, and the rest from 0 to 1. */
type Entry = [name: string, title: string, Estimate | null | undefined, PaperScore["better"], unit?: "share" | "score"];

/** A judge's or the panel's figures for a paper: against the labels if there are any, and what it answered. */
export function judgePaperScores(part: LoadedJudge, { items }: LoadedJudge, options: LabelOptions): PaperScore[] {
  const [stats] = summariseJudge(part, positiveLabel(items, options.positiveLabel), options).models;
  if (!stats) return [];
  const format = formatIn(part.items);
  const judged = part.items.filter((item) => !isMissing(item));
  const fields: [string | undefined, Partial<FieldStats>][] = Object.entries(stats.fields ?? {});
  if (!stats.fields) fields.push([undefined, stats]);
  return fields.flatMap(([field, own]) => {
    const view = format && viewOf(format, Math.max(0, format.fields.findIndex(({ name }) => name === field)));
    const withoutValue = judged.filter((item) => view ? view.valueOf(item) === null : hasFailed(item)).length;
    const withoutLabel = judged.filter((item) => (view?.labelOf ?? isCorrect)(item) === null).length;
    const scores = (group: string, leftOut: number, entries: Entry[]) =>
      entries.flatMap(([name, title, estimate, better, unit]): PaperScore[] => {
        if (!estimate) return [];
        return [{
          name: field === undefined ? name : name.replace(/^\w+/, (statistic) => `${statistic}.${field}`),
          paper: { title, group: field ?? group },
          better,
          estimate,
          leftOut,
          span: unit === "score" ? 100 : 1,
          isShare: unit === "share",
        }];
      });
    return [
      ...scores("Against the labels", Math.max(withoutValue, withoutLabel), [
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
      ...scores("Answers", withoutValue, [
        ["value", "Mean", own.mean, null, "score"],
        ["mean_with_missing", "Missing at worst", own.mean_with_missing, null, "score"],
        ...own.answers!.map((one): Entry => [`answer.${one.answer}`, clipped(one.answer, 20), one, null, "share"]),
        ["flip_rate", "Flipped", field === undefined ? stats.flip_rate : null, "lower", "share"],
      ]),
    ];
  });
}
