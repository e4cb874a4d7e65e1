import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseLines, TESTDATA } from "./cli.ts";

export const PARITY = parseLines(readFileSync(join(TESTDATA, "parity/expected.jsonl"), "utf8"));
export const ANALYSIS = JSON.parse(readFileSync(join(TESTDATA, "parity/expected-analysis.json"), "utf8"));

/** Writes a file, creating its folders. Content other than text or bytes is written as JSON. */
export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content));
  return path;
}

/** Writes the parity scores in widget2code-bench's layout, without images. Returns the folder. */
export function pythonFolder(dir, { missing = ANALYSIS.missing, pairs = PARITY } = {}) {
  for (const { id, scores, black, white } of pairs) {
    if (!missing.includes(id)) put(join(dir, `image_${id}/evaluation/evaluation.json`), { ...scores, id });
    else {
      put(join(dir, `fill_${id}/evaluation/evaluation_black.json`), { ...black, id });
      put(join(dir, `fill_${id}/evaluation/evaluation_white.json`), { ...white, id });
    }
  }
  return dir;
}
