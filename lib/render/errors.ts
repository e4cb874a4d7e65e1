import { UievalError } from "../base/errors.ts";

/** The reasons for which code can fail to render. */
export const ERROR_CODES = ["no_code", "syntax", "runtime", "empty", "timeout", "too_large", "unsupported"] as const;
/** Why code failed to render. All but `unsupported`, which means that uieval lacks a library, are the code's fault. */
export type ErrorCode = typeof ERROR_CODES[number];

/** Thrown when code cannot be rendered. `code` says why. */
export class CodeError extends UievalError {
  override name = "CodeError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** Thrown when the browser fails repeatedly. This says nothing about the code, and must never become a score. */
export class BrowserError extends UievalError {
  override name = "BrowserError";
}

/** Formats failure counts as ` (2 syntax, 1 timeout)`, or as "" if there are none. */
export function describeFailures(counts: Partial<Record<ErrorCode, number>>): string {
  const parts = ERROR_CODES.flatMap((code) => counts[code] ? `${counts[code]} ${code}` : []);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}
