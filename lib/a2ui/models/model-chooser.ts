import { AuthenticationError, ValidationError } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { type Environment, hasKey } from "../../providers/endpoint.ts";
import { type Model, policyOf, resolveModel } from "../../providers/model.ts";
import { findPricing, type PriceOverrides } from "../../providers/prices.ts";
import { cloudOf, HOSTED_PROVIDERS, type ProviderName, PROVIDERS } from "../../providers/providers.ts";
import type { ReasoningEffort } from "../../providers/request.ts";
import type { Limits } from "../../ratelimit/limiter.ts";
import type { Shard } from "../../run/shard.ts";
import { BUILTIN_MODELS, BY_NAME_ONLY, DEFAULT_GRADERS, type ModelEntry, SHORT_NAMES } from "./model-table.ts";

/** The flags that apply to every model of a run. */
export interface ModelOverrides extends Limits, PriceOverrides {
  /** The provider of the models in `model`. @default detected from each name */
  provider?: ProviderName;
  /** The base URL of the provider's API. */
  apiBase?: string;
  /** The token limit for a reply. @default 8000, or 16000 for a thinking model */
  maxTokens?: number;
  shard?: Shard;
}

/** A model with the resolved settings for calling it. */
export interface ChosenModel extends Limits, PriceOverrides {
  model: Model;
  apiBase?: string;
  maxTokens: number;
  reasoningEffort?: ReasoningEffort;
}

/** The calls in flight for each shard when the user gave no rate limits, since the built-in limits are only guesses. */
const CAUTIOUS_CONCURRENCY = 8;
const KEY_NAMES = HOSTED_PROVIDERS.map((name) => PROVIDERS[name].keys[0]).join(", ");

/** Resolves model names to settings. Flags override the config file, which overrides the built-in table. */
export class ModelChooser {
  readonly #config: ModelEntry[];
  readonly #overrides: ModelOverrides;
  readonly #environment: Environment;

  constructor(config: ModelEntry[], overrides: ModelOverrides, environment: Environment) {
    this.#config = config;
    this.#overrides = overrides;
    this.#environment = environment;
  }

  /** Lists the built-in models and those of the config file, ignoring `--provider`. */
  all(): ChosenModel[] {
    const names = new Set([...BUILTIN_MODELS, ...this.#config].map(({ name }) => name));
    const models = [...names].map((name) => this.#choose(name, { ...this.#overrides, provider: undefined }));
    return [...new Map(models.map((chosen) => [`${chosen.model.provider}/${chosen.model.id}`, chosen])).values()];
  }

  hasKey({ model }: ChosenModel): boolean {
    return hasKey(model.provider, this.#environment);
  }

  /** Returns the models to test: those named, or else all that have a key. A dry run with no keys gets every model. */
  subjects(names: string[], { needsKey, reporter }: { needsKey: boolean; reporter: Reporter }): ChosenModel[] {
    if (names.length > 0) return [...new Set(names)].map((name) => this.#choose(name, this.#overrides));
    if (this.#overrides.provider) throw new ValidationError("--provider needs --model: name the model too");
    const all = this.all().filter(({ model }) =>
      !BY_NAME_ONLY.includes(model.name) || this.#config.some(({ name }) => name === model.name)
    );
    const usable = all.filter((chosen) => this.hasKey(chosen));
    if (usable.length === 0 && !needsKey) return all;
    if (usable.length === 0) {
      throw new AuthenticationError(`no model has a key: set one of ${KEY_NAMES} in the environment or in ./.env`);
    }
    const skipped = all.filter((chosen) => !usable.includes(chosen)).map(({ model }) => model.name);
    if (skipped.length > 0) reporter.log("info", `Skipped, as they have no key: ${skipped.join(", ")}`);
    return usable;
  }

  /**
   * Returns the grader. It takes `--provider`, `--api-base` and the prices from the flags only where they can be meant
   * for it, so that a hosted grader is never sent to a local server or billed at that server's price.
   */
  grader(named: string | undefined, subjects: ChosenModel[], { needsKey }: { needsKey: boolean }): ChosenModel {
    const name = named ?? DEFAULT_GRADERS.find((name) => hasKey(resolveModel(name).provider, this.#environment)) ??
      (needsKey ? undefined : DEFAULT_GRADERS[0]);
    if (name === undefined) {
      throw new AuthenticationError(`no key for a grader: set one of ${KEY_NAMES}, or pass --eval-model or --no-grade`);
    }
    const { provider, apiBase, priceIn, priceOut, rpm, tpm, concurrency } = this.#overrides;
    const subject = subjects.find(({ model }) => model.name === name)?.model;
    const model = subject ?? this.#resolve(name, impliesProvider(name) ? undefined : provider);
    const sharesServer = subjects.length === 0 || subjects.some((tested) => tested.model.provider === model.provider);
    const prices = subject || !findPricing(model) ? { priceIn, priceOut } : {};
    const overrides = { provider: model.provider, apiBase: sharesServer ? apiBase : undefined, rpm, tpm, concurrency };
    return this.#choose(name, { ...overrides, ...prices });
  }

  #resolve(name: string, provider?: ProviderName): Model {
    const entry = this.#config.find((entry) => entry.name === name);
    const isCompatible = entry?.api_base !== undefined && !impliesProvider(name, entry.api_base);
    const model = resolveModel(name, provider ?? entry?.provider ?? (isCompatible ? "openai-compatible" : undefined));
    const id = SHORT_NAMES.get(name);
    // A short name is expanded only for the model's usual provider, since another server has its own names.
    return id && model.provider === resolveModel(id).provider ? { ...model, id } : model;
  }

  #choose(name: string, overrides: ModelOverrides): ChosenModel {
    const model = this.#resolve(name, overrides.provider);
    const isSame = (entry: ModelEntry) => {
      const other = this.#resolve(entry.name);
      return other.provider === model.provider && other.id === model.id;
    };
    const configured = this.#config.find((entry) => entry.name === name) ?? this.#config.find(isSame);
    const builtin = model.provider === "openai-compatible" ? undefined : BUILTIN_MODELS.find(isSame);
    const rpm = overrides.rpm ?? configured?.rpm;
    const tpm = overrides.tpm ?? configured?.tpm;
    const cautious = CAUTIOUS_CONCURRENCY * (this.#overrides.shard?.count ?? 1);
    return {
      model,
      apiBase: overrides.apiBase ?? configured?.api_base,
      rpm: rpm ?? builtin?.rpm,
      tpm: tpm ?? builtin?.tpm,
      concurrency: overrides.concurrency ?? ((rpm ?? tpm) === undefined ? cautious : undefined),
      maxTokens: overrides.maxTokens ?? configured?.max_tokens ?? (policyOf(model).thinks ? 16_000 : 8000),
      reasoningEffort: configured?.reasoning_effort,
      priceIn: overrides.priceIn ?? configured?.price_in,
      priceOut: overrides.priceOut ?? configured?.price_out,
    };
  }
}

/**
 * Whether a model's name identifies its provider. Proxies often name their models `azure/…` or `bedrock/…`, so such a
 * name counts only if `apiBase` is that cloud's address.
 */
function impliesProvider(name: string, apiBase = ""): boolean {
  try {
    return cloudOf(resolveModel(name).provider)?.addresses.test(apiBase) ?? true;
  } catch {
    return false;
  }
}
