// `bench --model` and `bench --pred_run`. They are in cmd/ because `bench` and `generate` may not import each other.
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { PassThrough } from "node:stream";
import { ValidationError } from "../../lib/base/errors.ts";
import { writeAtomic } from "../../lib/base/files.ts";
import { jobLimits } from "../../lib/base/job-limits.ts";
import { type Reporter, SILENT } from "../../lib/base/reporter.ts";
import { safeName } from "../../lib/base/safe-name.ts";
import { counted, listNames } from "../../lib/base/text.ts";
import { bench, type BenchOptions } from "../../lib/bench/bench.ts";
import { defaultRunName } from "../../lib/bench/outputs/sample-folders.ts";
import { withProtocol } from "../../lib/bench/protocols.ts";
import { type GeneratedReply, type GeneratedSource, roundFolder } from "../../lib/bench/sources/generated.ts";
import { benchSummaryText } from "../../lib/bench/summary/summary-text.ts";
import { valuesHash } from "../../lib/calls/template.ts";
import { Generation } from "../../lib/generate/generate.ts";
import { type Generated, readReply } from "../../lib/generate/record.ts";
import { optionsOfModels } from "../../lib/generate/settings.ts";
import { readGeneration } from "../../lib/generate/stored.ts";
import { rowFieldNames } from "../../lib/generate/tasks.ts";
import { readDataRows } from "../../lib/inputs/data-rows.ts";
import { rowFinder } from "../../lib/inputs/keys.ts";
import { compareRuns, loadRuns, renderComparison, reportHtml, summaryLatex } from "../../lib/kinds.ts";
import { type Quote, quoteByModel } from "../../lib/providers/prices.ts";
import { pickRenderOptions } from "../../lib/render/settings.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { hashOfFile } from "../../lib/base/sha256.ts";
import type { BenchFlags } from "../bench.ts";
import { announceInterruption, interruption } from "../cli/interrupt.ts";
import { print, printJson, setExit, write } from "../cli/output.ts";
import { readPredictionRun } from "../generate/prediction-run.ts";
import { conclude, throwIfStopped } from "../generate/run.ts";
import { prepare, printFolderResult } from "./score.ts";
import { tableDecimals } from "../../lib/bench/defaults.ts";

type Flags = BenchFlags & { gtDir: string; store: string };

const DEFAULT_EVAL_DIR = "uieval-results";
const MAX_SHARED_WORKERS = 4;

/** `--pred_run`: scores every round of a stored `generate` run. */
export async function scoreRun(flags: Flags & { predRun: string }): Promise<void> {
  const { options, gates } = await prepare(flags);
  const { predRun: name, store, gtDir } = flags;
  const stored = await readPredictionRun(store, name, { reporter: options.reporter });
  const { ids, items, runRecords, settings: { repeat, revise } } = stored;
  const { round: lastRound = revise } = flags;
  if (lastRound > revise) throw new ValidationError(`--round ${lastRound}: the last round of ${name} is ${revise}`);

  const names = rowFieldNames(runRecords.at(-1)!.prompts![0]);
  const { rows, caveats } = await readDataRows(flags, { ids, names });
  const findRow = rowFinder({ values: rows.map(({ id }) => id) });
  const rowOf = new Map(ids.map((id) => [id, rows[findRow(id) ?? -1]]));
  const covered = new Set(rowOf.values());
  const strays = ids.filter((id) => !rowOf.get(id));
  if (strays.length === ids.length) {
    throw new ValidationError(`${gtDir} has none of the ids of ${name}, such as ${ids[0]}`);
  }
  if (covered.size - Math.sign(strays.length) < ids.length - strays.length) {
    throw new ValidationError(`several ids of ${name} match the same ground truth in ${gtDir}`);
  }
  const replies = items.filter(({ id, error }) => !error && rowOf.get(id));
  const changed = replies.filter(({ id, repeat, round, gt_sha256, fields_sha256 }) => {
    if (repeat || round || !gt_sha256) return false;
    const { truth, values } = rowOf.get(id)!;
    const isOtherImage = gt_sha256 !== (hashOfFile(truth!.path) ?? gt_sha256);
    return isOtherImage || fields_sha256 !== (valuesHash(names, values) ?? fields_sha256);
  });
  if (changed.length > 0) {
    throw new ValidationError(
      `${name} was generated from other ground truths or fields than ${gtDir} has for ${
        listNames(changed.map(({ id }) => id))
      }. ` +
        "Pass the same --gt_dir, or generate those again with --redo-changed",
    );
  }
  const listed = rows.filter((row) => covered.has(row));
  if (strays.length > 0) {
    caveats.push(`Skipped ${counted(strays.length, "id")} with no ground truth: ${listNames(strays)}`);
  }
  if (listed.length < rows.length) {
    caveats.push(`The run ${name} covers only ${listed.length} of ${counted(rows.length, "ground truth")}`);
  }
  const signal = interruption();
  const run = flags.run ?? (lastRound === revise ? name : `${name}-round${lastRound}`);
  const source = { rows: listed, repeat, lastRound, caveats };
  const asReplies = replies.map((result) => ({ ...toReply(result), id: rowOf.get(result.id)!.id }));
  const result = await scoreReplies(name, { ...source, replies: asReplies }, { ...options, run, signal });
  await printFolderResult(result, flags, { gates, reporter: options.reporter, signal });
  if (describeGaps(result.gaps)) {
    options.reporter.log("info", `To finish the run, repeat the generate command with --run ${name}`);
  }
}

