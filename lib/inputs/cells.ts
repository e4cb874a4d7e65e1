// Says what a table's cell holds, whichever tool wrote it.
import { Buffer } from "node:buffer";
import { sha256 } from "../base/sha256.ts";
import { formatOf } from "../image/formats.ts";
import { isCodeName } from "../render/code-names.ts";
import { isImageName } from "./listing.ts";

export type CellKind =
  | "blank"
  | "integer"
  /** Short text without spaces. */
  | "word"
  | "prose"
  /** An HTML page and nothing else. */
  | "page"
  /** Other code, or a reply that holds some. */
  | "code"
  | "image"
  | "image path"
  | "code path"
  | "several images"
  | "other";

export type Scalar = string | number | boolean;

/** What is kept of a cell. It is small, so that a whole table's cells fit in memory. */
export interface Cell {
  kind: CellKind;
  /** Its value, if that is short. */
  value?: Scalar;
  /** The hash of its content otherwise. */
  hash?: string;
}

/** A cell with its content. */
export interface FullCell extends Cell {
  bytes?: Uint8Array;
  /** One text, or one for each candidate. */
  texts?: string[];
}

const MAX_VALUE_LENGTH = 200;
const MAX_PATH_LENGTH = 1000;
const MAX_NESTING = 3;
const BLANK: FullCell = { kind: "blank", texts: [""] };

const BASE64_IMAGE =
  /^(?:data:image\/[\w+.-]+;base64,)?(?=iVBORw0K|\/9j\/|R0lGOD|UklGR|SUkq|TU0A|Qk)(?=[\w+/=\r\n]{32})/;
/** `<image>` is the token that stands for the picture in a prompt. */
const OPENS_PAGE = /^\s*<(?!image>|think|answer>|\|)[!?a-z]/i;
const HAS_CODE =
  /<!doctype|<\/(?!think|answer)[a-z][\w.-]*>|<[a-z][^<>]{0,500}\/>|<[a-z][\w-]*\s+[\w-]+=|```|\bexport\s+default\b/i;

type Fields = Record<string, unknown>;

/** A row's cells by column. A nested object gives a column for each field, such as `extra_info.index`. */
export function cellsOf(
  row: Fields,
  prefix = "",
  depth = 0,
  cells = new Map<string, FullCell>(),
): Map<string, FullCell> {
  for (const [key, value] of Object.entries(row)) {
    const name = prefix + key;
    const image = Array.isArray(value) && value.length === 1 ? value[0] : value;
    if (isImageStruct(image)) {
      cells.set(name, cellOf(image.bytes ?? image.path));
      // An image's file name is often the only id that its row has.
      if (image.bytes && image.path) cells.set(`${name}.path`, cellOf(image.path));
    } else if (isFields(value) && !isMessage(value) && depth < MAX_NESTING) {
      cellsOf(value, `${name}.`, depth + 1, cells);
    } else cells.set(name, cellOf(value));
  }
  return cells;
}

/** The short values in an object, by column; undefined if it has none. */
export function scalarFields(value: unknown): Record<string, Scalar> | undefined {
  const entries = [...isFields(value) ? cellsOf(value) : []].flatMap(([name, cell]) =>
    cell.value === undefined ? [] : [[name, cell.value] as const]
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function cellOf(value: unknown): FullCell {
  if (value === null || value === undefined) return BLANK;
  if (typeof value === "string") return textCell(value);
  if (typeof value === "bigint") {
    return { kind: "integer", value: Number.isSafeInteger(Number(value)) ? Number(value) : `${value}` };
  }
  if (typeof value === "number" || typeof value === "boolean") {
    return Number.isNaN(value) ? BLANK : { kind: Number.isSafeInteger(value) ? "integer" : "other", value };
  }
  if (value instanceof Uint8Array) {
    if (formatOf(value) || value.includes(0)) return { kind: "image", hash: hashOf(value), bytes: value };
    return textCell(Buffer.from(value).toString());
  }
  return listCell([value].flat());
}

function textCell(text: string): FullCell {
  const trimmed = text.trim();
  if (trimmed === "") return { kind: "blank", texts: [text] };
  const header = BASE64_IMAGE.exec(trimmed)?.[0];
  const bytes = header === undefined ? undefined : Buffer.from(trimmed.slice(header.length), "base64");
  if (bytes && formatOf(bytes)) return cellOf(bytes);
  const kind = kindOfText(trimmed);
  const isShort = kind.endsWith("path") || kind !== "page" && kind !== "code" && trimmed.length <= MAX_VALUE_LENGTH;
  return isShort
    ? { kind, value: trimmed, texts: [text] }
    : { kind, hash: hashOf(withoutFence(trimmed)), texts: [text] };
}

/** A training set's answers are its pages in a fence. */
export function withoutFence(text: string): string {
  const opening = /^```\w*\r?\n/.exec(text)?.[0];
  return opening && text.endsWith("```") ? text.slice(opening.length, -3).trim() : text;
}

