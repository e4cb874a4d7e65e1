import { type CallSettings, type ModelOptions, resolveCallSettings } from "../calls/settings.ts";
import { autoMaxTokens, defaultTemperature, makerOf } from "../providers/model.ts";
import { PROVIDERS } from "../providers/providers.ts";
import { type AnswerOptions, resolveFormat } from "./answers/format.ts";
import { replySchema } from "./answers/json-schema.ts";

export interface JudgeModelOptions extends ModelOptions, AnswerOptions {
  /** Asks the provider for JSON that fits `answer` or `rubric`, or else for a plain verdict as JSON. @default false */
  structured?: boolean;
}

/** The least default budget for a structured reply. Its answer follows its rationale, so a cut-off reply has no answer. */
const STRUCTURED_MAX_TOKENS = 1000;

/** Returns a judge's request settings. Throws a ValidationError for a bad option. */
export function resolveSettings(options: JudgeModelOptions): CallSettings {
  const settings = resolveCallSettings(options, (model) => ({
    maxTokens: Math.max(autoMaxTokens(model), options.structured ? STRUCTURED_MAX_TOKENS : 0),
    temperature: defaultTemperature(model, options.reasoningEffort),
  }));
  if (!options.structured) return settings;
  const format = resolveFormat(options);
  const limits = PROVIDERS[settings.model.provider].schemaLimits(makerOf(settings.model).id);
  return { ...settings, schema: replySchema(format, limits), schemaType: format?.text ?? "a plain verdict" };
}
