import { UievalError } from "../base/errors.ts";

/**
 * What each kind of fault allows. `passing`: the same call may work later. `fatal`: no other call will work either.
 * `unclear`: the provider may have done, and billed, the work.
 */
const FAULTS = {
  rate_limited: { passing: true, fatal: false, unclear: false },
  server_error: { passing: true, fatal: false, unclear: false },
  unreachable: { passing: true, fatal: false, unclear: false },
  connection_lost: { passing: true, fatal: false, unclear: true },
  timeout: { passing: true, fatal: false, unclear: true },
  bad_response: { passing: true, fatal: false, unclear: true },
  rejected: { passing: false, fatal: false, unclear: false },
  not_found: { passing: false, fatal: false, unclear: false },
  blocked: { passing: false, fatal: false, unclear: false },
  quota: { passing: false, fatal: true, unclear: false },
  auth: { passing: false, fatal: true, unclear: false },
};

export type FaultCode = keyof typeof FAULTS;

export interface FaultDetails {
  /** The HTTP status, if there was a response. */
  status?: number;
  /** How long the provider asked us to wait. */
  retryAfterMs?: number;
}

/** A call that brought no reply. It has no `cause`, since an SDK's error can hold the key. */
export class ProviderError extends UievalError {
  override name = "ProviderError";
  readonly code: FaultCode;
  readonly status?: number;
  readonly retryAfterMs?: number;

  constructor(code: FaultCode, message: string, { status, retryAfterMs }: FaultDetails = {}) {
    super(message);
    this.code = code;
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }

  get passing(): boolean {
    return FAULTS[this.code].passing;
  }

  get fatal(): boolean {
    return FAULTS[this.code].fatal;
  }

  get unclear(): boolean {
    return FAULTS[this.code].unclear;
  }
}
