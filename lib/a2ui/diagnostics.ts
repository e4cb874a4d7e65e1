import type { Diagnostic } from "./record.ts";

export const MAX_DIAGNOSTICS = 100;

/** A location in a reply: the index of a message, from 0, and a JSON Pointer into that message. */
export type Place = Pick<Diagnostic, "message_index" | "pointer">;

export const WHOLE_REPLY: Place = { message_index: null, pointer: "" };

/** Returns the location that a relative JSON Pointer leads to. */
export function below({ message_index, pointer }: Place, steps: string): Place {
  return { message_index, pointer: pointer + steps };
}

/** Whether a location is in a message from an earlier turn. Such messages have negative indices. */
export function isEarlier({ message_index }: Place): boolean {
  return (message_index ?? 0) < 0;
}

/** Collects the first {@link MAX_DIAGNOSTICS} errors and warnings of a reply. */
export class Diagnostics {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];

  /** Whether the list of errors is full, so that checking can stop. */
  get full(): boolean {
    return this.errors.length >= MAX_DIAGNOSTICS;
  }

  error(place: Place, code: string, message: string): void {
    if (!this.full) this.errors.push({ ...isEarlier(place) ? WHOLE_REPLY : place, code, message });
  }

  warn(place: Place, code: string, message: string): void {
    if (this.warnings.length < MAX_DIAGNOSTICS && !isEarlier(place)) this.warnings.push({ ...place, code, message });
  }
}

/** Formats a diagnostic as one line, such as `message 1, /updateComponents/components/0: "text" is missing`. */
export function describeDiagnostic({ message_index, pointer, message }: Diagnostic): string {
  return message_index === null ? message : `message ${message_index}${pointer && `, ${pointer}`}: ${message}`;
}
