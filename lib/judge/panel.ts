import { ValidationError } from "../base/errors.ts";
import { listNames } from "../base/text.ts";
import type { EndpointOptions } from "../providers/endpoint.ts";
import { type Model, resolveModel } from "../providers/model.ts";
import { findPricing, type PriceOverrides } from "../providers/prices.ts";
import { PROVIDERS } from "../providers/providers.ts";
import { callsPerRequest, type Plan, type PlanOptions, planRun } from "./plan.ts";
import type { RequestList } from "./requests.ts";
import { resolveSettings } from "./settings.ts";
import type { Ballot } from "./votes.ts";

const MAX_JUDGES = 32;

/** One judge of a run: its planned calls and the options that apply to it. */
export interface Judge<Options> {
  plan: Plan;
  options: Options;
}

type PanelOptions = Omit<PlanOptions, "model"> & EndpointOptions & PriceOverrides;

/**
 * Returns each judge's options, in the order given. If only some judges use a compatible server, `apiBase` applies to
 * those. If only some lack a list price, the given prices apply to those. Throws a ValidationError for a bad panel.
 */
export function resolveJudgeOptions<Options extends PanelOptions>(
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
    const matching = isGiven && models.length > 1 ? models.filter(test) : [];
    if (matching.length === 0 || matching.length === models.length) return models;
    options.reporter?.log("info", `${flags}: for ${listNames(matching.map(({ name }) => name))} only`);
    return matching;
  };
  const { apiBase, priceIn, priceOut } = options;
  const usingApiBase = onlyFor("--api-base", apiBase !== undefined, ({ provider }) => !PROVIDERS[provider].defaultUrl);
  if (apiBase !== undefined && usingApiBase.some(({ provider }) => provider !== usingApiBase[0].provider)) {
    const variables = [...new Set(usingApiBase.map(({ provider }) => PROVIDERS[provider].urls[0]))].join(" and ");
    throw new ValidationError(`--api-base is one address, and the judges have several providers: set ${variables}`);
  }
  const hasGivenPrice = (priceIn ?? priceOut) !== undefined;
  const priced = onlyFor("--price-in and --price-out", hasGivenPrice, (model) => !findPricing(model));
  return models.map((model) => {
    const judgeOptions = { ...options, model: model.name, panel };
    if (!usingApiBase.includes(model)) judgeOptions.apiBase = undefined;
    if (!priced.includes(model)) Object.assign(judgeOptions, { priceIn: undefined, priceOut: undefined });
    // Validate now, so that no judge is called if another has invalid settings.
    resolveSettings(judgeOptions);
    return judgeOptions;
  });
}

/** Plans each judge's calls. The images are read only once, however many judges there are. */
export async function planPanel<Options extends PlanOptions>(
  requests: RequestList,
  judgeOptions: Options[],
): Promise<Judge<Options>[]> {
  const shared = { inspected: new Map(), judges: judgeOptions.length };
  const judges: Judge<Options>[] = [];
  for (const options of judgeOptions) {
    judges.push({ plan: await planRun(requests, { ...options, ...shared }), options });
  }
  return judges;
}

export function makeBallot(judges: readonly Judge<PlanOptions>[]): Ballot {
  const [{ plan, options }] = judges;
  return { calls: callsPerRequest(options), models: judges.map(({ options }) => options.model), format: plan.format };
}
