import { ValidationError } from "../base/errors.ts";
import { asKeyError, type CallOptions, findEndpoint, sendCall } from "../calls/call.ts";
import { findPricing } from "../providers/prices.ts";
import { LimitedModel } from "../ratelimit/limited-model.ts";
import { stopping } from "../run/stop.ts";
import { resolveFormat } from "./answers/format.ts";
import { listCalls } from "./plan.ts";
import { type JudgeResult, judgeResult } from "./record.ts";
import { type JudgeModelOptions, resolveSettings } from "./settings.ts";

/** Options for {@link judge}. Only `model` is required. */
export interface JudgeOptions extends CallOptions, JudgeModelOptions {}

/**
 * Asks a vision model about one or more images, and parses its verdict. The prompt is the only text sent, and the images'
 * bytes are sent unchanged. Nothing is cached or stored.
 *
 * @returns The verdict, with the whole reply, its usage and its cost. A missing image or a failed call sets its `error`.
 * @throws {ValidationError} For a bad argument.
 * @throws {AuthenticationError} If the key is missing or rejected.
 *
 * @example
 * ```ts
 * import { judge } from "uieval";
 *
 * const { answer } = await judge("page.png", "Is any text clipped? Answer yes or no.", { model: "gpt-6-luna" });
 * ```
 */
export async function judge(image: string | string[], prompt: string, options: JudgeOptions): Promise<JudgeResult> {
  const settings = resolveSettings(options);
  const format = resolveFormat(options);
  const images = [image].flat();
  if (images.length === 0 || !images.every((path) => typeof path === "string")) {
    throw new ValidationError("image: expected a path, or a list of paths");
  }
  if (typeof prompt !== "string" || prompt.trim() === "") throw new ValidationError("prompt: expected some text");
  const endpoint = await findEndpoint(settings.model, options);
  const [call] = await listCalls([{ id: images.join(" "), images, prompt, meta: {} }], settings, { format });
  const pricing = findPricing(settings.model, { priceIn: options.priceIn, priceOut: options.priceOut });
  // The grace period is short, because there is no store to save a late reply in.
  const stop = stopping({ signal: options.signal, grace: options.grace ?? 2 });
  try {
    const model = await LimitedModel.open(settings.model, endpoint, { ...options, ...stop, pricing });
    stop.signal.throwIfAborted();
    return judgeResult(call, await sendCall(call, model));
  } catch (error) {
    throw asKeyError(error);
  } finally {
    stop.release();
  }
}
