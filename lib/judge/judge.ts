import process from "node:process";
import { AuthenticationError, ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import {
  type Endpoint,
  type EndpointOptions,
  type Environment,
  loadEnvironment,
  resolveEndpoint,
  type Variables,
} from "../providers/endpoint.ts";
import type { Model } from "../providers/model.ts";
import { type PriceOverrides, pricingOf } from "../providers/prices.ts";
import { ProviderError } from "../providers/provider-error.ts";
import { LimitedModel } from "../ratelimit/limited-model.ts";
import { type StopOptions, stopping } from "../run/stop.ts";
import { type AnswerOptions, resolveFormat } from "./answers/format.ts";
import { UnsendableImage } from "./image-file.ts";
import { modelRequestOf, planTasks, type Task } from "./plan.ts";
import { errorResult, type JudgeResult, verdictResult } from "./record.ts";
import { type ModelOptions, resolveSettings } from "./settings.ts";

export interface JudgeOptions extends ModelOptions, AnswerOptions, EndpointOptions, PriceOverrides, StopOptions {
  /** Seconds for one try. Default 120. */
  timeout?: number;
  /** Further tries after a transient error. Default 5. */
  maxRetries?: number;
  /** Where keys and base URLs are looked for before `./.env`. Default: the process's environment. */
  env?: Variables;
  reporter?: Reporter;
}

/**
 * Sends `prompt` as the only text, with the bytes of one image or several, and parses the verdict. Nothing is cached
 * or stored. A missing image or a failed call gives a result with an `error`.
 *
 * @throws {ValidationError} For a bad argument.
 * @throws {AuthenticationError} If the key is missing or refused.
 *
 * @example
 * const { answer } = await judge("page.png", "Is any text clipped? Answer yes or no.", { model: "gpt-6-luna" });
 */
export async function judge(image: string | string[], prompt: string, options: JudgeOptions): Promise<JudgeResult> {
  const settings = resolveSettings(options);
  const format = resolveFormat(options);
  const images = [image].flat();
  if (images.length === 0 || !images.every((path) => typeof path === "string")) {
    throw new ValidationError("image: expected a path, or a list of paths");
  }
  if (typeof prompt !== "string" || prompt.trim() === "") throw new ValidationError("prompt: expected some text");
  const endpoint = await endpointFor(settings.model, options);
  const [task] = await planTasks([{ id: images.join(" "), images, prompt, meta: {} }], settings, { format });
  const pricing = pricingOf(settings.model, { priceIn: options.priceIn, priceOut: options.priceOut });
  // With no store to save the reply in, there is little to wait for.
  const stop = stopping({ signal: options.signal, grace: options.grace ?? 2 });
  try {
    const model = await LimitedModel.open(settings.model, endpoint, { ...options, ...stop, pricing });
    stop.signal.throwIfAborted();
    return await judgeTask(task, model);
  } catch (error) {
    throw asKeyError(error);
  } finally {
    stop.release();
  }
}

/** The base URL and key that some options lead to. */
export async function endpointFor(
  { provider, id }: Pick<Model, "provider"> & Partial<Model>,
  options: Pick<JudgeOptions, "env" | "apiBase" | "apiKey">,
): Promise<Endpoint> {
  return resolveEndpoint(provider, await environmentOf(options), options, id);
}

export function environmentOf({ env = process.env }: Pick<JudgeOptions, "env">): Promise<Environment> {
  return loadEnvironment(env);
}

/** Turns a refused key into the AuthenticationError that a missing one is. Any other error stays. */
export function asKeyError(error: unknown): unknown {
  return error instanceof ProviderError && error.code === "auth" ? new AuthenticationError(error.message) : error;
}

/** Makes one call. An error of that call alone is its result's `error`; one that ends the run is thrown. */
export async function judgeTask(task: Task, model: LimitedModel): Promise<JudgeResult> {
  if (task.error) return errorResult(task, task.error);
  try {
    const reply = await model.call(await modelRequestOf(task));
    return verdictResult(task, reply, reply.costUsd);
  } catch (error) {
    const isOwn = error instanceof UnsendableImage || (error instanceof ProviderError && !error.fatal);
    if (isOwn) return errorResult(task, error);
    throw error;
  }
}
