import { groupBy } from "../../base/group-by.ts";
import { clipped } from "../../base/text.ts";
import { fixed, percent, range } from "../../stats/formats/numbers.ts";
import { mean } from "../../stats/math/describe.ts";
import { idValues } from "../../stats/per-id.ts";
import { condition, figureCell, filterLink } from "../../report/item-table.ts";
import { block, type Content, grid, histogram, intervalBar, markup, place, tiles } from "../../report/parts.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, labelOf } from "../summary/answers.ts";
import { byId } from "../summary/by-id.ts";
import { asText } from "../summary/field-stats.ts";
import { formatIn, type JudgeItem } from "../summary/item.ts";
import type { CalibrationBin } from "../summary/quality.ts";
import { viewOf } from "../summary/scores.ts";
import { idNotes, judgeRows } from "../summary/summary-text.ts";
import { type JudgeStats, MAX_ANSWERS } from "../summary/summary.ts";
import { fieldNames, MAX_ANSWER_CHARS } from "./verdict-cells.ts";

/** The measures of one model or of the panel, with its distributions, confidence and confusion matrix. */
export function judgeOverview(
  stats: JudgeStats,
  verdicts: readonly JudgeItem[],
  { positive, isPanel }: { positive: string | null; isPanel: boolean },
): Content {
  const format = formatIn(verdicts);
  const rows = judgeRows(stats, positive).map((
    { title, estimate: { value, ci, n }, format, scale },
  ) => [title, intervalBar(value, ci, scale), format(value), range(ci, format), n]);
  const confidences = idValues(verdicts, ({ error, confidence }) => !error && confidence > 0 ? confidence : null);
  const whose = isPanel ? [condition("model", stats.model)] : [];
  const plots = [
    format ? fieldPlots(byId(verdicts), format, whose) : confusionMatrix(verdicts, whose),
    stats.calibration.length > 0 &&
    card("Calibration", null, "A calibrated judge's dots lie on the diagonal", reliabilityPlot(stats.calibration)),
    confidences.length > 0 && distribution("Stated confidence", confidences, [0, 1], percent),
  ];
  const lead = format
    ? ["Each id counts once, with its calls combined. A call with no value has no vote", ...idNotes(stats)].join(". ")
    : "Calls that ended in an error count only in the error rate";
  const lacking = [
    stats.errors > 0 && `${stats.errors} failed`,
    stats.missing && `${stats.missing} with no prediction`,
  ];
  const top = tiles([
    ["Model", stats.model],
    ["Calls", stats.total, lacking.filter(Boolean).join(", ")],
    ...headlines(stats),
    ["Estimated cost", stats.cost_usd === null ? "unknown" : `$${stats.cost_usd.toFixed(4)}`],
  ]);
  const details = [
    markup`<div class="cards panels">${plots}</div>`,
    grid(["Measure", "", "Value", "95% CI", "n"], rows, 2),
  ];
  return [top, block(format ? "Figures" : "Quality", `${lead}.`, details)];
}

function headlines({ type, fields, mean, accuracy, null_rate, parse_rate }: JudgeStats): Parameters<typeof tiles>[0] {
  const score = (value: number) => fixed(value, 2);
  if (fields) return [["Replies read in full", percent(parse_rate?.value ?? 0)]];
  const shown: Parameters<typeof tiles>[0] = [];
  if (mean) shown.push(["Mean", score(mean.value), range(mean.ci, score)]);
  else if (accuracy || !type) {
    shown.push(["Accuracy", accuracy ? percent(accuracy.value) : "no labels", range(accuracy?.ci ?? null, percent)]);
  }
  if (null_rate) {
    shown.push(["No value", percent(null_rate.value), "of calls", null_rate.value > 0 ? "warn" : undefined]);
  }
  return shown;
}

