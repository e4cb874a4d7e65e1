import { Buffer } from "node:buffer";
import { basename, extname } from "node:path";
import type { Holds } from "./extract-code.ts";

/** The extensions of code and of replies. */
export const CODE_EXTENSIONS = [".html", ".htm", ".jsx", ".tsx", ".md", ".txt"];

export function isCodeName(name: string): boolean {
  return CODE_EXTENSIONS.includes(extname(name).toLowerCase());
}

export function holdsOf(name: string): Holds | undefined {
  return /\.html?$/i.test(name) ? "html" : /\.[jt]sx$/i.test(name) ? "component" : undefined;
}

export function stemOf(path: string): string {
  return basename(path, extname(path));
}

/** A file's text: UTF-8, or UTF-16 as Windows saves it. */
export function codeText(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString("hex");
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}
