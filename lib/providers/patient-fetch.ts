import process from "node:process";

interface Dispatcher {
  dispatch(options: object, handler: unknown): boolean;
}

/** Where Node keeps the dispatcher of its `fetch`. A program may have put a proxy's there. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** Node's dispatcher, without its limits of 300 s on the wait for the headers and on a pause in the body. */
const PATIENT_DISPATCHER: Dispatcher = {
  dispatch(options, handler) {
    const dispatcher: Dispatcher = Reflect.get(globalThis, GLOBAL_DISPATCHER);
    return dispatcher.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/** Bun also has a limit of 300 s. Deno has none. */
const NO_TIME_LIMIT = process.versions.bun
  ? { timeout: false }
  : process.versions.deno
  ? {}
  : { dispatcher: PATIENT_DISPATCHER };

/** A `fetch` that waits until its signal aborts. A runtime's own limit would drop a slow reply that is billed anyway. */
export function patientFetch(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, ...NO_TIME_LIMIT } as RequestInit);
}
