import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { evalRig, GOOD_REPLY, MODEL, requestOf } from "../../testing/a2ui-run.ts";
import { BINARY, ROOT, uieval } from "../../testing/cli.ts";

const RUN = ["--model", MODEL, "--run", "r", "--results", "out", "--json"];
const HANG = { fault: "hang" };
const names = (count) => Array.from({ length: count }, (_, i) => `p${i}`);
const verdicts = (records) => records.map(({ id, repeat, outcome, reply }) => [id, repeat, outcome, reply]).sort();

test.each([["SIGKILL", null], ["SIGTERM", 143], ["SIGINT", 130], ["SIGUSR1", 138]])(
  "replies are kept and not requested again when %s interrupts their grading",
  async (signal, status) => {
    let waiting = 0;
    const rig = await evalRig(names(3), {
      grade() {
        if (++waiting === 3) first.child.kill(signal);
        return waiting <= 3 ? HANG : undefined;
      },
    });
    // This grader has no token limit, under which its first call would run alone.
    const flags = [...RUN, "--eval-model", "gpt-4o", "--grace", 0.2];
    const first = rig.start(...flags);
    expect((await first.done).code).toBe(status);
    expect(await rig.records()).toMatchObject(Array(3).fill({ outcome: "grader_error", reply: GOOD_REPLY }));
    const { code, stdout } = await rig.run(...flags, "--resume");
    expect([code, JSON.parse(stdout)[0].passed, rig.generations().length]).toEqual([0, 3, 3]);
  },
);

test("a reply that was stored but never checked is checked on --resume, whatever its reason says", async () => {
  const rig = await evalRig(names(1), { generate: () => "No JSON here." });
  await rig.run(...RUN);
  const store = join(rig.cwd, ".uieval/store");
  const file = join(store, readdirSync(store).find((name) => name.startsWith("records-")));
  const lines = readFileSync(file, "utf8").split("\n");
  const untilUnchecked = lines.slice(0, lines.findIndex((line) => line.includes("not checked yet")) + 1);
  writeFileSync(file, untilUnchecked.join("\n").replace("not checked yet", "other words") + "\n");
  expect(await rig.records()).toMatchObject([{ outcome: "grader_error", reasons: ["other words"] }]);

  const { code, stdout } = await rig.run(...RUN, "--resume");
  expect([code, JSON.parse(stdout)[0].invalid, rig.generations().length, rig.gradings().length]).toEqual([0, 1, 1, 0]);
});

test("kills at seeded points, each followed by --resume, end as a clean run does, and lose only calls in flight", async () => {
  const generate = (name) => /[27]$/.test(name) ? "No." : GOOD_REPLY.replace("Hi", name);
  const flags = [...RUN, "--resume", "--concurrency", 2];
  const clean = await evalRig(names(20), { generate });
  await clean.run(...flags);

  const random = seededRandom(1);
  let [running, callsLeft] = [undefined, Infinity];
  const countDown = () => void (--callsLeft === 0 && setTimeout(() => running.child.kill("SIGKILL"), random() * 20));
  const killed = await evalRig(names(20), { generate: (name) => countDown() ?? generate(name), grade: countDown });
  const KILLS = 5;
  for (let kill = 0; kill <= KILLS; kill++) {
    const saved = (await killed.records()).map(({ id }) => id);
    const before = killed.generations().length;
    callsLeft = kill < KILLS ? 1 + Math.floor(random() * 5) : Infinity;
    running = killed.start(...flags);
    expect((await running.done).code).toBeOneOf(kill < KILLS ? [null, 0] : [0]);
    expect(killed.generations().slice(before).map(requestOf).filter((name) => saved.includes(name))).toEqual([]);
  }
  expect(killed.generations().length).toBeLessThanOrEqual(20 + 2 * KILLS);
  expect(verdicts(await killed.records())).toEqual(verdicts(await clean.records()));
  const everyFile = ({ cwd }) => readdirSync(join(cwd, "out"), { recursive: true }).sort();
  expect(everyFile(killed)).toEqual(everyFile(clean));
});

test("--resume asks again after errors only, and refuses changed settings", async () => {
  let healthy = false;
  const fail = (unlucky) => (name) => name === unlucky && !healthy ? { fault: "invalid" } : undefined;
  const { run, fake } = await evalRig(names(3), { generate: fail("p0"), grade: fail("p1") });
  expect((await run(...RUN)).code).toBe(1);
  healthy = true;
  fake.calls.length = 0;
  for (const change of [["--max-tokens", 99], ["--no-grade"], ["--prompt", "p1"]]) {
    expect(await run(...RUN, "--resume", ...change)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(change[0]),
    });
  }
  expect((await run(...RUN, "--resume")).code).toBe(0);
  expect(fake.calls.map(requestOf).sort()).toEqual(["p0", "p0", "p1"]);
});

