import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "bun:test";
import { parseLines, TESTDATA, WEIGHTS } from "../../testing/cli.ts";
import { encoded, noise, parityFiles } from "../../testing/images.ts";
import { startServer, until } from "../../testing/serve.ts";

const cwd = mkdtempSync(join(tmpdir(), "uieval-test-"));
const { id, scores } = parseLines(readFileSync(join(TESTDATA, "parity/expected.jsonl"), "utf8")).at(-1);
const [gt_b64, pred_b64] = parityFiles(id).map(({ bytes }) => bytes.toString("base64"));
const lineOf = (fields) =>
  typeof fields === "string" ? fields : JSON.stringify({ v: 1, gt_b64, pred_b64, metrics: "ssim", ...fields });
let server;

/** Sends the requests down one connection, and gives all that comes back. */
async function exchange(...requests) {
  return parseLines((await text(server.connect().end(requests.map(lineOf).join("\n") + "\n"))).trim());
}

beforeAll(async () => {
  const flags = ["--socket", "run/bench.sock", "--metrics", "ssim", "--queue", 3, "--max-body", 0.25];
  server = await startServer(flags, { cwd, env: { UIEVAL_WEIGHTS: WEIGHTS, UIEVAL_OFFLINE: "1" } });
});

afterAll(async () => {
  await server.stop();
  rmSync(cwd, { recursive: true });
});

test("the socket is private, speaks HTTP too, and has a heartbeat beside it", async () => {
  expect(statSync(join(cwd, "run/bench.sock")).mode & 0o077).toBe(0);
  expect((await server.send("/health")).body.status).toBe("ok");
  const beat = JSON.parse(readFileSync(join(cwd, "run/heartbeat.json"), "utf8"));
  const seconds = expect.closeTo(Date.now() / 1000, -4);
  expect(beat).toEqual({
    pid: server.child.pid,
    started_at: seconds,
    now: seconds,
    last_completed_at: seconds,
    in_flight: 0,
    completed: 0,
    workers: 1,
    cuda: false,
  });
});

test("a bad line gets a failure, and the connection goes on", async () => {
  const tiny = (await encoded(noise(3, 3, 1))).bytes.toString("base64");
  const cases = [
    ["not json", "not valid JSON"],
    [{ v: 2 }, "protocol mismatch"],
    [{ gt_b64: "" }, "gt_b64"],
    [{ pred_b64: "a!b=" }, "pred_b64"],
    [{ pred_b64: "AAAA", pred_name: "rollout.png" }, "rollout.png"],
    [{ metrics: "sim" }, "there is no metric sim"],
    [{ gt_b64: tiny }, "ssim"],
    [{ gt_name: "x".repeat(2 ** 19) }, "over --max-body"],
  ];
  expect(await exchange(...cases.map(([request]) => request), {})).toEqual([
    ...cases.map(([, why]) => ({ v: 1, ok: false, error: "ValueError", message: expect.stringContaining(why) })),
    { v: 1, ok: true, scores: { PerceptualScore: { ssim: scores.PerceptualScore.ssim } } },
  ]);
});

test("a full queue closes the connection, and a client that hangs up gives up its place", async () => {
  const [worker] = server.workers();
  process.kill(worker, "SIGSTOP");
  try {
    const answers = Promise.all([exchange({}), exchange({})]);
    await server.holds(2);
    const impatient = server.connect();
    impatient.write(lineOf({}) + "\n");
    await server.holds(3);
    expect(await exchange({})).toEqual([]);
    impatient.destroy();
    await server.holds(2);
    process.kill(worker, "SIGCONT");
    expect(await answers).toMatchObject([[{ ok: true }], [{ ok: true }]]);
  } finally {
    process.kill(worker, "SIGCONT");
  }
});

test("null requests the default metrics and loads their weights, and a list gets only what it names", async () => {
  const [first] = server.workers();
  const [all, some] = await exchange({ metrics: null }, { metrics: "Text, geo,contrast-local" });
  expect(all).toEqual({ v: 1, ok: true, scores });
  const { TextJaccard, ContrastLocalDiff } = scores.LegibilityScore;
  expect(some.scores).toEqual({ LegibilityScore: { TextJaccard, ContrastLocalDiff }, Geometry: scores.Geometry });
  expect((await exchange({ metrics: "text" }))[0].scores).toEqual({ LegibilityScore: { TextJaccard } });
  // The worker that has the networks has taken the first one's place.
  await until(() => !server.workers().includes(first));
  expect(server.workers()).toHaveLength(1);
});
