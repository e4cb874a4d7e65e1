import type { Buffer } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import type { Answer, Api } from "./script.ts";

export type Step = "call" | "upload" | "create" | "list" | "poll" | "results" | "cancel" | "token";

export interface Incoming {
  url: URL;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** What the route's pattern captured. */
  captured: string;
}

/** `drop` cuts the connection, and `hang` leaves it open. */
export type Outcome = Answer | "drop" | "hang";

export interface Route {
  api: Api;
  step: Step;
  /** Matches `METHOD /path`. */
  pattern: RegExp;
  /** Whether the request shows the right credentials, where those are not the API's maker's. */
  isSignedIn?(headers: IncomingHttpHeaders): boolean;
  /** What it throws becomes a 400. */
  handle(request: Incoming): Outcome | Promise<Outcome>;
}
