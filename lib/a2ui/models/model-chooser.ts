import { AuthenticationError, ValidationError } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { type Environment, hasKey } from "../../providers/endpoint.ts";
import { type Model, policyOf, resolveModel } from "../../providers/model.ts";
import { type PriceOverrides, pricingOf } from "../../providers/prices.ts";
import { cloudOf, HOSTED_PROVIDERS, type ProviderName, PROVIDERS } from "../../providers/providers.ts";
import type { ReasoningEffort } from "../../providers/request.ts";
import type { Limits } from "../../ratelimit/limiter.ts";
import type { Shard } from "../../run/shard.ts";
import { BUILTIN_MODELS, BY_NAME_ONLY, DEFAULT_GRADERS, type ModelEntry, SHORT_NAMES } from "./model-table.ts";

/** What a user may set for all the models of a run. */
export interface ModelOverrides extends Limits, PriceOverrides {
  provider?: ProviderName;
  apiBase?: string;
  maxTokens?: number;
  shard?: Shard;
}

/** A model, with all that is settled about how to call it. */
export interface ChosenModel extends Limits, PriceOverrides {
  model: Model;
  apiBase?: string;
  maxTokens: number;
  reasoningEffort?: ReasoningEffort;
}

/** Where the limits are only our guess, each shard has fewer calls in flight than under limits that the user gave. */
const CAUTIOUS_CONCURRENCY = 8;
const KEY_NAMES = HOSTED_PROVIDERS.map((name) => PROVIDERS[name].keys[0]).join(", ");

/** Settles models from their names: flags come before the config file, and that before the built-in table. */
export class ModelChooser {
  readonly #config: ModelEntry[];
  readonly #overrides: ModelOverrides;
  readonly #environment: Environment;

  constructor(config: ModelEntry[], overrides: ModelOverrides, environment: Environment) {
    this.#config = config;
    this.#overrides = overrides;
    this.#environment = environment;
  }

  /** The built-in models and the config file's. Each has its own provider. */
  all(): ChosenModel[] {
    const names = new Set([...BUILTIN_MODELS, ...this.#config].map(({ name }) => name));
    const chosen = [...names].map((name) => this.#choose(name, { ...this.#overrides, provider: undefined }));
    return [...new Map(chosen.map((each) => [`${each.model.provider}/${each.model.id}`, each])).values()];
  }

  hasKey({ model }: ChosenModel): boolean {
    return hasKey(model.provider, this.#environment);
  }

  /** The models to test: those named, else all that have a key, or all of them where no key is needed or found. */
  subjects(names: string[], { needsKey, reporter }: { needsKey: boolean; reporter: Reporter }): ChosenModel[] {
    if (names.length > 0) return [...new Set(names)].map((name) => this.#choose(name, this.#overrides));
    if (this.#overrides.provider) throw new ValidationError("--provider says who serves a --model: name the model too");
    const all = this.all().filter(({ model }) =>
      !BY_NAME_ONLY.includes(model.name) || this.#config.some(({ name }) => name === model.name)
    );
    const usable = all.filter((each) => this.hasKey(each));
    if (usable.length === 0 && !needsKey) return all;
    if (usable.length === 0) {
      throw new AuthenticationError(`no model has a key: set one of ${KEY_NAMES} in the environment or in ./.env`);
    }
    const skipped = all.filter((each) => !usable.includes(each)).map(({ model }) => model.name);
    if (skipped.length > 0) reporter.log("info", `Skipped, as they have no key: ${skipped.join(", ")}`);
    return usable;
  }

  /**
   * The grader. What the flags say of the models under test holds for it only where it would otherwise be lost: a
   * hosted grader is not sent to a local server, nor billed at that server's price.
   */
  grader(named: string | undefined, subjects: ChosenModel[], { needsKey }: { needsKey: boolean }): ChosenModel {
    const name = named ?? DEFAULT_GRADERS.find((name) => hasKey(resolveModel(name).provider, this.#environment)) ??
      (needsKey ? undefined : DEFAULT_GRADERS[0]);
    if (name === undefined) {
      throw new AuthenticationError(`no key for a grader: set one of ${KEY_NAMES}, or pass --eval-model or --no-grade`);
    }
    const { provider, apiBase, priceIn, priceOut, rpm, tpm, concurrency } = this.#overrides;
    const subject = subjects.find(({ model }) => model.name === name)?.model;
    const model = subject ?? this.#resolve(name, showsProvider(name) ? undefined : provider);
    const sharesServer = subjects.length === 0 || subjects.some((each) => each.model.provider === model.provider);
    const prices = subject || !pricingOf(model) ? { priceIn, priceOut } : {};
    const overrides = { provider: model.provider, apiBase: sharesServer ? apiBase : undefined, rpm, tpm, concurrency };
    return this.#choose(name, { ...overrides, ...prices });
  }

  #resolve(name: string, provider?: ProviderName): Model {
    const entry = this.#config.find((entry) => entry.name === name);
    const isCompatible = entry?.api_base !== undefined && !showsProvider(name, entry.api_base);
    const model = resolveModel(name, provider ?? entry?.provider ?? (isCompatible ? "openai-compatible" : undefined));
    const id = SHORT_NAMES.get(name);
    // Another server has names of its own.
    return id && model.provider === resolveModel(id).provider ? { ...model, id } : model;
  }

  #choose(name: string, overrides: ModelOverrides): ChosenModel {
    const model = this.#resolve(name, overrides.provider);
    const isSame = (entry: ModelEntry) => {
      const other = this.#resolve(entry.name);
      return other.provider === model.provider && other.id === model.id;
    };
    const own = this.#config.find((entry) => entry.name === name) ?? this.#config.find(isSame);
    const builtin = model.provider === "openai-compatible" ? undefined : BUILTIN_MODELS.find(isSame);
    const [rpm, tpm] = [overrides.rpm ?? own?.rpm, overrides.tpm ?? own?.tpm];
    const cautious = CAUTIOUS_CONCURRENCY * (this.#overrides.shard?.count ?? 1);
    return {
      model,
      apiBase: overrides.apiBase ?? own?.api_base,
      rpm: rpm ?? builtin?.rpm,
      tpm: tpm ?? builtin?.tpm,
      concurrency: overrides.concurrency ?? ((rpm ?? tpm) === undefined ? cautious : undefined),
      maxTokens: overrides.maxTokens ?? own?.max_tokens ?? (policyOf(model).thinks ? 16_000 : 8000),
      reasoningEffort: own?.reasoning_effort,
      priceIn: overrides.priceIn ?? own?.price_in,
      priceOut: overrides.priceOut ?? own?.price_out,
    };
  }
}

/** A proxy's models are often named `azure/…` or `bedrock/…`, so such a name shows a cloud only at the cloud's address. */
function showsProvider(name: string, apiBase = ""): boolean {
  try {
    return cloudOf(resolveModel(name).provider)?.addresses.test(apiBase) ?? true;
  } catch {
    return false;
  }
}
