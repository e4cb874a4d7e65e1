import { groupBy } from "../../base/group-by.ts";
import type { TestCase } from "../../base/junit.ts";
import { counted, listNames, truncate } from "../../base/text.ts";
import { groupName, inGroup, splitByGroup } from "../fields.ts";
import { candidateId, type Item, type MeasureOptions } from "../kind.ts";
import { describe, mean } from "../math/describe.ts";
import type { Interval } from "../math/proportion.ts";
import { meanOrNull, perId, withoutNulls } from "../per-id.ts";
import type { Condition, Gate, Gated, GateField, GateOptions, GateValue } from "./gate.ts";
import { holds, isMetByHigh, POOLED, withoutNoise } from "./gate.ts";
import { findField } from "./parse.ts";
import { type Pilot, pilotNote } from "./pilots.ts";

/** The result of one gate for one model or group. */
export interface GateResult {
  gate: Gate;
  hasFailed: boolean;
  /** One line with the tested value, what it left out and the worst items. */
  message: string;
  /** Whether the gate passed, but with a remark that the user should see. */
  hasWarning: boolean;
  /** The items that make the gate fail, worst first, with their values. */
  offenders: string[];
  /** The items that have no value. */
  leftOut: string[];
}

export interface CheckOptions extends MeasureOptions {
  /** Also test each group of a run that was loaded with `groupBy`. */
  eachGroup?: boolean;
  /** The models that the run should have results for. A model without any fails the gates. */
  models?: readonly string[];
  /** What the run lacks, if it is unfinished. */
  unfinished?: string | null;
  /** The models that received only a sample of the requests. */
  pilots?: readonly Pilot[];
}

/** Results that are tested together. `scope` names them in messages. */
type Part = { items: readonly Item[]; scope: string };

const MAX_NAME_LENGTH = 200;

/** Tests a run's items against gates, each model separately. A gate that measured nothing fails. */
export function checkGates(gates: readonly Gate[], kind: Gated, items: readonly Item[], options: CheckOptions = {}) {
  return gates.filter(({ kinds }) => kinds.includes(kind.name)).flatMap((gate): GateResult[] => {
    const gateOptions = { ...options, whole: items, failingEnd: (range: Interval) => failingEnd(gate, range) };
    const test = (part: Part, noteIfPassed?: string) => check(gate, kind, part, gateOptions, noteIfPassed);
    return splitByModel(gate, kind, items, options).flatMap((model) => {
      const groups = model.items.some(({ group }) => group !== undefined) ? splitByGroup(model.items) : [];
      const groupResults = groups.map(([group, items]) => test({ items, scope: model.scope + inGroup(group) }));
      if (options.eachGroup) return [test(model), ...groupResults];
      const failing = groups.filter((_, g) => groupResults[g].hasFailed).map(([group]) => groupName(group));
      const note = `it would fail in ${counted(failing.length, "group")}, which --each-group tests`;
      return test(model, failing.length > 0 ? `${note}: ${listNames(failing)}` : undefined);
    });
  });
}

function splitByModel({ field }: Gate, kind: Gated, all: readonly Item[], { models = [] }: CheckOptions): Part[] {
  if (field.startsWith(POOLED)) return [{ items: kind.pool!(all) ?? [], scope: " for the panel" }];
  const byModel = groupBy(kind.gateItems?.(field, all) ?? all, ({ model }) => model);
  for (const model of models) if (!byModel.has(model)) byModel.set(model, []);
  if (byModel.size === 0) return [{ items: [], scope: "" }];
  return [...byModel].map(([model, items]) => ({ items, scope: model === undefined ? "" : ` for ${model}` }));
}

function failingEnd(gate: Gate, [low, high]: Interval): number {
  const { counts } = gate;
  if (!counts) return isMetByHigh(gate) ? high : low;
  return [low, high].find((end) => holds(counts, end) === isMetByHigh(gate)) ?? low;
}

function check(
  gate: Gate,
  kind: Gated,
  part: Part,
  options: CheckOptions & GateOptions,
  passNote?: string,
): GateResult {
  const field = gate.field.startsWith(POOLED) ? gate.field.slice(POOLED.length) : gate.field;
  const measured = kind.gateValue(field, part.items, options);
  const tested = gatedNumber(gate, measured);
  const isMet = tested !== null && holds(gate, tested);
  const scope = (measured.scope ?? "") + part.scope;
  const hasOnlyErrors = part.items.every((item) => kind.status(item) === "failed");
  const leftOut = measured.items.filter((_, i) => measured.values[i] === null).map(nameOf);
  const notes = [
    ...measured.notes ?? [],
    ...options.unfinished ? [`the run is incomplete: ${options.unfinished}`] : [],
  ];
  const pilot = options.pilots?.find(({ model }) => field !== gate.field || !model || model === part.items[0]?.model);
  if (pilot) notes.push(pilotNote(pilot));

  if (tested === null || part.items.length === 0 || hasOnlyErrors && !isMet) {
    const reason = part.items.length === 0 ? "there are no results" : "every result ended in an error";
    const reasons = inBrackets(hasOnlyErrors ? [reason, ...notes] : notes);
    const message = `gate '${gate.text}' failed: there is no ${field}${scope} to test${reasons}`;
    return { gate, hasFailed: true, hasWarning: false, message, offenders: [], leftOut };
  }

  if (!isMet) notes.push(...rangeNotes(gate, measured), ...passNote ? [passNote] : []);
  const shown = gate.counts?.isShare ? `${withoutNoise(100 * tested)}%` : withoutNoise(tested);
  const indices = isMet ? findOffenders(gate, findField(field, kind)!, measured, tested) : [];
  const offenders = describeOffenders(indices, measured, kind);
  const message = [
    `gate '${gate.text}' ${isMet ? "failed" : "passed"}: ${gate.figure} is ${shown}${scope}${inBrackets(notes)}`,
    leftOut.length > 0 &&
    `, ${isMet ? "and" : "but"} that leaves out ${leftOut.length} of ${measured.items.length} results: ` +
      listNames(leftOut, 5),
    offenders.length > 0 && `. Worst first: ${listNames(offenders)}`,
  ].filter(Boolean).join("");
  const hasWarning = !isMet && notes.length + leftOut.length > 0;
  return { gate, hasFailed: isMet, hasWarning, message, offenders, leftOut };
}

