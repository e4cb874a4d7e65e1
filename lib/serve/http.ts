import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { reasonOf } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { SILENCE_MS } from "./defaults.ts";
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
const METHODS = new Map([["/score", ["POST"]], ["/health", ["GET", "HEAD"]]]);

/** Every browser sends one of these. `Sec-Fetch-Mode` is not among them, as Node's own `fetch` sends it. */
const BROWSER_HEADERS = ["origin", "sec-fetch-site", "sec-fetch-dest", "sec-fetch-user"];

/**
 * A server that answers HTTP on the connections that it is handed.
 *
 * @param loopbackName if it listens on loopback, the name that it was given: a request for another is refused
 */
export function httpServer(service: Service, loopbackName?: string): Server {
  const handle = async (request: IncomingMessage, response: ServerResponse, awaitsContinue: boolean) => {
    const send = (reply: Reply) => {
      service.reporter.log("http", `${request.method} ${routeOf(request)} ${reply.status}`);
      respond(request, response, reply, service.queue.isClosed);
    };
    const reply = denial(request, service.token, loopbackName) ?? replyToHead(request, service);
    const ticket = reply ? undefined : service.queue.admit(declaredBytes(request));
    if (!ticket) return send(reply ?? FULL);

    const hangUp = () => ticket.cancel();
    const giveUp = () => request.socket.destroyed || send(STOPPING);
    request.socket.on("close", hangUp);
    ticket.signal.addEventListener("abort", giveUp);
    try {
      if (awaitsContinue) response.writeContinue();
      const body = await readBody(request, ticket, service.maxBytes);
      // From here on, the silence is the server's own.
      response.on("timeout", () => {});
      const scored = "status" in body ? body : await score(body, ticket, service);
      if (!ticket.signal.aborted) send(scored);
    } catch (error) {
      if (ticket.signal.aborted || !request.complete) return;
      service.reporter.log("error", reasonOf(error));
      send(refusal(500, reasonOf(error)));
    } finally {
      request.socket.off("close", hangUp);
      ticket.release();
    }
  };
  const server = createServer((request, response) => handle(request, response, false));
  server.on("checkContinue", (request, response) => handle(request, response, true));
  return Object.assign(server, { timeout: SILENCE_MS, keepAliveTimeout: SILENCE_MS });
}

/** Refuses a web page, and a client without the token. */
function denial({ headers }: IncomingMessage, token?: string, loopbackName?: string): Reply | undefined {
  const telltale = BROWSER_HEADERS.find((name) => name in headers);
  if (telltale) return refusal(403, `requests from web pages are refused, and this one has the header ${telltale}`);
  // A page whose own name has been pointed at this machine still sends that name.
  const host = headers.host?.toLowerCase().replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
  if (loopbackName && host && !["localhost", loopbackName.toLowerCase()].includes(host) && !isLoopback(host)) {
    return refusal(403, "the Host header must be localhost or a loopback address");
  }
  if (token === undefined) return;
  const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(token)))) return;
  return refusal(401, "the token is missing or wrong: send Authorization: Bearer TOKEN", {
    "WWW-Authenticate": "Bearer",
  });
}

/** Answers whatever needs no body; undefined for a request to score. */
function replyToHead(request: IncomingMessage, { queue, scorers, progress, maxBytes }: Service): Reply | undefined {
  const route = routeOf(request);
  const methods = METHODS.get(route);
  if (!methods) return refusal(404, "there are only POST /score and GET /health");
  if (!methods.includes(request.method!)) return refusal(405, `${route} takes ${methods[0]}`, { Allow: `${methods}` });
  if (queue.isClosed) return STOPPING;
  if (route === "/health") {
    const load = { in_flight: queue.candidates, queue: queue.capacity, completed: progress.completed };
    return { status: 200, body: { status: "ok", version: VERSION, metrics: scorers.usual, ...load } };
  }
  // A page may post text or a form to any address unasked, but not JSON.
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    return refusal(415, "send the header Content-Type: application/json");
  }
  if (declaredBytes(request) > maxBytes) return tooLarge(maxBytes);
}

const routeOf = ({ url = "" }: IncomingMessage) => url.split("?")[0];
const declaredBytes = ({ headers }: IncomingMessage) => Number(headers["content-length"] ?? 0);
const tooLarge = (maxBytes: number) => refusal(413, `the body is over --max-body, ${maxBytes / 2 ** 20} MB`);

/** A body that comes without a length takes its room in the queue as it comes. */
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

function respond(request: IncomingMessage, response: ServerResponse, reply: Reply, isLast: boolean): void {
  const text = JSON.stringify(reply.body) + "\n";
  const mayNeverSend = request.headers.expect !== undefined && !request.complete;
  response.writeHead(reply.status, {
    "Content-Type": "application/json",
    "Content-Length": Buffer.byteLength(text),
    ...(isLast || mayNeverSend) && { Connection: "close" },
    ...reply.headers,
  });
  if (request.complete || mayNeverSend) return void response.end(text);
  // Most clients read nothing until they have sent all, and would see only a broken pipe if the rest were not taken.
  response.write(text);
  request.once("end", () => response.end()).resume();
}
