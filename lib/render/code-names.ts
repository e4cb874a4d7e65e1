import { basename, extname } from "node:path";
import { utf16Decoder } from "../base/input.ts";
import type { SourceLanguage } from "./extract-code.ts";

/** The extensions of files that hold code or a model's reply. */
export const CODE_EXTENSIONS = [".html", ".htm", ".jsx", ".tsx", ".md", ".txt"];

/** The extension of the note that replaces the image of a candidate that failed. It is not hidden, so `rm *` and `cp *` take it. */
export const FAILED = ".failed";

export function isCodeName(name: string): boolean {
  return CODE_EXTENSIONS.includes(extname(name).toLowerCase());
}

/** Returns the language that a file's extension implies, if any. */
export function languageFromName(name: string): SourceLanguage | undefined {
  if (/\.html?$/i.test(name)) return "html";
  return /\.[jt]sx$/i.test(name) ? "component" : undefined;
}

export function stemOf(path: string): string {
  return basename(path, extname(path));
}

/** Decodes a file as UTF-8, or as UTF-16 if it starts with that byte order mark. */
export function codeText(bytes: Uint8Array): string {
  return (utf16Decoder(bytes) ?? new TextDecoder()).decode(bytes);
}

/** A candidate's name is its ground truth's with a number, as in `2_0`, `2.1` or `2-sample3`. Only a seed may be long. */
const CANDIDATE = /^(.+?)[._-](?:(?:(?:sample|run|candidate|rollout|try)[_-]?)?\d{1,3}|seed[_-]?\d+)$/is;

/** Removes the candidate number from the end of a name, if there is one. */
export function withoutCandidate(name: string): string {
  return CANDIDATE.exec(name)?.[1] ?? name;
}
