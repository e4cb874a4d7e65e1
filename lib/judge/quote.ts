import { type Pricing, roundUsd } from "../providers/prices.ts";
import { estimateTask, type Task } from "./task.ts";

export interface Quote {
  /** The calls that would be paid for. */
  requests: number;
  expected_cost_usd: number | null;
  /** If every reply used its whole budget. */
  ceiling_cost_usd: number | null;
}

/** What some calls would cost. Those that cannot be sent cost nothing and are not counted. */
export function quote(tasks: readonly Task[], pricing: Pricing | null): Quote {
  const estimates = tasks.filter(({ fault }) => !fault).map(estimateTask);
  return {
    requests: estimates.length,
    expected_cost_usd: pricing && roundUsd(estimates.reduce((sum, { expected }) => sum + pricing.cost(expected), 0)),
    ceiling_cost_usd: pricing && roundUsd(estimates.reduce((sum, estimate) => sum + pricing.ceiling(estimate), 0)),
  };
}
