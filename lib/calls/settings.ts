import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { makerOf, type Model, resolveModel } from "../providers/model.ts";
import { OPENAI } from "../providers/openai/provider.ts";
import type { ProviderName } from "../providers/providers.ts";
import type { ModelRequest } from "../providers/request.ts";
import { IMAGE_DETAILS, REASONING_EFFORTS } from "./defaults.ts";

/** The options that choose a model and its request parameters. */
export interface ModelOptions {
  /** `openai/…`, `anthropic/…`, `gemini/…`, `azure/…`, `bedrock/…`, `vertex/…`, or a bare name such as `gpt-6-luna`. */
  model: string;
  /** The provider that serves the model. @default the one that the model's name implies */
  provider?: ProviderName;
  /**
   * The most tokens that a reply may have, thinking included. For a judge, `auto` is 8000 if the model thinks, and
   * otherwise 300, or 1000 with `structured`.
   *
   * @default "auto"
   */
  maxTokens?: number | "auto";
  /** `none` sends no temperature. @default 0 for a model that takes a temperature */
  temperature?: number | "none";
  /** Only for OpenAI's models, at OpenAI or in a cloud. */
  reasoningEffort?: typeof REASONING_EFFORTS[number];
  /** Only for OpenAI's models. @default "auto" */
  imageDetail?: typeof IMAGE_DETAILS[number];
}

/** {@link ModelOptions} with the defaults filled in. */
export interface CallSettings
  extends
    Pick<ModelOptions, "reasoningEffort" | "imageDetail">,
    Pick<ModelRequest, "system" | "temperature" | "isTemperatureChosen" | "schema"> {
  model: Model;
  maxTokens: number;
  /** The answer type that `schema` asks for, in words. */
  schemaType?: string;
  /** The length of a usual reply, for estimating the cost. Default: that of a verdict. */
  usualReplyTokens?: number;
}

const positive = z.number().positive().optional();
const nonNegative = z.number().nonnegative().optional();

/** Repeats the checks of the command line's parsers, for callers of the library. */
const optionTypes = z.object({
  maxTokens: z.int().positive().or(z.literal("auto")).optional(),
  temperature: nonNegative.or(z.literal("none")),
  reasoningEffort: z.enum(REASONING_EFFORTS).optional(),
  imageDetail: z.enum(IMAGE_DETAILS).optional(),
  structured: z.boolean().optional(),
  timeout: positive,
  grace: nonNegative,
  maxRetries: z.int().nonnegative().optional(),
  priceIn: nonNegative,
  priceOut: nonNegative,
  maxCost: nonNegative,
  pollInterval: positive,
  pollTimeout: nonNegative,
  jobSize: z.int().positive().optional(),
});

/**
 * Checks the options, and fills in the caller's defaults for the model. Throws a ValidationError for a setting that is
 * out of range, or that the provider would ignore.
 */
export function resolveCallSettings(
  options: ModelOptions,
  defaultsFor: (model: Model) => { maxTokens: number; temperature?: number },
): CallSettings {
  const [issue] = optionTypes.safeParse(options).error?.issues ?? [];
  if (issue) throw new ValidationError(`${issue.path.join(".") || "options"}: ${issue.message}`);
  const { maxTokens = "auto", temperature, reasoningEffort, imageDetail = "auto" } = options;
  const model = resolveModel(options.model, options.provider);
  if ((reasoningEffort || imageDetail !== "auto") && makerOf(model).maker !== OPENAI) {
    const flag = reasoningEffort ? "--reasoning-effort" : "--image-detail";
    throw new ValidationError(`${flag} is for native OpenAI models only, not ${model.provider}: leave it out`);
  }
  const defaults = defaultsFor(model);
  return {
    model,
    maxTokens: maxTokens === "auto" ? defaults.maxTokens : maxTokens,
    temperature: temperature === "none" ? undefined : temperature ?? defaults.temperature,
    isTemperatureChosen: temperature !== undefined,
    reasoningEffort,
    imageDetail,
  };
}

export type PinnedSettings = Record<string, string | number | boolean | null>;

/** Returns the settings in the form in which run records and manifests store them. */
export function pinSettings(settings: CallSettings): PinnedSettings {
  return {
    provider: settings.model.provider,
    model_id: settings.model.id,
    max_tokens: settings.maxTokens,
    temperature: settings.temperature ?? null,
    reasoning_effort: settings.reasoningEffort ?? null,
    image_detail: settings.imageDetail ?? null,
    // A manifest's file name is a hash of these settings, so a new key that is always present would hide existing manifests.
    ...settings.schemaType && { structured: settings.schemaType },
  };
}

/** Prepares stored settings for `differences`, which would treat an absent `structured` as unknown rather than as off. */
export function comparableSettings(pinned: Record<string, unknown>): Record<string, unknown> {
  return { structured: null, ...pinned };
}
