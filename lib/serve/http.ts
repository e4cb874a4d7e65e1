import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { reasonOf } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { ALL_METRICS, evaluationOfFailure } from "../metrics/metrics.ts";
import { ERROR_CODES } from "../render/errors.ts";
import { IDLE_TIMEOUT_MS } from "./defaults.ts";
import { isLoopback } from "./listen.ts";
import type { Ticket } from "./queue.ts";
import { answerRequest, parseRequest } from "./score-request.ts";
import { scoreGroup, type Service } from "./service.ts";

interface Reply {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

const refusal = (status: number, error: string, headers?: Reply["headers"]) => ({ status, body: { error }, headers });
const FULL = refusal(503, "the queue is full: try again shortly", { "Retry-After": "1" });
const STOPPING = refusal(503, "the server is stopping", { "Retry-After": "1", Connection: "close" });
const BAD_TOKEN = refusal(401, "missing or wrong token: send Authorization: Bearer TOKEN", {
  "WWW-Authenticate": "Bearer",
});
const METHODS = new Map([["/score", ["POST"]], ["/health", ["GET", "HEAD"]]]);

/** Lets a client log the same keys for every answer, even one that has an error and no parts. */
const ANSWER_NAMES = {
  reward_parts: Object.keys(evaluationOfFailure(ALL_METRICS)?.reward_parts ?? {}).filter((name) => name !== "version"),
  error_codes: ERROR_CODES,
};

/** Every browser sends at least one of these headers. `Sec-Fetch-Mode` is omitted because Node's `fetch` sends it too. */
const BROWSER_HEADERS = ["origin", "sec-fetch-site", "sec-fetch-dest", "sec-fetch-user"];

/**
 * Creates the HTTP server. It does not listen; the caller passes it connections.
 *
 * @param loopbackName the value of `--host`, if that is a loopback address. Requests for other hosts are then refused.
 */
export function createHttpServer(service: Service, loopbackName?: string): Server {
  const handle = async (request: IncomingMessage, response: ServerResponse, awaitsContinue: boolean) => {
    const send = (reply: Reply) => {
      service.reporter.log("http", `${request.method} ${requestPath(request)} ${reply.status}`);
      respond(request, response, reply, service.queue.isClosed);
    };
    const earlyReply = checkAccess(request, service.token, loopbackName) ?? replyToHeaders(request, service);
    if (earlyReply) return send(earlyReply);
    const ticket = service.queue.admit(declaredBytes(request));
    if (!ticket) return send(FULL);

    request.socket.on("close", ticket.cancel);
    ticket.signal.addEventListener("abort", () => request.socket.destroyed || send(STOPPING));
    try {
      if (awaitsContinue) response.writeContinue();
      const body = await readBody(request, ticket, service.maxBytes);
      // The client is now waiting for the server, so the idle timeout must not close the connection.
      response.on("timeout", () => {});
      const scored = "status" in body ? body : await score(body, ticket, service);
      if (!ticket.signal.aborted) send(scored);
    } catch (error) {
      if (ticket.signal.aborted || !request.complete) return;
      service.reporter.log("error", reasonOf(error));
      send(refusal(500, reasonOf(error)));
    } finally {
      request.socket.off("close", ticket.cancel);
      ticket.release();
    }
  };
  const server = createServer((request, response) => handle(request, response, false));
  server.on("checkContinue", (request, response) => handle(request, response, true));
  return Object.assign(server, { timeout: IDLE_TIMEOUT_MS, keepAliveTimeout: IDLE_TIMEOUT_MS });
}

/** Returns a refusal if the request comes from a web page, or lacks the token. */
function checkAccess({ headers }: IncomingMessage, token?: string, loopbackName?: string): Reply | undefined {
  const browserHeader = BROWSER_HEADERS.find((name) => name in headers);
  if (browserHeader) {
    return refusal(403, `requests from web pages are refused, and this one has the header ${browserHeader}`);
  }
  // Guard against DNS rebinding: a page whose domain has been pointed at this machine still sends that domain.
  const host = headers.host?.toLowerCase().replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
  if (loopbackName && host && !["localhost", loopbackName.toLowerCase()].includes(host) && !isLoopback(host)) {
    return refusal(403, "the Host header must be localhost or a loopback address");
  }
  if (token === undefined) return;
  const sentToken = /^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (!timingSafeEqual(Buffer.from(sha256(sentToken)), Buffer.from(sha256(token)))) return BAD_TOKEN;
}

/** Returns the reply if the headers alone decide it, or undefined if the body should be read and scored. */
function replyToHeaders(request: IncomingMessage, { queue, scorers, progress, maxBytes }: Service): Reply | undefined {
  const route = requestPath(request);
  const methods = METHODS.get(route);
  if (!methods) return refusal(404, "unknown route: use POST /score or GET /health");
  if (!methods.includes(request.method!)) return refusal(405, `${route} needs ${methods[0]}`, { Allow: `${methods}` });
  if (queue.isClosed) return STOPPING;
  if (route === "/health") {
    const load = { in_flight: queue.candidates, queue: queue.capacity, completed: progress.completed };
    const about = { version: VERSION, metrics: scorers.defaultMetrics, workers: scorers.workers, ...ANSWER_NAMES };
    return { status: 200, body: { status: "ok", ...about, ...load } };
  }
  // A web page can post text or a form to any address without a preflight request, but it can't post JSON.
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    return refusal(415, "send the header Content-Type: application/json");
  }
  if (declaredBytes(request) > maxBytes) return tooLarge(maxBytes);
}

const requestPath = ({ url = "" }: IncomingMessage) => url.split("?")[0];
const declaredBytes = ({ headers }: IncomingMessage) => Number(headers["content-length"] ?? 0);
const tooLarge = (maxBytes: number) => refusal(413, `the body is over --max-body, ${maxBytes / 2 ** 20} MB`);

/** Reads the body. If it has no Content-Length, its room in the queue is reserved chunk by chunk. */
async function readBody(request: IncomingMessage, ticket: Ticket, maxBytes: number): Promise<Buffer | Reply> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > maxBytes) return tooLarge(maxBytes);
    if (size > declaredBytes(request) && !ticket.resize(1, size)) return FULL;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function score(body: Buffer, ticket: Ticket, service: Service): Promise<Reply> {
  const request = parseRequest(body, service.queue.capacity);
  if ("status" in request) return request;
  if (!ticket.resize(request.candidates.length, body.length)) return FULL;
  return { status: 200, body: answerRequest(request, await scoreGroup(service, request, ticket.signal)) };
}

function respond(request: IncomingMessage, response: ServerResponse, reply: Reply, closesConnection: boolean): void {
  const text = JSON.stringify(reply.body) + "\n";
  const bodyMayNeverCome = request.headers.expect !== undefined && !request.complete;
  response.writeHead(reply.status, {
    "Content-Type": "application/json",
    "Content-Length": Buffer.byteLength(text),
    ...(closesConnection || bodyMayNeverCome) && { Connection: "close" },
    ...reply.headers,
  });
  if (request.complete || bodyMayNeverCome) return void response.end(text);
  // Drain the request. Most clients read nothing until they finish sending, and would otherwise see only a broken pipe.
  response.write(text);
  request.once("end", () => response.end()).resume();
}
