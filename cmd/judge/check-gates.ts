// Refuses the gates that a judge's run could never pass, before anything is paid for.
import { ValidationError } from "../../lib/base/errors.ts";
import type { AnswerFormat } from "../../lib/judge/answers/format.ts";
import { NO_VERDICT } from "../../lib/judge/parse-verdict.ts";
import type { RequestList } from "../../lib/judge/requests.ts";
import { labelOf } from "../../lib/judge/summary/answers.ts";
import { explainMissingField, needsLabels } from "../../lib/judge/summary/gates.ts";
import { judgeItem } from "../../lib/judge/summary/item.ts";
import { positiveLabel } from "../../lib/judge/summary/quality.ts";
import type { Gate } from "../../lib/stats/gates/gate.ts";

const NEEDS_POSITIVE_LABEL = /^(panel\.)?(f1|precision|recall)(\.|$)/;

export function checkGateFields(
  gates: Gate[],
  format: AnswerFormat | undefined,
  judges: number,
  positive?: string,
): void {
  for (const { text, field } of gates) {
    const problem = explainMissingField(field, format, judges);
    if (problem) throw new ValidationError(`--fail-if '${text}': ${problem}`);
  }
  if (positive !== undefined && !gates.some(({ field }) => NEEDS_POSITIVE_LABEL.test(field))) {
    throw new ValidationError("--positive-label needs a --fail-if on f1, precision or recall");
  }
}

export function checkGateLabels(
  gates: Gate[],
  format: AnswerFormat | undefined,
  requests: RequestList["requests"],
  positive?: string,
): void {
  const gate = gates.find(({ field }) => needsLabels(field));
  if (!gate) return;
  const unasked = { ...NO_VERDICT, model: "", repeat: 0, truncated: false, error: null };
  const items = requests.map(({ id, meta }) => judgeItem({ ...unasked, id, meta }, format));
  if (!items.some(({ labels, meta }) => format ? labels?.some((label) => (label ?? null) !== null) : labelOf(meta))) {
    throw new ValidationError(
      `--fail-if '${gate.text}': no request has a label${format ? ` that fits ${format.text}` : ""}`,
    );
  }
  // This throws if no request has the label given as --positive-label.
  positiveLabel(items, positive);
}
