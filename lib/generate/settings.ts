// Which server a model is on, and the request settings that suit writing a page.
import process from "node:process";
import { ValidationError } from "../base/errors.ts";
import type { CallOptions } from "../calls/call.ts";
import { type CallSettings, resolveCallSettings } from "../calls/settings.ts";
import { defaultTemperature, makerOf, type Model, policyOf, resolveModel } from "../providers/model.ts";
import { findPricing } from "../providers/prices.ts";

const PAGE_TOKENS = { usual: 4000, budget: 16_000 };
const THINKING_TOKENS = { usual: 2000, budget: 16_000 };
const SAMPLING_TEMPERATURE = 0.8;
/** The models that reject a budget of a whole page, with the most that they accept. */
const OUTPUT_LIMITS: [RegExp, number][] = [
  [/^(gpt-4(-|$)|gpt-4o-2024-05-13|gpt-3\.5|claude-3-(haiku|sonnet|opus))/, 4096],
  [/^(claude-3-5|gemini-(1\.5|2\.0)|gemma-3)/, 8192],
  [/^(chatgpt-4o|gpt-5[\d.]*-chat)/, 16_384],
];

/** The variable that holds the key of the user's own server. `OPENAI_API_KEY` is never sent to one. */
export const SERVER_KEY = "UIEVAL_SERVER_KEY";

/** Returns the request settings. With several candidates, the default temperature is one at which they differ. */
export function generationSettings(
  options: CallOptions & { repeat?: number; hasKey?: boolean },
  system?: string,
): CallSettings {
  const tokensFor = (model: Model, size: "usual" | "budget") =>
    PAGE_TOKENS[size] + (policyOf(model).thinks ? THINKING_TOKENS[size] : 0);
  const settings = resolveCallSettings(options, (model) => {
    const limit = OUTPUT_LIMITS.find(([family]) => family.test(makerOf(model).id))?.[1] ?? Infinity;
    const greedy = defaultTemperature(model, options.reasoningEffort);
    return {
      maxTokens: Math.min(tokensFor(model, "budget"), limit),
      temperature: greedy === 0 && options.repeat !== undefined ? SAMPLING_TEMPERATURE : greedy,
    };
  });
  const model = options.hasKey === undefined ? settings.model : { ...settings.model, keyVariable: SERVER_KEY };
  return { ...settings, model, system, usualReplyTokens: tokensFor(model, "usual") };
}

/** Returns the options for each of several models. `apiBase` and the prices apply only to the models that need them. */
export function optionsOfModels<Options extends Omit<CallOptions, "model">>(
  names: readonly string[],
  options: Options,
) {
  const models = [...new Set(names)].map((model) => {
    const server = onOwnServer({ ...options, model });
    return {
      given: model,
      server,
      resolved: resolveModel(server?.model ?? model, server?.provider ?? options.provider),
    };
  });
  const takesBase = models.filter(({ given, server }) => server?.model === given);
  const unpriced = models.filter(({ resolved }) => !findPricing(resolved));
  const hosted = models.filter(({ server }) => !server);
  if (
    options.apiBase !== undefined && takesBase.length === 0 &&
    new Set(hosted.map(({ resolved }) => resolved.provider)).size !== 1
  ) {
    throw new ValidationError("cannot tell which model --api-base is for: write that model as NAME@URL instead");
  }
  return models.map((model) => ({
    ...options,
    model: model.given,
    ...takesBase.length > 0 && !takesBase.includes(model) && { apiBase: undefined },
    ...unpriced.length > 0 && !unpriced.includes(model) && { priceIn: undefined, priceOut: undefined },
  }));
}

/**
 * Returns the options for a model on the user's own OpenAI-compatible server, or undefined for any other model. Such a
 * model is written `NAME@URL`, or has a name that implies no provider and is served at `apiBase`.
 */
export function onOwnServer(options: CallOptions) {
  const [, model = options.model, url] = /^(.+?)@(https?:\/\/.*)$/is.exec(options.model) ?? [];
  // OpenAI does not serve its open models, although their names look like its others.
  if (url === undefined && !(/^gpt-oss/.test(model) && options.provider === undefined)) {
    try {
      resolveModel(model, options.provider);
      return undefined;
    } catch (error) {
      if (options.provider !== undefined || !model || /^(azure|bedrock|vertex)\//.test(model)) throw error;
    }
  }
  const apiBase = url ?? options.apiBase;
  if (apiBase === undefined) {
    throw new ValidationError(
      `cannot tell who serves the model ${model}. For your own server, write --model ${
        model.split("@")[0]
      }@http://HOST:PORT/v1 or ` +
        "pass --api-base. For a hosted model, write PROVIDER/NAME, such as openai/gpt-6-luna",
    );
  }
  const key = (options.env ?? process.env)[SERVER_KEY] || undefined;
  // The placeholder keeps the provider's usual variable from being read.
  return { model, provider: "openai-compatible" as const, apiBase, apiKey: key ?? "none", hasKey: key !== undefined };
}
