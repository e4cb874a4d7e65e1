import { clipped } from "../base/text.ts";
import type { FieldOptions } from "../stats/fields.ts";
import { candidateId, fullRecord, type Item, type LoadedRun } from "../stats/kind.ts";
import { sampleOf } from "../stats/per-id.ts";
import type { FieldValue } from "./client/filter.ts";
import { type Column, textCell } from "./item-table.ts";
import { type Content, facts, type Markup } from "./parts.ts";

/** Something that a run's items can be told apart by: one of a request's or a sample's own fields, or of `--meta`. */
export interface Field {
  /** As a filter names it. */
  name: string;
  /** It was asked for by `--group-by`, so each of its values is a group, however many there are. */
  isGroup: boolean;
  valueOf(item: Item): FieldValue;
}

const MAX_FIELDS = 40;
const MAX_VALUE_CHARS = 300;
/** How many fields get a column. The others can be filtered by all the same. */
const MAX_COLUMNS = 3;
/** A file of requests serves as `--meta`, and these say what was sent. */
const INPUTS = /^(id|images|image_path|prompt)$/;
/** The tables have fields of these names already. */
const TAKEN =
  /^(status|model|answer|value|confidence|rationale|reason|flag|notes|error_code|call|run|outcome|(success|render)_rate)$/i;

/** A run's fields, the one of `--group-by` first. Nested ones have dotted names, and labels are left to their kind. */
export function fieldsOf(run: LoadedRun, { groupBy = "group", extra }: FieldOptions): Field[] {
  const columns = new Map<string, Map<string, FieldValue>>();
  const put = (id: string, name: string, value: unknown): void => {
    if (value === null || value === undefined || value === "" || /^label($|[._])/i.test(name)) return;
    if (typeof value === "object" && !Array.isArray(value)) {
      return Object.entries(value).forEach(([key, own]) => put(id, `${name}.${key}`, own));
    }
    if (!columns.has(name) && columns.size < MAX_FIELDS) columns.set(name, new Map());
    columns.get(name)?.set(id, Array.isArray(value) ? value.map(textOf) : textOf(value));
  };
  run.items.forEach((item, i) => {
    if (i > 0 && candidateId(item) === candidateId(run.items[i - 1])) return;
    const own = "meta" in item ? (fullRecord(run, item) as { meta?: object }).meta : undefined;
    for (
      const [name, value] of [own, extra?.get(item.id) ?? extra?.get(sampleOf(item))].flatMap((source) =>
        Object.entries(source ?? {})
      )
    ) {
      if (!INPUTS.test(name)) put(candidateId(item), name, value);
    }
  });
  const scores = new Set(run.items.flatMap(namesOfScores));
  // A filter takes names in any case, and `ssim.change` and `reward.content` belong to their scores.
  const stems = new Set([...scores].map((name) => name.toLowerCase()));
  const isTaken = (name: string) => TAKEN.test(name) || scores.has(name) || stems.has(name.toLowerCase().split(".")[0]);
  const nameFor = (name: string) => isTaken(name) ? `meta.${name}` : name;
  const isGrouped = run.items.some(({ group }) => group !== undefined);
  const others = [...columns]
    .filter(([name]) => !isGrouped || name.toLowerCase() !== groupBy.toLowerCase())
    // `judge --bench` gives each request its sample's id, which is mostly its own.
    .filter(([, values]) => [...values].some(([id, value]) => value !== id))
    .map(([name, values]): Field => {
      const isNumeric = [...values.values()].every((value) => typeof value === "string" && isNumber(value));
      const valueOf = (item: Item) => {
        const value = values.get(candidateId(item)) ?? null;
        return isNumeric && value !== null ? Number(value) : value;
      };
      return { name: nameFor(name), isGroup: false, valueOf };
    });
  const groupName = isTaken(groupBy) || /^label/i.test(groupBy) ? "group" : groupBy;
  return isGrouped ? [{ name: groupName, isGroup: true, valueOf: ({ group }) => group ?? null }, ...others] : others;
}

/** An item's metrics, or the fields of its rubric, each of which has a column under its name. */
function namesOfScores({ scores, value }: Item & { scores?: unknown; value?: unknown }): string[] {
  const named = scores ?? value;
  return typeof named === "object" && named !== null && !Array.isArray(named) ? Object.keys(named) : [];
}

function textOf(value: unknown): string {
  return clipped(typeof value === "string" ? value : JSON.stringify(value), MAX_VALUE_CHARS);
}

/** Text such as `007` is a name. */
function isNumber(text: string): boolean {
  return /^-?(0|[1-9]\d{0,14})(\.\d+)?(e-?\d+)?$/.test(text);
}

function fieldText(value: FieldValue): string {
  return [value ?? []].flat().join(", ");
}

export function fieldColumns(fields: readonly Field[]): Column[] {
  return fields.slice(0, MAX_COLUMNS).map(({ name }) => ({ title: name, name, kind: "text" }));
}

export function fieldCells(fields: readonly Field[], item: Item): Markup[] {
  return fields.slice(0, MAX_COLUMNS).map(({ valueOf }) => textCell(clipped(fieldText(valueOf(item)), 24)));
}

/** For a row's `fields`. */
export function fieldValuesOf(fields: readonly Field[], item: Item): Record<string, FieldValue> {
  return Object.fromEntries(fields.map(({ name, valueOf }) => [name, valueOf(item)]));
}

/** For an item's details. */
export function fieldFacts(fields: readonly Field[], item: Item): Content {
  const entries = fields.map(({ name, valueOf }): [string, string] => [name, fieldText(valueOf(item))]);
  return entries.some(([, text]) => text) && facts(entries.filter(([, text]) => text));
}
