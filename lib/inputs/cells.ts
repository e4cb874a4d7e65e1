// Classifies the cells of a table (image, code, path, id and so on), whichever tool wrote the table.
import { Buffer } from "node:buffer";
import { sha256 } from "../base/sha256.ts";
import { detectImageFormat } from "../image/formats.ts";
import { isCodeName } from "../render/code-names.ts";
import { isImageName } from "./listing.ts";

export type CellKind =
  | "blank"
  | "integer"
  /** Short text without spaces. */
  | "word"
  | "prose"
  /** Text that starts as an HTML page. */
  | "page"
  /** Other code, or a reply that contains code. */
  | "code"
  | "image"
  | "image path"
  | "code path"
  | "several images"
  | "other";

export type Scalar = string | number | boolean;

/** A cell without its full content, so that a whole table fits in memory. */
export interface Cell {
  kind: CellKind;
  /** The value, if it is short. */
  value?: Scalar;
  /** The hash of the content, if it is long. */
  hash?: string;
}

/** A cell with its full content. */
export interface FullCell extends Cell {
  bytes?: Uint8Array;
  /** The text, or a text for each candidate. */
  texts?: string[];
}

const MAX_VALUE_LENGTH = 200;
const MAX_PATH_LENGTH = 1000;
const MAX_NESTING = 3;
const BLANK: FullCell = { kind: "blank", texts: [""] };

const BASE64_IMAGE =
  /^(?:data:image\/[\w+.-]+;base64,)?(?=iVBORw0K|\/9j\/|R0lGOD|UklGR|SUkq|TU0A|Qk)(?=[\w+/=\r\n]{32})/;
