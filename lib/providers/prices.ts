import { calcPrice } from "@pydantic/genai-prices";
import { ValidationError } from "../base/errors.ts";
import { makerOf, type Model } from "./model.ts";
import { NEWER_PRICES } from "./newer-prices.ts";
import { cloudOf, PROVIDERS } from "./providers.ts";
import type { ModelReply } from "./request.ts";
import type { TokenEstimate } from "./tokens.ts";
import { makeUsage, type Usage } from "./usage.ts";

/** The user's prices, in USD per million tokens. No batch or cache discount is applied to them. */
export interface PriceOverrides {
  priceIn?: number;
  priceOut?: number;
}

export interface Pricing {
  /** Returns a call's cost in USD. If the provider rerouted the call, `responseModel`'s prices apply. */
  cost(usage: Usage, responseModel?: string | null): number;
  /** Returns the most that a call can cost: its token ceiling, with the whole prompt written to the cache. */
  ceiling(estimate: TokenEstimate): number;
}

/** Returns a model's live or batch prices, or null if unknown. Throws if `maxCost` or a lone override needs them. */
export function findPricing(model: Model, options: PriceOverrides & { maxCost?: number } = {}, batch = false) {
  const { priceIn, priceOut, maxCost } = options;
  if (!listPrice(model, makeUsage(1, 1), batch) && (priceIn === undefined || priceOut === undefined)) {
    if ((priceIn ?? priceOut ?? maxCost) === undefined) return null;
    const problem = maxCost === undefined ? "no price is" : "--max-cost needs a price, and none is";
    const isUnnamed = cloudOf(model.provider) && !model.deployedModel;
    throw new ValidationError(
      `${problem} known for ${model.name}: pass both --price-in and --price-out, in USD per million tokens` +
        (isUnnamed ? `, or name the model behind it, as in ${model.name}=MODEL` : ""),
    );
  }
  const cost: Pricing["cost"] = (usage, responseModel) => {
    const isRerouted = responseModel && responseModel !== model.id && !cloudOf(model.provider)?.renamesModels;
    const { priceCatalogue } = PROVIDERS[model.provider];
    const rerouted = isRerouted ? cataloguePrice(priceCatalogue, responseModel, usage, batch) : null;
    const listed = rerouted ?? listPrice(model, usage, batch);
    return (priceIn === undefined ? listed!.input : usage.prompt_tokens * priceIn / 1e6) +
      (priceOut === undefined ? listed!.output : usage.completion_tokens * priceOut / 1e6);
  };
  const ceiling: Pricing["ceiling"] = ({ ceiling: usage }) =>
    Math.max(cost(usage), cost({ ...usage, cache_write_tokens: usage.prompt_tokens }));
  return { cost, ceiling };
}

/** A dry run's estimate. The costs assume no cache hits, and are null if a model's price is unknown. */
export interface Quote {
  /** The number of calls that would be made. */
  requests: number;
  expected_cost_usd: number | null;
  /** The cost if every reply reached its token limit. */
  ceiling_cost_usd: number | null;
}

/** Estimates the cost of planned calls, given each model's prices and the token estimates of its calls. */
export function quoteCalls(models: [Pricing | null, TokenEstimate[]][]): Quote {
  const sum = (usd: (pricing: Pricing, estimate: TokenEstimate) => number) => {
    if (models.some(([pricing]) => !pricing)) return null;
    const costs = models.flatMap(([pricing, calls]) => calls.map((call) => usd(pricing!, call)));
    return roundUsd(costs.reduce((total, cost) => total + cost, 0));
  };
  return {
    requests: models.reduce((count, [, calls]) => count + calls.length, 0),
    expected_cost_usd: sum((pricing, { expected }) => pricing.cost(expected)),
    ceiling_cost_usd: sum((pricing, estimate) => pricing.ceiling(estimate)),
  };
}

/** Returns a reply's cost in USD, or null if the price or the usage is unknown. */
export function replyCost(pricing: Pricing | null, { usage, responseModel }: ModelReply): number | null {
  return usage && pricing && roundUsd(pricing.cost(usage, responseModel));
}

/** Removes floating-point noise from an amount. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(10));
}

/** Formats an amount to the cent, or to two significant digits if it is under $0.10. */
export function formatUsd(usd: number): string {
  return `$${usd === 0 || usd >= 0.1 ? usd.toFixed(2) : usd.toFixed(1 - Math.floor(Math.log10(usd)))}`;
}

type Price = { input: number; output: number };

/** Returns the provider's list price, or the maker's price if a cloud's list lacks the model. */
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
  // All three providers halve the price of a batch, but the catalogue does not record that for every model.
  const share = batch && listed.total_price === live.total_price ? 0.5 : 1;
  return { input: listed.input_price * share, output: listed.output_price * share };
}

export function sumQuotes(quotes: readonly Quote[]): Quote {
  const sum = (name: keyof Quote) => {
    if (quotes.some((quote) => quote[name] === null)) return null;
    return roundUsd(quotes.reduce((total, quote) => total + quote[name]!, 0));
  };
  return {
    requests: sum("requests")!,
    expected_cost_usd: sum("expected_cost_usd"),
    ceiling_cost_usd: sum("ceiling_cost_usd"),
  };
}

/** Adds up the quotes of several models, and lists each under `models`. A single model's quote is returned as it is. */
export function quoteByModel(quotes: [model: string, Quote][]): Quote & { models?: Record<string, Quote> } {
  if (quotes.length === 1) return quotes[0][1];
  return { ...sumQuotes(quotes.map(([, quote]) => quote)), models: Object.fromEntries(quotes) };
}
