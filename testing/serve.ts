import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { start } from "./cli.ts";

/** Starts the compiled `serve` with one worker, and waits until it is ready. It ends with this process at the latest. */
export async function startServer(flags, options) {
  const started = start(["serve", "--workers", 1, "--owner", process.pid, ...flags], options);
  await Promise.race([
    once(started.child.stdout, "data"),
    started.done.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const { url } = JSON.parse(started.output.stdout);
  const { hostname, port, pathname } = new URL(url);
  const address = port ? { host: hostname, port } : { socketPath: pathname };

  /** A request whose body is yet to be sent. `reply` gives `{status, headers, body}`. */
  const open = (path, headers = {}, method = "POST") => {
    const sent = request({ ...address, path, method, agent: false, headers: { ...JSON_TYPE, ...headers } });
    const reply = once(sent.on("error", () => {}), "response").then(async ([response]) => ({
      status: response.statusCode,
      headers: response.headers,
      body: JSON.parse(await text(response)),
    }));
    reply.catch(() => {});
    return { sent, reply };
  };
  const send = (path, body, headers) => {
    const { sent, reply } = open(path, headers, body === undefined ? "GET" : "POST");
    sent.end(typeof body === "object" ? JSON.stringify(body) : body);
    return reply;
  };
  return {
    ...started,
    url,
    open,
    send,
    score: async (body) => (await send("/score", body)).body,
    connect: () => connect(port ? address : { path: pathname, allowHalfOpen: true }),
    /** Waits until so many candidates are held. */
    holds: (count) => until(async () => (await send("/health")).body.in_flight === count),
    workers: () =>
      execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).split("\n")
        .map((line) => line.trim().split(/\s+/))
        .filter(([, parent, ...args]) => Number(parent) === started.child.pid && args.join().includes("bench-worker"))
        .map(([pid]) => Number(pid)),
    stop: (signal = "SIGTERM") => (started.child.kill(signal), started.done),
  };
}

const JSON_TYPE = { "Content-Type": "application/json" };

export async function until(holds) {
  while (!await holds()) await sleep(10);
}
