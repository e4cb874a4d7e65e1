import { UievalError } from "../base/errors.ts";

export const ERROR_CODES = ["no_code", "syntax", "runtime", "empty", "timeout", "too_large", "unsupported"] as const;
export type ErrorCode = typeof ERROR_CODES[number];

/** The code gives no picture. It is itself to blame, unless it is `unsupported`: it then needs something that we lack. */
export class CodeError extends UievalError {
  override name = "CodeError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The browser failed, and went on failing. It says nothing about the code, and must never become a score. */
export class BrowserError extends UievalError {
  override name = "BrowserError";
}

/** Counts of failures for a message, as ` (2 syntax, 1 timeout)`; empty if there are none. */
export function describeFailures(counts: Partial<Record<ErrorCode, number>>): string {
  const parts = ERROR_CODES.flatMap((code) => counts[code] ? `${counts[code]} ${code}` : []);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}
