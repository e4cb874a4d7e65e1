import { ValidationError } from "../base/errors.ts";
import type { Maker, Policy } from "./provider.ts";
import { cloudOf, PROVIDER_NAMES, type ProviderName, PROVIDERS } from "./providers.ts";
import type { ReasoningEffort } from "./request.ts";

export interface Model {
  /** The name as the user wrote it. */
  name: string;
  provider: ProviderName;
  /** The id that is sent to the provider. */
  id: string;
  /** The model behind a cloud deployment, if the user named it. It determines the defaults and the price. */
  deployedModel?: string;
}

/**
 * Parses `provider/id`, a bare id, or a cloud's `provider/deployment=model`. A compatible server receives the whole
 * name, since its model names may contain slashes.
 */
export function resolveModel(name: string, provider?: ProviderName): Model {
  if (typeof name !== "string" || name.trim() === "") throw new ValidationError("no model was named: pass --model");
  if (provider !== undefined && !PROVIDER_NAMES.includes(provider)) {
    throw new ValidationError(`unknown provider ${provider}: expected one of ${PROVIDER_NAMES.join(", ")}`);
  }
  const prefix = providerInName(name, provider);
  if (provider && !PROVIDERS[provider].defaultUrl && prefix !== provider) return { name, provider, id: name };
  if (prefix && provider && prefix !== provider) {
    throw new ValidationError(
      `the model ${name} belongs to ${prefix}, but --provider is ${provider}: drop one of them`,
    );
  }
  const id = prefix ? name.slice(name.indexOf("/") + 1) : name;
  const resolved = prefix ?? provider ?? PROVIDER_NAMES.find((name) => PROVIDERS[name].family?.test(id));
  if (!resolved || id === "") {
    const hosted = PROVIDER_NAMES.filter((name) => PROVIDERS[name].defaultUrl);
    throw new ValidationError(
      `cannot tell which provider serves the model ${name}: write PROVIDER/NAME with one of ${hosted.join(", ")}, ` +
        "or for your own server pass --provider openai-compatible --api-base URL",
    );
  }
  const model = { name, provider: resolved, id: id.replace(PROVIDERS[resolved].idPrefix ?? "", "") };
  return cloudOf(resolved) ? cloudModel(model) : model;
}

/** Returns the provider that a name starts with. Under a non-cloud `--provider`, `azure/…` is a proxy's model name. */
function providerInName(name: string, requested?: ProviderName): ProviderName | undefined {
  const prefix = PROVIDER_NAMES.find((candidate) =>
    [candidate, ...cloudOf(candidate)?.aliases ?? []].some((spelling) => name.startsWith(`${spelling}/`))
  );
  const isProxied = prefix && cloudOf(prefix) && requested && !cloudOf(requested);
  return isProxied ? undefined : prefix;
}

function cloudModel({ name, provider, id: text }: Model): Model {
  const [id, deployedModel, ...rest] = text.split("=");
  // The id becomes part of a URL's path, so restrict its characters.
  if (!/^\w[\w.:@/-]*$/.test(id) || id.includes("..") || deployedModel === "" || rest.length > 0) {
    throw new ValidationError(`cannot read the model ${name}: write ${provider}/NAME or ${provider}/NAME=MODEL`);
  }
  const model = { name, provider, id, ...deployedModel && { deployedModel } };
  makerOf(model); // Throws if the cloud cannot serve this model.
  return model;
}

/** Returns the provider that made a model, and the maker's id for it. These differ from the model's only in a cloud. */
export function makerOf({ provider, id, deployedModel }: Model): { maker: Maker; id: string } {
  return cloudOf(provider)?.makerOf(deployedModel ?? id) ?? { maker: PROVIDERS[provider] as Maker, id };
}

/** The policy for unknown models. Omitting the temperature is always accepted, and an unused token limit is free. */
const UNKNOWN: Policy = { temperature: "never", thinks: true };

export function policyOf(model: Model): Policy {
  const { maker, id } = makerOf(model);
  const policy = maker.models.policies.find(([family]) => family.test(id.toLowerCase()))?.[1] ?? UNKNOWN;
  // The clouds are not known to take OpenAI's cache options.
  return cloudOf(model.provider) ? { ...policy, cacheBreakpoints: false } : policy;
}

/** Returns the default token limit for a verdict. Thinking counts against the limit. */
export function autoMaxTokens(model: Model): number {
  return policyOf(model).thinks ? 8000 : 300;
}

/** Returns 0 if the model accepts a temperature, else undefined. */
export function defaultTemperature(model: Model, effort?: ReasoningEffort): 0 | undefined {
  const { temperature } = policyOf(model);
  return temperature === "always" || (temperature === "without-thinking" && effort === "none") ? 0 : undefined;
}
