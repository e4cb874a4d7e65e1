import { truncate } from "../base/text.ts";
import type { FieldOptions } from "../stats/fields.ts";
import { candidateId, fullRecord, type Item, type LoadedRun } from "../stats/kind.ts";
import { sampleOf } from "../stats/per-id.ts";
import type { FieldValue } from "./filter.ts";
import type { Column } from "./item-table.ts";
import { type Content, facts, markup } from "./parts.ts";

/** A user's field that items can be filtered and grouped by. It comes from a request, a data set's row or `--meta`. */
export interface Field {
  /** Its name in a filter. */
  name: string;
  /** Whether `--group-by` named it. Each of its values is then a group, however many there are. */
  isGroup: boolean;
  valueOf(item: Item): FieldValue;
}

const MAX_FIELDS = 40;
const MAX_VALUE_CHARS = 300;
/** How many fields get a column. The others can still be used in a filter. */
const MAX_COLUMNS = 3;
/** A file of requests can be passed as `--meta`. These fields of it are the inputs, and not categories. */
const INPUT_FIELDS = /^(id|images|image_path|prompt)$/;
/** The tables already use these names. */
const RESERVED_NAMES =
  /^(status|model|answer|value|confidence|rationale|reason|cause|flag|notes|error_code|call|run|outcome|(success|render)_rate)$/i;

/** Returns a run's fields, starting with that of `--group-by`. Labels are left out, because the judge's tab shows them. */
export function findFields(run: LoadedRun, { groupBy = "group", extra }: FieldOptions): Field[] {
  // A filter ignores case, and names such as `ssim.change` and `reward.content` belong to their scores.
  const scores = [...new Set(run.items.flatMap(scoreNames))];
  const isReserved = (name: string) =>
    RESERVED_NAMES.test(name) ||
    scores.some((score) => score === name || score.toLowerCase() === name.toLowerCase().split(".")[0]);
  const isGrouped = run.items.some(({ group }) => group !== undefined);
  const fields = [...collectValues(run, extra)]
    .filter(([name]) => !isGrouped || name.toLowerCase() !== groupBy.toLowerCase())
    // `judge --bench` stores the sample's id in each request, where it only repeats the request's id, less any `#2`.
    .filter(([, valuesById]) =>
      [...valuesById].some(([id, value]) => value !== id && value !== id.replace(/#\d+$/, ""))
    )
    .map(([name, valuesById]): Field => {
      const isNumeric = [...valuesById.values()].every(isNumberText);
      const valueOf = (item: Item) => {
        const value = valuesById.get(candidateId(item)) ?? null;
        return isNumeric && value !== null ? Number(value) : value;
      };
      return { name: isReserved(name) ? `meta.${name}` : name, isGroup: false, valueOf };
    });
  if (!isGrouped) return fields;
  const groupName = isReserved(groupBy) || /^label/i.test(groupBy) ? "group" : groupBy;
  return [{ name: groupName, isGroup: true, valueOf: ({ group }) => group ?? null }, ...fields];
}

/** Returns each field's values as text, by field name and then by id. Nested fields get dotted names. */
function collectValues(run: LoadedRun, extra: FieldOptions["extra"]): Map<string, Map<string, FieldValue>> {
  const fields = new Map<string, Map<string, FieldValue>>();
  const toText = (value: unknown) =>
    truncate(typeof value === "string" ? value : JSON.stringify(value), MAX_VALUE_CHARS);
  const add = (id: string, name: string, value: unknown): void => {
    if (value === null || value === undefined || value === "" || /^label($|[._])/i.test(name)) return;
    if (typeof value === "object" && !Array.isArray(value)) {
      return Object.entries(value).forEach(([key, nested]) => add(id, `${name}.${key}`, nested));
    }
    if (!fields.has(name) && fields.size < MAX_FIELDS) fields.set(name, new Map());
    fields.get(name)?.set(id, Array.isArray(value) ? value.map(toText) : toText(value));
  };
  run.items.forEach((item, i) => {
    if (i > 0 && candidateId(item) === candidateId(run.items[i - 1])) return;
    const stored = "meta" in item ? (fullRecord(run, item) as { meta?: object }).meta : undefined;
    const given = extra?.get(item.id) ?? extra?.get(sampleOf(item));
    for (const [name, value] of [...Object.entries(stored ?? {}), ...Object.entries(given ?? {})]) {
      if (!INPUT_FIELDS.test(name)) add(candidateId(item), name, value);
    }
  });
  return fields;
}

/** Returns the names of an item's metrics or rubric fields, each of which has a column. */
function scoreNames({ scores, value }: Item & { scores?: unknown; value?: unknown }): string[] {
  const named = scores ?? value;
  return typeof named === "object" && named !== null && !Array.isArray(named) ? Object.keys(named) : [];
}

/** Text with a leading zero, such as `007`, is a name and not a number. */
function isNumberText(value: FieldValue): boolean {
  return typeof value === "string" && /^-?(0|[1-9]\d{0,14})(\.\d+)?(e-?\d+)?$/.test(value);
}

function fieldText({ valueOf }: Field, item: Item): string {
  return [valueOf(item) ?? []].flat().join(", ");
}

export function fieldColumns(fields: readonly Field[]): Column<{ item: Item }>[] {
  return fields.slice(0, MAX_COLUMNS).map((field) => {
    return { title: field.name, name: field.name, content: ({ item }) => truncate(fieldText(field, item), 24) };
  });
}

/** Returns an item's fields for a table's filter. */
export function fieldValues(fields: readonly Field[], item: Item): Record<string, FieldValue> {
  return Object.fromEntries(fields.map(({ name, valueOf }) => [name, valueOf(item)]));
}

/** Lists an item's fields for the dialog. */
export function fieldList(title: string, fields: readonly Field[], item: Item): Content {
  const list = facts(fields.map((field) => [field.name, fieldText(field, item)]));
  return list && markup`<h5>${title}</h5>${list}`;
}
