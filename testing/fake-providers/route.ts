import type { Buffer } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import type { Answer, Api } from "./script.ts";

export type Step = "call" | "upload" | "create" | "list" | "poll" | "results" | "cancel" | "token";

export interface Incoming {
  url: URL;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** The groups that the route's pattern captured. */
  captured: string;
}

/** `drop` cuts the connection, and `hang` leaves it open. */
export type Outcome = Answer | "drop" | "hang";

export interface Route {
  api: Api;
  step: Step;
  /** Matches `METHOD /path`. */
  pattern: RegExp;
  /** Checks the request's credentials, for a cloud that does not use the model maker's key. */
  isSignedIn?(headers: IncomingHttpHeaders): boolean;
  /** Handles the request. An exception becomes a 400 response. */
  handle(request: Incoming): Outcome | Promise<Outcome>;
}