/** Warns about a threshold outside the field's range, which usually means that it is on the wrong scale. */
function rangeNotes(gate: Gate, { range }: GateValue): string[] {
  const condition = gate.counts ?? gate;
  if (!range || range.some((end) => holds(condition, end))) return [];
  const isInside = condition.threshold > range[0] && condition.threshold < range[1];
  return isInside ? [] : [`no value can meet this condition, since they lie between ${range[0]} and ${range[1]}`];
}

function describeOffenders(indices: number[], { items, values, range }: GateValue, kind: Gated): string[] {
  const isYesOrNo = !range && values.every((value) => !value || value === 1);
  return indices.map((i) => {
    const details = [
      ...isYesOrNo ? [] : [Number(values[i]!.toPrecision(6))],
      ...kind.status(items[i]) === "missing" ? ["missing"] : [],
    ];
    return nameOf(items[i]) + (details.length > 0 ? ` (${details.join(", ")})` : "");
  });
}

function nameOf(item: Item): string {
  const isRepeatedCall = item.model !== undefined && item.repeat;
  const name = isRepeatedCall ? `${item.id} (repeat ${item.repeat})` : candidateId(item);
  return truncate(name, MAX_NAME_LENGTH);
}

function inBrackets(notes: string[]): string {
  return notes.length > 0 ? ` (${notes.join("; ")})` : "";
}

/** Computes the number that a gate tests. Each candidate is an item, but in a mean, median or share an id weighs 1. */
function gatedNumber({ aggregate, counts }: Gate, { value, items, values }: GateValue): number | null {
  if (value === null || !aggregate) return value;
  const known = withoutNulls(values);
  if (known.length === 0) return null;
  if (counts?.isShare) {
    const matches = values.map((value) => value === null ? null : Number(holds(counts, value)));
    return meanOrNull(perId(items).collapse(matches));
  }
  if (counts) return known.filter((value) => holds(counts, value)).length;
  if (aggregate === "min") return known.reduce((a, b) => Math.min(a, b));
  if (aggregate === "max") return known.reduce((a, b) => Math.max(a, b));
  const idMeans = withoutNulls(perId(items).collapse(values));
  return aggregate === "mean" ? mean(idMeans) : describe(idMeans).q2;
}

/** Returns the indices of the items that make a gate fail, worst first. A gate on a mean has none. */
function findOffenders(gate: Gate, { form }: GateField, { values }: GateValue, figure: number): number[] {
  const { aggregate, counts, comparison } = gate;
  const indicesWhere = (test: (value: number) => boolean, isHighWorse: boolean) =>
    [...values.keys()].filter((i) => values[i] !== null && test(values[i]))
      .sort((a, b) => (values[a]! - values[b]!) * (isHighWorse ? -1 : 1));
  if (counts) {
    // If too few items meet the condition, the offenders are the items that don't.
    const isTooMany = comparison === "!=" ? figure > gate.threshold : isMetByHigh(gate);
    return indicesWhere((value) => holds(counts, value) === isTooMany, isMetByHigh(counts) === isTooMany);
  }
  if (aggregate === "min" || aggregate === "max") {
    const isOrder = comparison !== "==" && comparison !== "!=";
    const condition: Condition = isOrder ? gate : { comparison: "==", threshold: figure };
    return indicesWhere((value) => holds(condition, value), isMetByHigh(condition));
  }
  return form === "total" && !aggregate && isMetByHigh(gate) ? indicesWhere((value) => value > 0, true) : [];
}

const MAX_LISTED_ITEMS = 1000;

/** Builds a JUnit test case for each gate. A case fails if its gate failed for any model or group. */
export function gateCases(results: readonly GateResult[]): TestCase[] {
  return [...groupBy(results, ({ gate }) => gate)].map(([gate, gateResults]) => {
    const failed = gateResults.filter(({ hasFailed }) => hasFailed);
    const output = gateResults.filter(({ hasFailed }) => !hasFailed).map(details).join("\n\n");
    if (failed.length === 0) return { name: gate.text, output };
    const problem = { kind: "failure" as const, message: failed[0].message, details: failed.map(details).join("\n\n") };
    return { name: gate.text, problem, output };
  });
}

function details({ message, offenders, leftOut }: GateResult): string {
  return [message, ...listed("Worst first", offenders), ...listed("Left out", leftOut)].join("\n");
}

function listed(title: string, names: string[]): string[] {
  const lines = names.slice(0, MAX_LISTED_ITEMS);
  if (lines.length < names.length) lines.push(`and ${names.length - lines.length} more`);
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}
