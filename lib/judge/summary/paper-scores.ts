import { truncate } from "../../base/text.ts";
import type { PaperScore } from "../../stats/kind.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import { isCorrect } from "./answers.ts";
import type { FieldStats, LabelOptions } from "./field-stats.ts";
import { hasFailed, isMissing, type LoadedJudge, runFormat } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { fieldView } from "./scores.ts";
import { summariseJudge } from "./summary.ts";

/** A `score` is on the answer's own scale. Every other figure is between 0 and 1. */
type Entry = [name: string, title: string, Estimate | null | undefined, PaperScore["better"], unit?: "share" | "score"];

/** Lists a judge's or panel's figures for a paper's table: agreement with the labels, if any, and its answers. */
export function judgePaperScores(part: LoadedJudge, { items }: LoadedJudge, options: LabelOptions): PaperScore[] {
  const [stats] = summariseJudge(part, positiveLabel(items, options.positiveLabel), options).models;
  if (!stats) return [];
  const format = runFormat(part.items);
  const judged = part.items.filter((item) => !isMissing(item));
  const fields: [string | undefined, Partial<FieldStats>][] = Object.entries(stats.fields ?? {});
  if (!stats.fields) fields.push([undefined, stats]);
  return fields.flatMap(([field, figures]) => {
    const view = format && fieldView(format, Math.max(0, format.fields.findIndex(({ name }) => name === field)));
    const withoutValue = judged.filter((item) => view ? view.valueOf(item) === null : hasFailed(item)).length;
    const withoutLabel = judged.filter((item) => (view?.labelOf ?? isCorrect)(item) === null).length;
    const scores = (group: string, leftOut: number, entries: Entry[]) =>
      entries.flatMap(([name, title, estimate, better, unit]): PaperScore[] => {
        if (!estimate) return [];
        const fullName = field === undefined ? name : name.replace(/^\w+/, (statistic) => `${statistic}.${field}`);
        const paper = { title, group: field ?? group };
        const span = unit === "score" ? 100 : 1;
        return [{ name: fullName, paper, better, estimate, leftOut, span, isShare: unit === "share" }];
      });
    return [
      ...scores("Against the labels", Math.max(withoutValue, withoutLabel), [
        ["accuracy", "Accuracy", figures.accuracy, "higher", "share"],
        ["balanced_accuracy", "Balanced", figures.balanced_accuracy, "higher", "share"],
        ["f1", "F1", figures.f1, "higher"],
        ["f1_micro", "F1 micro", figures.f1_micro, "higher"],
        ["f1_macro", "F1 macro", figures.f1_macro, "higher"],
        ["jaccard", "Jaccard", figures.jaccard, "higher"],
        ["kappa", "Cohen's κ", figures.kappa, "higher"],
        ["mae", "MAE", figures.mae, "lower", "score"],
        ["calibration_error", "ECE", figures.calibration_error, "lower"],
      ]),
      ...scores("Answers", withoutValue, [
        ["value", "Mean", figures.mean, null, "score"],
        ["mean_with_missing", "Missing at worst", figures.mean_with_missing, null, "score"],
        ...figures.answers!.map((
          share,
        ): Entry => [`answer.${share.answer}`, truncate(share.answer, 20), share, null, "share"]),
        ["flip_rate", "Flipped", field === undefined ? stats.flip_rate : null, "lower", "share"],
      ]),
    ];
  });
}
