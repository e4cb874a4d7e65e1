import { MODEL_FAILURES } from "../../store/a2ui-record.ts";

/** Whether a reply passed; null if it ended in an error that is not the model's doing. */
export function passed({ outcome }: { outcome: string }): boolean | null {
  if (outcome === "passed") return true;
  return MODEL_FAILURES.some((failure) => failure === outcome) ? false : null;
}