/** `--model`: generates with each model, scores the replies as they come, and compares the models. */
export async function scoreModels(flags: Flags & { model: string[] }): Promise<void> {
  const { options, gates } = await prepare(flags);
  const { reporter } = options;
  const signal = interruption();
  const failure = new AbortController();
  const shared = {
    ...flags,
    timeout: flags.callTimeout,
    render: pickRenderOptions({ ...flags, preset: withProtocol(flags).preset }),
    signal: AbortSignal.any([signal, failure.signal]),
    outputDir: undefined,
  };
  const prefix = flags.run ?? [defaultRunName(flags.gtDir), flags.split].filter(Boolean).join("-");
  const generations: Generation[] = [];
  try {
    const models = optionsOfModels(flags.model, { ...shared, reporter });
    // Several progress bars would overwrite each other, so only scoring shows one.
    const quiet = { ...reporter, progress: SILENT.progress };
    const quotes: [string, Quote][] = [];
    for (const model of models) {
      const run = await runName(prefix, model, flags);
      if (generations.some(({ name }) => name === run)) {
        throw new ValidationError(
          `two models would share the run ${run}. Serve them under different names, or run each with its own --run`,
        );
      }
      generations.push(await Generation.open({ ...model, run, reporter: quiet }, flags));
      // Quoting also finds a run that can't be resumed, before any model is called.
      quotes.push([model.model, await generations.at(-1)!.quote()]);
    }
    if (flags.dryRun) return await printJson(quoteByModel(quotes));
    announceInterruption(signal, flags.grace, reporter);

    // Each model has its own scorer, so they divide the workers among themselves.
    const allWorkers = flags.workers ?? Math.min(jobLimits(process.env).cpus, MAX_SHARED_WORKERS);
    const workers = generations.length > 1 ? Math.ceil(allWorkers / generations.length) : flags.workers;
    const capped = generations.filter(({ isCapped }) => isCapped).map(({ name }) => name);
    const outcomes = await Promise.allSettled(generations.map((generation, i) => {
      const scoring = { ...options, workers, signal, reporter: i === 0 ? reporter : quiet };
      return generateAndScore(generation, scoring, capped, () => failure.abort());
    }));
    const failed = outcomes.filter((outcome) => outcome.status === "rejected").map(({ reason }) => reason);
    if (failed.length > 0) throw failed.find((error) => error?.name !== "AbortError") ?? failed[0];
    const results = outcomes.flatMap((outcome) => outcome.status === "fulfilled" ? outcome.value : []);
    if (results.some(({ complete }) => !complete)) setExit("incomplete");
    for (const { generation, ended } of results) conclude(generation, ended, "the same command", reporter);
    if (results.every(({ samples }) => samples.length > 0)) await writeTables(results, prefix, flags, reporter);
    for (const { generation, ended } of results) throwIfStopped(generation, ended);
    if (results.some(({ ended }) => ended.pending > 0)) return;
    for (const { generation, samples, gaps } of results) {
      const name = results.length > 1 ? generation.name : undefined;
      gates.enforce({ kind: "bench", items: samples, unfinished: describeGaps(gaps) }, reporter, name);
    }
  } finally {
    await Promise.all(generations.map((generation) => generation.close()));
  }
}

/** The calls start only once `bench` has checked its options and is ready, so that a bad flag costs nothing. */
async function generateAndScore(
  generation: Generation,
  options: Omit<BenchOptions, "predDir">,
  capped: string[],
  stopAll: () => void,
) {
  const { rows, revise, listing } = generation.plan;
  const queue = new PassThrough({ objectMode: true });
  let calling: ReturnType<Generation["run"]> | undefined;
  async function* replies() {
    const others = generation.isCapped ? capped.filter((name) => name !== generation.name) : [];
    calling = generation.run(
      (result) => void (result.error || queue.destroyed || queue.write(toReply(result))),
      others,
    );
    calling.then(() => queue.end(), (error) => queue.destroy(error));
    yield* queue;
  }
  const source = { rows, repeat: listing.settings.repeat as number, lastRound: revise, caveats: listing.caveats ?? [] };
  try {
    const result = await scoreReplies(generation.name, { ...source, replies: replies() }, {
      ...options,
      run: generation.name,
    });
    return { ...result, generation, ended: await calling! };
  } catch (error) {
    stopAll();
    // The calls in flight are paid for, so wait until they are saved.
    await calling?.catch(() => {});
    throw error;
  }
}

