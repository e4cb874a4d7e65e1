import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, TESTDATA } from "./cli.ts";

export const PNG = readFileSync(join(TESTDATA, "formats/gray.png"));

/** A PNG that differs from every other by what follows its last chunk. */
export function pngOf(mark) {
  return Buffer.concat([PNG, Buffer.from(String(mark))]);
}

export function writeLines(path, lines) {
  writeFileSync(path, lines.map((line) => JSON.stringify(line) + "\n").join(""));
}

/** A folder with `requests.jsonl`, in which request `r3` asks "ask r3" about `3.png`. `edit` adds to each line. */
export function requestFolder(count, edit = (_index) => ({})) {
  const cwd = scratch();
  const lines = Array.from({ length: count }, (_, i) => {
    writeFileSync(join(cwd, `${i}.png`), pngOf(i));
    return { id: `r${i}`, image_path: `${i}.png`, prompt: `ask r${i}`, ...edit(i) };
  });
  writeLines(join(cwd, "requests.jsonl"), lines);
  return { cwd, lines, prompts: lines.map(({ prompt }) => prompt).sort() };
}

/** A script whose answer is the prompt, so that a verdict under the wrong id shows. */
export function echo({ texts }) {
  return JSON.stringify({ answer: texts[0], confidence: 0.5 });
}

/** The prompts that a fake has billed, sorted. */
export function billed({ ledger }) {
  return ledger.map(({ text }) => text).sort();
}

export function byCall(results) {
  return results.toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }) || a.repeat - b.repeat);
}
