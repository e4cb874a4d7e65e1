import { ValidationError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { findField, unknownField } from "./fields.ts";
import { AGGREGATES, COMPARISONS, type Condition, type Gate, type Gated, type GateField } from "./gate.ts";

const MAX_LENGTH = 1000;
/** Splits at the last operator. */
const CONDITION = /^(.*[^<>=!])(<=|>=|==|!=|<|>|=)([^<>=]+)$/;
const NUMBER = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(%?)$/i;
const CALL = /^(\w+)\s*\((.*)\)$/;
const OPERATOR = /[<>=]/;
const JOINED = /&&|\|\||\b(and|or)\b/i;

/** The three parts of a condition, as text. */
interface Parts {
  left: string;
  comparison: Condition["comparison"];
  right: string;
}

interface Amount {
  number: number;
  isPercent: boolean;
}

/**
 * Reads a gate for runs of the given kinds: `ssim < 0.7`, `min(ssim) < 0.5`, `count(ssim < 0.5) > 0` or
 * `count(answer == yes) > 5%`. A rate's threshold is a fraction; with `%`, or from 2 up, it is a percentage.
 *
 * @throws ValidationError that quotes the gate and says what to write
 */
export function parseGate(text: string, kinds: readonly Gated[]): Gate {
  try {
    const gate = readGate(text.length <= MAX_LENGTH ? text : "", kinds);
    return { ...gate, text, kinds: kinds.filter((kind) => findField(gate.field, kind)).map(({ name }) => name) };
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    throw new ValidationError(`--fail-if '${text.slice(0, MAX_LENGTH)}': ${error.message}`);
  }
}

function readGate(text: string, kinds: readonly Gated[]): Omit<Gate, "text" | "kinds"> {
  const parts = split(text);
  const amount = parts && amountOf(parts.right);
  if (!parts || !amount) throw malformed(text, parts);
  const { left, comparison } = parts;
  const [, name, inner] = CALL.exec(left) ?? [];
  const aggregate = name === undefined ? undefined : aggregateNamed(name);
  if (aggregate === "count") {
    const { field, ...condition } = readCounted(inner, kinds);
    const counts = { ...condition, isShare: amount.isPercent };
    const threshold = countThreshold(amount, comparison);
    return { field, figure: `count(${inner.trim()})`, aggregate, counts, comparison, threshold };
  }
  const typed = (inner ?? left).trim();
  if (OPERATOR.test(typed)) throw malformed(text, parts);
  const field = fieldNamed(typed, kinds);
  if (aggregate) requireItemValues(field);
  const figure = aggregate ? `${aggregate}(${field.name})` : field.name;
  return { field: field.name, figure, aggregate, comparison, threshold: thresholdOf(field, amount, comparison) };
}

/** The condition inside `count(…)`. `answer == yes` is a condition on `answer.yes`, which is 1 or 0 for each item. */
function readCounted(text: string, kinds: readonly Gated[]): Condition & { field: string } {
  const parts = split(text);
  if (!parts || OPERATOR.test(parts.left)) {
    throw new ValidationError("count takes one condition, as in count(ssim < 0.5) > 0 or count(answer == yes) > 0");
  }
  const { left, comparison, right } = parts;
  const amount = amountOf(right);
  const find = (name: string) => kinds.map((kind) => findField(name, kind)).find(Boolean);
  const plain = find(left);
  const withWord = `${left}.${right.replace(/^(["'])(.+)\1$/, "$2")}`;
  const choice = find(withWord);
  const isEquality = comparison === "==" || comparison === "!=";
  if (choice?.isChoice && isEquality && !(amount && plain)) {
    return { field: choice.name, ...comparison === "==" ? HAS_WORD : LACKS_WORD };
  }
  if (choice?.isChoice && !plain) {
    throw new ValidationError(`${left} is a word, so it takes == or !=. A judge's number is value`);
  }
  if (!amount) {
    throw new ValidationError(plain || !isEquality ? `${right} is not a number` : unknownField(withWord, kinds));
  }
  const field = fieldNamed(left, kinds);
  requireItemValues(field);
  return { field: field.name, comparison, threshold: thresholdOf(field, amount, comparison) };
}

const HAS_WORD: Condition = { comparison: ">", threshold: 0 };
const LACKS_WORD: Condition = { comparison: "<", threshold: 1 };

function split(text: string): Parts | undefined {
  const [, left, sign, right] = CONDITION.exec(text.trim()) ?? [];
  if (!left?.trim()) return undefined;
  return { left: left.trim(), comparison: (sign === "=" ? "==" : sign) as Parts["comparison"], right: right.trim() };
}

function amountOf(text: string): Amount | undefined {
  const [, digits, percentSign] = NUMBER.exec(text) ?? [];
  return Number.isFinite(Number(digits)) ? { number: Number(digits), isPercent: percentSign === "%" } : undefined;
}

function malformed(text: string, parts?: Parts): ValidationError {
  const expected = `expected FIELD OP NUMBER in quotes, OP being one of ${Object.keys(COMPARISONS).join(" ")}`;
  const isItemCondition = parts && /^(==|!=)$/.test(parts.comparison) && /^["'\p{L}]/u.test(parts.right);
  const hint = JOINED.test(text)
    ? "For several conditions, repeat --fail-if"
    : isItemCondition && !parts.left.includes("(")
    ? `To count the items with a word, write count(${text.trim()}) > 0`
    : "For single items, write min(FIELD) OP NUMBER, max(FIELD) OP NUMBER or count(FIELD OP NUMBER) > 0";
  return new ValidationError(`${expected}. ${hint}`);
}

function aggregateNamed(typed: string): Gate["aggregate"] {
  const found = AGGREGATES.find((name) => name === typed.toLowerCase());
  if (found) return found;
  throw new ValidationError(
    `there is no function ${typed}.${didYouMean(typed, AGGREGATES)} Use one of ${AGGREGATES.join(", ")}`,
  );
}

function fieldNamed(typed: string, kinds: readonly Gated[]): GateField {
  const field = kinds.map((kind) => findField(typed, kind)).find(Boolean);
  if (!field) throw new ValidationError(unknownField(typed, kinds));
  return field;
}

function requireItemValues({ name, form }: GateField): void {
  if (form !== "whole") return;
  throw new ValidationError(`${name} is a figure of a whole run, and no single item has one. Write ${name} OP NUMBER`);
}

function thresholdOf({ name, isScore }: GateField, amount: Amount, comparison: Parts["comparison"]): number {
  if (!isScore) return rateOf(amount, comparison);
  if (amount.isPercent) throw new ValidationError(`${name} is not a rate: leave out the %`);
  return amount.number;
}

function rateOf({ number, isPercent }: Amount, comparison: Parts["comparison"]): number {
  if (number < 0 || number > 1e9) throw new ValidationError("a rate lies between 0 and 1, or 0% and 100%");
  // Moving the point in the text, unlike dividing, gives the very number that the fraction would.
  const rate = isPercent || number >= 2 ? Number(`${number.toFixed(12)}e-2`) : number;
  // `error_rate > 1` is meant as 1%, and would never fail.
  if (comparison === ">" ? rate >= 1 : comparison === ">=" && rate > 1) {
    throw new ValidationError("a rate never exceeds 1, which is 100%. For a percentage, write %");
  }
  return rate;
}

function countThreshold(amount: Amount, comparison: Parts["comparison"]): number {
  const { number, isPercent } = amount;
  if (number < 0 || number === 0 && comparison === "<") throw new ValidationError("a count is never under 0");
  if (isPercent) return rateOf(amount, comparison);
  if (Number.isInteger(number)) return number;
  throw new ValidationError("a count is a whole number. For a share of the items, write a percentage such as 5%");
}
