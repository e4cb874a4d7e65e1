import { join } from "node:path";
import process from "node:process";
import { ValidationError } from "../../base/errors.ts";
import { readText } from "../../base/input.ts";
import { SILENT } from "../../base/reporter.ts";
import { sha256 } from "../../base/sha256.ts";
import { type Environment, loadEnvironment, type Variables } from "../../providers/endpoint.ts";
import { listName } from "../../run/identity.ts";
import { type PaidListing, PaidRun, type PaidRunOptions } from "../../run/paid-run.ts";
import { takeShard, WHOLE_RUN } from "../../run/shard.ts";
import { officialCatalogs } from "../catalog/catalog.ts";
import { readCatalogs } from "../catalog/read-catalog.ts";
import { RENDER_DEFAULTS } from "../defaults.ts";
import { type ChosenModel, ModelChooser, type ModelOverrides } from "../models/model-chooser.ts";
import { readConfig } from "../models/model-table.ts";
import { loadPrompts, refuseImpossible, selectPrompts } from "../prompts/load-prompts.ts";
import { strictRule, systemPrompt } from "../prompts/system-prompt.ts";
import { createTask, type Task } from "../prompts/task.ts";
import { refuseOtherCatalogs } from "../prompts/upstream-case.ts";
import { A2UI_RUN, type A2uiRecord } from "../record.ts";
import { safeName } from "../../base/safe-name.ts";
import type { Protocol } from "../versions/protocol.ts";
import { DEFAULT_PROTOCOL, requiredProtocol } from "../versions/protocols.ts";
import { gradingInstructions } from "./requests.ts";
import { type EvalSettings, regradeSettings, savedSettings } from "./settings.ts";

/** The options of `runEval` and `estimateEval`. Each matches the `a2ui-eval` flag of the same name. */
export interface EvalOptions extends ModelOverrides, PaidRunOptions {
  /** The folder of the store. */
  store: string;
  /** Variables with keys and base URLs, which override `./.env`. @default process.env */
  env?: Variables;
  /** The models to test. @default every current model that has a key */
  model?: string[];
  /** The prompts' names, or prefixes of them. @default every prompt */
  prompt?: string[];
  /** How many replies to request for each prompt. @default 1 */
  runsPerPrompt?: number;
  /** The grader. @default a mid-priced model of the first provider that has a key */
  evalModel?: string;
  /** Whether to grade the replies. @default true */
  grade?: boolean;
  /** The path of a JSON file of extra models and rate limits. */
  config?: string;
  /** The path of a file of prompts. @default the built-in prompts */
  promptsFile?: string;
  /** The path of a text that replaces the default rules in the system prompt. */
  systemPromptFile?: string;
  /** The paths of custom catalogs. @default the basic catalog */
  catalog?: string | string[];
  /** The version of A2UI to ask for. @default "0.9" */
  protocol?: string;
  /** Adds the SDK's rules on orphans and nesting. @default false */
  strict?: boolean;
  /** How many times to send a model its validation errors and request a fix. @default 0 */
  repairRetries?: number;
  /** Renders each valid reply, and shows the PNGs to the grader. @default false */
  render?: boolean;
  /** The path of Chromium or Chrome. @default UIEVAL_BROWSER, or an installed browser */
  browser?: string;
  /** The width of a render, in pixels. @default 640 */
  width?: number;
  /** The output folder. @default "results/output-<model>" or "results/output-combined" */
  results?: string;
  /** Removes the files that earlier runs wrote to the output folder. @default false */
  cleanResults?: boolean;
  /** Checks and grades the saved replies of `run` again, without generating any. @default false */
  regrade?: boolean;
  /** The time limit for one call, in seconds. @default 300 */
  timeout?: number;
  /** How many times to retry a call after a provider's transient error. */
  maxRetries?: number;
}

/** One reply to request: a model, a prompt and the index of the repeat. */
export interface EvalItem {
  model: string;
  /** The prompt's name. */
  id: string;
  repeat: number;
  task: Task;
  /** The item's stored record. Set only under `resume` or `regrade`. */
  saved?: A2uiRecord;
  /** What `saved` needs before it counts: new checks, which are free, or new checks and a new grade. */
  update?: "recheck" | "regrade";
  /** Without `resume` or `regrade`: the stored reply to keep if the new request fails. */
  earlier?: A2uiRecord;
}

/** What a run is going to do. */
export interface EvalPlan {
  run: PaidRun<A2uiRecord>;
  listing: PaidListing<EvalItem>;
  settings: EvalSettings;
  /** The items of this shard. */
  items: EvalItem[];
  /** The models under test. Empty for a regrade. */
  subjects: ChosenModel[];
  grader: ChosenModel | null;
  environment: Environment;
  protocol: Protocol;
  /** The system prompt that all requests share. */
  system: string;
  resultsDir: string;
}