/** Excludes the special tokens of prompts and replies, such as `<image>` and `<think>`. */
const OPENS_PAGE = /^\s*<(?!image>|think|answer>|\|)[!?a-z]/i;
const HAS_CODE =
  /<!doctype|<\/(?!think|answer)[a-z][\w.-]*>|<[a-z][^<>]{0,500}\/>|<[a-z][\w-]*\s+[\w-]+=|```|\bexport\s+default\b/i;

type Fields = Record<string, unknown>;

/** Returns a row's cells by column. A nested object gives a column for each field, such as `extra_info.index`. */
export function flattenRow(row: Fields, prefix = "", depth = 0, cells = new Map<string, FullCell>()) {
  for (const [key, value] of Object.entries(row)) {
    const name = prefix + key;
    const image = Array.isArray(value) && value.length === 1 ? value[0] : value;
    if (isImageStruct(image)) {
      cells.set(name, toCell(image.bytes ?? image.path));
      // An image's file name is often the only id that its row has.
      if (image.bytes && image.path) cells.set(`${name}.path`, toCell(image.path));
    } else if (isPlainObject(value) && !isMessage(value) && depth < MAX_NESTING) {
      flattenRow(value, `${name}.`, depth + 1, cells);
    } else cells.set(name, toCell(value));
  }
  return cells;
}

/** Returns an object's short values by column, or undefined if it has none. */
export function scalarFields(value: unknown): Record<string, Scalar> | undefined {
  const entries = [...isPlainObject(value) ? flattenRow(value) : []].flatMap(([name, cell]) =>
    cell.value === undefined ? [] : [[name, cell.value] as const]
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function toCell(value: unknown): FullCell {
  if (value === null || value === undefined) return BLANK;
  if (typeof value === "string") return textCell(value);
  if (typeof value === "bigint") {
    return { kind: "integer", value: Number.isSafeInteger(Number(value)) ? Number(value) : `${value}` };
  }
  if (typeof value === "number" || typeof value === "boolean") {
    return Number.isNaN(value) ? BLANK : { kind: Number.isSafeInteger(value) ? "integer" : "other", value };
  }
  if (value instanceof Uint8Array) {
    if (detectImageFormat(value) || value.includes(0)) return { kind: "image", hash: hashContent(value), bytes: value };
    return textCell(Buffer.from(value).toString());
  }
  return listCell([value].flat());
}

function textCell(text: string): FullCell {
  const trimmed = text.trim();
  if (trimmed === "") return { kind: "blank", texts: [text] };
  const header = BASE64_IMAGE.exec(trimmed)?.[0];
  const bytes = header === undefined ? undefined : Buffer.from(trimmed.slice(header.length), "base64");
  if (bytes && detectImageFormat(bytes)) return toCell(bytes);
  const kind = kindOfText(trimmed);
  const isCode = kind === "page" || kind === "code";
  if (kind.endsWith("path") || !isCode && trimmed.length <= MAX_VALUE_LENGTH) {
    return { kind, value: trimmed, texts: [text] };
  }
  return { kind, hash: hashContent(withoutFence(trimmed)), texts: [text] };
}

/** Removes a surrounding Markdown fence. Training sets wrap their pages in one, and must still match the bare page. */
function withoutFence(text: string): string {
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
  const cells = texts?.map(textCell) ?? items.map((item) => {
    if (isImageStruct(item)) return toCell(item.bytes ?? item.path);
    return item instanceof Uint8Array ? toCell(item) : undefined;
  });
  if (cells.length === 1 && cells[0]) return cells[0];
  const has = (...kinds: CellKind[]) => cells.some((cell) => cell && kinds.includes(cell.kind));
  if (has("image", "image path", "code path")) return { kind: "several images" };
  if (!texts?.length) {
    // Two numbers are a size, such as `[390, 844]`.
    const isSize = items.length === 2 && items.every((item) => typeof item === "number" || typeof item === "bigint");
    return isSize ? { kind: "other", value: items.join("x") } : { kind: "other" };
  }
  let kind: CellKind = has("prose") ? "prose" : "other";
  if (has("page", "code")) kind = "code";
  return { kind, hash: hashContent(JSON.stringify(texts.map((text) => text.trim()))), texts };
}

/**
 * Extracts the replies from a string, a chat that ends with an assistant message, an API's choice, or a list of those.
 * Returns undefined for any other value.
 */
function repliesIn(value: unknown): string[] | undefined {
  if (typeof value === "string" || value === null) return [value ?? ""];
  if (isMessage(value)) return repliesIn([value]);
  if (isPlainObject(value) && Array.isArray(value.parts)) return [textOfParts(value.parts)];
  if (isPlainObject(value)) {
    return repliesIn(value.message ?? value.text ?? (isPlainObject(value.content) ? value.content : undefined));
  }
  if (!Array.isArray(value)) return;
  if (value.length > 0 && value.every(isMessage)) {
    const { role, from, content, value: text } = value.at(-1)!;
    return /^(assistant|gpt|model)$/i.test(`${role ?? from}`) ? [textOfParts(content ?? text)] : [];
  }
  if (value.length > 0 && value.every((part) => isPlainObject(part) && "type" in part)) return [textOfParts(value)];
  const replies = value.map(repliesIn);
  return replies.includes(undefined) ? undefined : replies.flat() as string[];
}

/** Joins the text parts of a message's content, including nested messages and excluding the model's thoughts. */
function textOfParts(content: unknown): string {
  const parts = [content].flat().map((part) => {
    if (!isPlainObject(part)) return part;
    return part.type === "message" ? textOfParts(part.content) : !part.thought && part.text;
  });
  return parts.filter((part) => typeof part === "string").join("");
}

export function isPlainObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function isMessage(value: unknown): value is Fields & ({ role: unknown } | { from: unknown }) {
  return isPlainObject(value) && ("role" in value && "content" in value || "from" in value && "value" in value);
}

/** Tests for the `{bytes, path}` struct in which Hugging Face's `datasets` library stores an image. */
function isImageStruct(value: unknown): value is { bytes?: unknown; path?: unknown } {
  if (!isPlainObject(value)) return false;
  return "bytes" in value || Object.keys(value).join() === "path" && isImageName(`${value.path}`);
}

export function hashContent(content: string | Uint8Array): string {
  return sha256(content).slice(0, 32);
}
