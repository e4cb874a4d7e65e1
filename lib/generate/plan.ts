// Decides a run's calls, round by round, and what they would cost.

import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { sha256 } from "../base/sha256.ts";
import { withoutThinking } from "../base/thinking.ts";
import type { BatchRunOptions } from "../calls/batch/batch-run.ts";
import { estimateCall } from "../calls/call.ts";
import type { CallPlan } from "../calls/call-run.ts";
import type { LiveOptions } from "../calls/live.ts";
import { type SelectOptions, selectRequests } from "../calls/select.ts";
import { pinSettings } from "../calls/settings.ts";
import { templateNames, withImages } from "../calls/template.ts";
import { isStepsName } from "../inputs/column-names.ts";
import { type DataOptions, type DataRow, readDataRows } from "../inputs/data-rows.ts";
import type { TokenEstimate } from "../providers/tokens.ts";
import { makeUsage } from "../providers/usage.ts";
import type { RenderOptions } from "../render/settings.ts";
import { DEFAULT_TIMEOUT_SECONDS, MAX_REPEAT, MAX_REVISE } from "./defaults.ts";
import { REVISION } from "./examples.ts";
import { type Generated, readReply } from "./record.ts";
import type { Feedback, Renders } from "./renders.ts";
import type { GenerateCall } from "./run.ts";
import { generationSettings } from "./settings.ts";
import {
  chooseTemplate,
  prepareTasks,
  type PromptOptions,
  readPrompt,
  type Task,
  TASK_FIELDS,
  taskHash,
} from "./tasks.ts";

/** Options for {@link generate}. It needs `model`, `store`, and either `gtDir` or `tasks`. */
export interface GenerateOptions
  extends Omit<DataOptions, "env">, PromptOptions, SelectOptions, LiveOptions, Omit<BatchRunOptions, "manifestPath"> {
  /** The folder of records, in which every reply is saved as it arrives. */
  store: string;
  /** How many candidates to request for each id. If it is given, the default temperature is 0.8. @default 1 */
  repeat?: number;
  /** How many further rounds to run, each of which shows the model its last code and that code's render. @default 0 */
  revise?: number;
  /** Use the provider's batch API, at about half the price. @default false */
  batch?: boolean;
  /** How to render ground truths that are code, and replies that are to be revised. */
  render?: RenderOptions;
}

/** The first round of a run. Its `listing` lists the calls of all rounds, so that the run is unfinished until the last. */
export interface GeneratePlan extends CallPlan<GenerateCall> {
  revise: number; /** This process's rows of the data. */
  rows: DataRow[]; /** The ids of the other shards. */
  otherIds: Set<string>;
}

/** Reads and checks the inputs, and lists the first round's calls. Nothing is sent, and no key is needed. */
export async function planGeneration(options: GenerateOptions, renders: Renders): Promise<GeneratePlan> {
  const { repeat = 1, revise = 0, systemFile } = options;
  for (
    const [flag, value, min, max] of [["repeat", repeat, 1, MAX_REPEAT], ["revise", revise, 0, MAX_REVISE]] as const
  ) {
    if (Number.isInteger(value) && value >= min && value <= max) continue;
    throw new ValidationError(`--${flag} ${value}: expected a whole number from ${min} to ${max}`);
  }
  const system = systemFile === undefined ? undefined : await readText(systemFile, { verbatim: true });
  const settings = generationSettings(options, system);
  const model = settings.model.name;
  const given = await readPrompt(options);
  const { rows, caveats } = await readDataRows(options, {
    names: given === undefined ? TASK_FIELDS : templateNames(given),
  });
  for (const caveat of caveats) options.reporter?.log("warn", caveat);
  const template = chooseTemplate(given, options, rows);
  const { picked, ours, inOtherShards, shard, sample } = selectRequests(rows, repeat * (revise + 1), options);
  const tasks = await prepareTasks(ours, template, { model: settings.model, renders }, options);

  const calls = tasks.flatMap((task) => {
    const images = task.image ? [task.image] : [];
    const shared = { parts: withImages(task.prompt, images), imageHashes: images.map(({ sha256 }) => sha256) };
    const first = { id: task.id, model, round: 0, settings, task, promptHash: taskHash(task), error: null, ...shared };
    return Array.from({ length: repeat }, (_, repeat): GenerateCall => ({ ...first, repeat }));
  });
  const rounds = Array.from({ length: revise + 1 }, (_, round) => round);
  const listing = {
    shard,
    items: calls.flatMap(({ id, repeat }) => rounds.map((round) => ({ id, model, repeat, round }))),
    settings: {
      model,
      ...pinSettings(settings),
      template_sha256: sha256(template),
      system_sha256: system === undefined ? null : sha256(system),
      repeat,
      revise,
      has_steps: options.tasks !== undefined && rows.some(({ values }) => Object.keys(values).some(isStepsName)),
    },
    list: sha256(JSON.stringify([picked.map(({ id }) => id), repeat, revise])),
    prompts: system === undefined ? [template] : [template, system],
    caveats,
    sample,
  };
  return { settings, calls, listing, revise, rows: ours, otherIds: new Set(inOtherShards.map(({ id }) => id)) };
}

/** The options for the calls themselves. A stored reply is always reused, so that a run never pays twice by accident. */
export function callOptions(options: GenerateOptions & { run: string }) {
  return { ...options, timeout: options.timeout ?? DEFAULT_TIMEOUT_SECONDS, resume: true };
}

/** Identifies the revision of a reply. It covers the render options, but not the render, which a new browser may change a little. */
export function revisionHash(task: Task, previous: Generated): string {
  return sha256(JSON.stringify([taskHash(task), REVISION, previous.reply_sha256, task.appearance]));
}

/**
 * Makes the call that revises a reply.
 *
 * @param first the candidate's call in the first round
 * @param feedback absent if the revision is already in the store, and so will not be sent
 */
export function revisionCall(first: GenerateCall, previous: Generated, feedback?: Feedback): GenerateCall {
  const call = { ...first, round: previous.round + 1, promptHash: revisionHash(first.task, previous) };
  if (!feedback) return call;
  const lastReply = () => REVISION.beforeReply + withoutThinking(readReply(previous)).trim();
  if (feedback.error !== undefined) {
    const text = () => lastReply() + REVISION.beforeError + feedback.error + REVISION.closing;
    return { ...call, parts: [...first.parts, text], feedback: { error: feedback.error } };
  }
  const parts = [...first.parts, () => lastReply() + REVISION.beforeRender, feedback.image, REVISION.closing];
  return { ...call, parts, feedback: { image: feedback.image.path } };
}

/** Estimates a revision before the reply that it revises exists. The render is taken to be the size of the target. */
export function estimateRevision({ settings, parts, task }: GenerateCall): TokenEstimate {
  const render = task.image ?? { path: "", mime: "", size: { width: 1280, height: 720 }, byteLength: 0, sha256: "" };
  const { expected, ceiling } = estimateCall({ settings, parts: [...parts, render, Object.values(REVISION).join("")] });
  return {
    expected: makeUsage(expected.prompt_tokens + expected.completion_tokens, expected.completion_tokens),
    ceiling: makeUsage(ceiling.prompt_tokens + ceiling.completion_tokens, ceiling.completion_tokens),
  };
}
