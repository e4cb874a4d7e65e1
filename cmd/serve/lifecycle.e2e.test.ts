import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { expect, test } from "bun:test";
import { isRunning } from "../../lib/base/processes.ts";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { startServer, until } from "../../testing/serve.ts";

const FLAGS = ["--metrics", "ssim", "--root", join(TESTDATA, "parity/gt")];
const PAIR = { gt: "gt_0030.png", pred: "gt_0030.png" };

/** A server whose worker is suspended, with more requests than it has been handed. */
async function busyServer(flags, options) {
  const server = await startServer([...FLAGS, ...flags], options);
  const [worker] = server.workers();
  process.kill(worker, "SIGSTOP");
  const replies = Promise.all(Array.from({ length: 5 }, () => server.send("/score", PAIR)));
  await server.holds(5);
  return { ...server, worker, replies };
}

test("after a signal, new requests are refused and accepted ones are answered", async () => {
  const cwd = scratch();
  const server = await busyServer(["--socket", "s"], { cwd });
  const idle = server.connect().on("error", () => {});
  const done = server.stop("SIGHUP");
  await until(() => server.output.stderr.includes("Stopping after 5 candidates"));
  await expect(server.send("/score", PAIR)).rejects.toThrow();
  process.kill(server.worker, "SIGCONT");
  expect((await server.replies).map(({ body }) => body.PerceptualScore.ssim)).toEqual([1, 1, 1, 1, 1]);
  expect((await done).code).toBe(129);
  expect([existsSync(join(cwd, "s")), existsSync(join(cwd, "heartbeat.json")), isRunning(server.worker)])
    .toEqual([false, false, false]);
  idle.destroy();
});

test("requests that outlast --grace get 503, and no score", async () => {
  const server = await busyServer(["--grace", 0]);
  const { code, stderr } = await server.stop("SIGINT");
  expect((await server.replies).map(({ status }) => status)).toEqual([503, 503, 503, 503, 503]);
  expect([code, stderr]).toEqual([130, expect.stringContaining("--grace ran out for 5 candidates")]);
  expect(isRunning(server.worker)).toBe(false);
});

test("every request needs the token, which is never logged", async () => {
  const server = await startServer([...FLAGS, "--log-level", "silly"], { env: { UIEVAL_TOKEN: "s3cret" } });
  const status = async (path, body, Authorization) =>
    (await server.send(path, body, Authorization && { Authorization })).status;
  for (const wrong of [undefined, "Bearer s3cre", "Bearer s3cret1", "s3cret"]) {
    expect([await status("/score", PAIR, wrong), await status("/health", undefined, wrong)]).toEqual([401, 401]);
  }
  expect(await status("/score?token=s3cret", PAIR, "Bearer s3cret")).toBe(200);
  const taken = await uieval(["serve", ...FLAGS, "--workers", 1, "--port", new URL(server.url).port]);
  expect([taken.code, taken.stderr]).toEqual([2, `error: cannot listen on ${server.url}: it is in use\n`]);
  const { stdout, stderr } = await server.stop();
  expect(stderr).toContain("POST /score 401");
  expect(stdout + stderr).not.toContain("s3cre");
});

test("a live socket is refused and a stale one replaced, and an unrelated heartbeat.json is not overwritten", async () => {
  const cwd = scratch();
  const flags = [...FLAGS, "--socket", "bench.sock"];
  writeFileSync(join(cwd, "heartbeat.json"), '{"mine": true}');
  const first = await startServer(flags, { cwd });
  await expect(startServer(flags, { cwd })).rejects.toThrow("another server listens there");
  expect((await first.send("/health")).status).toBe(200);
  await first.stop("SIGKILL");
  expect(existsSync(join(cwd, "bench.sock"))).toBe(true);

  const second = await startServer([...flags, "--token", "t"], { cwd });
  const line = await text(second.connect().end("{}\n"));
  expect(JSON.parse(line)).toMatchObject({ ok: false, message: expect.stringContaining("has a token") });
  expect((await second.stop()).stderr).toContain("heartbeat.json is not a heartbeat");
  expect(readFileSync(join(cwd, "heartbeat.json"), "utf8")).toBe('{"mine": true}');
});

test.each([
  [["--host", "0.0.0.0"], "needs a token"],
  [["--token", ""], "not empty"],
  [["--socket", "s", "--port", 1], "--socket cannot be used with --port"],
  [["--socket", "s".repeat(108)], "a socket's path may have at most"],
  [["--socket", "file"], "a file that is not a socket is in the way"],
  [["--root", "file"], "--root file: no such folder"],
  [["--assets", ".."], "no such folder under --root"],
  [["--packages", ".."], "--packages ..: no such folder under --root"],
  [["--max-body", 257], "at most 256"],
  [["--keep", 5], "need --run"],
  [["--store", "store"], "need --run"],
  [["--run", "r", "--store", "file"], "store"],
])("%j is refused", async (flags, message) => {
  const cwd = scratch();
  writeFileSync(join(cwd, "file"), "mine");
  const { code, stdout, stderr } = await uieval(["serve", "--metrics", "ssim", "--workers", 1, ...flags], { cwd });
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
  expect(readFileSync(join(cwd, "file"), "utf8")).toBe("mine");
});