test("--regrade applies new checks and a new grader to the saved replies, and generates nothing", async () => {
  const { cwd, run, generations, gradings, records } = await evalRig(names(2), { grade: () => '{"pass": false}' });
  await run(...RUN, "--no-grade");
  await run(...RUN, "--no-grade", "--run", "same");
  const compare = async () => (await uieval(["stats", "compare", "r", "same"], { cwd })).stderr;
  expect(await compare()).not.toContain("r and same");
  const path = join(cwd, "prompts.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replace("Text", "Button"));
  const { code, stdout } = await run("--regrade", "--run", "r", "--eval-model", "claude-haiku-5-5", "--json");
  expect([code, generations().length, gradings().length]).toEqual([0, 4, 1]);
  expect(JSON.parse(stdout)).toMatchObject([{ model: MODEL, passed: 0, checks_failed: 1, graded_failed: 1 }]);
  expect((await records("run")).find(({ run }) => run === "r").settings.grader.name).toBe("claude-haiku-5-5");
  expect(await compare()).toMatch(/r and same were not graded alike.*\n.*word or check p0 differently/);
});

test("--max-cost holds across resumes, grading included, and a higher one finishes the run", async () => {
  const tokens = { prompt: 10_000, completion: 8000 };
  const { run, fake, records } = await evalRig(names(12), { generate: () => ({ text: GOOD_REPLY, tokens }) });
  const capped = (usd) => run(...RUN, "--eval-model", MODEL, "--resume", "--max-cost", usd);
  const bill = () =>
    fake.ledger.reduce((sum, { prompt, completion }) => sum + (0.1 * prompt + 0.4 * completion) / 1e6, 0);
  expect(await capped(0.025)).toMatchObject({ code: 1, stderr: expect.stringContaining("--max-cost reached") });
  const [{ passed, not_run }] = JSON.parse((await capped(0.025)).stdout);
  expect(bill()).toBeLessThanOrEqual(0.025);
  expect([passed > 0, passed + not_run]).toEqual([true, 12]);
  expect([(await capped(1)).code, (await records()).length, fake.ledger.length]).toEqual([0, 12, 24]);
});

test("three shards give one process's results, keep each other's files, and divide the limits", async () => {
  const options = { generate: (name) => name === "p1" ? "No." : undefined, latencyMs: 20 };
  const [whole, sharded] = [await evalRig(names(4), options), await evalRig(names(4), options)];
  const flags = [...RUN, "--runs-per-prompt", 2, "--clean-results", "--no-grade"];
  const shard = (i, ...more) => sharded.run(...flags, "--shard", `${i}/3`, ...more);
  const merged = () => uieval(["stats", "r", "--json"], { cwd: sharded.cwd });
  const [{ total, passed, invalid, pass_rate, ci }] = JSON.parse((await whole.run(...flags)).stdout);
  await Promise.all([0, 2].map((i) => shard(i)));
  expect((await merged()).stderr).toContain("1/3");
  await shard(1);
  expect(JSON.parse((await merged()).stdout).models).toMatchObject([{ total, passed, invalid, pass_rate, ci }]);
  expect(sharded.generations()).toHaveLength(8);
  expect(verdicts(await sharded.records())).toEqual(verdicts(await whole.records()));
  expect((await sharded.records("run")).map(({ id }) => id).sort()).toEqual(["0/3", "1/3", "2/3"]);

  // One call's ceiling is under a cent: the whole cap would allow it, and a third does not.
  expect((await shard(0, "--max-cost", 0.015)).stderr).toContain("of this shard's $0.0050 is spent");
  await shard(0, "--resume");
  const perShard = (name, extension) => [0, 1, 2].map((i) => `${name}.shard-${i}-of-3.${extension}`);
  expect(sharded.files("out")).toEqual([
    ...whole.files("out").slice(0, -2),
    ...perShard("output", "log"),
    ...perShard("summary", "md"),
  ]);
});

test("a results folder that cannot be written stops the run, and what was paid for is kept", async () => {
  const { cwd, run, generations, records } = await evalRig(names(30));
  expect(await run(...RUN, "--results", "prompts.jsonl/out")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--results"),
  });
  mkdirSync(join(cwd, "out"));
  writeFileSync(join(cwd, "out/details"), "in the way");
  expect(await run(...RUN)).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot write out/details") });
  expect(generations().length).toBeLessThan(30);
  expect(await records()).toHaveLength(generations().length);
  rmSync(join(cwd, "out/details"));
  expect([(await run(...RUN, "--resume")).code, generations().length]).toEqual([0, 30]);
});

test("a full disk stops new requests, leaves whole records, and the run can be resumed", async () => {
  const { cwd, fake, run, generations, records } = await evalRig(names(40));
  const flags = [...RUN, "--no-grade", "--concurrency", "1"];
  const limited = ["-c", `trap '' XFSZ; ulimit -f 32; exec "$@"`, "sh", BINARY, "a2ui-eval"];
  const env = { ...fake.env, UIEVAL_CACHE: join(ROOT, ".cache/test") };
  const { code, stderr } = await new Promise((resolve) =>
    execFile(
      "/bin/sh",
      [...limited, "--prompts-file", "prompts.jsonl", ...flags],
      { cwd, env },
      (error, _, stderr) => resolve({ code: error?.code, stderr }),
    )
  );
  expect([code, stderr]).toEqual([1, expect.stringContaining("error: cannot write .uieval/store/")]);
  const unsaved = generations().length - (await records()).length;
  expect(unsaved).toBeLessThanOrEqual(1);
  expect(await run(...flags, "--resume")).toMatchObject({ code: 0, stderr: expect.not.stringContaining("warning") });
  expect(generations()).toHaveLength(40 + unsaved);
});

test("a store that cannot be written stops the run before any request is sent", async () => {
  const { run, fake } = await evalRig(names(1));
  const { code, stderr } = await run("--model", MODEL, "--store", "prompts.jsonl/store");
  expect([code, stderr, fake.calls]).toEqual([2, expect.stringContaining("--store"), []]);
});
