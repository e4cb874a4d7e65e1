import { UievalError } from "../base/errors.ts";

/**
 * `transient`: the same call may succeed later. `fatal`: no other call will succeed either.
 * `mayBeBilled`: the provider may have run the model and billed for it.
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

interface ErrorDetails {
  /** The HTTP status, if there was a response. */
  status?: number;
  /** How long the provider asked the client to wait. */
  retryAfterMs?: number;
  /** A parameter that the provider rejected. `schema` covers each API's name for the reply's schema. */
  unsupported?: string;
}

/** A call that got no reply. It has no `cause`, because an SDK's error may contain the key. */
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
    // Only these statuses mean that the work never started. After a gateway's 502 or 504, the model may have run.
    const mayHaveRun = this.code === "server_error" && ![409, 503, 529].includes(this.status ?? 500);
    return mayHaveRun || ERROR_KINDS[this.code].mayBeBilled;
  }
}

/** Removes a key that a server echoed in an error. A placeholder such as `x` is no secret, and is left alone. */
export function redactKey(text: string, key: string | null): string {
  return key && key.length > 5 ? text.replaceAll(key, "[key]") : text;
}
