import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { autoMaxTokens, defaultTemperature, makerOf, type Model, resolveModel } from "../providers/model.ts";
import { OPENAI } from "../providers/openai/provider.ts";
import { type ProviderName, PROVIDERS } from "../providers/providers.ts";
import type { ModelRequest } from "../providers/request.ts";
import { type AnswerOptions, resolveFormat } from "./answers/format.ts";
import { replySchema } from "./answers/json-schema.ts";
import { IMAGE_DETAILS, REASONING_EFFORTS } from "./defaults.ts";

/** The options that decide what a model is asked. */
export interface ModelOptions {
  /** `openai/…`, `anthropic/…`, `gemini/…`, `azure/…`, `bedrock/…`, `vertex/…`, or a bare name that shows its provider. */
  model: string;
  provider?: ProviderName;
  /** The reply's budget, thinking included. `auto`, the default, is 8000 for a model that thinks and else 300, or 1000 with `structured`. */
  maxTokens?: number | "auto";
  /** By default 0 for a model that takes one, and else not sent. `none` never sends one. */
  temperature?: number | "none";
  /** Only for OpenAI's models, there or in a cloud. */
  reasoningEffort?: typeof REASONING_EFFORTS[number];
  /** Likewise, unless `auto`. */
  imageDetail?: typeof IMAGE_DETAILS[number];
  /** Asks the provider for JSON that fits the `answer` type or the `rubric`; without one, for a plain verdict. */
  structured?: boolean;
}

/** {@link ModelOptions} with the model's policy applied. */
export interface Settings
  extends
    Pick<ModelOptions, "reasoningEffort" | "imageDetail">,
    Pick<ModelRequest, "temperature" | "isTemperatureChosen" | "schema"> {
  model: Model;
  maxTokens: number;
  /** The type that `schema` asks for, in words. */
  schemaType?: string;
}

/** The least automatic budget under a schema. The answer follows the rationale, so a reply that is cut off has none. */
const STRUCTURED_MAX_TOKENS = 1000;

const positive = z.number().positive().optional();
const nonNegative = z.number().nonnegative().optional();

/** What the command line's parsers check, for callers of the library. */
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

/** Throws a ValidationError for a setting that is out of range, or that the provider would ignore. */
export function resolveSettings(options: ModelOptions & AnswerOptions): Settings {
  const [issue] = optionTypes.safeParse(options).error?.issues ?? [];
  if (issue) throw new ValidationError(`${issue.path.join(".") || "options"}: ${issue.message}`);
  const { maxTokens = "auto", temperature, reasoningEffort, imageDetail = "auto", structured } = options;
  const model = resolveModel(options.model, options.provider);
  const { maker, id } = makerOf(model);
  const openaiOnly = reasoningEffort ? "--reasoning-effort" : imageDetail === "auto" ? undefined : "--image-detail";
  if (openaiOnly && maker !== OPENAI) {
    throw new ValidationError(`${openaiOnly} is for native OpenAI models only, not ${model.provider}: leave it out`);
  }
  const format = structured ? resolveFormat(options) : undefined;
  const autoBudget = Math.max(autoMaxTokens(model), structured ? STRUCTURED_MAX_TOKENS : 0);
  return {
    model,
    maxTokens: maxTokens === "auto" ? autoBudget : maxTokens,
    temperature: temperature === "none" ? undefined : temperature ?? defaultTemperature(model, reasoningEffort),
    isTemperatureChosen: temperature !== undefined,
    reasoningEffort,
    imageDetail,
    ...structured && {
      schema: replySchema(format, PROVIDERS[model.provider].schemaLimits(id)),
      schemaType: format?.text ?? "a plain verdict",
    },
  };
}

export type PinnedSettings = Record<string, string | number | boolean | null>;

/** The settings as a run record or a manifest holds them. */
export function pinSettings(settings: Settings): PinnedSettings {
  return {
    provider: settings.model.provider,
    model_id: settings.model.id,
    max_tokens: settings.maxTokens,
    temperature: settings.temperature ?? null,
    reasoning_effort: settings.reasoningEffort ?? null,
    image_detail: settings.imageDetail ?? null,
    // A manifest is named for these settings, so a key that is always present would hide the existing manifests.
    ...settings.schemaType && { structured: settings.schemaType },
  };
}

/** Pinned settings, ready for `differences`, which takes an absent setting for one that is not known. */
export function comparableSettings(pinned: Record<string, unknown>): Record<string, unknown> {
  return { structured: null, ...pinned };
}
