// Rules 3 to 5 of docs/architecture.md: what was paid for is kept, under one ledger, with one way to stop.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { describe, expect, test } from "bun:test";
import { runEval } from "../../lib/a2ui/run/run-eval.ts";
import { AuthenticationError } from "../../lib/base/errors.ts";
import { evalRig, MODEL } from "../a2ui-run.ts";
import { until } from "../bench.ts";
import { BINARY, parseLines, uieval } from "../cli.ts";
import { MODEL_FLAGS } from "../fake.ts";
import { billed, PNG } from "../judge.ts";
import { put } from "../parity-folder.ts";
import { times } from "../runs.ts";
import { A_DOLLAR_A_CALL, ending, FULL_REPLY, jsonOf, judgeRig, RUN } from "./rig.ts";

const RESUME = [...RUN, "--resume"];
const PENDING = { fate: () => ({ polls: 1000 }) };
const finishJobs = (fake) => {
  fake.options.fate = undefined;
  for (const job of fake.jobs) job.polls = 0;
};
const asked = (count) => times(count, (i) => `ask r${i}`);

/** Has a compatible server report this usage. */
function withUsage(usage) {
  const body = { choices: [{ message: { content: "Yes." }, finish_reason: "stop" }], usage };
  return { intercept: (_, when) => when === "after" ? { body } : undefined };
}

describe("what was paid for is kept", () => {
  test.each([[RESUME], [RUN], [[]]])(
    "a request that is added to a pending batch is bought alone, with %j",
    async (flags) => {
      const { lines, write, batch, fake } = await judgeRig(4, { ...PENDING });
      write(lines.slice(0, 3));
      expect((await batch(...flags, "--no-wait")).code).toBe(4);
      write(lines);
      expect((await batch(...flags, "--no-wait")).code).toBe(4);
      finishJobs(fake);
      const { code, stdout } = await batch(...flags);
      expect([code, parseLines(stdout).map(({ answer }) => answer), billed(fake)]).toEqual([
        0,
        times(4, () => "yes"),
        asked(4),
      ]);
    },
  );

  test.each([[[]], [["--manifest-path", "elsewhere.json"]]])(
    "a live run waits for its pending batch %j, and then collects it",
    async (flags) => {
      const { lines, write, batch, judge, stats, fake } = await judgeRig(4, { ...PENDING });
      write(lines.slice(0, 3));
      await batch(...RUN, "--no-wait", ...flags);
      write(lines);
      expect(await judge(...RESUME)).toMatchObject(ending(4, /pending in the batch/));
      fake.jobs[0].polls = -1;
      const { code, stdout } = await judge(...RESUME);
      expect([code, parseLines(stdout).length, billed(fake)]).toEqual([0, 4, asked(4)]);
      expect((await stats()).models).toMatchObject([{ total: 4, errors: 0 }]);
    },
  );

  test("what another batch failed to answer is bought", async () => {
    const { lines, write, batch, fake } = await judgeRig(3, {
      fate: (index) => index === 0 ? { ending: "expired", finish: 1, polls: 3 } : {},
    });
    write(lines.slice(0, 2));
    await batch("--no-wait");
    write(lines);
    expect([(await batch()).code, billed(fake)]).toEqual([0, asked(3)]);
  });

  test("verdicts stand when their images are gone", async () => {
    const { cwd, batch, judge, stats, fake } = await judgeRig(3);
    const { stdout } = await batch(...RUN);
    for (const i of [0, 1, 2]) rmSync(join(cwd, `${i}.png`));
    expect(await batch(...RUN)).toMatchObject({ code: 0, stdout });
    expect(await judge(...RESUME)).toMatchObject({ code: 0, stdout });
    await judge(...RUN);
    expect([(await stats()).models[0].errors, billed(fake)]).toEqual([0, asked(3)]);
  });

  test("an error never hides a reply", async () => {
    let healthy = true;
    const { cwd, run, files } = await evalRig(["p0", "p1"], {
      generate: () => healthy ? undefined : { fault: "invalid" },
    });
    const flags = ["--model", MODEL, ...RUN, "--results", "out", "--json"];
    await run(...flags);
    const before = files("out");
    healthy = false;
    const again = await run(...flags);
    expect([again.code, JSON.parse(again.stdout)[0].passed, files("out")]).toEqual([1, 2, before]);
    expect(await jsonOf(uieval(["stats", "r", "--json"], { cwd })))
      .toMatchObject({
        models: [{ passed: 2, provider_errors: 0 }],
        caveats: [expect.stringContaining("earlier reply is used")],
      });
  });

  test.each(["9", 3.5, null])("a reply whose usage has %p is kept, at its ceiling", async (count) => {
    const { judge, fake } = await judgeRig(
      3,
      withUsage({ prompt_tokens: 9, completion_tokens: count }),
      MODEL_FLAGS.chat,
    );
    for (const _ of [1, 2]) {
      const { stdout } = await judge(...RESUME, ...A_DOLLAR_A_CALL, "--max-cost", 2);
      expect(parseLines(stdout).map(({ answer }) => answer)).toEqual(["yes", "yes"]);
    }
    expect([billed(fake).length, new Set(billed(fake)).size]).toEqual([2, 2]);
  });

  test("runs of two kinds may share a name", async () => {
    const { cwd, fake, run } = await evalRig(["p0"]);
    const flags = ["--model", MODEL, "--no-grade", ...RESUME];
    await run(...flags);
    put(join(cwd, "a.png"), PNG);
    const judge = ["judge", "--model", "gpt-4o", "--image", "a.png", "--prompt", "Good?", ...RESUME];
    fake.options.reply = () => "Yes.";
    for (const _ of [1, 2]) {
      expect([(await uieval(judge, { cwd, env: fake.env })).code, (await run(...flags)).code]).toEqual([0, 0]);
    }
    expect(fake.calls).toHaveLength(2);
  });
});

