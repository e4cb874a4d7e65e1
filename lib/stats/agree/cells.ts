// What people and judges wrote, as values of one type.
import { ValidationError } from "../../base/errors.ts";
import { clipped } from "../../base/text.ts";
import type { Value, ValueType } from "../values.ts";
import type { Column, Source } from "./source.ts";

export type ValueKind = ValueType["kind"];

/** How spreadsheets, R, pandas and people write that there is no rating. */
const GAP = /^(|n\/?a|#n\/a|nan|null|<na>|[-–—?.]|--)$/i;
const NUMBER = /^([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%|\/\s*\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const THOUSANDS = /^[+-]?\d{1,3}([,.' ]\d{3})+([.,]\d+)?$/;
const SEPARATOR = /[,;|\n]/;
const SYNONYMS = new Map([["true", "yes"], ["false", "no"]]);
const PLURALS = { number: "numbers", choice: "choices", labels: "sets of labels" };

const textOf = (cell: unknown) => String(cell).normalize("NFKC").replace("−", "-").trim();
const isGap = (cell: unknown) => cell === null || typeof cell === "string" && GAP.test(textOf(cell));
const isNumber = (cell: unknown) => typeof cell === "number" || typeof cell === "string" && NUMBER.test(textOf(cell));

/** The form in which choices and labels are matched: trimmed, in lower case, less a full stop or `.0`, with true as yes. */
export function canonical(cell: unknown): string {
  const text = textOf(cell).toLowerCase().replace(/(?<=.)\.$|(?<=^\d+)\.0$/, "").replace(/\s+/g, " ");
  return SYNONYMS.get(text) ?? text;
}

/** The one kind that all the sources hold: as asked, else as a judge's type says, else as the cells look. */
export function commonKind(sources: readonly Source[], asked?: ValueKind): ValueKind {
  const declared = (source: Source) => source.metric ? "number" : source.type?.kind;
  const settled = asked ?? sources.map(declared).find(Boolean);
  const kinds = sources.map((source) => declared(source) ?? settled ?? apparentKind(source));
  // A column in which nobody gave two labels looks like one of choices.
  const kind = settled ?? (kinds.includes("labels") ? "labels" : kinds.includes("number") ? "number" : "choice");
  const odd = sources.find((source, i) => kinds[i] !== kind && (declared(source) || kinds[i] === "number"));
  if (!odd) return kind;
  const other = asked ? `--type is ${asked}` : `${sources[kinds.indexOf(kind)].name} holds ${PLURALS[kind]}`;
  throw new ValidationError(`${odd.name} holds ${PLURALS[kinds[sources.indexOf(odd)]]}, but ${other}. ${WAYS_OUT}`);
}

const WAYS_OUT = "If these are choices between two sources' numbers, pass them as --preferred";

function apparentKind({ cells }: Source): ValueKind {
  const given = [...new Set(cells)].filter((cell) => !isGap(cell));
  if (given.some((cell) => Array.isArray(cell) || typeof cell === "string" && /^\[.*\]$/s.test(cell))) return "labels";
  const words = given.filter((cell) => !isNumber(cell));
  if (words.some((cell) => THOUSANDS.test(textOf(cell)))) return "number";
  if (words.length === given.length && words.some((cell) => SEPARATOR.test(String(cell)))) return "labels";
  // One mistyped number must not turn a scale into choices.
  return words.length === given.length || words.some((cell) => /^(tie|draw)$/.test(canonical(cell)))
    ? "choice"
    : "number";
}

/**
 * A column's cells as values, with null for a gap. Throws a ValidationError at the first that is not of this kind.
 *
 * @param options the choices that a judge has, of which one may look like a gap
 */
export function valuesOf(source: Source, column: Column, kind: ValueKind, options: Set<string>): (Value | null)[] {
  if (kind === "number" && source.isVoted) {
    throw new ValidationError(`${source.name} has several answers an id, in plain text: pass --answer number:MIN..MAX`);
  }
  const refuse = (cell: unknown, why: string) => {
    const place = column.cells.indexOf(cell);
    const where = source.where?.[place] ?? `${source.name}, id ${column.ids[place]}`;
    return new ValidationError(`${where}: ${clipped(JSON.stringify(cell), 60)} ${why}`);
  };
  const read = kind === "number" ? numberReader(column.cells, refuse) : (cell: unknown): Value => {
    if (kind === "labels") return labelsIn(cell, refuse);
    if (typeof cell === "object") throw refuse(cell, "is not one choice");
    return canonical(cell);
  };
  const known = new Map<unknown, Value | null>();
  return column.cells.map((cell) => {
    if (cell === null || kind === "number" && typeof cell === "number") return cell;
    if (known.has(cell)) return known.get(cell)!;
    const value = isGap(cell) && !options.has(canonical(cell)) ? null : read(cell);
    if (typeof cell === "string" && known.size < MAX_REMEMBERED) known.set(cell, value);
    return value;
  });
}

const MAX_REMEMBERED = 10_000;

type Refuse = (cell: unknown, why: string) => ValidationError;

/** A comma is a decimal one, unless it may as well part thousands. `%` and `/5` are dropped where all cells agree on them. */
function numberReader(cells: readonly unknown[], refuse: Refuse): (cell: unknown) => number {
  const texts = cells.filter((cell) => typeof cell === "string");
  const hasDecimal = (mark: string) =>
    texts.some((text) => text.includes(mark) && isNumber(text) && !GROUPED.test(textOf(text)));
  const [hasComma, hasPoint] = [hasDecimal(","), hasDecimal(".")];
  let unit: string | undefined;
  return (cell) => {
    const [, digits, suffix = ""] = typeof cell === "string" && NUMBER.exec(textOf(cell)) || [];
    const number = Number(digits?.replace(",", "."));
    if (!Number.isFinite(number)) {
      throw refuse(cell, `is not a number. Fix or empty it; if the values are not numbers, pass --type. ${WAYS_OUT}`);
    }
    if (GROUPED.test(digits) && (digits.includes(",") ? !hasComma || hasPoint : hasComma)) {
      throw refuse(cell, "may be in thousands or have decimals: write all the numbers with a decimal point only");
    }
    if ((unit ??= suffix.replaceAll(" ", "")) !== suffix.replaceAll(" ", "")) {
      throw refuse(cell, `is written otherwise than the numbers above it, which have ${unit || "no unit"}`);
    }
    return number;
  };
}

/** A list, or text with `,`, `;` or `|` between the labels, in brackets or not. `none` is the empty set. */
function labelsIn(cell: unknown, refuse: Refuse): string[] {
  const names: unknown[] = Array.isArray(cell) || typeof cell === "object"
    ? [cell].flat()
    : textOf(cell).replace(/^[[{](.*)[\]}]$/s, "$1").split(SEPARATOR).map((name) =>
      name.trim().replace(/^(["'])(.*)\1$/, "$2")
    );
  if (names.some((name) => typeof name === "object")) throw refuse(cell, "is not a list of labels");
  const labels = [...new Set(names.map(canonical))].filter(Boolean).sort();
  if (labels.includes("none") && labels.length > 1) throw refuse(cell, "has none beside other labels");
  return labels.filter((label) => label !== "none");
}
