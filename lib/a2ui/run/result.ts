import type { NewRecord } from "../../store/writer.ts";

/** What became of an item: its record, without the store's stamp. */
export type Result = Extract<NewRecord, { kind: "a2ui" }>;

/** Whether it says something about the model, which a fault of the provider or the grader does not. */
export function isSettled({ outcome }: Pick<Result, "outcome">): boolean {
  return outcome !== "provider_error" && outcome !== "grader_error";
}
