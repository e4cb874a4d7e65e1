import { reasonOf } from "../base/errors.ts";

/** `missing`: some feature needs what this machine lacks. `broken`: what is there, or was asked for, does not work. */
export type Status = "ok" | "missing" | "broken";

export interface Finding {
  check: string;
  status: Status;
  /** What was found or, one line for each fault, how to mend it. */
  detail: string;
}

export type Outcome = Omit<Finding, "check">;

export const ok = (detail: string): Outcome => ({ status: "ok", detail });
export const missing = (...lines: string[]): Outcome => ({ status: "missing", detail: lines.join("\n") });

/** Runs one check. Whatever it throws makes it `broken`, so that the other checks still run. */
export async function finding(check: string, run: () => Promise<Outcome> | Outcome): Promise<Finding> {
  try {
    return { check, ...await run() };
  } catch (error) {
    return { check, status: "broken", detail: reasonOf(error).trim() };
  }
}
