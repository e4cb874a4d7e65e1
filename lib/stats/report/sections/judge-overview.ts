import { groupBy } from "../../../base/group-by.ts";
import { clipped } from "../../formats/clipped.ts";
import { percent, range } from "../../formats/numbers.ts";
import { canonicalAnswer, labelOf } from "../../judge/answers.ts";
import { type JudgeStats, MAX_ANSWERS } from "../../judge/summarise.ts";
import { judgeRows } from "../../judge/summary-table.ts";
import { mean } from "../../math/describe.ts";
import type { JudgeItem } from "../../runs/run.ts";
import { histogram, intervalBar, reliabilityPlot } from "../charts.ts";
import { type Content, markup } from "../markup.ts";
import { block, grid, tiles } from "../parts.ts";

/** One model's measures, confidence and confusion matrix. */
export function judgeOverview(stats: JudgeStats, verdicts: readonly JudgeItem[], positive: string | null): Content {
  const rows = judgeRows(stats, positive).map((
    { title, estimate: { value, ci, n }, format },
  ) => [title, intervalBar(value, ci, [0, 1]), format(value), range(ci, format), n]);
  const confidences = verdicts.filter(({ error, confidence }) => !error && confidence > 0).map((v) => v.confidence);
  const plots = [
    stats.calibration.length > 0 &&
    markup`<div class="card metric"><header><h4>Calibration</h4></header>${reliabilityPlot(stats.calibration)}</div>`,
    confidences.length > 0 &&
    markup`<div class="card metric"><header><h4>Stated confidence</h4><strong>${
      percent(mean(confidences))
    }</strong></header>
      ${histogram("Distribution of confidence", confidences, 1, mean(confidences))}</div>`,
  ];
  return [
    tiles([
      ["Model", stats.model],
      ["Calls", stats.total, stats.errors > 0 && `${stats.errors} failed`],
      [
        "Accuracy",
        stats.accuracy ? percent(stats.accuracy.value) : "no labels",
        range(stats.accuracy?.ci ?? null, percent),
      ],
      ["Estimated cost", stats.cost_usd === null ? "unknown" : `$${stats.cost_usd.toFixed(4)}`],
    ]),
    block(
      "Quality",
      "Calls that ended in an error count only in the error rate.",
      markup`<div class="split">${
        grid(["Measure", "", "Value", "95% interval", "n"], rows, 2)
      }<div>${plots}</div></div>`,
    ),
    block("Labels against answers", null, confusionMatrix(verdicts, stats.answers.map(({ answer }) => answer))),
  ];
}

function confusionMatrix(verdicts: readonly JudgeItem[], answers: string[]): Content {
  const byLabel = groupBy(verdicts.filter(({ error }) => !error), ({ meta }) => labelOf(meta));
  const rows = [...byLabel].flatMap(([label, own]) => {
    const counts = groupBy(own, ({ answer }) => canonicalAnswer(answer));
    const cell = (answer: string, n = counts.get(answer)?.length ?? 0) =>
      answer === label ? markup`<b class="best">${n}</b>` : n;
    return label === null ? [] : [[clipped(label, 40), ...answers.map((answer) => cell(answer))]];
  });
  const header = ["Label", ...answers.map((answer) => `answered ${clipped(answer, 20)}`)];
  return rows.length > 0 && rows.length <= MAX_ANSWERS && markup`<div class="narrow">${grid(header, rows)}</div>`;
}
