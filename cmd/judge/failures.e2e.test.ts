import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { BINARY, CACHE, parseLines, start, uieval } from "../../testing/cli.ts";
import { fakeProviders, MODEL_FLAGS } from "../../testing/fake.ts";
import { billed, byCall, echo, pngOf, requestFolder } from "../../testing/judge.ts";

const JUDGE = ["judge", ...MODEL_FLAGS.responses, "--requests", "requests.jsonl"];

async function setUp(count) {
  const fake = await fakeProviders({ reply: echo });
  const { cwd, prompts } = requestFolder(count, (i) => ({ label: i % 3 ? `ask r${i}` : "no" }));
  const place = { cwd, env: fake.env };
  const run = (...flags) => uieval([...JUDGE, ...flags], place);
  const stats = async (name) => JSON.parse((await uieval(["stats", name, "--json"], place)).stdout);
  return { fake, cwd, prompts, place, run, stats };
}

/** Runs the binary with no file allowed to grow past a size, as on a disk that fills up. */
async function onFullDisk(kilobytes, args, { cwd, env }) {
  // A dry run unpacks the image library while there is room.
  await uieval([...args, "--dry-run"], { cwd, env });
  const script = `trap '' XFSZ; ulimit -f ${kilobytes}; exec "$@"`;
  const child = spawn("/bin/bash", ["-c", script, "bash", BINARY, ...args.map(String)], {
    cwd,
    env: { ...env, UIEVAL_CACHE: CACHE },
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

test("kills at seeded points, then a rerun, equal a clean run and cost only the calls in flight", async () => {
  const { fake, place, run, stats } = await setUp(40);
  const flags = ["--run", "killed", "--resume", "--concurrency", 3];
  const random = seededRandom(1);
  for (let kill = 0; kill < 4; kill++) {
    const { child, done } = start([...JUDGE, ...flags], place);
    const fatal = fake.calls.length + 2 + Math.floor(random() * 8);
    fake.options.intercept = () => void (fake.calls.length >= fatal && child.kill("SIGKILL"));
    expect((await done).signal).toBe("SIGKILL");
  }
  fake.options.intercept = undefined;
  const resumed = await run(...flags);
  expect(fake.ledger.length).toBeLessThanOrEqual(40 + 4 * 3);
  const clean = await run("--run", "clean");
  expect([resumed.code, byCall(parseLines(resumed.stdout))]).toEqual([0, byCall(parseLines(clean.stdout))]);
  expect(await stats("killed")).toEqual({ ...await stats("clean"), run: "killed" });
});

test("three shards equal one process, and a missing one is named", async () => {
  const { fake, place, prompts, run, stats } = await setUp(10);
  const shard = (index, ...flags) => run("--run", "split", "--shard", `${index}/3`, ...flags);
  const parts = await Promise.all([shard(0), shard(2)]);
  expect((await uieval(["stats", "split"], place)).stderr).toContain("1/3");
  expect(await shard(1, "--max-tokens", 9)).toMatchObject({ code: 2, stderr: expect.stringContaining("max_tokens") });
  parts.push(await shard(1));
  expect(billed(fake)).toEqual(prompts);
  const whole = await run("--run", "whole");
  expect(byCall(parts.flatMap(({ stdout }) => parseLines(stdout)))).toEqual(byCall(parseLines(whole.stdout)));
  expect(await stats("split")).toEqual({ ...await stats("whole"), run: "split" });
});

test.each([["SIGINT", 130], ["SIGTERM", 143], ["SIGUSR1", 138]])(
  "%s saves the calls in flight and sends no more",
  async (signal, status) => {
    const { fake, place, prompts, run } = await setUp(30);
    const { child, output, done } = start([...JUDGE, "--run", "r", "--concurrency", 2], place);
    fake.options.intercept = async (_, when) => {
      if (when === "before" || fake.calls.length < 5) return;
      if (!child.killed) child.kill(signal);
      while (!output.stderr.includes("interrupted")) await Bun.sleep(5);
    };
    const { code, stdout } = await done;
    expect([code, parseLines(stdout).length]).toEqual([status, fake.ledger.length]);
    expect(fake.ledger.length).toBeLessThan(8);
    fake.options.intercept = undefined;
    await run("--run", "r", "--resume");
    expect(billed(fake)).toEqual(prompts);
  },
);

test("a reader that has had enough ends the run quietly, with every paid reply stored", async () => {
  const { fake, place, prompts, run } = await setUp(30);
  const { child, done } = start([...JUDGE, "--run", "r", "--concurrency", 2], place);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: "run r\n" });
  expect(fake.ledger.length).toBeLessThan(30);
  await run("--run", "r", "--resume");
  expect(billed(fake)).toEqual(prompts);
});

test("a server that hangs holds up an interrupted run only for its grace", async () => {
  const { fake, place } = await setUp(3);
  const { child, done } = start([...JUDGE, "--grace", 0.2], place);
  fake.options.intercept = () => (child.killed || child.kill()) && "hang";
  expect(await done).toMatchObject({ code: 143, stdout: "" });
});

test("when the disk fills, the run stops, every paid reply is printed and the store stays whole", async () => {
  const { fake, cwd, place, run } = await setUp(40);
  const { code, stdout, stderr } = await onFullDisk(8, [...JUDGE, "--run", "r", "--concurrency", 2], place);
  expect([code, stderr]).toEqual([1, expect.stringContaining("cannot write .uieval/store")]);
  expect(parseLines(stdout)).toHaveLength(fake.ledger.length);
  const store = join(cwd, ".uieval/store");
  const stored =
    parseLines(readFileSync(join(store, readdirSync(store).find((name) => name.endsWith(".jsonl"))), "utf8")).length -
    1;
  expect(fake.ledger.length - stored).toBeWithin(1, 3);
  expect((await run("--run", "r", "--resume")).stderr).toContain(`${stored} verdicts kept`);
});

test("a disk that fills while a batch is collected loses nothing", async () => {
  const { fake, prompts, place } = await setUp(20);
  fake.options.reply = () => `Yes. ${"Long. ".repeat(200)}`;
  const args = ["judge-batch", ...JUDGE.slice(1), "--poll-interval", 0.02];
  expect(await onFullDisk(16, args, place)).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot write") });
  const { code, stdout } = await uieval(args, place);
  expect([code, parseLines(stdout).length, billed(fake)]).toEqual([0, 20, prompts]);
});

test("--resume refuses changed settings, prompts and images, and retries errors", async () => {
  const { fake, cwd, prompts, run } = await setUp(3);
  fake.options.reply = (call) => call.texts[0] === "ask r2" ? { fault: "invalid" } : echo(call);
  await run("--run", "r");
  fake.options.reply = echo;
  const resume = (...flags) => run("--run", "r", "--resume", ...flags);
  expect(await resume("--temperature", 1)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("temperature was 0"),
  });
  writeFileSync(join(cwd, "1.png"), pngOf("edited"));
  expect(await resume()).toMatchObject({ code: 2, stderr: expect.stringContaining("changed for r1") });
  writeFileSync(join(cwd, "1.png"), pngOf(1));
  expect([(await resume()).code, billed(fake)]).toEqual([0, prompts]);
});

test("without --resume the store is no cache, and a failure then doesn't undo a paid verdict", async () => {
  const { fake, run, stats } = await setUp(2);
  await run("--run", "r");
  fake.options.reply = () => ({ fault: "invalid" });
  await run("--run", "r");
  expect([(await run("--run", "r", "--resume")).code, fake.calls.length]).toEqual([0, 4]);
  expect((await stats("r")).models[0].errors).toBe(0);
});

test("a model that is not found 16 times in a row is not called again", async () => {
  const { fake, run } = await setUp(30);
  fake.options.reply = () => ({ error: { status: 404, body: { error: { message: "No such model." } } } });
  const { code, stdout } = await run("--concurrency", 1);
  const unsent = parseLines(stdout).filter(({ error }) => error.message.startsWith("not sent, after 16 failures"));
  expect([code, fake.calls.length, unsent.length]).toEqual([1, 16, 14]);
});
