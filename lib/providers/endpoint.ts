import { AuthenticationError, ValidationError } from "../base/errors.ts";
import { type Environment, findSetting, type Setting } from "./environment.ts";
import { type ProviderName, PROVIDERS } from "./providers.ts";

export { type Environment, loadEnvironment, type Variables } from "./environment.ts";

/** A provider's address and credentials. Only `baseUrl` is safe to log or store. */
export interface Endpoint {
  baseUrl: string;
  /** Null for a compatible server without a key, and for a provider that signs in another way. */
  key: string | null;
  /** The variable that holds the key. Absent if the caller passed the key. */
  keySource?: Setting;
  /** The API version that the user chose, if the provider has several. */
  apiVersion?: string;
  /** The variables from which a cloud reads its other settings. */
  environment: Environment;
}

export interface EndpointOptions {
  /** Overrides the provider's base URL variable. */
  apiBase?: string;
  /** Overrides the provider's key variables. */
  apiKey?: string;
}

/** Whether the provider has a key, or needs none. */
export function hasKey(provider: ProviderName, environment: Environment): boolean {
  const { defaultUrl, signsInWith } = PROVIDERS[provider];
  return !defaultUrl || findKey(provider, environment) !== undefined || signsInWith?.(environment) !== undefined;
}

/** Returns the base URL from `apiBase`, the environment, `.env` or the provider's default. Needs no key. */
export function resolveBaseUrl(provider: ProviderName, environment: Environment, apiBase?: string, modelId = "") {
  return resolveAddress(provider, environment, apiBase, modelId).baseUrl;
}

/**
 * Returns the base URL and the key that may be sent there. A URL that is set only in `.env` gets only a key from that
 * file. Otherwise a cloned repository could collect the keys of anyone who runs uieval in it.
 */
export function resolveEndpoint(
  provider: ProviderName,
  environment: Environment,
  { apiBase, apiKey }: EndpointOptions = {},
  modelId = "",
): Endpoint {
  const { keys, defaultUrl, signsInWith } = PROVIDERS[provider];
  const { source, ...address } = resolveAddress(provider, environment, apiBase, modelId);
  const isTrusted = !source?.isFromDotenv || address.baseUrl === defaultUrl;
  const givenKey = apiKey?.trim() || undefined;
  const signsIn = givenKey === undefined && signsInWith?.(environment) !== undefined;
  if (signsIn && isTrusted) return { ...address, key: null, environment };

  const usesGivenKey = givenKey !== undefined && isTrusted;
  const allowed = isTrusted ? environment : { ...environment, real: {} };
  const keySource = usesGivenKey || signsIn ? undefined : findKey(provider, allowed);
  const key = usesGivenKey ? givenKey : keySource?.value;
  if (key !== undefined && !/^[!-~]+$/.test(key)) {
    const name = keySource?.name ?? keys[0];
    throw new AuthenticationError(`${name} contains a space or another invalid character: copy the key again`);
  }
  if (key !== undefined || !defaultUrl) return { ...address, key: key ?? null, keySource, environment };
  if (givenKey === undefined && !hasKey(provider, environment)) {
    throw new AuthenticationError(`no key for ${provider}: ${keyInstructions(provider)}`);
  }
  const { name } = source!;
  throw new ValidationError(
    `./.env sets ${name} to ${address.baseUrl}, and a key from outside that file is not sent there. ` +
      `If you trust that address, pass it as --api-base or export ${name}; otherwise remove it from ./.env`,
  );
}

/** Returns instructions for setting a provider's key. */
export function keyInstructions(provider: ProviderName): string {
  const { keys, keyAdvice = keys[0], keyNote } = PROVIDERS[provider];
  return `set ${keyAdvice} in the environment or in ./.env${keyNote ? `. ${keyNote}` : ""}`;
}

/** Tries the provider's key variables in order, each first in the real environment and then in `.env`. */
function findKey(provider: ProviderName, environment: Environment): Setting | undefined {
  return PROVIDERS[provider].keys.map((name) => findSetting([name], environment)).find(Boolean);
}

/** Returns the base URL, any API version, and the variable that the URL came from. */
function resolveAddress(
  provider: ProviderName,
  environment: Environment,
  apiBase: string | undefined,
  modelId: string,
) {
  const { urls, defaultUrl, versionPath = "", versionVariables } = PROVIDERS[provider];
  const source = apiBase === undefined ? findSetting(urls, environment) : undefined;
  const text = apiBase ?? source?.value ??
    (typeof defaultUrl === "function" ? defaultUrl(environment, modelId) : defaultUrl);
  if (text === undefined) {
    throw new ValidationError("an openai-compatible server needs --api-base, such as http://localhost:8000/v1");
  }
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const apiVersion = versionVariables &&
    (url?.searchParams.get("api-version") ?? findSetting(versionVariables, environment)?.value);
  if (versionVariables) url?.searchParams.delete("api-version");
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    // Don't quote the URL, since it may contain a secret.
    const name = source?.name ?? "--api-base";
    throw new ValidationError(`${name} must be an http:// or https:// URL with no user name or query`);
  }
  return { baseUrl: url.origin + url.pathname.replace(/\/+$/, "").replace(versionPath, ""), apiVersion, source };
}