const MAX_ITEMS = 1_000_000;

/** Reads and checks everything that a run needs, without writing anything. A `dryRun` needs no key. */
export async function planEval(options: EvalOptions, { dryRun = false } = {}): Promise<EvalPlan> {
  const { reporter = SILENT, regrade, shard = WHOLE_RUN } = options;
  refuseConflictingOptions(options);
  const run = new PaidRun(A2UI_RUN, options);
  const saved = regrade ? await savedSettings(run, options.store) : null;

  const protocol = requiredProtocol(options.protocol ?? saved?.protocol) ?? DEFAULT_PROTOCOL;
  const strict = options.strict ?? saved?.strict ?? false;
  const customCatalogs = await readCatalogs(options.catalog, protocol);
  const catalogs = customCatalogs.length > 0 ? customCatalogs : officialCatalogs(protocol).slice(0, 1);
  const rules = options.systemPromptFile === undefined ? undefined : await readText(options.systemPromptFile);
  const shared = systemPrompt(catalogs, rules);
  const config = await readConfig(options.config);
  const environment = await loadEnvironment(options.env ?? process.env);
  const chooser = new ModelChooser(config, options, environment);
  const prompts = await loadPrompts(options.promptsFile, protocol);
  const needsKey = !dryRun;
  const subjects = regrade ? [] : chooser.subjects(options.model ?? [], { needsKey, reporter });
  const grader = options.grade === false ? null : chooser.grader(options.evalModel, subjects, { needsKey });

  const judging = {
    protocol: protocol.name,
    snapshot: protocol.snapshot,
    strict,
    catalog_sha256: sha256(catalogs.map(({ schema }) => JSON.stringify(schema)).join()),
    grader: grader && { ...pinModel(grader), instructions_sha256: sha256(gradingInstructions(protocol)) },
    render_width: options.render ? options.width ?? RENDER_DEFAULTS.width : null,
  };
  const settings: EvalSettings = saved ? regradeSettings(saved, judging, prompts, options) : {
    models: subjects.map(pinModel).sort((a, b) => a.name < b.name ? -1 : 1),
    prompts: selectPrompts(prompts, options.prompt ?? []),
    runs_per_prompt: options.runsPerPrompt ?? 1,
    repair_retries: options.repairRetries ?? 0,
    system_prompt_sha256: sha256(shared),
    ...judging,
  };
  refuseOtherCatalogs(settings.prompts, protocol, { hasCustom: customCatalogs.length > 0 });
  refuseImpossible(settings.prompts, catalogs);

  const validation = { protocol: protocol.name, strict, catalog: customCatalogs };
  const all = listItems(settings, settings.prompts.map((prompt) => createTask(prompt, validation, reporter)));
  const items = takeShard(all, shard);
  const listing = { shard, items, settings, list: listName(all) };
  const folder = settings.models.length === 1 ? safeName(settings.models[0].name) : "combined";
  const resultsDir = options.results ||
    join("results", `output-${folder}${protocol === DEFAULT_PROTOCOL ? "" : `-v${protocol.name}`}`);
  const system = strict && rules === undefined ? shared + strictRule(protocol) : shared;
  return { run, listing, settings, items, subjects, grader, environment, protocol, system, resultsDir };
}

function refuseConflictingOptions({ run, resume, regrade, grade, model, evalModel }: EvalOptions): void {
  const conflict = [
    regrade && run === undefined && "--regrade needs the run's name: pass --run NAME",
    model?.some((name) => name.includes(",")) && "--model takes one name: repeat the flag for several",
    resume && regrade && "--regrade restarts the grading, and --resume continues it: pass only one of them",
    grade === false && evalModel !== undefined && "--eval-model cannot be used with --no-grade: drop one",
  ].find(Boolean);
  if (conflict) throw new ValidationError(conflict);
}

function pinModel({ model: { name, provider }, maxTokens, reasoningEffort }: ChosenModel) {
  return { name, provider, max_tokens: maxTokens, reasoning_effort: reasoningEffort ?? null };
}

function listItems({ models, runs_per_prompt }: EvalSettings, tasks: Task[]): EvalItem[] {
  if (models.length * tasks.length * runs_per_prompt > MAX_ITEMS) {
    throw new ValidationError(`a run is over the limit of ${MAX_ITEMS} replies: lower --runs-per-prompt`);
  }
  // Ordering by model gives each shard an even share of every model's items, to match its share of the rate limits.
  const repeats = [...Array(runs_per_prompt).keys()];
  return models.flatMap(({ name: model }) =>
    repeats.flatMap((repeat) => tasks.map((task) => ({ model, id: task.prompt.name, repeat, task })))
  );
}
