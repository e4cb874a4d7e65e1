import { formatUsd, type Pricing } from "../../providers/prices.ts";
import { BudgetError } from "../../ratelimit/budget.ts";
import { estimateTask, type Task } from "../task.ts";
import type { Standing } from "./books.ts";
import type { Item } from "./split-jobs.ts";

export interface Allowance {
  /** USD, less what was spent outside the manifest. */
  limit: number;
  pricing: Pricing;
}

/**
 * The first of `due` whose ceilings fit, beside the cost of what is answered and the ceilings of what is pending.
 * `refusal` says why the next doesn't.
 */
export function affordable(
  due: Item[],
  all: { task: Task; standing: Standing }[],
  { limit, pricing }: Allowance,
): { items: Item[]; refusal?: BudgetError } {
  const ceilingOf = (task: Task) => pricing.ceiling(estimateTask(task));
  let committed = 0;
  for (const { task, standing } of all) {
    const reply = standing.is === "answered" ? standing.reply : undefined;
    if (reply?.usage) committed += pricing.cost(reply.usage, reply.responseModel);
    else if (reply || standing.is === "pending") committed += ceilingOf(task);
  }
  for (const [fitting, { task }] of due.entries()) {
    const ceiling = ceilingOf(task);
    if (committed + ceiling > limit) {
      const [left, next] = [Math.max(0, limit - committed), ceiling].map(formatUsd);
      const refusal = new BudgetError(`--max-cost reached: ${left} is left, and the next call could cost ${next}`);
      return { items: due.slice(0, fitting), refusal };
    }
    committed += ceiling;
  }
  return { items: due };
}
