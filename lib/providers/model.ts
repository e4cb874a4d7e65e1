import { ValidationError } from "../base/errors.ts";
import type { Maker, Policy } from "./provider.ts";
import {
  CLOUD_PROVIDERS,
  cloudOf,
  HOSTED_PROVIDERS,
  PROVIDER_NAMES,
  type ProviderName,
  PROVIDERS,
} from "./providers.ts";
import type { ReasoningEffort } from "./request.ts";

export interface Model {
  /** As the user wrote it. */
  name: string;
  provider: ProviderName;
  /** As the provider is told. */
  id: string;
  /** The model behind a cloud's deployment, where the user named it. It decides the defaults and the price. */
  deployedModel?: string;
}

/**
 * Reads `provider/id`, a bare id, or a cloud's `provider/deployment=model`. A compatible server gets the name whole, since
 * its names have slashes of their own.
 */
export function resolveModel(name: string, provider?: ProviderName): Model {
  if (typeof name !== "string" || name.trim() === "") throw new ValidationError("no model was named: pass --model");
  if (provider !== undefined && !PROVIDER_NAMES.includes(provider)) {
    throw new ValidationError(`unknown provider ${provider}: expected one of ${PROVIDER_NAMES.join(", ")}`);
  }
  const prefix = providerInName(name, provider);
  if (provider && !PROVIDERS[provider].home && prefix !== provider) return { name, provider, id: name };
  if (prefix && provider && prefix !== provider) {
    throw new ValidationError(
      `the model ${name} belongs to ${prefix}, but --provider is ${provider}: drop one of them`,
    );
  }
  const id = prefix ? name.slice(name.indexOf("/") + 1) : name;
  const found = prefix ?? provider ?? PROVIDER_NAMES.find((name) => PROVIDERS[name].family?.test(id));
  if (!found || id === "") {
    throw new ValidationError(
      `cannot tell which provider serves the model ${name}: write PROVIDER/NAME with one of ` +
        `${[...HOSTED_PROVIDERS, ...CLOUD_PROVIDERS].join(", ")}, ` +
        "or for your own server pass --provider openai-compatible --api-base URL",
    );
  }
  const model = { name, provider: found, id: id.replace(PROVIDERS[found].idPrefix ?? "", "") };
  return cloudOf(found) ? cloudModel(model) : model;
}

/** The provider that a name starts with. Proxies such as LiteLLM's have models named `azure/…`, whatever API they speak. */
function providerInName(name: string, given?: ProviderName): ProviderName | undefined {
  const prefix = PROVIDER_NAMES.find((candidate) =>
    [candidate, ...cloudOf(candidate)?.aliases ?? []].some((spelling) => name.startsWith(`${spelling}/`))
  );
  const isProxied = prefix && cloudOf(prefix) && given && !cloudOf(given);
  return isProxied ? undefined : prefix;
}

function cloudModel({ name, provider, id: text }: Model): Model {
  const [id, deployedModel, ...rest] = text.split("=");
  // The id goes into a URL's path.
  if (!/^\w[\w.:@/-]*$/.test(id) || id.includes("..") || deployedModel === "" || rest.length > 0) {
    throw new ValidationError(`cannot read the model ${name}: write ${provider}/NAME or ${provider}/NAME=MODEL`);
  }
  const model = { name, provider, id, ...deployedModel && { deployedModel } };
  // A model that the cloud can't serve is refused here.
  makerOf(model);
  return model;
}

/** The provider that made a model, and the model's id there. Outside the clouds, these are the model's own. */
export function makerOf({ provider, id, deployedModel }: Model): { maker: Maker; id: string } {
  return cloudOf(provider)?.makerOf(deployedModel ?? id) ?? { maker: PROVIDERS[provider] as Maker, id };
}

/** Safe for any model: an absent temperature is never refused, and an unused budget costs nothing. */
const UNKNOWN: Policy = { temperature: "never", thinks: true };

export function policyOf(model: Model): Policy {
  const { maker, id } = makerOf(model);
  const policy = maker.models.policies.find(([family]) => family.test(id.toLowerCase()))?.[1] ?? UNKNOWN;
  // The clouds are not known to take OpenAI's cache options.
  return cloudOf(model.provider) ? { ...policy, cacheBreakpoints: false } : policy;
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
