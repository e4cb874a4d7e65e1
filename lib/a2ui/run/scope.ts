import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import type { RunRecord } from "../../store/records.ts";
import { pinnedPrompt, type Prompt } from "../prompts/prompt.ts";

/** What a run covers. Unlike its other settings, these may change when the run is resumed. */
export interface Scope {
  models: string[];
  /** The prompts, by name. */
  prompts: Map<string, Prompt>;
  runsPerPrompt: number;
  repairRetries: number;
}

const scopeSettings = z.object({
  models: z.array(z.object({ name: z.string() })),
  prompts: z.array(pinnedPrompt),
  runs_per_prompt: z.number(),
  repair_retries: z.number(),
}).transform(({ models, prompts, runs_per_prompt, repair_retries }): Scope => ({
  models: models.map(({ name }) => name),
  prompts: new Map(prompts.map((prompt) => [prompt.name, prompt])),
  runsPerPrompt: runs_per_prompt,
  repairRetries: repair_retries,
}));

/** A cache, because the scope of a run record is needed once for each of its results. */
const scopes = new WeakMap<object, Scope | undefined>();

/** Returns the scope of a run record or a listing, or undefined if its settings can't be read. */
export function scopeOf(source: Pick<RunRecord, "settings"> | undefined): Scope | undefined {
  if (!source) return undefined;
  if (!scopes.has(source)) scopes.set(source, scopeSettings.safeParse(migrateA2uiSettings(source.settings)).data);
  return scopes.get(source);
}

/** Whether two prompts have the same turns and system prompt. */
export function isSameWording(a: Prompt, b: Prompt): boolean {
  return a.prompt === b.prompt && a.system_prompt === b.system_prompt && isDeepStrictEqual(a.history, b.history);
}

/** Whether two prompts produce the same request, so that a reply to one is valid for the other. */
export function isSameRequest(a: Prompt, b: Prompt): boolean {
  return isSameWording(a, b) && isDeepStrictEqual(a.surfaces, b.surfaces);
}

/** Whether two prompts have the same request, expectations and target. */
export function isSamePrompt(a: Prompt, b: Prompt): boolean {
  if (a === b) return true;
  return isSameRequest(a, b) && a.target === b.target && isDeepStrictEqual(a.expect, b.expect);
}
