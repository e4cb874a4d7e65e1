import { ValidationError } from "../base/errors.ts";
import { ANTHROPIC } from "./anthropic/provider.ts";
import { AZURE } from "./azure/provider.ts";
import { BEDROCK } from "./bedrock/provider.ts";
import { GEMINI } from "./gemini/provider.ts";
import { OPENAI_COMPATIBLE } from "./openai-compatible/provider.ts";
import { OPENAI } from "./openai/provider.ts";
import type { Cloud, Provider } from "./provider.ts";
import { VERTEX } from "./vertex/provider.ts";

const DEFINITIONS = {
  openai: OPENAI,
  anthropic: ANTHROPIC,
  gemini: GEMINI,
  azure: AZURE,
  bedrock: BEDROCK,
  vertex: VERTEX,
  "openai-compatible": OPENAI_COMPATIBLE,
};

export type ProviderName = keyof typeof DEFINITIONS;
export const PROVIDERS: Record<ProviderName, Provider> = DEFINITIONS;
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];

/** The model makers' own APIs, which have a fixed URL and need a key. */
export const HOSTED_PROVIDERS = PROVIDER_NAMES.filter((name) => typeof PROVIDERS[name].defaultUrl === "string");

export const CLOUD_PROVIDERS = PROVIDER_NAMES.filter(cloudOf);

/** Returns a cloud's description, or undefined if the provider is not a cloud. */
export function cloudOf(provider: ProviderName): Cloud | undefined {
  const { models } = PROVIDERS[provider];
  return "makerOf" in models ? models : undefined;
}

/** Returns the function that loads a provider's batch API. Throws a ValidationError if it has none. */
export function requireBatchApi(provider: ProviderName): NonNullable<Provider["batch"]> {
  const { batch } = PROVIDERS[provider];
  if (batch) return batch;
  throw new ValidationError(
    `${provider}'s batch API is not supported: use \`uieval judge --requests FILE\`, which makes live calls`,
  );
}
