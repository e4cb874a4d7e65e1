import { ValidationError } from "../base/errors.ts";
import { nameSome } from "../base/text.ts";
import type { EndpointOptions } from "../providers/endpoint.ts";
import { type Model, resolveModel } from "../providers/model.ts";
import { type PriceOverrides, pricingOf, type Quote, roundUsd } from "../providers/prices.ts";
import { PROVIDERS } from "../providers/providers.ts";

import { callsPerRequest, type Plan, type PlanOptions, planRun } from "./plan.ts";
import type { RequestList } from "./requests.ts";
import { resolveSettings } from "./settings.ts";
import type { Ballot } from "./votes.ts";

const MAX_JUDGES = 32;

/** One judge's part in a run: its calls, and the options as they hold for it. */
export interface Judge<Options> {
  plan: Plan;
  options: Options;
}

type PanelOptions = Omit<PlanOptions, "model"> & EndpointOptions & PriceOverrides;

/**
 * The options of each judge, in the order given. Where only some judges are on the user's own server, `apiBase` is for
 * those; where only some have no listed price, the given prices are for those. Throws a ValidationError for a bad panel.
 */
export function optionsOfJudges<Options extends PanelOptions>(
  names: readonly string[],
  options: Options,
): (Options & { model: string; panel: string[] })[] {
  const panel = [...new Set(names)];
  if (panel.length > MAX_JUDGES) throw new ValidationError(`a panel has at most ${MAX_JUDGES} judges`);
  const models = (panel.length > 0 ? panel : [""]).map((name) => resolveModel(name, options.provider));
  for (const { name, provider, id } of models) {
    const first = models.find((other) => other.provider === provider && other.id === id)!;
    if (first.name !== name) throw new ValidationError(`${first.name} and ${name} are one model: use --repeat`);
  }
  const onlyFor = (flags: string, isGiven: boolean, test: (model: Model) => boolean) => {
    const some = isGiven && models.length > 1 ? models.filter(test) : [];
    if (some.length === 0 || some.length === models.length) return models;
    options.reporter?.log("info", `${flags}: for ${nameSome(some.map(({ name }) => name))} only`);
    return some;
  };
  const { apiBase, priceIn, priceOut } = options;
  const atBase = onlyFor("--api-base", apiBase !== undefined, ({ provider }) => !PROVIDERS[provider].home);
  if (apiBase !== undefined && atBase.some(({ provider }) => provider !== atBase[0].provider)) {
    const variables = [...new Set(atBase.map(({ provider }) => PROVIDERS[provider].urls[0]))].join(" and ");
    throw new ValidationError(`--api-base is one address, and the judges have several providers: set ${variables}`);
  }
  const priced = onlyFor("--price-in and --price-out", (priceIn ?? priceOut) !== undefined, (one) => !pricingOf(one));
  return models.map((model) => {
    const own = {
      ...options,
      model: model.name,
      panel,
      ...!atBase.includes(model) && { apiBase: undefined },
      ...!priced.includes(model) && { priceIn: undefined, priceOut: undefined },
    };
    resolveSettings(own);
    return own;
  });
}

/** Decides each judge's calls. The images are read once for all. */
export async function planPanel<Options extends PlanOptions>(
  requests: RequestList,
  each: Options[],
): Promise<Judge<Options>[]> {
  const shared = { inspected: new Map(), judges: each.length };
  const judges: Judge<Options>[] = [];
  for (const options of each) judges.push({ plan: await planRun(requests, { ...options, ...shared }), options });
  return judges;
}

export function ballotOf(judges: readonly Judge<PlanOptions>[]): Ballot {
  const [{ plan, options }] = judges;
  return { calls: callsPerRequest(options), models: judges.map(({ options }) => options.model), format: plan.format };
}

/** The sum of the judges' quotes and, for several, each by its model. */
export function panelQuote(quotes: [model: string, Quote][]): Quote & { models?: Record<string, Quote> } {
  if (quotes.length === 1) return quotes[0][1];
  const sum = (name: keyof Quote) =>
    quotes.some(([, quote]) => quote[name] === null)
      ? null
      : roundUsd(quotes.reduce((total, [, quote]) => total + quote[name]!, 0));
  return {
    requests: sum("requests")!,
    expected_cost_usd: sum("expected_cost_usd"),
    ceiling_cost_usd: sum("ceiling_cost_usd"),
    models: Object.fromEntries(quotes),
  };
}
