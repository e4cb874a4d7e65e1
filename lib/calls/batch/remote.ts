import { type Reporter, SILENT } from "../../base/reporter.ts";
import type { BatchApi } from "../../providers/batch-api.ts";
import { attempt, explainFatal } from "../../providers/connect.ts";
import type { Endpoint } from "../../providers/endpoint.ts";
import type { Model } from "../../providers/model.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { requireBatchApi } from "../../providers/providers.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../../ratelimit/limited-model.ts";
import { retry } from "../../ratelimit/retry.ts";
import type { JobBilling } from "./billing.ts";
import type { BatchState } from "./state.ts";

/** The slowest transfer rate that does not time out. */
const BYTES_PER_MS = 100;

export interface RemoteOptions {
  timeout?: number;
  maxRetries?: number;
  signal?: AbortSignal;
  /** After `signal` has aborted, a job that is being created may go on until this aborts too. */
  deadline?: AbortSignal;
  reporter?: Reporter;
}

type Exchange<T> = (signal: AbortSignal) => Promise<T>;

/** A provider's batch endpoints, with the timeouts and retries that go around them. */
export interface Remote {
  api: BatchApi;
  model: Model;
  /** Makes a single attempt, for an exchange that costs money. The timeout grows with the `bytes` to transfer. */
  once<T>(exchange: Exchange<T>, bytes?: number): Promise<T>;
  /** Retries transient errors, for an exchange that is free and safe to repeat. */
  call<T>(exchange: Exchange<T>, bytes?: number): Promise<T>;
  retry<T>(action: () => Promise<T>): Promise<T>;
}

export async function connectRemote(model: Model, endpoint: Endpoint, options: RemoteOptions): Promise<Remote> {
  const { timeout = DEFAULT_TIMEOUT_SECONDS, maxRetries, signal, deadline = signal, reporter = SILENT } = options;
  const onRetry = ({ message }: ProviderError, ms: number) =>
    reporter.log("verbose", `${message}; trying again in ${(ms / 1000).toFixed(1)} s`);
  const once = <T>(exchange: Exchange<T>, bytes = 0, signal?: AbortSignal) =>
    attempt(endpoint, exchange, { timeoutMs: timeout * 1000 + Math.floor(bytes / BYTES_PER_MS), signal })
      .catch((error) => {
        throw error instanceof ProviderError && error.fatal ? explainFatal(model, error) : error;
      });
  const remote: Remote = {
    api: (await requireBatchApi(model.provider)()).batchApi(model, endpoint),
    model,
    once: (exchange, bytes) => once(exchange, bytes, deadline),
    call: (exchange, bytes) => remote.retry(() => once(exchange, bytes, signal)),
    retry: (action) => retry(action, { maxRetries, signal, onRetry }),
  };
  return remote;
}

/** What every step of a batch works with. */
export interface Session {
  batch: BatchState;
  remote: Remote;
  /** Absent if jobs are only inspected. */
  billing?: JobBilling;
  pollMs: number;
  signal?: AbortSignal;
  reporter: Reporter;
}
