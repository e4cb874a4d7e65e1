// The protocol of widget2code-bench 1.1.0's daemon: JSON lines on a Unix socket, and a heartbeat file beside it.
import { Buffer } from "node:buffer";
import { lstat, readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import process from "node:process";
import { z } from "zod";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { writeAtomic } from "../base/files.ts";
import { splitLines } from "../base/input.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { warnOnce } from "../base/reporter.ts";
import { whyUnscored } from "../bench/result.ts";
import { type Evaluation, toEvaluation } from "../metrics/metrics.ts";
import { selectMetrics } from "../metrics/select.ts";
import { IDLE_TIMEOUT_MS } from "./defaults.ts";
import type { Ticket } from "./queue.ts";
import { scoreGroup, type Service } from "./service.ts";

const image = z.base64().min(1).transform((text) => Buffer.from(text, "base64"));
const daemonRequest = z.object({
  v: z.literal(1, { error: "protocol mismatch: this server speaks v1" }),
  gt_b64: image,
  pred_b64: image,
  gt_name: z.string().nullish(),
  pred_name: z.string().nullish(),
  metrics: z.string().nullish(),
});

/**
 * Answers a connection's requests in order, one per line. The protocol's client treats an error response as final but
 * retries a dropped connection, so the connection is closed when the queue is full or the server is stopping.
 */
export async function answerLines(socket: Socket, service: Service): Promise<void> {
  const { queue, maxBytes } = service;
  // The tickets of the line that is being read, and of the line that is being scored.
  let reading: Ticket | undefined;
  let scoring: Ticket | undefined;
  let answered = Promise.resolve();
  let size = 0;
  socket.on("close", () => scoring?.cancel());
  socket.setTimeout(IDLE_TIMEOUT_MS).on("timeout", () => reading && socket.destroy());

  async function* admittedChunks(): AsyncGenerator<Buffer> {
    for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
      await answered;
      size = Math.min(maxBytes, size + chunk.length);
      reading ??= queue.admit(0);
      if (!reading?.resize(1, size)) throw new Error("the queue is full");
      yield chunk;
    }
  }

  try {
    for await (const { bytes } of splitLines(admittedChunks(), maxBytes)) {
      await answered;
      const ticket = scoring = reading ?? queue.admit(bytes?.length ?? 0);
      reading = undefined;
      size = 0;
      if (!ticket) break;
      if (socket.destroyed) ticket.cancel();
      const outcome = scoreLine(bytes, ticket, service).then((scores) => ({ ok: true, scores }), toFailure);
      answered = outcome.then(async (answer) => {
        if (ticket.signal.aborted) socket.destroy();
        else await new Promise((resolve) => socket.write(JSON.stringify({ v: 1, ...answer }) + "\n", resolve));
        scoring = undefined;
        ticket.release();
      });
    }
    // Only a write reveals whether the client has disconnected or just finished sending. JSON ignores the space.
    if (scoring) socket.write(" ");
  } catch (error) {
    service.reporter.log("http", `closed a connection: ${reasonOf(error)}`);
  }
  reading?.release();
  await answered;
  socket.end(() => socket.destroy());
}

function toFailure(error: unknown): object {
  const pythonName = error instanceof ValidationError ? "ValueError" : "RuntimeError";
  return { ok: false, error: pythonName, message: reasonOf(error) };
}

async function scoreLine(line: Buffer | null, ticket: Ticket, service: Service): Promise<Evaluation> {
  if (service.token !== undefined) throw new ValidationError("the server has a token, which this protocol can't carry");
  if (!line) throw new ValidationError(`the line is over --max-body, ${service.maxBytes / 2 ** 20} MB`);
  const item = parseJsonItem("the line", line.toString(), daemonRequest);
  if (item.error !== undefined) throw new ValidationError(item.error);
  const { gt_b64, pred_b64, gt_name, pred_name } = item.value;
  // In this protocol, `text` means only TextJaccard.
  const names = (item.value.metrics || "all").split(",").map((name) => name.replace(/^\s*text\s*$/i, "TextJaccard"));
  const { metrics } = selectMetrics(names);
  const gt = { name: gt_name || "gt.png", bytes: gt_b64 };
  const pred = { name: pred_name || "pred.png", bytes: pred_b64 };
  const [result] = await scoreGroup(service, { gt, candidates: [pred], metrics }, ticket.signal);
  if (!result.scores) throw new (result.status === "missing" ? ValidationError : Error)(whyUnscored(result));
  // The protocol's clients expect a number for every metric that they requested.
  const [refusal] = Object.values(result.refused);
  if (refusal) throw new ValidationError(refusal);
  return toEvaluation({ ...result, scores: result.scores }, metrics);
}

/** The socket name that widget2code-bench's client looks for. */
export const DAEMON_SOCKET = "bench.sock";
const HEARTBEAT_MS = 5000;
const heartbeat = z.object({ pid: z.number(), started_at: z.number(), now: z.number(), in_flight: z.number() });

/** Rewrites the heartbeat file periodically, and returns a function to stop. Never overwrites another kind of file. */
export async function startHeartbeat(path: string, service: Service, cuda: boolean): Promise<() => Promise<void>> {
  const { queue, scorers, progress } = service;
  const startedAt = Date.now();
  const warn = warnOnce(service.reporter);
  const beat = async () => {
    if (!await canOverwrite(path)) return warn(`${path} is not a heartbeat file, so it will not be overwritten`);
    const state = {
      pid: process.pid,
      started_at: startedAt / 1000,
      now: Date.now() / 1000,
      last_completed_at: Math.max(startedAt, progress.lastCompletedAt) / 1000,
      in_flight: queue.candidates,
      completed: progress.completed,
      workers: scorers.workers,
      cuda,
    };
    await writeAtomic(path, JSON.stringify(state)).catch((error) => warn(reasonOf(error)));
  };
  let lastBeat = beat();
  await lastBeat;
  const timer = setInterval(() => lastBeat = lastBeat.then(beat), HEARTBEAT_MS);
  return () => (clearInterval(timer), lastBeat);
}

async function canOverwrite(path: string): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return true;
  if (!stats.isFile() || stats.size > 4096) return false;
  return parseJsonItem(path, await readFile(path, "utf8").catch(() => ""), heartbeat).error === undefined;
}
