// Turns the samples of `bench` runs into requests. It is in cmd/ because no feature may import another.
import { readFileSync } from "node:fs";
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { counted, listNames } from "../../lib/base/text.ts";
import { withoutThinking } from "../../lib/base/thinking.ts";
import { BENCH } from "../../lib/bench/kind.ts";
import type { Side } from "../../lib/bench/result.ts";
import type { BenchItem } from "../../lib/bench/summary/summary.ts";
import { templateNames, type Values } from "../../lib/calls/template.ts";
import { CHECK } from "../../lib/check/kind.ts";
import { readDataRows } from "../../lib/inputs/data-rows.ts";
import { PREDICTION_MISSING } from "../../lib/judge/defaults.ts";
import type { JudgeRequest, RequestList } from "../../lib/judge/requests.ts";
import { withTemplate } from "../../lib/judge/template.ts";
import { loadRuns } from "../../lib/kinds.ts";
import { codeText } from "../../lib/render/code-names.ts";
import { hashOfFile } from "../../lib/base/sha256.ts";
import { candidateId, fullRecord, type LoadedRun } from "../../lib/stats/kind.ts";
import { readStoredRuns } from "../../lib/stats/load-runs.ts";
import { checkRequests } from "./check-screenshots.ts";

interface ImageFile {
  path?: string | null;
  sha256?: string | null;
}

/**
 * Makes a request for each sample. Its images are the ground truth, and then the prediction of each run. For a side that
 * was code, the image is the render that was scored.
 */
export async function benchRequests(
  names: string[],
  prompt: string,
  options: { store: string; reporter: Reporter; isTemplate?: boolean },
): Promise<RequestList> {
  if (names.length > 2) throw new ValidationError("--bench takes one run, or two to compare");
  const checkRun = await findCheckRun(names, options);
  if (checkRun) return checkRequests(checkRun, prompt, options);
  const runs = await loadRuns(names, { ...options, kind: "bench" });
  const [first, second] = runs.map((run) =>
    new Map(run.items.map((item) => [candidateId(item), fullRecord(run, item) as BenchItem]))
  );
  const unshared = second ? [...first.keys(), ...second.keys()].filter((id) => first.has(id) !== second.has(id)) : [];
  const pairs = [...first].filter(([id]) => second?.has(id) ?? true)
    .map(([id, sample]) => ({ id, samples: second ? [sample, second.get(id)!] : [sample] }));
  if (pairs.length === 0) throw new ValidationError(`--bench: ${names.join(" and ")}: there is no sample to judge`);
  const unlike = pairs.filter(({ samples: [a, b] }) => a.gt_sha256 && b?.gt_sha256 && a.gt_sha256 !== b.gt_sha256);
  if (unlike.length > 0) {
    const ids = listNames(unlike.map(({ id }) => id));
    throw new ValidationError(`--bench: ${names.join(" and ")} were scored against different ground truths for ${ids}`);
  }
  if (pairs.every(({ samples }) => samples.some(({ gt_image }) => !gt_image))) {
    throw new ValidationError(
      `--bench ${names.join(" and ")}: no ground truth is recorded. Run \`uieval bench\` first`,
    );
  }
  const missing = runs.flatMap(({ name }, i) => {
    const count = pairs.filter(({ samples }) => samples[i].status === "missing").length;
    return second && count > 0
      ? `The shares leave out ${counted(count, "id")} for which ${"AB"[i]} (${name}) has no prediction`
      : [];
  });
  const list = {
    requests: pairs.map(({ id, samples }) => ({ id, prompt, meta: metaOf(samples[0]), ...imagesOf(samples) })),
    sharedPrompt: prompt,
    follows: runs.map(({ name }) => name).join(" "),
    caveats: unshared.length > 0
      ? [...missing, `Skipped ${counted(unshared.length, "id")} that only one run has: ${listNames(unshared)}`]
      : missing,
  };
  if (!options.isTemplate) return list;
  const samplesById = new Map(pairs.map(({ id, samples }) => [id, samples]));
  const valuesOf = await sampleValues(runs[0], templateNames(prompt), samplesById.values().next().value!);
  return withTemplate(list, prompt, ({ id }) => valuesOf(samplesById.get(id)!), options.reporter);
}

/** Loads the `check` run that `--bench` names, if it names one. A `bench` run of the same name comes first. */
async function findCheckRun(names: string[], options: { store: string; reporter: Reporter }) {
  const checked = await readStoredRuns([CHECK], options.store, { run: names });
  if (checked.length === 0) return undefined;
  const scored = await readStoredRuns([BENCH], options.store, { run: names });
  if (checked.every(({ name }) => scored.some((run) => run.name === name))) {
    options.reporter.log("info", `Judging the bench run ${checked[0].name}, not the check run of that name`);
    return undefined;
  }
  if (names.length > 1) throw new ValidationError("--bench takes one check run. Judge each, and compare the verdicts");
  return (await loadRuns(names, { ...options, kind: "check" }))[0];
}