function fieldPlots(verdicts: readonly JudgeItem[], format: AnswerFormat, whose: string[]): Content {
  return format.fields.map(({ name, type }, index) => {
    const view = viewOf(format, index);
    if (type.kind === "choice") return confusionMatrix(asText(verdicts, view), whose, name);
    if (type.kind !== "number") return null;
    const values = idValues(verdicts, (one) => view.valueOf(one) as number | null);
    return values.length > 0 &&
      distribution(name ?? "Values", values, [type.min, type.max], (value) => fixed(value, 2));
  });
}

function distribution(
  title: string,
  values: number[],
  [low, high]: number[],
  format: (value: number) => string,
): Content {
  const plot = histogram(`Distribution: ${title}`, values, high, mean(values), low);
  return card(title, format(mean(values)), "The large figure and the line are the mean", plot);
}

function card(title: string, figure: string | null, lead: string, content: Content): Content {
  return markup`<div class="card metric"><header><h4>${title}</h4>${
    figure && markup`<strong>${figure}</strong>`
  }</header>
    <p>${lead}</p>${content}</div>`;
}

/**
 * A row a label and a column an answer, in the same order, tinted by each row's shares. A cell lists its verdicts.
 *
 * @param whose the conditions that pick these verdicts out of the run's
 */
function confusionMatrix(verdicts: readonly JudgeItem[], whose: string[], field?: string | null): Content {
  const names = fieldNames(field);
  const byLabel = groupBy(verdicts.filter(({ error }) => !error), ({ meta }) => labelOf(meta));
  const labels = [...byLabel.keys()].filter((label) => label !== null).sort();
  if (labels.length === 0 || labels.length > MAX_ANSWERS) return null;
  const commonest = countAnswers(verdicts).slice(0, MAX_ANSWERS).map(([answer]) => answer);
  const answers = [...new Set([...labels, ...commonest])];
  const rows = labels.map((label) => {
    const own = byLabel.get(label)!;
    const counts = groupBy(own, ({ answer }) => canonicalAnswer(answer));
    const cells = answers.map((answer) => {
      const n = counts.get(answer)?.length ?? 0;
      const conditions = [
        ...whose,
        condition(names.label, label),
        condition(names.answer, clipped(answer, MAX_ANSWER_CHARS)),
      ];
      return figureCell(
        n,
        n > 0 ? filterLink(n, conditions) : 0,
        (answer === label ? 1 : -1) * Math.sqrt(n / own.length),
      );
    });
    return markup`<tr><th scope="row">${clipped(label, 20)}</th>${cells}</tr>`;
  });
  const head = answers.map((answer) => markup`<th scope="col">${clipped(answer, 20)}</th>`);
  const matrix = markup`<div class="scroll"><table class="matrix"><tr><td></td>${head}</tr>${rows}</table></div>`;
  const lead = "A row for each label, a column for each answer. Choose a cell to list its verdicts";
  return card(field ?? "Labels against answers", null, lead, matrix);
}

/** Accuracy against stated confidence. A calibrated judge's dots lie on the diagonal. */
function reliabilityPlot(bins: readonly CalibrationBin[]): Content {
  const most = Math.max(...bins.map(({ n }) => n));
  const dots = bins.map(({ n, confidence, accuracy }) =>
    markup`<circle cx="${place(confidence, [0, 1])}" cy="${place(1 - accuracy, [0, 1])}" r="${
      (1.5 + 3 * Math.sqrt(n / most)).toFixed(1)
    }">
      <title>${Number(n.toFixed(2))} with confidence ${percent(confidence)}: ${
      percent(accuracy)
    } correct</title></circle>`
  );
  return markup`<svg class="plot" viewBox="-14 -6 122 122" role="img" aria-label="Accuracy against confidence">
    <path d="M0 0V100H100M0 50H100M50 0V100M0 0H100V100"/><path class="ideal" d="M0 100L100 0"/>${dots}
    <text x="0" y="107">0</text><text x="100" y="107">1</text><text x="-5" y="2">1</text>
    <text x="50" y="111">confidence</text><text transform="translate(-7 50) rotate(-90)">accuracy</text></svg>`;
}
