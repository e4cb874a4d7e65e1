// Parses what people and judges wrote into values of one type.
import { ValidationError } from "../../base/errors.ts";
import { truncate } from "../../base/text.ts";
import type { Value, ValueType } from "../values.ts";
import type { Column, Source } from "./source.ts";

export type ValueKind = ValueType["kind"];

/** The ways in which spreadsheets, R, pandas and people write "no rating". */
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

/** Normalises a choice or label for matching: trimmed, in lower case, without a final `.` or `.0`, and true as yes. */
export function canonical(cell: unknown): string {
  const text = textOf(cell).toLowerCase().replace(/(?<=.)\.$|(?<=^\d+)\.0$/, "").replace(/\s+/g, " ");
  return SYNONYMS.get(text) ?? text;
}

/** Returns the sources' common type: the requested type, else a judge's, else the type detected from the cells. */
export function commonKind(sources: readonly Source[], requested?: ValueKind): ValueKind {
  const declared = (source: Source) => source.metric ? "number" : source.type?.kind;
  const known = requested ?? sources.map(declared).find(Boolean);
  const kinds = sources.map((source) => declared(source) ?? known ?? detectKind(source));
  // Sets win over choices, because a column in which nobody gave two labels looks like choices.
  const kind = known ?? (["labels", "number"] as const).find((name) => kinds.includes(name)) ?? "choice";
  const odd = sources.findIndex((source, i) => kinds[i] !== kind && (declared(source) || kinds[i] === "number"));
  if (odd < 0) return kind;
  const other = requested ? `--type is ${requested}` : `${sources[kinds.indexOf(kind)].name} holds ${PLURALS[kind]}`;
  throw new ValidationError(`${sources[odd].name} holds ${PLURALS[kinds[odd]]}, but ${other}. ${PREFERRED_HINT}`);
}

const PREFERRED_HINT = "If these are choices between two sources' numbers, pass them as --preferred";

function detectKind({ cells }: Source): ValueKind {
  const given = [...new Set(cells)].filter((cell) => !isGap(cell));
  if (given.some((cell) => Array.isArray(cell) || typeof cell === "string" && /^\[.*\]$/s.test(cell))) return "labels";
  const words = given.filter((cell) => !isNumber(cell));
  if (words.some((cell) => THOUSANDS.test(textOf(cell)))) return "number";
  if (words.length === given.length && words.some((cell) => SEPARATOR.test(String(cell)))) return "labels";
  // One mistyped number must not turn a scale into choices.
  const hasTie = words.some((cell) => /^(tie|draw)$/.test(canonical(cell)));
  return words.length === given.length || hasTie ? "choice" : "number";
}

/** Parses a column, with null for a gap. Throws at the first bad cell. A judge's `options` never count as gaps. */
export function valuesOf(source: Source, column: Column, kind: ValueKind, options: Set<string>): (Value | null)[] {
  if (kind === "number" && source.isVoted) {
    throw new ValidationError(`${source.name} has several answers an id, in plain text: pass --answer number:MIN..MAX`);
  }
  const refuse = (cell: unknown, why: string) => {
    const index = column.cells.indexOf(cell);
    const where = source.where?.[index] ?? `${source.name}, id ${column.ids[index]}`;
    return new ValidationError(`${where}: ${truncate(JSON.stringify(cell), 60)} ${why}`);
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
    if (typeof cell === "string" && known.size < MAX_CACHED_CELLS) known.set(cell, value);
    return value;
  });
}

const MAX_CACHED_CELLS = 10_000;

type Refuse = (cell: unknown, why: string) => ValidationError;

/** Parses numbers. A comma is decimal unless it could separate thousands. A unit that all cells share is dropped. */
function numberReader(cells: readonly unknown[], refuse: Refuse): (cell: unknown) => number {
  const texts = cells.filter((cell) => typeof cell === "string");
  const hasDecimal = (mark: string) =>
    texts.some((text) => text.includes(mark) && isNumber(text) && !GROUPED.test(textOf(text)));
  const hasComma = hasDecimal(",");
  const hasPoint = hasDecimal(".");
  let unit: string | undefined;
  return (cell) => {
    const [, digits, suffix = ""] = typeof cell === "string" && NUMBER.exec(textOf(cell)) || [];
    const number = Number(digits?.replace(",", "."));
    if (!Number.isFinite(number)) {
      const hint = `Fix or empty it; if the values are not numbers, pass --type. ${PREFERRED_HINT}`;
      throw refuse(cell, `is not a number. ${hint}`);
    }
    if (GROUPED.test(digits) && (digits.includes(",") ? !hasComma || hasPoint : hasComma)) {
      throw refuse(cell, "may be in thousands or have decimals: write all the numbers with a decimal point only");
    }
    if ((unit ??= suffix.replaceAll(" ", "")) !== suffix.replaceAll(" ", "")) {
      throw refuse(cell, `has a different unit from the numbers above it, which have ${unit || "no unit"}`);
    }
    return number;
  };
}

/** Parses a list, or text with `,`, `;` or `|` between the labels and optional brackets. `none` is the empty set. */
function labelsIn(cell: unknown, refuse: Refuse): string[] {
  const splitText = () => textOf(cell).replace(/^[[{](.*)[\]}]$/s, "$1").split(SEPARATOR);
  const unquote = (name: string) => name.trim().replace(/^(["'])(.*)\1$/, "$2");
  const names: unknown[] = typeof cell === "object" ? [cell].flat() : splitText().map(unquote);
  if (names.some((name) => typeof name === "object")) throw refuse(cell, "is not a list of labels");
  const labels = [...new Set(names.map(canonical))].filter(Boolean).sort();
  if (labels.includes("none") && labels.length > 1) throw refuse(cell, "has none beside other labels");
  return labels.filter((label) => label !== "none");
}
