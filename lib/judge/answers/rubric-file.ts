import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { inputName, readText } from "../../base/input.ts";
import { parseJsonItem } from "../../base/json-lines.ts";

/** Reads a rubric file: one JSON object that maps field names to types. */
export async function readRubricFile(path: string): Promise<Record<string, string>> {
  const rubric = parseJsonItem(inputName(path), await readText(path), z.record(z.string(), z.string()));
  if (rubric.error !== undefined) {
    throw new ValidationError(
      `${rubric.where}: ${rubric.error}. A rubric looks like {"layout": "number:1..5", "clipped": "choice:yes,no"}`,
    );
  }
  return rubric.value;
}
