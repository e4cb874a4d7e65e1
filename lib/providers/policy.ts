import type { Model } from "./model.ts";
import type { ProviderName } from "./provider-names.ts";
import type { ReasoningEffort } from "./provider.ts";

export interface Policy {
  /** When the model takes a temperature. */
  temperature: "always" | "without-thinking" | "never";
  /** Whether it may spend part of its budget on thinking. */
  thinks: boolean;
  /** Whether a shared prefix is cached only up to a marked breakpoint. */
  cacheBreakpoints?: boolean;
}

/** Safe for any model: an absent temperature is never refused, and an unused budget costs nothing. */
const UNKNOWN: Policy = { temperature: "never", thinks: true };

/** By provider, the families of model ids; the first match wins. */
const POLICIES: Record<ProviderName, [RegExp, Policy][]> = {
  openai: [
    [/^(ft:)?(gpt-3\.5|gpt-4(o|\.1|\.5)?($|[-:])|chatgpt-4o)/, { temperature: "always", thinks: false }],
    [/^gpt-6($|[.-])/, { temperature: "without-thinking", thinks: true, cacheBreakpoints: true }],
    [/^gpt-5\.[6-9]/, { temperature: "never", thinks: true, cacheBreakpoints: true }],
    [/^(gpt-5|o\d)/, { temperature: "never", thinks: true }],
  ],
  // The API version that the SDK speaks refuses a temperature for every Claude model.
  anthropic: [
    [/^claude-([a-z]+-)?[34]($|[.-])/, { temperature: "never", thinks: false }],
    [/^claude-[a-z]+-5($|[.-])/, { temperature: "never", thinks: true }],
  ],
  gemini: [
    [/^gemini-(1\.5|2\.0|2\.5-flash-lite)/, { temperature: "always", thinks: false }],
    [/^gemini-2\.5/, { temperature: "always", thinks: true }],
    // Google advises against setting a temperature from Gemini 3 on.
    [/^gemini-[34]($|[.-])/, { temperature: "never", thinks: true }],
  ],
  // Self-hosted models often have a context too short for the larger budget.
  "openai-compatible": [
    [/think|reason|qwen-?3|qwq|qvq|\br1\b|gpt-(oss|5|6)|\bo\d\b|gemini-(2\.5|3|4)|claude-[a-z]+-5|glm-4\.\dv/, {
      temperature: "always",
      thinks: true,
    }],
    [/^/, { temperature: "always", thinks: false }],
  ],
};

export function policyOf({ provider, id }: Model): Policy {
  return POLICIES[provider].find(([family]) => family.test(id.toLowerCase()))?.[1] ?? UNKNOWN;
}

/** The budget for a verdict: thinking is paid from it too. */
export function autoMaxTokens(model: Model): number {
  return policyOf(model).thinks ? 8000 : 300;
}

/** 0 for a model that takes a temperature, else none. */
export function defaultTemperature(model: Model, effort?: ReasoningEffort): 0 | undefined {
  const { temperature } = policyOf(model);
  return temperature === "always" || (temperature === "without-thinking" && effort === "none") ? 0 : undefined;
}
