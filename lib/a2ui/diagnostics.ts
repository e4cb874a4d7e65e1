import type { Diagnostic } from "./record.ts";

export const MAX_DIAGNOSTICS = 100;

/** A place in a reply: a message, from 0, and a JSON Pointer into it. */
export type Place = Pick<Diagnostic, "message_index" | "pointer">;

export const WHOLE_REPLY: Place = { message_index: null, pointer: "" };

export function below({ message_index, pointer }: Place, steps: string): Place {
  return { message_index, pointer: pointer + steps };
}

/** Whether it is in a message from before the reply. Those have negative indices. */
export function isEarlier({ message_index }: Place): boolean {
  return (message_index ?? 0) < 0;
}

/** Collects a reply's errors and warnings, the first {@link MAX_DIAGNOSTICS} of each. */
export class Diagnostics {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];

  /** Whether further errors would go unlisted, so that looking for them is wasted. */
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

/** An error as one line, such as `message 1, /updateComponents/components/0: "text" is missing`. */
export function describeDiagnostic({ message_index, pointer, message }: Diagnostic): string {
  return message_index === null ? message : `message ${message_index}${pointer && `, ${pointer}`}: ${message}`;
}