function scoreReplies(
  name: string,
  source: Omit<GeneratedSource, "description" | "run">,
  options: Omit<BenchOptions, "predDir">,
) {
  const predDir = resolve(roundFolder(join(options.evalDir ?? DEFAULT_EVAL_DIR, safeName(name)), source.lastRound));
  mkdirSync(predDir, { recursive: true });
  const description = `${counted(source.rows.length, "ground truth")}, with the replies of the run ${name}`;
  return bench({ ...options, predDir, evalDir: predDir, generated: { ...source, description, run: name } });
}

function toReply(result: Generated): GeneratedReply {
  const { id, repeat, round, usage, cost_usd, truncated, refused } = result;
  const tokens = usage && { prompt_tokens: usage.prompt_tokens, completion_tokens: usage.completion_tokens };
  return { id, repeat, round, usage: tokens, cost_usd, truncated, refused, readCode: () => readReply(result) };
}

/**
 * Returns `PREFIX-MODEL`, or for a single model the name given as `--run`. If the store has this model under either name,
 * that one is used, so that adding or dropping a model requests nothing again.
 */
async function runName(
  prefix: string,
  { model: given, apiBase }: { model: string; apiBase?: string },
  { run, model: models, store }: Flags & { model: string[] },
): Promise<string> {
  const model = given.replace(/@https?:\/\/.*/is, "");
  const withModel = `${prefix}-${
    model.replace(/^(openai|anthropic|gemini)\//, "").replace(/^\W+/, "").replace(/[^\w.-]+/g, "-")
  }`;
  if (run === undefined) {
    // Two checkpoints may be served under one name, so only a run that the user has named may move to another address.
    const { provider, base_url = "" } = (await readGeneration(store, withModel))?.settings ?? {};
    const address = given.slice(model.length + 1) || apiBase;
    if (provider !== "openai-compatible" || !address || base_url === address.replace(/\/+$/, "")) return withModel;
    throw new ValidationError(
      `the run ${withModel} has replies of ${model} from ${base_url}, not ${address}. If that is the same model, pass ` +
        `--run ${prefix} to keep them. Otherwise choose another --run`,
    );
  }
  const existing = await readGeneration(store, run);
  if (existing) return existing.settings.model === model ? run : withModel;
  return models.length > 1 || await readGeneration(store, withModel) ? withModel : run;
}

/** Prints the models' table, and writes it as LaTeX beside their report. */
async function writeTables(
  results: Awaited<ReturnType<typeof generateAndScore>>[],
  prefix: string,
  flags: Flags,
  reporter: Reporter,
): Promise<void> {
  const runs = await loadRuns(results.map(({ generation }) => generation.name), {
    store: flags.store,
    kind: "bench",
    partial: true,
  });
  const labels = Object.fromEntries(
    results.map(({ generation }) => [generation.name, generation.plan.settings.model.name]),
  );
  const options = { labels, mode: flags.mode, decimals: flags.decimals };
  const comparison = runs.length > 1 ? compareRuns(runs, options) : undefined;
  if (flags.json) await printJson(comparison ? results.map(({ summary }) => summary) : results[0].summary);
  else if (comparison) await write(await renderComparison(comparison, "table", options));
  else await print(benchSummaryText(results[0].summary, { decimals: tableDecimals(flags) }));
  for (const caveat of comparison?.caveats ?? []) reporter.log("warn", caveat);
  if (results.some(({ gaps }) => describeGaps(gaps))) {
    return reporter.log("info", "No LaTeX table is written until every run is finished");
  }
  const base = join(flags.evalDir ?? DEFAULT_EVAL_DIR, safeName(comparison ? prefix : runs[0].name));
  await writeAtomic(
    `${base}.tex`,
    comparison ? await renderComparison(comparison, "latex", options) : summaryLatex(runs[0], options),
  );
  if (!flags.minimal) await writeAtomic(`${base}.html`, await reportHtml(runs, { ...options, path: `${base}.html` }));
  reporter.log("info", `The LaTeX table is ${base}.tex${flags.minimal ? "" : `, and the report is ${base}.html`}`);
}
