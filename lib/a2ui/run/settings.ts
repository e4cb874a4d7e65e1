import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import type { PaidRun } from "../../run/paid-run.ts";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import type { RunRecord } from "../../store/records.ts";
import { selectPrompts } from "../prompts/load-prompts.ts";
import { pinnedPrompt, type Prompt } from "../prompts/prompt.ts";
import type { A2uiRecord } from "../record.ts";
import type { EvalOptions } from "./plan-eval.ts";
import { isSameWording } from "./scope.ts";

const modelSettings = z.object({
  name: z.string(),
  provider: z.string(),
  max_tokens: z.number(),
  reasoning_effort: z.string().nullable(),
});

/** The settings that affect a run's results, as its run record stores them. */
const evalSettings = z.object({
  protocol: z.string(),
  /** The package release that the schemas come from. */
  snapshot: z.string(),
  strict: z.boolean(),
  repair_retries: z.number(),
  models: z.array(modelSettings),
  prompts: z.array(pinnedPrompt),
  runs_per_prompt: z.number(),
  system_prompt_sha256: z.string(),
  catalog_sha256: z.string(),
  grader: modelSettings.extend({ instructions_sha256: z.string() }).nullable(),
  /** Null if replies are not rendered. */
  render_width: z.number().nullable(),
});

export type EvalSettings = z.infer<typeof evalSettings>;

/** Returns a run record's settings, or undefined if there is no record or they can't be read. */
export function parseSettings(runRecord: RunRecord | undefined): EvalSettings | undefined {
  return runRecord && evalSettings.safeParse(migrateA2uiSettings(runRecord.settings)).data;
}

/** Reads the settings of a stored run, in order to regrade it. */
export async function savedSettings(run: PaidRun<A2uiRecord>, store: string): Promise<EvalSettings> {
  await run.read();
  if (run.runRecords.length === 0) {
    throw new ValidationError(`the store ${store} has no run ${run.name}: \`uieval stats\` lists them`);
  }
  const settings = parseSettings(run.runRecords.at(-1));
  if (!settings) {
    throw new ValidationError(`the run ${run.name} has settings that this uieval cannot read: choose another --run`);
  }
  return settings;
}

/**
 * Returns a stored run's settings with a new grader and checks. A prompt with unchanged wording takes its checks from
 * `current`. A reworded built-in prompt keeps its stored checks, and a reworded prompt in the user's file is an error.
 */
export function regradeSettings(
  saved: EvalSettings,
  judging: Pick<EvalSettings, "protocol" | "snapshot" | "strict" | "catalog_sha256" | "grader" | "render_width">,
  current: Prompt[],
  { run, model, prompt = [], promptsFile, repairRetries = saved.repair_retries }: EvalOptions,
): EvalSettings {
  if (judging.protocol !== saved.protocol || judging.snapshot !== saved.snapshot) {
    throw new ValidationError(
      `the run ${run} asked for A2UI ${saved.protocol} as in ${saved.snapshot}, so its replies cannot be regraded as ${judging.protocol} from ${judging.snapshot}`,
    );
  }
  if (repairRetries !== saved.repair_retries) {
    throw new ValidationError("--regrade generates nothing: drop --repair-retries");
  }
  if (judging.catalog_sha256 !== saved.catalog_sha256) {
    throw new ValidationError(`the run ${run} was made with another catalog: pass the same --catalog as then, or none`);
  }
  const names = saved.models.map(({ name }) => name);
  const otherModels = model &&
    (model.some((name) => !names.includes(name)) || names.some((name) => !model.includes(name)));
  if (otherModels || selectPrompts(saved.prompts, prompt).length < saved.prompts.length) {
    throw new ValidationError(
      `--regrade covers all of the run ${run}, so that one grader judges it: drop --model and --prompt`,
    );
  }
  const prompts = saved.prompts.map((old) => {
    const now = current.find(({ name }) => name === old.name);
    if (now && isSameWording(now, old)) return now;
    if (!now || promptsFile === undefined) return old;
    throw new ValidationError(
      `${promptsFile}: the prompt ${old.name} is not worded as the run ${run} asked it, so its replies cannot be regraded`,
    );
  });
  return { ...saved, ...judging, prompts };
}
