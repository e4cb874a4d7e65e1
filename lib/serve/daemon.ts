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
import { SILENCE_MS } from "./defaults.ts";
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
 * Answers a connection's lines in order. The protocol has no "try again": its client takes a failure as the verdict on
 * the pair, but retries a connection that drops. So a full queue or a stop closes the connection.
 */
export async function answerLines(socket: Socket, service: Service): Promise<void> {
  const { queue, maxBytes } = service;
  let reading: Ticket | undefined;
  let scoring: Ticket | undefined;
  let answered = Promise.resolve();
  let size = 0;
  socket.on("close", () => scoring?.cancel());
  socket.setTimeout(SILENCE_MS).on("timeout", () => reading && socket.destroy());

  async function* admitted(): AsyncGenerator<Buffer> {
    for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
      await answered;
      size = Math.min(maxBytes, size + chunk.length);
      if (!(reading ??= queue.admit(0))?.resize(1, size)) throw new Error("there is no room in the queue");
      yield chunk;
    }
  }

  try {
    for await (const { bytes } of splitLines(admitted(), maxBytes)) {
      await answered;
      const ticket = scoring = reading ?? queue.admit(bytes?.length ?? 0);
      [reading, size] = [undefined, 0];
      if (!ticket) break;
      if (socket.destroyed) ticket.cancel();
      answered = answerLine(bytes, ticket, service).then(async (answer) => {
        if (ticket.signal.aborted) socket.destroy();
        else await new Promise((resolve) => socket.write(JSON.stringify({ v: 1, ...answer }) + "\n", resolve));
        scoring = undefined;
        ticket.release();
      });
    }
    // Only a write tells a client that has gone from one that has finished sending, and JSON may start with a space.
    if (scoring) socket.write(" ");
  } catch (error) {
    service.reporter.log("http", `closed a connection: ${reasonOf(error)}`);
  }
  reading?.release();
  await answered;
  socket.end(() => socket.destroy());
}

async function answerLine(line: Buffer | null, ticket: Ticket, service: Service): Promise<object> {
  try {
    return { ok: true, scores: await scoreLine(line, ticket, service) };
  } catch (error) {
    const name = error instanceof ValidationError ? "ValueError" : "RuntimeError";
    return { ok: false, error: name, message: reasonOf(error) };
  }
}

async function scoreLine(line: Buffer | null, ticket: Ticket, service: Service): Promise<Evaluation> {
  if (service.token !== undefined) throw new ValidationError("the server has a token, which this protocol can't carry");
  if (!line) throw new ValidationError(`the line is over --max-body, ${service.maxBytes / 2 ** 20} MB`);
  const item = parseJsonItem("the line", line.toString(), daemonRequest);
  if (item.error !== undefined) throw new ValidationError(item.error);
  const { gt_b64, pred_b64, gt_name, pred_name } = item.value;
  // There, `text` is TextJaccard alone.
  const words = (item.value.metrics || "all").split(",").map((word) => word.replace(/^\s*text\s*$/i, "TextJaccard"));
  const { metrics } = selectMetrics(words);
  const [gt, pred] = [{ name: gt_name || "gt.png", bytes: gt_b64 }, { name: pred_name || "pred.png", bytes: pred_b64 }];
  const [result] = await scoreGroup(service, { gt, candidates: [pred], metrics }, ticket.signal);
  if (!result.scores) throw new (result.status === "missing" ? ValidationError : Error)(whyUnscored(result));
  // Its clients expect a number for every metric that they asked for.
  const [refusal] = Object.values(result.refused);
  if (refusal) throw new ValidationError(refusal);
  return toEvaluation({ ...result, scores: result.scores }, metrics);
}

/** The name by which that daemon's clients find its socket. */
export const DAEMON_SOCKET = "bench.sock";

const HEARTBEAT_MS = 5000;
const heartbeat = z.object({ pid: z.number(), started_at: z.number(), now: z.number(), in_flight: z.number() });

/** Keeps `path` fresh until the function that it gives is called. A file there that is no heartbeat is left alone. */
export async function startHeartbeat(path: string, service: Service, cuda: boolean): Promise<() => Promise<void>> {
  const { queue, scorers, progress } = service;
  const [startedAt, warn] = [Date.now(), warnOnce(service.reporter)];
  const beat = async () => {
    if (!await isFreeForHeartbeat(path)) return warn(`${path} is not a heartbeat, so none is written there`);
    const state = {
      pid: process.pid,
      started_at: startedAt / 1000,
      now: Date.now() / 1000,
      last_completed_at: Math.max(startedAt, progress.at) / 1000,
      in_flight: queue.candidates,
      completed: progress.completed,
      workers: scorers.workers,
      cuda,
    };
    await writeAtomic(path, JSON.stringify(state)).catch((error) => warn(reasonOf(error)));
  };
  let last = beat();
  await last;
  const timer = setInterval(() => last = last.then(beat), HEARTBEAT_MS);
  return () => (clearInterval(timer), last);
}

async function isFreeForHeartbeat(path: string): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return true;
  if (!stats.isFile() || stats.size > 4096) return false;
  return parseJsonItem(path, await readFile(path, "utf8").catch(() => ""), heartbeat).error === undefined;
}
