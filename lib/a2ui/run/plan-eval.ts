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
import { type Task, taskOf } from "../prompts/task.ts";
import { refuseOtherCatalogs } from "../prompts/upstream-case.ts";
import { A2UI_RUN, type A2uiRecord } from "../record.ts";
import { safeName } from "../../base/safe-name.ts";
import type { Protocol } from "../versions/protocol.ts";
import { DEFAULT_PROTOCOL, requiredProtocol } from "../versions/protocols.ts";
import { gradingInstructions } from "./requests.ts";
import { type EvalSettings, regradeSettings, savedSettings } from "./settings.ts";

/** The options of an `a2ui-eval` run. Each is the flag of that name; files are given by path. */
export interface EvalOptions extends ModelOverrides, PaidRunOptions {
  store: string;
  /** Where keys and base URLs are looked for before `./.env`; by default, the process's environment. */
  env?: Variables;
  /** By default, every known model that has a key. */
  model?: string[];
  /** Names or their prefixes; by default, every prompt. */
  prompt?: string[];
  runsPerPrompt?: number;
  evalModel?: string;
  /** False skips grading. */
  grade?: boolean;
  config?: string;
  promptsFile?: string;
  systemPromptFile?: string;
  catalog?: string | string[];
  /** The version of A2UI to ask for, such as `1.0`; by default, 0.9. */
  protocol?: string;
  strict?: boolean;
  /** How often an invalid reply is answered with its errors, and asked for again. */
  repairRetries?: number;
  render?: boolean;
  browser?: string;
  width?: number;
  results?: string;
  cleanResults?: boolean;
  regrade?: boolean;
  /** Seconds for one call. */
  timeout?: number;
  maxRetries?: number;
}

/** One run of one prompt on one model. */
export interface EvalItem {
  model: string;
  /** The prompt's name. */
  id: string;
  repeat: number;
  task: Task;
  /** Its record from before, under `resume` or `regrade`. */
  saved?: A2uiRecord;
  /** What that record needs before it counts: its checks again, which are free, or those and a new grade. */
  update?: "recheck" | "regrade";
  /** Otherwise, the reply that stands if asking again fails. */
  earlier?: A2uiRecord;
}

/** What a run is going to do. */
export interface EvalPlan {
  run: PaidRun<A2uiRecord>;
  listing: PaidListing<EvalItem>;
  settings: EvalSettings;
  /** This shard's. */
  items: EvalItem[];
  /** The models that generate; none for a regrade. */
  subjects: ChosenModel[];
  grader: ChosenModel | null;
  environment: Environment;
  protocol: Protocol;
  system: string;
  resultsDir: string;
}

const MAX_ITEMS = 1_000_000;

/** Reads and checks all that a run needs, and writes nothing. A `dryRun` needs no key. */
export async function planEval(options: EvalOptions, { dryRun = false } = {}): Promise<EvalPlan> {
  const { reporter = SILENT, regrade, shard = WHOLE_RUN } = options;
  refuseClashes(options);
  const run = new PaidRun(A2UI_RUN, options);
  const saved = regrade ? await savedSettings(run, options.store) : null;

  const protocol = requiredProtocol(options.protocol ?? saved?.protocol) ?? DEFAULT_PROTOCOL;
  const strict = options.strict ?? saved?.strict ?? false;
  const own = await readCatalogs(options.catalog, protocol);
  const catalogs = own.length > 0 ? own : officialCatalogs(protocol).slice(0, 1);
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
  refuseOtherCatalogs(settings.prompts, protocol, { hasOwn: own.length > 0 });
  refuseImpossible(settings.prompts, catalogs);

  const validation = { protocol: protocol.name, strict, catalog: own };
  const all = listItems(settings, settings.prompts.map((prompt) => taskOf(prompt, validation, reporter)));
  const items = takeShard(all, shard);
  const listing = { shard, items, settings, list: listName(all) };
  const folder = settings.models.length === 1 ? safeName(settings.models[0].name) : "combined";
  const resultsDir = options.results ||
    join("results", `output-${folder}${protocol === DEFAULT_PROTOCOL ? "" : `-v${protocol.name}`}`);
  const system = strict && rules === undefined ? shared + strictRule(protocol) : shared;
  return { run, listing, settings, items, subjects, grader, environment, protocol, system, resultsDir };
}

function refuseClashes({ run, resume, regrade, grade, model, evalModel }: EvalOptions): void {
  const clash = [
    regrade && run === undefined && "--regrade needs the run's name: pass --run NAME",
    model?.some((name) => name.includes(",")) && "--model takes one name: repeat the flag for several",
    resume && regrade && "--regrade starts the grading afresh, and --resume carries on with it: pass one of them",
    grade === false && evalModel !== undefined && "--eval-model names a grader, and --no-grade wants none: drop one",
  ].find(Boolean);
  if (clash) throw new ValidationError(clash);
}

function pinModel({ model: { name, provider }, maxTokens, reasoningEffort }: ChosenModel) {
  return { name, provider, max_tokens: maxTokens, reasoning_effort: reasoningEffort ?? null };
}

function listItems({ models, runs_per_prompt }: EvalSettings, tasks: Task[]): EvalItem[] {
  if (models.length * tasks.length * runs_per_prompt > MAX_ITEMS) {
    throw new ValidationError(`that is over the limit of ${MAX_ITEMS} replies to a run: lower --runs-per-prompt`);
  }
  // Each model's items lie together, so every shard gets its share of each, to go with its share of the limits.
  return models.flatMap(({ name: model }) =>
    Array.from(
      { length: runs_per_prompt },
      (_, repeat) => tasks.map((task) => ({ model, id: task.prompt.name, repeat, task })),
    ).flat()
  );
}
