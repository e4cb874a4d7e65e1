import { groupBy } from "../../base/group-by.ts";
import { clipped, counted, nameSome } from "../../base/text.ts";
import { itemName } from "../../run/gaps.ts";
import { compareGroups, groupName } from "../fields.ts";
import { candidateId, type Item } from "../kind.ts";
import type { Interval } from "../math/proportion.ts";
import { findField } from "./fields.ts";
import {
  type Gate,
  type Gated,
  type GateOptions,
  type GateValue,
  holds,
  isMetByHigh,
  POOLED,
  withoutNoise,
} from "./gate.ts";
import { figureOf, offendersOf } from "./items.ts";
import { type Pilot, pilotNote } from "./pilots.ts";

/** What became of one gate for one model or group. */
export interface GateResult {
  gate: Gate;
  hasFailed: boolean;
  /** One line with the figure, what it left out and the worst items. */
  message: string;
  /** Whether it passed with something that a reader should know. */
  hasWarning: boolean;
  /** Every item to blame, worst first, with its value. */
  offenders: string[];
  /** Every item that has no part in the figure. */
  leftOut: string[];
}

export interface CheckOptions {
  /** Also test each group of a run that was loaded with `groupBy`. */
  eachGroup?: boolean;
  /** The models that the run was to ask. One with no result fails. */
  models?: readonly string[];
  /** What the run lacks, if it is unfinished. */
  unfinished?: string | null;
  /** The models that were asked only a sample of the requests. */
  pilots?: readonly Pilot[];
}

/** Some of a run's results, which are tested by themselves. `scope` names them. */
interface Part {
  items: readonly Item[];
  scope: string;
}

const MAX_NAME_LENGTH = 200;

/**
 * Tests a run's items, each model's by themselves. A gate that measured nothing fails. The options also go to the kind,
 * which takes its own.
 */
export function checkGates(
  gates: readonly Gate[],
  kind: Gated,
  items: readonly Item[],
  options: CheckOptions = {},
): GateResult[] {
  return gates.filter(({ kinds }) => kinds.includes(kind.name)).flatMap((gate) => {
    const given = { ...options, whole: items, failingEnd: (range: Interval) => failingEnd(gate, range) };
    return modelsOf(gate, kind, items, options).flatMap((model) => {
      const groups = groupsOf(model).map((group) => ({ ...group, result: check(gate, kind, group, given) }));
      if (options.eachGroup) return [check(gate, kind, model, given), ...groups.map(({ result }) => result)];
      const failing = groups.filter(({ result }) => result.hasFailed).map(({ name }) => name);
      const note = `it would fail in ${counted(failing.length, "group")}, which --each-group tests: ${
        nameSome(failing)
      }`;
      return check(gate, kind, model, given, failing.length > 0 ? note : undefined);
    });
  });
}

function modelsOf({ field }: Gate, kind: Gated, all: readonly Item[], { models = [] }: CheckOptions): Part[] {
  if (field.startsWith(POOLED)) return [{ items: kind.pool!(all) ?? [], scope: " for the panel" }];
  const byModel = groupBy(kind.gateItems?.(field, all) ?? all, ({ model }) => model);
  for (const model of models) if (!byModel.has(model)) byModel.set(model, []);
  if (byModel.size === 0) return [{ items: [], scope: "" }];
  return [...byModel].map(([model, items]) => ({ items, scope: model === undefined ? "" : ` for ${model}` }));
}

function groupsOf({ items, scope }: Part): (Part & { name: string })[] {
  if (items.every(({ group }) => group === undefined)) return [];
  return [...groupBy(items, ({ group }) => group ?? null)].sort(([a], [b]) => compareGroups(a, b))
    .map(([group, items]) => ({ items, name: groupName(group), scope: `${scope} in the group ${groupName(group)}` }));
}

