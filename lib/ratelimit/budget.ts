import { UievalError } from "../base/errors.ts";
import { formatUsd } from "../providers/prices.ts";
import { Queue } from "./queue.ts";

/** The next call might cost more than is left. */
export class BudgetError extends UievalError {
  override name = "BudgetError";
}

/** Replaces a reservation by what was really spent. Call it once. */
export type Settle = (usd: number) => void;

/** A cap on spending, which any number of models may share. */
export class Budget {
  readonly #limit: number;
  readonly #queue = new Queue<number, Settle>(() => this.#admit());
  #spent: number;
  #reserved = 0;
  #open = 0;

  /** `spent` is what the run has cost already, if it is being resumed. */
  constructor(limit: number, spent = 0) {
    this.#limit = limit;
    this.#spent = spent;
  }

  /**
   * Sets `ceiling` aside. If it doesn't fit, waits for open reservations, which mostly settle for less, and throws a
   * {@link BudgetError} if it still doesn't.
   */
  reserve(ceiling: number, signal?: AbortSignal): Promise<Settle> {
    const settle = this.#queue.join(ceiling, signal);
    this.#admit();
    return settle;
  }

  #admit(): void {
    for (let ceiling; (ceiling = this.#queue.next) !== undefined;) {
      if (this.#spent + this.#reserved + ceiling <= this.#limit) this.#queue.grantNext(this.#setAside(ceiling));
      else if (this.#open > 0) return;
      else {
        const [limit, spent, next] = [this.#limit, this.#spent, ceiling].map(formatUsd);
        this.#queue.refuseNext(
          new BudgetError(`--max-cost reached: ${spent} of ${limit} is spent, and the next call could cost ${next}`),
        );
      }
    }
  }

  #setAside(ceiling: number): Settle {
    this.#reserved += ceiling;
    this.#open++;
    return (usd) => {
      this.#reserved = --this.#open === 0 ? 0 : this.#reserved - ceiling;
      this.#spent += usd;
      this.#admit();
    };
  }
}
