import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { anthropicBatchRoutes } from "./batch/anthropic.ts";
import { geminiBatchRoutes } from "./batch/gemini.ts";
import { type BatchOptions, Jobs } from "./batch/jobs.ts";
import { openaiBatchRoutes } from "./batch/openai.ts";
import { cloudVariables, TOKEN_ROUTES } from "./clouds.ts";
import { type LiveOptions, liveRoutes } from "./live.ts";
import { DIALECTS, FakeModels } from "./models.ts";
import type { Outcome, Route, Step } from "./route.ts";
import type { Api, Script } from "./script.ts";

export const KEYS = { openai: "fake-openai-key", anthropic: "fake-anthropic-key", gemini: "fake-gemini-key" };

export interface FakeOptions extends LiveOptions, BatchOptions {
  /** Decides each reply; by default, a verdict of "yes". */
  reply?: Script;
  /** Called before and after each request is handled. A returned value replaces the response. */
  intercept?(step: Step, when: "before" | "after"): Outcome | undefined | Promise<Outcome | undefined>;
  /** Set to false to stop recording requests, for runs too large to hold in memory. */
  keepCalls?: boolean;
  /** Default: any free port. */
  port?: number;
}

/** A received HTTP request and the status of its response. */
export interface Exchange {
  line: string;
  step?: Step;
  headers: IncomingHttpHeaders;
  status?: number;
}

export type Fake = Awaited<ReturnType<typeof startFake>>;

/** Imitates every provider and cloud on one loopback port. It shares no code with the product. */
export async function startFake(options: FakeOptions = {}) {
  const models = new FakeModels((call) => options.reply?.(call), options.keepCalls ?? true);
  const jobs = new Jobs(models, options);
  const batchRoutes = [openaiBatchRoutes, anthropicBatchRoutes, geminiBatchRoutes].flatMap((routes) => routes(jobs));
  const routes = [...liveRoutes(models, options), ...batchRoutes, ...TOKEN_ROUTES];
  const exchanges: Exchange[] = [];
  const load = { now: 0, peak: 0 };

  async function serve(request: IncomingMessage, exchange: Exchange): Promise<Outcome> {
    const bytes = await buffer(request);
    const route = routes.find(({ pattern }) => pattern.test(exchange.line));
    if (!route) return { status: 404, body: { error: { message: "No such endpoint." } } };
    exchange.step = route.step;
    const early = await options.intercept?.(route.step, "before");
    if (early) return early;
    const outcome = await handle(route, request, exchange.line, bytes);
    return await options.intercept?.(route.step, "after") ?? outcome;
  }

  const server = createServer(async (request, response) => {
    const exchange: Exchange = { line: `${request.method} ${request.url!.split("?")[0]}`, headers: request.headers };
    exchanges.push(exchange);
    load.peak = Math.max(load.peak, ++load.now);
    const outcome = await serve(request, exchange).catch(() => "drop" as const);
    load.now--;
    exchange.status = respond(response, outcome);
  });
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    /** Environment variables that point the product at this fake, with a key for each provider. */
    env: {
      OPENAI_API_KEY: KEYS.openai,
      OPENAI_BASE_URL: `${url}/v1`,
      ANTHROPIC_API_KEY: KEYS.anthropic,
      ANTHROPIC_BASE_URL: url,
      GEMINI_API_KEY: KEYS.gemini,
      GOOGLE_GEMINI_BASE_URL: url,
    },
    /** Environment variables for Azure, Bedrock and Vertex. */
    cloudEnv: cloudVariables(url),
    /** `reply`, `fate` and `intercept` may be replaced while the server runs. */
    options,
    calls: models.calls,
    ledger: models.ledger,
    jobs: jobs.all,
    exchanges,
    /** The current and the peak number of requests being handled. */
    load,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

async function handle(
  { api, pattern, isSignedIn, handle }: Route,
  request: IncomingMessage,
  line: string,
  bytes: Buffer,
) {
  const { headers } = request;
  const shown = String(api === "gemini" ? headers["x-goog-api-key"] : headers.authorization?.replace("Bearer ", ""));
  if (!(isSignedIn?.(headers) ?? accepts(api, shown))) {
    return DIALECTS[api].refuse("auth", `Incorrect API key provided: ${shown}.`);
  }
  try {
    const url = new URL(request.url!, `http://${headers.host}`);
    return await handle({ url, headers, bytes, captured: pattern.exec(line)![1] });
  } catch (error) {
    return DIALECTS[api].refuse("invalid", (error as Error).message);
  }
}

function accepts(api: Api, key: string): boolean {
  return api === "chat" || key === { responses: KEYS.openai, messages: KEYS.anthropic, gemini: KEYS.gemini }[api];
}

function respond(response: ServerResponse, outcome: Outcome): number | undefined {
  if (outcome === "drop") response.socket?.destroy();
  if (typeof outcome === "string") return undefined;
  const { status = 200, headers, body = {} } = outcome;
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
  return status;
}