describe("one ledger", () => {
  const CAP = [...A_DOLLAR_A_CALL, "--max-cost", 3];

  test.each([
    ["absent", withUsage(undefined)],
    ["0", withUsage({ prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 })],
    ["-1", withUsage({ prompt_tokens: -1, completion_tokens: -1, total_tokens: -2 })],
    ["lost in a 504", { intercept: (_, when) => when === "after" ? { status: 504 } : undefined }],
  ])("calls whose usage is %s count at their ceiling, across resumes", async (_, options) => {
    const { judge, fake } = await judgeRig(10, options, MODEL_FLAGS.chat);
    for (const _ of [1, 2, 3]) expect(await judge(...RESUME, ...CAP)).toMatchObject(ending(1, /--max-cost reached/));
    expect(fake.ledger).toHaveLength(3);
  });

  test.each(["in turn", "at once"])(
    "the cap covers three files that are judged %s, live or by batch",
    async (order) => {
      const { lines, write, judge, batch, fake } = await judgeRig(9, { reply: () => FULL_REPLY, latencyMs: 50 });
      const runs = [];
      for (const [i, command] of [judge, batch, judge].entries()) {
        write(lines.slice(3 * i, 3 * i + 3), `${i}.jsonl`);
        runs.push(command("--requests", `${i}.jsonl`, ...RUN, ...CAP));
        if (order === "in turn") await runs[i];
      }
      await Promise.all(runs);
      expect(fake.ledger.length).toBeOneOf(order === "in turn" ? [3] : [1, 2, 3]);
    },
  );

  test("a call whose process is killed stays counted", async () => {
    let running;
    const rig = await judgeRig(10, { reply: () => running.child.kill("SIGKILL") && FULL_REPLY });
    for (let i = 0; i < 5; i++) await (running = rig.start("judge", ...RESUME, ...CAP, "--concurrency", 1)).done;
    expect(rig.fake.ledger).toHaveLength(3);
  });

  test("two processes that resume one run at once buy it once", async () => {
    const { judge, batch, fake } = await judgeRig(4, { latencyMs: 100 });
    const codes = (await Promise.all([judge(...RESUME), judge(...RESUME), batch(...RESUME)])).map(({ code }) => code);
    expect([codes.filter((code) => code !== 0 && code !== 4), billed(fake)]).toEqual([[], asked(4)]);
  });
});

describe("one way to stop", () => {
  /** Starts a run of four, and gives it once two calls are in flight. They end when `answer` is called. */
  async function twoInFlight(...flags) {
    const { promise, resolve: answer } = Promise.withResolvers();
    const rig = await judgeRig(4, { reply: () => promise });
    const running = rig.start("judge", ...RESUME, "--concurrency", 2, ...flags);
    await until(() => rig.fake.calls.length === 2);
    const signal = async (name) => {
      running.child.kill(name);
      await until(() => running.output.stderr.includes("interrupted"));
    };
    return { ...rig, ...running, answer, signal };
  }

  test.each([["SIGHUP", 129, 0], ["SIGINT", 130, 0], ["SIGTERM", 143, 4000]])(
    "%s waits for the calls in flight",
    async (name, code, ms) => {
      const { signal, answer, done, judge, fake } = await twoInFlight();
      await signal(name);
      await Bun.sleep(ms);
      answer();
      expect([(await done).code, billed(fake)]).toEqual([code, asked(2)]);
      await judge(...RESUME);
      expect(billed(fake)).toEqual(asked(4));
    },
  );

  test("a second signal ends the wait, as does the end of --grace", async () => {
    const impatient = await twoInFlight();
    await impatient.signal("SIGTERM");
    await impatient.signal("SIGINT");
    const brief = await twoInFlight("--grace", 0);
    await brief.signal("SIGTERM");
    expect([(await impatient.done).code, (await brief.done).code]).toEqual([143, 143]);
  });

  test("under nohup, SIGHUP does not stop a run", async () => {
    const { cwd, fake } = await judgeRig(3, { reply: () => void child.kill("SIGHUP") });
    const args = [BINARY, "judge", "--model", "gpt-4o", "--requests", "requests.jsonl", "--concurrency", "1"];
    const child = spawn("nohup", args, {
      cwd,
      env: { PATH: process.env.PATH, HOME: cwd, ...fake.env },
      stdio: "ignore",
    });
    expect([await once(child, "exit"), billed(fake)]).toEqual([[0, null], asked(3)]);
  });

  test("runEval rejects when it is aborted or its key is refused, and keeps what it has", async () => {
    const stop = new AbortController();
    const { cwd, fake, records } = await evalRig(["p0", "p1"], { generate: () => stop.abort() });
    const [store, results, promptsFile] = [".uieval/store", "out", "prompts.jsonl"].map((name) => join(cwd, name));
    const options = { store, results, promptsFile, model: [MODEL], grade: false, concurrency: 1, env: fake.env };
    await expect(runEval({ ...options, signal: stop.signal })).rejects.toMatchObject({ name: "AbortError" });
    expect(await records()).toMatchObject([{ outcome: "passed" }]);
    await expect(runEval({ ...options, env: { ...fake.env, GEMINI_API_KEY: "wrong" } })).rejects.toBeInstanceOf(
      AuthenticationError,
    );
    expect(await runEval({ ...options, maxCost: 0 })).toMatchObject({ complete: false, models: [{ not_run: 2 }] });
  });
});
