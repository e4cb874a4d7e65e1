export const PROVIDERS = ["openai", "anthropic", "gemini", "openai-compatible"] as const;
export type ProviderName = typeof PROVIDERS[number];
