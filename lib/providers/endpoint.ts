import { AuthenticationError, ValidationError } from "../base/errors.ts";
import type { Environment, Variables } from "./environment.ts";
import type { ProviderName } from "./provider-names.ts";

/** Where a provider is reached. Only `baseUrl` may be written down. */
export interface Endpoint {
  baseUrl: string;
  /** Null only for a compatible server. */
  key: string | null;
}

export interface EndpointOptions {
  /** Overrides the provider's base URL variable. */
  apiBase?: string;
  /** Overrides the provider's key variables. */
  apiKey?: string;
}

/** Each provider's variables, the key that wins first, and its own address. */
export const SOURCES: Record<ProviderName, { keys: string[]; url: string; home?: string }> = {
  openai: { keys: ["OPENAI_API_KEY"], url: "OPENAI_BASE_URL", home: "https://api.openai.com/v1" },
  anthropic: {
    keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    url: "ANTHROPIC_BASE_URL",
    home: "https://api.anthropic.com",
  },
  gemini: {
    keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    url: "GOOGLE_GEMINI_BASE_URL",
    home: "https://generativelanguage.googleapis.com",
  },
  "openai-compatible": { keys: ["OPENAI_API_KEY"], url: "OPENAI_BASE_URL" },
};

/** Whether the provider has a key, or needs none. */
export function hasKey(provider: ProviderName, { real, dotenv }: Environment): boolean {
  return provider === "openai-compatible" || firstOf(SOURCES[provider].keys, real, dotenv) !== undefined;
}

/** The provider's base URL: the flag's, the real environment's, `.env`'s, or its own. Needs no key. */
export function resolveBaseUrl(provider: ProviderName, { real, dotenv }: Environment, apiBase?: string): string {
  const { url, home } = SOURCES[provider];
  const text = apiBase ?? firstOf([url], real, dotenv) ?? home;
  if (text === undefined) {
    throw new ValidationError("an openai-compatible server needs --api-base, such as http://localhost:8000/v1");
  }
  const parsed = URL.canParse(text) ? new URL(text) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password || parsed.search) {
    // The text is not repeated, since it may hold a secret.
    throw new ValidationError(
      `${apiBase === undefined ? url : "--api-base"} must be an http:// or https:// URL with no user name or query`,
    );
  }
  const base = parsed.origin + parsed.pathname.replace(/\/+$/, "");
  // These two SDKs add the version themselves.
  return provider === "anthropic" || provider === "gemini" ? base.replace(/\/v1(beta)?$/, "") : base;
}

/**
 * The base URL, and the key that may go there. A URL that only `.env` names gets no key but that file's own: otherwise
 * a cloned repository could collect the keys of whoever runs in it.
 */
export function resolveEndpoint(
  provider: ProviderName,
  environment: Environment,
  { apiBase, apiKey }: EndpointOptions = {},
): Endpoint {
  const { keys, url, home } = SOURCES[provider];
  const { real, dotenv } = environment;
  const baseUrl = resolveBaseUrl(provider, environment, apiBase);
  const trusted = apiBase !== undefined || firstOf([url], real) !== undefined || baseUrl === home;
  const usersKey = apiKey?.trim() || firstOf(keys, real, dotenv);
  const key = trusted ? usersKey : firstOf(keys, dotenv);
  if (key !== undefined && !/^[!-~]+$/.test(key)) {
    throw new AuthenticationError(`${keys[0]} holds a space or a character that no key has: copy the key again`);
  }
  if (key !== undefined || provider === "openai-compatible") return { baseUrl, key: key ?? null };
  if (usersKey === undefined) {
    throw new AuthenticationError(`no key for ${provider}: set ${keys[0]} in the environment or in ./.env`);
  }
  throw new ValidationError(
    `./.env sets ${url} to ${baseUrl}, and a key from outside that file is not sent there. ` +
      `If you trust that address, pass it as --api-base or export ${url}; otherwise remove it from ./.env`,
  );
}

function firstOf(names: string[], ...sources: Variables[]): string | undefined {
  return names.flatMap((name) => sources.map((source) => source[name]?.trim())).find(Boolean);
}