function kindOfText(text: string): CellKind {
  if (HAS_CODE.test(text)) return OPENS_PAGE.test(text) ? "page" : "code";
  if (/^<(html|head|body|div)>/i.test(text)) return "page";
  if (text.length <= MAX_PATH_LENGTH && !/[\n<>]|^\w+:\/\//.test(text)) {
    if (isImageName(text)) return "image path";
    if (isCodeName(text)) return "code path";
  }
  if (/^\d+(\.0)?$/.test(text)) return "integer";
  if (!Number.isNaN(Number(text)) && text.includes(".")) return "other";
  return /\s/.test(text) || text.length > MAX_VALUE_LENGTH ? "prose" : "word";
}

function listCell(items: unknown[]): FullCell {
  if (items.length === 0) return BLANK;
  const texts = items.some(isImageStruct) ? undefined : repliesIn(items);
  const cells = texts?.map(textCell) ??
    items.map((item) =>
      isImageStruct(item) ? cellOf(item.bytes ?? item.path) : item instanceof Uint8Array ? cellOf(item) : undefined
    );
  if (cells.length === 1 && cells[0]) return cells[0];
  const has = (...kinds: CellKind[]) => cells.some((cell) => cell && kinds.includes(cell.kind));
  if (has("image", "image path", "code path")) return { kind: "several images" };
  if (!texts?.length) {
    // A size, as `[390, 844]`.
    const isSize = items.length === 2 && items.every((item) => typeof item === "number" || typeof item === "bigint");
    return isSize ? { kind: "other", value: items.join("x") } : { kind: "other" };
  }
  const kind = has("page", "code") ? "code" : has("prose") ? "prose" : "other";
  return { kind, hash: hashOf(JSON.stringify(texts.map((text) => text.trim()))), texts };
}

/**
 * The replies in a value: a text, a chat's last message if the assistant wrote it, an API's choice, or a list of any
 * of those. Undefined if it holds something else.
 */
function repliesIn(value: unknown): string[] | undefined {
  if (typeof value === "string" || value === null) return [value ?? ""];
  if (isMessage(value)) return repliesIn([value]);
  if (isFields(value) && Array.isArray(value.parts)) return [textOfParts(value.parts)];
  if (isFields(value)) {
    return repliesIn(value.message ?? value.text ?? (isFields(value.content) ? value.content : undefined));
  }
  if (!Array.isArray(value)) return;
  if (value.length > 0 && value.every(isMessage)) {
    const { role, from, content, value: text } = value.at(-1)!;
    return /^(assistant|gpt|model)$/i.test(`${role ?? from}`) ? [textOfParts(content ?? text)] : [];
  }
  if (value.length > 0 && value.every((part) => isFields(part) && "type" in part)) return [textOfParts(value)];
  const replies = value.map(repliesIn);
  return replies.includes(undefined) ? undefined : replies.flat() as string[];
}

/** A message's content is text, or a list of parts of which some are. A part may itself be a message, or a thought. */
function textOfParts(content: unknown): string {
  const parts = [content].flat().map((part) =>
    !isFields(part) ? part : part.type === "message" ? textOfParts(part.content) : !part.thought && part.text
  );
  return parts.filter((part) => typeof part === "string").join("");
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function isMessage(value: unknown): value is Fields & ({ role: unknown } | { from: unknown }) {
  return isFields(value) && ("role" in value && "content" in value || "from" in value && "value" in value);
}

/** The `datasets` library's form of an image. */
function isImageStruct(value: unknown): value is { bytes?: unknown; path?: unknown } {
  return isFields(value) && "bytes" in value ||
    isFields(value) && Object.keys(value).join() === "path" && isImageName(`${value.path}`);
}

export function hashOf(content: string | Uint8Array): string {
  return sha256(content).slice(0, 32);
}
