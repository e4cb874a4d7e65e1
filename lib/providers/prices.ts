import { calcPrice } from "@pydantic/genai-prices";
import { ValidationError } from "../base/errors.ts";
import { makerOf, type Model } from "./model.ts";
import { NEWER_PRICES } from "./newer-prices.ts";
import { cloudOf, PROVIDERS } from "./providers.ts";
import type { ModelReply } from "./request.ts";
import type { TokenEstimate } from "./tokens.ts";
import { type Usage, usageOf } from "./usage.ts";

/** The user's own prices, in USD per million tokens. They are taken as given: no batch or cache discount applies. */
export interface PriceOverrides {
  priceIn?: number;
  priceOut?: number;
}

export interface Pricing {
  /** What a call cost, in USD; at the prices of `responseModel`, where a provider rerouted the call to it. */
  cost(usage: Usage, responseModel?: string | null): number;
  /** The most that a call can cost: its ceiling of tokens, with the whole prompt written to the cache. */
  ceiling(estimate: TokenEstimate): number;
}

/** A model's prices, live or for a batch; null if they are neither listed nor given, which a `maxCost` can't do with. */
export function pricingOf(
  model: Model,
  options: PriceOverrides & { maxCost?: number } = {},
  batch = false,
): Pricing | null {
  const { priceIn, priceOut, maxCost } = options;
  if (!listPrice(model, usageOf(1, 1), batch) && (priceIn === undefined || priceOut === undefined)) {
    if ((priceIn ?? priceOut ?? maxCost) === undefined) return null;
    const lack = maxCost === undefined ? "no price is" : "--max-cost needs a price, and none is";
    const isUnnamed = cloudOf(model.provider) && !model.deployedModel;
    throw new ValidationError(
      `${lack} known for ${model.name}: pass both --price-in and --price-out, in USD per million tokens` +
        (isUnnamed ? `, or name the model behind it, as in ${model.name}=MODEL` : ""),
    );
  }
  const cost: Pricing["cost"] = (usage, responseModel) => {
    const isRerouted = responseModel && responseModel !== model.id && !cloudOf(model.provider)?.renamesModels;
    const rerouted = isRerouted
      ? cataloguePrice(PROVIDERS[model.provider].priceCatalogue, responseModel, usage, batch)
      : null;
    const listed = rerouted ?? listPrice(model, usage, batch);
    return (priceIn === undefined ? listed!.input : usage.prompt_tokens * priceIn / 1e6) +
      (priceOut === undefined ? listed!.output : usage.completion_tokens * priceOut / 1e6);
  };
  return {
    cost,
    ceiling: ({ ceiling }) => Math.max(cost(ceiling), cost({ ...ceiling, cache_write_tokens: ceiling.prompt_tokens })),
  };
}

/** What a dry run prints. Both costs are null if a model has no known price. Neither counts on a provider's cache. */
export interface Quote {
  /** The calls that would be paid for. */
  requests: number;
  expected_cost_usd: number | null;
  /** If every reply used its whole budget. */
  ceiling_cost_usd: number | null;
}

/** What some calls would cost, given for each model as its prices and the calls' tokens. */
export function quoteCalls(models: [Pricing | null, TokenEstimate[]][]): Quote {
  const sum = (usd: (pricing: Pricing, estimate: TokenEstimate) => number) =>
    models.some(([pricing]) => !pricing) ? null : roundUsd(
      models.flatMap(([pricing, calls]) => calls.map((call) => usd(pricing!, call))).reduce((a, b) => a + b, 0),
    );
  return {
    requests: models.reduce((count, [, calls]) => count + calls.length, 0),
    expected_cost_usd: sum((pricing, { expected }) => pricing.cost(expected)),
    ceiling_cost_usd: sum((pricing, estimate) => pricing.ceiling(estimate)),
  };
}

/** Null if the price or the usage is not known. */
export function costOf(pricing: Pricing | null, { usage, responseModel }: ModelReply): number | null {
  return usage && pricing && roundUsd(pricing.cost(usage, responseModel));
}

/** Drops the noise that sums of binary fractions leave. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(10));
}

/** An amount for a message: cents, or two significant digits of less. */
export function formatUsd(usd: number): string {
  return `$${usd === 0 || usd >= 0.1 ? usd.toFixed(2) : usd.toFixed(1 - Math.floor(Math.log10(usd)))}`;
}

type Price = { input: number; output: number };

/** The provider's price or, for a model that a cloud's list lacks, the maker's. */
function listPrice(model: Model, usage: Usage, batch: boolean): Price | null {
  const { maker, id } = makerOf(model);
  const servedId = model.deployedModel ?? model.id;
  const listed = cataloguePrice(PROVIDERS[model.provider].priceCatalogue, servedId, usage, batch);
  if (listed) return listed;
  const makersPrice = cataloguePrice(maker.priceCatalogue, id, usage, batch);
  const markup = cloudOf(model.provider)?.markup?.(servedId) ?? 1;
  return makersPrice && { input: makersPrice.input * markup, output: makersPrice.output * markup };
}

function cataloguePrice(providerId: string | undefined, id: string, usage: Usage, batch: boolean): Price | null {
  if (!providerId) return null;
  const cached = Math.min(usage.cached_tokens ?? 0, usage.prompt_tokens);
  const tokens = {
    input_tokens: usage.prompt_tokens,
    output_tokens: usage.completion_tokens,
    cache_read_tokens: cached,
    cache_write_tokens: Math.min(usage.cache_write_tokens ?? 0, usage.prompt_tokens - cached),
  };
  const provider = NEWER_PRICES[providerId];
  const priceUnder = (priceContext?: { processing: "batch" }) =>
    calcPrice(tokens, id, { providerId, priceContext }) ?? (provider && calcPrice(tokens, id, { provider }));
  const live = priceUnder();
  if (!live) return null;
  const listed = batch ? priceUnder({ processing: "batch" })! : live;
  // All three providers halve the price of a batch, which the catalogue doesn't record for every model.
  const share = batch && listed.total_price === live.total_price ? 0.5 : 1;
  return { input: listed.input_price * share, output: listed.output_price * share };
}
