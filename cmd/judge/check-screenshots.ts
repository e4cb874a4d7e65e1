// Turns the items of a `check` run into requests. It is in cmd/ because no feature may import another.
import { readFileSync } from "node:fs";
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { sha256 } from "../../lib/base/sha256.ts";
import { withoutThinking } from "../../lib/base/thinking.ts";
import { templateNames } from "../../lib/calls/template.ts";
import type { CheckRecord } from "../../lib/check/record.ts";
import { PREDICTION_MISSING } from "../../lib/judge/defaults.ts";
import type { JudgeRequest, RequestList } from "../../lib/judge/requests.ts";
import { withTemplate } from "../../lib/judge/template.ts";
import { codeText } from "../../lib/render/code-names.ts";
import { candidateId, fullRecord, type LoadedRun } from "../../lib/stats/kind.ts";

/** Makes a request for each item. Its images are the page in each viewport, and then the steps' screenshots in order. */
export function checkRequests(
  run: LoadedRun,
  prompt: string,
  options: { reporter: Reporter; isTemplate?: boolean },
): RequestList {
  const records = new Map(run.items.map((item) => [candidateId(item), fullRecord(run, item) as CheckRecord]));
  const requests = [...records].map(([id, record]) => {
    return { id, prompt, meta: { sample: record.id }, ...imagesOf(record) };
  });
  const list = { requests, sharedPrompt: prompt, follows: run.name, followsKind: run.kind };
  if (!options.isTemplate) return list;
  const needsCode = templateNames(prompt).includes("code");
  return withTemplate(list, prompt, ({ id }) => {
    const record = records.get(id)!;
    const screenshots = record.screenshots.map(({ name, step }, index) =>
      `${index + 1}. ${step === undefined ? `The whole page in a ${name} window` : `Step ${step + 1}: ${name}`}`
    );
    return { screenshots, ...record.meta, ...record.task, id: record.id, ...needsCode && { code: readCode(record) } };
  }, options.reporter);
}

function imagesOf(
  { screenshots, passed, error }: CheckRecord,
): Pick<JudgeRequest, "images" | "recordedHashes" | "error"> {
  // A page that could not be checked may lack a library, so a judge would blame the model for our failure.
  if (passed === null) return { images: [], error: { code: "image_missing", message: error! } };
  if (screenshots.length === 0) return { images: [], error: { code: PREDICTION_MISSING, message: error! } };
  return { images: screenshots.map(({ path }) => path), recordedHashes: screenshots.map(({ sha256 }) => sha256) };
}

/** Returns an item's code or whole reply, without the model's thinking. */
function readCode({ code, file, code_sha256 }: CheckRecord): string {
  try {
    code ??= codeText(readFileSync(file!));
  } catch { /* A file that has gone is reported as changed. */ }
  if (code === undefined || sha256(code) !== code_sha256) {
    throw new ValidationError(`${file} has changed since it was checked. Run \`uieval check\` again`);
  }
  return withoutThinking(code).trim();
}
