import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { type GateField, type Item, type Kind, share } from "./kind.ts";

const COMPARISONS = {
  "<=": (a: number, b: number) => a <= b,
  ">=": (a: number, b: number) => a >= b,
  "==": (a: number, b: number) => a === b,
  "!=": (a: number, b: number) => a !== b,
  "<": (a: number, b: number) => a < b,
  ">": (a: number, b: number) => a > b,
};

/** What gates need to know of a kind of results. */
export type Gated = { name: string } & Pick<Kind, "gateFields" | "gateValue" | "status" | "pool">;

/** A condition under which a run fails. */
export interface Gate {
  /** As the user wrote it. */
  text: string;
  field: string;
  /** The kinds of run that have the field. */
  kinds: string[];
  comparison: keyof typeof COMPARISONS;
  threshold: number;
}

const GATE = /^(.*?[^<>=!])(<=|>=|==|!=|<|>|=)\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(%?)$/i;
const MAX_LENGTH = 1000;
const ERROR_RATE = "error_rate";
/** Before a field, it asks for the value of all the models together, in place of each one's. */
export const POOLED = "panel.";

/**
 * Reads `FIELD OP NUMBER` for runs of the given kinds. A rate's threshold is a fraction; with `%`, or from 2 up, it is
 * a percentage.
 */
export function parseGate(text: string, kinds: readonly Gated[]): Gate {
  const refuse = (why: string) => new ValidationError(`--fail-if '${text.slice(0, MAX_LENGTH)}': ${why}`);
  const [, name, sign, digits, percentSign] = (text.length <= MAX_LENGTH ? GATE.exec(text.trim()) : null) ?? [];
  const number = Number(digits);
  if (!Number.isFinite(number)) {
    throw refuse(`expected FIELD OP NUMBER in quotes, OP being one of ${Object.keys(COMPARISONS).join(" ")}`);
  }
  const found = kinds.flatMap((kind) => findField(name.trim(), kind) ?? []);
  if (found.length === 0) {
    const known = new Set(kinds.flatMap(fieldsOf).filter(({ isHidden }) => !isHidden).map(({ name }) => name));
    throw refuse(`there is no field ${name.trim()} here. Use one of ${[...known].join(", ")}`);
  }
  const [field, isRate] = [found[0].name, !found[0].isScore];
  if (percentSign && !isRate) throw refuse(`${field} is not a rate: leave out the %`);
  if (isRate && number < 0) throw refuse("a rate lies between 0 and 1, or 0% and 100%");
  // Moving the point in the text, unlike dividing, gives the very number that the fraction would.
  const threshold = isRate && (percentSign || number >= 2) ? Number(`${number.toFixed(12)}e-2`) : number;
  // `error_rate > 1` is meant as 1%, and would never fail.
  if (isRate && (sign === ">" ? threshold >= 1 : sign === ">=" && threshold > 1)) {
    throw refuse("a rate never exceeds 1, which is 100%. For a percentage, write %");
  }
  const having = kinds.filter((kind) => findField(field, kind)).map((kind) => kind.name);
  return { text, field, kinds: having, comparison: (sign === "=" ? "==" : sign) as Gate["comparison"], threshold };
}

/**
 * Tests a run's items, each model's by themselves. A field without a value fails its gate, so that a run that measured
 * nothing never passes. A gate that passes on only some of the items gives a warning.
 */
export function checkGates(
  gates: readonly Gate[],
  kind: Gated,
  items: readonly Item[],
  options: object = {},
): { failures: string[]; warnings: string[] } {
  const [failures, warnings]: string[][] = [[], []];
  const models = items.length > 0 ? [...groupBy(items, ({ model }) => model)] : [[undefined, []] as const];
  for (const { text, field: gated, comparison, threshold } of gates.filter(({ kinds }) => kinds.includes(kind.name))) {
    const isPooled = gated.startsWith(POOLED);
    const field = isPooled ? gated.slice(POOLED.length) : gated;
    const failsWhen = comparison.startsWith(">") || comparison === "!=" && threshold <= 0 ? "high" : "low";
    for (const [model, own] of isPooled ? [["the panel", kind.pool!(items) ?? []] as const] : models) {
      const { value, n, total = own.length, note, scope = model === undefined ? "" : ` for ${model}` } =
        field === ERROR_RATE
          ? share(own, (item) => kind.status(item) === "failed")
          : kind.gateValue(field, own, { ...options, failsWhen });
      if (value === null) {
        failures.push(`gate '${text}' failed: there is no ${field}${scope} to test`);
        continue;
      }
      // Summing leaves noise in the last bits: the mean of three scores of 0.7 must not count as under 0.7.
      const clean = Number(value.toPrecision(12));
      const found = `${field} is ${clean}${scope}${note ? ` (${note})` : ""}`;
      if (COMPARISONS[comparison](clean === Number(threshold.toPrecision(12)) ? threshold : value, threshold)) {
        failures.push(`gate '${text}' failed: ${found}`);
      } else if (n < total) {
        warnings.push(`gate '${text}' passed: ${found}, but that leaves out ${total - n} of ${total} results`);
      } else if (note) warnings.push(`gate '${text}' passed: ${found}`);
    }
  }
  return { failures, warnings };
}

function fieldsOf({ gateFields }: Gated): GateField[] {
  return [...gateFields, { name: ERROR_RATE }];
}

function findField(typed: string, kind: Gated): GateField | undefined {
  const lower = typed.toLowerCase();
  if (kind.pool && lower.startsWith(POOLED)) {
    const field = findField(typed.slice(POOLED.length), { ...kind, pool: undefined });
    return field && { ...field, name: POOLED + field.name };
  }
  const fields = fieldsOf(kind);
  const pattern = lower.replace(/\..+/s, ".VALUE").replace(/@[1-9]\d*$/, "@K");
  const family = fields.find(({ name }) => name === pattern);
  if (family && pattern !== lower) return { ...family, name: lower };
  return fields.find(({ name }) => name === typed) ??
    fields.find(({ name, alias }) => name.toLowerCase() === lower || alias === lower);
}
