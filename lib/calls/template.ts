// Prompt templates, in which `{{NAME}}` stands for a value.
import { ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { didYouMean } from "../base/suggest.ts";
import { counted, listNames } from "../base/text.ts";

/** Matches `{{NAME}}`, with any backslash before it. JSX's `style={{width}}` is code, and is not matched. */
const PLACEHOLDER = /(\\?)(?<!\b(?:style|sx)=)\{\{\s*([\p{L}_][\p{L}\p{N}_. -]*?)\s*\}\}/gu;
const IMAGE = "image";

/** One row's values, by name. A nested value is named by its path, such as `meta.task`. */
export type Values = Record<string, unknown>;

/** A prompt's text, and the offset in it at which the images go. */
export interface FilledPrompt {
  text: string;
  imagesAt?: number;
}

/** Returns the names that a template uses, apart from `image`. */
export function templateNames(template: string): string[] {
  const names = [...template.matchAll(PLACEHOLDER)].filter(([, escape]) => !escape).map(([, , name]) => name);
  return [...new Set(names)].filter((name) => name.toLowerCase() !== IMAGE);
}

/**
 * Fills a template for each row. Values are inserted as they are, and are never expanded again. Throws a ValidationError
 * for a name that some row lacks, so that nothing is paid for with a broken prompt.
 */
export function fillTemplate(
  template: string,
  rows: readonly { id: string; values: Values; hasImage: boolean }[],
  reporter?: Reporter,
): FilledPrompt[] {
  const names = templateNames(template);
  const isBlank = (values: Values, name: string) => valueText(lookUp(values, name), name).trim() === "";
  for (const name of rows.length > 0 ? names : []) {
    const lacking = rows.filter(({ values }) => lookUp(values, name) === undefined).map(({ id }) => id);
    if (lacking.length === rows.length) {
      const known = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
      throw new ValidationError(
        `the prompt uses {{${name}}}, but the fields are ${listNames(known, 30) || "none"}.${
          didYouMean(name, known)
        } ` +
          `To send it as it is, write \\{{${name}}}`,
      );
    }
    if (lacking.length > 0) {
      throw new ValidationError(`the prompt uses {{${name}}}, which is absent from the rows ${listNames(lacking)}`);
    }
    const blank = rows.filter(({ values }) => isBlank(values, name)).map(({ id }) => id);
    if (blank.length > 0) {
      reporter?.log("warn", `{{${name}}} is empty in ${counted(blank.length, "row")}: ${listNames(blank)}`);
    }
  }
  return rows.map(({ id, values, hasImage }) => {
    if (!hasImage && names.length > 0 && names.every((name) => isBlank(values, name))) {
      throw new ValidationError(`the row ${id} has no image, and every field that the prompt uses is empty`);
    }
    let text = "";
    let imagesAt: number | undefined;
    let end = 0;
    for (const { 0: whole, 1: escape, 2: name, index } of template.matchAll(PLACEHOLDER)) {
      text += template.slice(end, index);
      end = index + whole.length;
      if (escape) text += whole.slice(1);
      else if (name.toLowerCase() !== IMAGE) text += valueText(lookUp(values, name), name);
      else if (!hasImage) throw new ValidationError(`the prompt uses {{image}}, but the row ${id} has no image`);
      else if (imagesAt !== undefined) throw new ValidationError("the prompt uses {{image}} more than once");
      else imagesAt = text.length;
    }
    return { text: text + template.slice(end), imagesAt };
  });
}

/** Returns a message's parts: the text, with the images in their place or else last. Providers reject a blank text part. */
export function withImages<Image>({ text, imagesAt }: FilledPrompt, images: Image[]): (string | Image)[] {
  if (imagesAt === undefined) return [text, ...images];
  const unlessBlank = (part: string) => part.trim() === "" ? [] : [part];
  return [...unlessBlank(text.slice(0, imagesAt)), ...images, ...unlessBlank(text.slice(imagesAt))];
}

/** A hash of a row's values of these names. It is undefined if the row has none of them. */
export function valuesHash(names: readonly string[], values: Values): string | undefined {
  const present = names.filter((name) => lookUp(values, name) !== undefined);
  if (present.length === 0) return undefined;
  return sha256(JSON.stringify(present.map((name) => valueText(lookUp(values, name), name))));
}

/** Finds a value by its exact name, or else by a name that differs only in letter case and separators. */
export function lookUp(values: Values, name: string): unknown {
  if (Object.hasOwn(values, name)) return values[name];
  const plain = (text: string) => text.trim().toLowerCase().replace(/[\s_-]+/g, "_");
  const [key, ...rivals] = Object.keys(values).filter((key) => plain(key) === plain(name));
  if (rivals.length > 0) {
    throw new ValidationError(`{{${name}}} could be the field ${key} or ${rivals[0]}: spell it exactly`);
  }
  if (key !== undefined) return values[key];
  const [, parent, child] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
  const nested = parent && lookUp(values, parent);
  return nested && typeof nested === "object" ? lookUp(nested as Values, child) : undefined;
}

/** A list of texts gives a line for each, and any other list or object gives JSON. */
function valueText(value: unknown, name: string): string {
  if (value === null) return "";
  if (typeof value !== "object") return `${value}`;
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join("\n");
  return JSON.stringify(value, (_, item) => {
    if (item instanceof Uint8Array || item?.type === "Buffer") {
      throw new ValidationError(`{{${name}}} holds a file's bytes, which can't be sent as text`);
    }
    return typeof item === "bigint" ? Number(item) : item;
  });
}
