import { groupBy } from "../../base/group-by.ts";
import { truncate } from "../../base/text.ts";
import { chartCard, confusionMatrix, estimateCells, histogram, scatterPlot } from "../../report/charts.ts";
import { condition } from "../../report/filter.ts";
import { block, type Content, grid, markup, type Tile, tiles } from "../../report/parts.ts";
import { fixed, percent, range } from "../../stats/formats/numbers.ts";
import { mean } from "../../stats/math/describe.ts";
import { idValues } from "../../stats/per-id.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, labelOf } from "../summary/answers.ts";
import { combineById } from "../summary/by-id.ts";
import { asUntyped } from "../summary/field-stats.ts";
import { type JudgeItem, runFormat } from "../summary/item.ts";
import type { CalibrationBin } from "../summary/quality.ts";
import { fieldView } from "../summary/scores.ts";
import { idNotes, judgeRows } from "../summary/summary-text.ts";
import { type JudgeStats, MAX_ANSWERS } from "../summary/summary.ts";
import { filterNames, MAX_ANSWER_CHARS } from "./verdict-values.ts";

const MEAN_LEAD = "The large figure and the line are the mean";
const formatScore = (value: number) => fixed(value, 2);

/** Shows the figures and charts of one judge or of the panel. `conditions` select its rows in the table of verdicts. */
export function judgeOverview(
  stats: JudgeStats,
  verdicts: readonly JudgeItem[],
  { positive, conditions }: { positive: string | null; conditions: string[] },
): Content {
  const format = runFormat(verdicts);
  const rows = judgeRows(stats, positive)
    .map(({ title, estimate, format, scale }) => [title, ...estimateCells(estimate, scale, format), estimate.n]);
  const charts = [
    format ? fieldCharts(stats, combineById(verdicts), format, conditions) : labelMatrix(verdicts, conditions),
    stats.calibration.length > 0 && calibrationChart(stats.calibration),
    confidenceChart(verdicts),
  ];
  const notes = format
    ? ["Each id counts once, with its calls combined. A call with no value has no vote", ...idNotes(stats)]
    : ["Calls that ended in an error count only in the error rate"];
  const gaps = [stats.errors > 0 && `${stats.errors} ended in an error`, stats.missing && `${stats.missing} missing`];
  return [
    tiles([
      ["Model", stats.model],
      ["Calls", stats.total, gaps.filter(Boolean).join(", ")],
      ...headlineTiles(stats),
      ["Estimated cost", stats.cost_usd === null ? "unknown" : `$${stats.cost_usd.toFixed(4)}`],
    ]),
    block(format ? "Figures" : "Quality", `${notes.join(". ")}.`, [
      markup`<div class="cards panels">${charts}</div>`,
      grid(["Measure", "", "Value", "95% CI", "n"], rows, 2),
    ]),
  ];
}

function headlineTiles({ type, fields, mean, accuracy, null_rate, parse_rate }: JudgeStats): Tile[] {
  if (fields) return [["Replies read in full", percent(parse_rate?.value ?? 0)]];
  const shown: Tile[] = [];
  if (mean) shown.push(["Mean", formatScore(mean.value), range(mean.ci, formatScore)]);
  else if (accuracy) shown.push(["Accuracy", percent(accuracy.value), range(accuracy.ci, percent)]);
  else if (!type) shown.push(["Accuracy", "no labels"]);
  if (null_rate) shown.push(["No value", percent(null_rate.value), "of replies", null_rate.value ? "warn" : undefined]);
  return shown;
}

/** Returns a confusion matrix for each field that is a choice, and a histogram for each that is a number. */
function fieldCharts(stats: JudgeStats, verdicts: readonly JudgeItem[], format: AnswerFormat, conditions: string[]) {
  return format.fields.map(({ name, type }, index): Content => {
    const view = fieldView(format, index);
    if (type.kind === "choice") return labelMatrix(asUntyped(verdicts, view), conditions, name);
    const { mean } = name === null ? stats : stats.fields![name];
    if (type.kind !== "number" || !mean) return null;
    const title = name ?? "Values";
    const values = idValues(verdicts, (verdict) => view.valueOf(verdict) as number | null);
    const chart = histogram(title, values, [type.min, type.max], mean.value);
    return chartCard(title, formatScore(mean.value), MEAN_LEAD, chart);
  });
}

function confidenceChart(verdicts: readonly JudgeItem[]): Content {
  const values = idValues(verdicts, ({ error, confidence }) => !error && confidence > 0 ? confidence : null);
  if (values.length === 0) return null;
  const chart = histogram("confidence", values, [0, 1], mean(values));
  return chartCard("Stated confidence", percent(mean(values)), MEAN_LEAD, chart);
}

/** Returns a confusion matrix with a row for each label and a column for each answer. */
function labelMatrix(verdicts: readonly JudgeItem[], conditions: string[], field?: string | null): Content {
  const names = filterNames(field);
  const byLabel = groupBy(verdicts.filter(({ error }) => !error), ({ meta }) => labelOf(meta));
  const labels = [...byLabel.keys()].filter((label) => label !== null).sort();
  if (labels.length === 0 || labels.length > MAX_ANSWERS) return null;
  const commonAnswers = countAnswers(verdicts).slice(0, MAX_ANSWERS).map(([answer]) => answer);
  const cells = new Map(labels.map((label) => [label, groupBy(byLabel.get(label)!, (v) => canonicalAnswer(v.answer))]));
  const matrix = confusionMatrix(labels, [...new Set([...labels, ...commonAnswers])], (label, answer) => ({
    count: cells.get(label)!.get(answer)?.length ?? 0,
    conditions: [
      ...conditions,
      condition(names.label, label),
      condition(names.answer, truncate(answer, MAX_ANSWER_CHARS)),
    ],
  }));
  const lead = "Rows are labels, and columns are answers. Choose a cell to list its verdicts";
  return chartCard(field ?? "Labels against answers", null, lead, matrix);
}

/** Plots accuracy against stated confidence. */
function calibrationChart(bins: readonly CalibrationBin[]): Content {
  const dots = bins.map(({ n, confidence, accuracy }) => {
    const tooltip = `${Number(n.toFixed(2))} with confidence ${percent(confidence)}: ${percent(accuracy)} correct`;
    return { x: confidence, y: accuracy, count: n, tooltip };
  });
  const plot = scatterPlot({ title: "confidence", scale: [0, 1] }, { title: "accuracy", scale: [0, 1] }, dots, {
    hasDiagonal: true,
  });
  return chartCard("Calibration", null, "A calibrated judge's dots lie on the diagonal", plot);
}
