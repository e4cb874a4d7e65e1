import { UievalError } from "../base/errors.ts";

/**
 * What each kind of error allows. `transient`: the same call may work later. `fatal`: no other call will work either.
 * `mayBeBilled`: the provider may have done, and billed, the work.
 */
const ERROR_KINDS = {
  rate_limited: { transient: true, fatal: false, mayBeBilled: false },
  server_error: { transient: true, fatal: false, mayBeBilled: false },
  unreachable: { transient: true, fatal: false, mayBeBilled: false },
  connection_lost: { transient: true, fatal: false, mayBeBilled: true },
  timeout: { transient: true, fatal: false, mayBeBilled: true },
  bad_response: { transient: true, fatal: false, mayBeBilled: true },
  rejected: { transient: false, fatal: false, mayBeBilled: false },
  not_found: { transient: false, fatal: false, mayBeBilled: false },
  blocked: { transient: false, fatal: false, mayBeBilled: false },
  quota: { transient: false, fatal: true, mayBeBilled: false },
  auth: { transient: false, fatal: true, mayBeBilled: false },
};

export type ErrorCode = keyof typeof ERROR_KINDS;

export interface ErrorDetails {
  /** The HTTP status, if there was a response. */
  status?: number;
  /** How long the provider asked us to wait. */
  retryAfterMs?: number;
  /** A parameter that the provider says the model does not take. `schema` stands for every API's name for a reply's schema. */
  unsupported?: string;
}

/** A call that brought no reply. It has no `cause`, since an SDK's error can hold the key. */
export class ProviderError extends UievalError {
  override name = "ProviderError";
  readonly code: ErrorCode;
  readonly status?: number;
  readonly retryAfterMs?: number;
  readonly unsupported?: string;

  constructor(code: ErrorCode, message: string, { status, retryAfterMs, unsupported }: ErrorDetails = {}) {
    super(message);
    this.code = code;
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    this.unsupported = unsupported;
  }

  get transient(): boolean {
    return ERROR_KINDS[this.code].transient;
  }

  get fatal(): boolean {
    return ERROR_KINDS[this.code].fatal;
  }

  get mayBeBilled(): boolean {
    // Only an overloaded server says that it did not start. A gateway's 502 or 504 tells nothing of what went on behind it.
    const isUnexplained = this.code === "server_error" && ![409, 503, 529].includes(this.status ?? 500);
    return isUnexplained || ERROR_KINDS[this.code].mayBeBilled;
  }
}