function failingEnd(gate: Gate, [low, high]: Interval): number {
  const { counts } = gate;
  if (!counts) return isMetByHigh(gate) ? high : low;
  return [low, high].find((end) => holds(counts, end) === isMetByHigh(gate)) ?? low;
}

/** @param ifPassed a note that is given only if the gate passes */
function check(
  gate: Gate,
  kind: Gated,
  part: Part,
  options: CheckOptions & GateOptions,
  ifPassed?: string,
): GateResult {
  const field = gate.field.startsWith(POOLED) ? gate.field.slice(POOLED.length) : gate.field;
  const found = kind.gateValue(field, part.items, options);
  const figure = figureOf(gate, found);
  const isMet = figure !== null && holds(gate, figure);
  const scope = (found.scope ?? "") + part.scope;
  const hasOnlyErrors = part.items.every((item) => kind.status(item) === "failed");
  const leftOut = found.items.filter((_, place) => found.values[place] === null).map(nameOf);
  const notes = [...found.notes ?? [], ...options.unfinished ? [`the run is incomplete: ${options.unfinished}`] : []];
  const pilot = options.pilots?.find(({ model }) => field !== gate.field || !model || model === part.items[0]?.model);
  if (pilot) notes.push(pilotNote(pilot));

  if (figure === null || part.items.length === 0 || hasOnlyErrors && !isMet) {
    const why = part.items.length === 0 ? "there are no results" : "every result ended in an error";
    const reasons = inBrackets(hasOnlyErrors ? [why, ...notes] : notes);
    const message = `gate '${gate.text}' failed: there is no ${field}${scope} to test${reasons}`;
    return { gate, hasFailed: true, hasWarning: false, message, offenders: [], leftOut };
  }

  if (!isMet) notes.push(...rangeNotes(gate, found), ...ifPassed ? [ifPassed] : []);
  const shown = gate.counts?.isShare ? `${withoutNoise(100 * figure)}%` : withoutNoise(figure);
  const places = isMet ? offendersOf(gate, findField(field, kind)!, found, figure) : [];
  const offenders = describeOffenders(places, found, kind);
  const message = [
    `gate '${gate.text}' ${isMet ? "failed" : "passed"}: ${gate.figure} is ${shown}${scope}${inBrackets(notes)}`,
    leftOut.length > 0 &&
    `, ${isMet ? "and" : "but"} that leaves out ${leftOut.length} of ${found.items.length} results: ` +
      nameSome(leftOut, 5),
    offenders.length > 0 && `. Worst first: ${nameSome(offenders)}`,
  ].filter(Boolean).join("");
  const hasWarning = !isMet && notes.length + leftOut.length > 0;
  return { gate, hasFailed: isMet, hasWarning, message, offenders, leftOut };
}

/** A threshold beyond the field's range is most often one on another scale. */
function rangeNotes(gate: Gate, { range }: GateValue): string[] {
  const condition = gate.counts ?? gate;
  if (!range || range.some((end) => holds(condition, end))) return [];
  const isInside = condition.threshold > range[0] && condition.threshold < range[1];
  return isInside ? [] : [`no value can meet this condition, since they lie between ${range[0]} and ${range[1]}`];
}

function describeOffenders(places: number[], { items, values, range }: GateValue, kind: Gated): string[] {
  const isYesOrNo = !range && values.every((value) => !value || value === 1);
  return places.map((place) => {
    const details = [
      ...isYesOrNo ? [] : [Number(values[place]!.toPrecision(6))],
      ...kind.status(items[place]) === "missing" ? ["missing"] : [],
    ];
    return nameOf(items[place]) + (details.length > 0 ? ` (${details.join(", ")})` : "");
  });
}

function nameOf(item: Item): string {
  const name = item.model === undefined ? candidateId(item) : itemName({ id: item.id, repeat: item.repeat });
  return clipped(name, MAX_NAME_LENGTH);
}

function inBrackets(notes: string[]): string {
  return notes.length > 0 ? ` (${notes.join("; ")})` : "";
}