/**
 * Returns a function that gives a template's values for a sample: its fields, and its code as `code` or, for two runs, as
 * `code_a` and `code_b`. Records hold only short fields, so longer ones are read from the data set again.
 */
async function sampleValues(
  run: LoadedRun,
  names: string[],
  example: BenchItem[],
): Promise<(samples: BenchItem[]) => Values> {
  const codeNames = example.length > 1 ? ["code_a", "code_b"] : ["code"];
  if (example.length > 1 && names.includes("code")) {
    throw new ValidationError("--template: with two runs, use {{code_a}} and {{code_b}} in place of {{code}}");
  }
  const { gt_dir, split, gt_column, id_column } =
    run.runRecords.at(-1)?.settings as Record<string, string | undefined> ?? {};
  const fieldNames = names.filter((name) => name !== "id" && !codeNames.includes(name));
  const source = { gtDir: gt_dir, split, gtColumn: gt_column, idColumn: id_column };
  const ids = run.items.map(({ id }) => id);
  const rows = gt_dir && fieldNames.length > 0 ? (await readDataRows(source, { names: fieldNames, ids })).rows : [];
  const rowById = new Map(rows.map((row) => [row.id, row]));
  return (samples) => {
    const [{ id, meta, gt_sha256 }] = samples;
    const row = rowById.get(id);
    if (row && gt_sha256 && hashOfFile(row.truth!.path) !== gt_sha256) {
      throw new ValidationError(`${gt_dir} has changed since ${run.name} was scored. Run \`uieval bench\` again`);
    }
    const codes = codeNames.flatMap((name, i) => names.includes(name) ? [[name, readCode(samples[i])]] : []);
    return { ...meta, ...row?.values, id, ...Object.fromEntries(codes) };
  };
}

/** Returns a prediction's code or whole reply, without the model's thinking. */
function readCode({ id, renders, pred_sha256 }: BenchItem): string {
  const path = renders?.pred?.code;
  if (!path) throw new ValidationError(`--template uses the code, but the prediction for ${id} is an image`);
  if (hashOfFile(path) !== pred_sha256) {
    throw new ValidationError(`${path} has changed since it was scored. Run \`uieval bench\` again`);
  }
  return withoutThinking(codeText(readFileSync(path))).trim();
}

function imagesOf(samples: BenchItem[]): Pick<JudgeRequest, "images" | "recordedHashes" | "fixed" | "error"> {
  const truth = scoredImage(samples[0], "gt");
  const images = [truth, ...samples.map((sample) => scoredImage(sample, "pred"))];
  const shown = images.filter(({ path }) => path);
  const request = {
    images: shown.map(({ path }) => path!),
    recordedHashes: shown.map(({ sha256 }) => sha256 ?? undefined),
    fixed: samples.length - 1,
  };
  if (shown.length === images.length) return request;
  const lacking = samples.filter((sample) => sample.status === "missing" || sample.renders?.pred?.error_code);
  if (truth.path && lacking.length > 0) {
    const sideOf = (sample: BenchItem) => samples.length > 1 ? `${"AB"[samples.indexOf(sample)]}: ` : "";
    const message = lacking.map((sample) => sideOf(sample) + (sample.reason ?? "its code did not render")).join("; ");
    return { ...request, error: { code: PREDICTION_MISSING, message } };
  }
  const message = samples.find(({ reason }) => reason)?.reason ?? "bench kept no image of it";
  return { ...request, error: { code: "image_missing", message } };
}

function scoredImage(sample: BenchItem, side: Side): ImageFile {
  const render = sample.renders?.[side];
  if (side === "pred" && sample.status === "missing") return {};
  return render
    ? { path: render.image, sha256: render.sha256 }
    : { path: sample[`${side}_image`], sha256: sample[`${side}_sha256`] };
}

/** `label` would be taken for the judge's correct answer, and `sample` says which candidates belong together. */
const RESERVED_FIELD = /^(label($|[._])|sample$)/i;

/** Returns a request's `meta`: the sample's id and its short fields, with `data_` before any reserved name. */
function metaOf({ id, meta }: BenchItem): JudgeRequest["meta"] {
  const fields = Object.entries(meta ?? {})
    .map(([name, value]) => [RESERVED_FIELD.test(name) ? `data_${name}` : name, value]);
  return { sample: id, ...Object.fromEntries(fields) };
}
