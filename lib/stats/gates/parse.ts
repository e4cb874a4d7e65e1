import { ValidationError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { AGGREGATES, COMPARISONS, type Condition, type Gate, type Gated, type GateField, POOLED } from "./gate.ts";

const MAX_LENGTH = 1000;
/** Splits a condition at its last operator. */
const CONDITION = /^(.*[^<>=!])(<=|>=|==|!=|<|>|=)([^<>=]+)$/;
const NUMBER = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(%?)$/i;
const CALL = /^(\w+)\s*\((.*)\)$/;
const OPERATOR = /[<>=]/;
const JOINED = /&&|\|\||\b(and|or)\b/i;

type Parts = { left: string; comparison: Condition["comparison"]; right: string };
type Amount = { number: number; isPercent: boolean };

/**
 * Parses a gate: `ssim < 0.7`, `min(ssim) < 0.5`, `count(ssim < 0.5) > 0` or `count(answer == yes) > 5%`. A rate's
 * threshold is a fraction, or a percentage if it has `%` or is 2 or more. Throws a ValidationError for a bad gate.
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
  const amount = parts && parseAmount(parts.right);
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
  return { field: field.name, figure, aggregate, comparison, threshold: fieldThreshold(field, amount, comparison) };
}

/** Parses the condition inside `count(…)`. `answer == yes` tests `answer.yes`, which is 1 or 0 for each item. */
function readCounted(text: string, kinds: readonly Gated[]): Condition & { field: string } {
  const parts = split(text);
  if (!parts || OPERATOR.test(parts.left)) {
    throw new ValidationError("count takes one condition, as in count(ssim < 0.5) > 0 or count(answer == yes) > 0");
  }
  const { left, comparison, right } = parts;
  const amount = parseAmount(right);
  const find = (name: string) => kinds.map((kind) => findField(name, kind)).find(Boolean);
  const plainField = find(left);
  const withWord = `${left}.${right.replace(/^(["'])(.+)\1$/, "$2")}`;
  const choice = find(withWord);
  const isEquality = comparison === "==" || comparison === "!=";
  if (choice?.isChoice && isEquality && !(amount && plainField)) {
    return { field: choice.name, ...comparison === "==" ? HAS_WORD : LACKS_WORD };
  }
  if (choice?.isChoice && !plainField) {
    throw new ValidationError(`${left} is a word, so it takes == or !=. A judge's number is value`);
  }
  if (!amount) {
    throw new ValidationError(plainField || !isEquality ? `${right} is not a number` : unknownField(withWord, kinds));
  }
  const field = fieldNamed(left, kinds);
  requireItemValues(field);
  return { field: field.name, comparison, threshold: fieldThreshold(field, amount, comparison) };
}

const HAS_WORD: Condition = { comparison: ">", threshold: 0 };
const LACKS_WORD: Condition = { comparison: "<", threshold: 1 };

function split(text: string): Parts | undefined {
  const [, left, sign, right] = CONDITION.exec(text.trim()) ?? [];
  if (!left?.trim()) return undefined;
  return { left: left.trim(), comparison: (sign === "=" ? "==" : sign) as Parts["comparison"], right: right.trim() };
}

function parseAmount(text: string): Amount | undefined {
  const [, digits, percentSign] = NUMBER.exec(text) ?? [];
  return Number.isFinite(Number(digits)) ? { number: Number(digits), isPercent: percentSign === "%" } : undefined;
}

function malformed(text: string, parts?: Parts): ValidationError {
  const expected = `expected FIELD OP NUMBER in quotes, OP being one of ${Object.keys(COMPARISONS).join(" ")}`;
  const comparesWord = parts && /^(==|!=)$/.test(parts.comparison) && /^["'\p{L}]/u.test(parts.right);
  let hint = "For single items, write min(FIELD) OP NUMBER, max(FIELD) OP NUMBER or count(FIELD OP NUMBER) > 0";
  if (JOINED.test(text)) hint = "For several conditions, repeat --fail-if";
  else if (comparesWord && !parts.left.includes("(")) {
    hint = `To count the items with a word, write count(${text.trim()}) > 0`;
  }
  return new ValidationError(`${expected}. ${hint}`);
}

function aggregateNamed(typed: string): Gate["aggregate"] {
  const aggregate = AGGREGATES.find((name) => name === typed.toLowerCase());
  if (aggregate) return aggregate;
  const hint = `${didYouMean(typed, AGGREGATES)} Use one of ${AGGREGATES.join(", ")}`;
  throw new ValidationError(`there is no function ${typed}.${hint}`);
}

function fieldNamed(typed: string, kinds: readonly Gated[]): GateField {
  const field = kinds.map((kind) => findField(typed, kind)).find(Boolean);
  if (!field) throw new ValidationError(unknownField(typed, kinds));
  return field;
}

function requireItemValues({ name, form }: GateField): void {
  if (form !== "whole") return;
  throw new ValidationError(`${name} exists only for a whole run, not for single items. Write ${name} OP NUMBER`);
}

function fieldThreshold({ name, isScore }: GateField, amount: Amount, comparison: Parts["comparison"]): number {
  if (!isScore) return rateThreshold(amount, comparison);
  if (amount.isPercent) throw new ValidationError(`${name} is not a rate: leave out the %`);
  return amount.number;
}

function rateThreshold({ number, isPercent }: Amount, comparison: Parts["comparison"]): number {
  if (number < 0 || number > 1e9) throw new ValidationError("a rate lies between 0 and 1, or 0% and 100%");
  // Shifting the decimal point in text gives exactly the same number as typing the fraction. Dividing by 100 may not.
  const rate = isPercent || number >= 2 ? Number(`${number.toFixed(12)}e-2`) : number;
  // Someone who writes `error_rate > 1` means 1%, and the gate would otherwise never fail.
  if (comparison === ">" ? rate >= 1 : comparison === ">=" && rate > 1) {
    throw new ValidationError("a rate never exceeds 1, which is 100%. For a percentage, write %");
  }
  return rate;
}

function countThreshold(amount: Amount, comparison: Parts["comparison"]): number {
  const { number, isPercent } = amount;
  if (number < 0 || number === 0 && comparison === "<") throw new ValidationError("a count is never under 0");
  if (isPercent) return rateThreshold(amount, comparison);
  if (Number.isInteger(number)) return number;
  throw new ValidationError("a count is a whole number. For a share of the items, write a percentage such as 5%");
}

type Fields = Pick<Gated, "gateFields" | "pool">;

const ANY_WORD = ".VALUE";

/** Finds a field by name or alias, in any case. A pattern such as `answer.VALUE` comes back with its word filled in. */
export function findField(typed: string, { gateFields, pool }: Fields): GateField | undefined {
  const lower = typed.toLowerCase();
  if (pool && lower.startsWith(POOLED)) {
    const field = findField(typed.slice(POOLED.length), { gateFields });
    return field && { ...field, name: POOLED + field.name };
  }
  const named = (name: string) =>
    gateFields.find((field) => field.name.toLowerCase() === name || field.aliases?.includes(name));
  const exact = gateFields.find(({ name }) => name === typed) ?? named(lower);
  if (exact && !isPattern(exact)) return exact;

  const [, stem, word] = /^([^.]+)\.(.+)$/s.exec(lower) ?? [];
  const pattern = stem === undefined ? undefined : named(stem + ANY_WORD.toLowerCase());
  if (pattern && isPattern(pattern) && (pattern.words?.includes(word) ?? true)) {
    return { ...pattern, name: pattern.name.replace(ANY_WORD, () => `.${word}`) };
  }
  const [, start, count] = /^(.+)[@.]([1-9]\d*)$/.exec(lower) ?? [];
  const withCount = start === undefined ? undefined : named(`${start}@k`);
  return withCount && { ...withCount, name: withCount.name.replace("@K", `@${count}`) };
}

/** Describes an unknown field, with the closest name and a list of the fields that exist. */
function unknownField(typed: string, kinds: readonly Fields[]): string {
  const fields = kinds.flatMap(({ gateFields }) => gateFields);
  const [, word = "VALUE"] = /\.(.+)$/s.exec(typed) ?? [];
  const names = fields.flatMap(({ name, words = [word] }) =>
    words.map((word) => name.replace(ANY_WORD, () => `.${word}`))
  );
  const listed = new Set(fields.filter(({ isHidden }) => !isHidden).map(({ name }) => name));
  const words = fields.flatMap(({ name, words }) => words ? `. In ${name}, VALUE is one of ${words.join(", ")}` : []);
  const hasRubric = fields.some(({ name }) => name === `value${ANY_WORD}`);
  const rubricHint = hasRubric ? ". A rubric's field follows a dot, as in value.layout" : "";
  const hint = word === "VALUE" ? rubricHint : words.join("");
  return `there is no field ${typed} here.${didYouMean(typed, names)} Use one of ${[...listed].join(", ")}${hint}`;
}

function isPattern({ name }: GateField): boolean {
  return name.endsWith(ANY_WORD) || name.endsWith("@K");
}
