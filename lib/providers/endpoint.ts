import { AuthenticationError, ValidationError } from "../base/errors.ts";
import { type Environment, findSetting, type Setting } from "./environment.ts";
import { type ProviderName, PROVIDERS } from "./providers.ts";

export { loadEnvironment, parseDotenv } from "./dotenv.ts";
export type { Environment, Variables } from "./environment.ts";

/** Where a provider is reached. Only `baseUrl` may be written down. */
export interface Endpoint {
  baseUrl: string;
  /** Null for a compatible server that has none, and for a provider that signs in without one. */
  key: string | null;
  /** The variable that holds the key, unless the caller gave it. */
  keySource?: Setting;
  /** The version of the API that the user chose, where the provider has several. */
  apiVersion?: string;
  /** Where a cloud finds its other settings. */
  environment: Environment;
}

export interface EndpointOptions {
  /** Overrides the provider's base URL variable. */
  apiBase?: string;
  /** Overrides the provider's key variables. */
  apiKey?: string;
}

interface Address extends Pick<Endpoint, "baseUrl" | "apiVersion"> {
  /** The variable that gave it. */
  source?: Setting;
}

/** Whether the provider has a key, or needs none. */
export function hasKey(provider: ProviderName, environment: Environment): boolean {
  const { home, signsInWith } = PROVIDERS[provider];
  return !home || findKey(provider, environment) !== undefined || signsInWith?.(environment) !== undefined;
}

/** The provider's base URL: the flag's, the real environment's, `.env`'s, or its own for this model. Needs no key. */
export function resolveBaseUrl(
  provider: ProviderName,
  environment: Environment,
  apiBase?: string,
  modelId = "",
): string {
  return resolveAddress(provider, environment, apiBase, modelId).baseUrl;
}

/**
 * The base URL, and the key that may go there. A URL that only `.env` names gets no key but that file's own: otherwise
 * a cloned repository could collect the keys of whoever runs in it.
 */
export function resolveEndpoint(
  provider: ProviderName,
  environment: Environment,
  { apiBase, apiKey }: EndpointOptions = {},
  modelId = "",
): Endpoint {
  const { keys, home, signsInWith } = PROVIDERS[provider];
  const { source, ...address } = resolveAddress(provider, environment, apiBase, modelId);
  const isTrusted = !source?.isFromDotenv || address.baseUrl === home;
  const givenKey = apiKey?.trim() || undefined;
  const signsIn = givenKey === undefined && signsInWith?.(environment) !== undefined;
  if (signsIn && isTrusted) return { ...address, key: null, environment };

  const usesGivenKey = givenKey !== undefined && isTrusted;
  const allowed = isTrusted ? environment : { ...environment, real: {} };
  const keySource = usesGivenKey || signsIn ? undefined : findKey(provider, allowed);
  const key = usesGivenKey ? givenKey : keySource?.value;
  if (key !== undefined && !/^[!-~]+$/.test(key)) {
    throw new AuthenticationError(
      `${keySource?.name ?? keys[0]} holds a space or a character that no key has: copy the key again`,
    );
  }
  if (key !== undefined || !home) return { ...address, key: key ?? null, keySource, environment };
  if (givenKey === undefined && !hasKey(provider, environment)) {
    throw new AuthenticationError(`no key for ${provider}: ${keyInstructions(provider)}`);
  }
  const { name } = source!;
  throw new ValidationError(
    `./.env sets ${name} to ${address.baseUrl}, and a key from outside that file is not sent there. ` +
      `If you trust that address, pass it as --api-base or export ${name}; otherwise remove it from ./.env`,
  );
}

/** Says how to give a provider its key. */
export function keyInstructions(provider: ProviderName): string {
  const { keys, keyAdvice = keys[0], keyNote } = PROVIDERS[provider];
  return `set ${keyAdvice} in the environment or in ./.env${keyNote ? `. ${keyNote}` : ""}`;
}

/** The provider's order of variables comes first here, and the real environment's priority second. */
function findKey(provider: ProviderName, environment: Environment): Setting | undefined {
  return PROVIDERS[provider].keys.map((name) => findSetting([name], environment)).find(Boolean);
}

function resolveAddress(
  provider: ProviderName,
  environment: Environment,
  apiBase: string | undefined,
  modelId: string,
): Address {
  const { urls, home, versionPath = "", versionVariables } = PROVIDERS[provider];
  const source = apiBase === undefined ? findSetting(urls, environment) : undefined;
  const text = apiBase ?? source?.value ?? (typeof home === "function" ? home(environment, modelId) : home);
  if (text === undefined) {
    throw new ValidationError("an openai-compatible server needs --api-base, such as http://localhost:8000/v1");
  }
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const apiVersion = versionVariables &&
    (url?.searchParams.get("api-version") ?? findSetting(versionVariables, environment)?.value);
  if (versionVariables) url?.searchParams.delete("api-version");
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    // The text is not repeated, since it may hold a secret.
    throw new ValidationError(
      `${source?.name ?? "--api-base"} must be an http:// or https:// URL with no user name or query`,
    );
  }
  return { baseUrl: url.origin + url.pathname.replace(/\/+$/, "").replace(versionPath, ""), apiVersion, source };
}
