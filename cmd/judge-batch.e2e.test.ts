import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseLines, start, uieval } from "../testing/cli.ts";
import { fakeProviders, MODEL_FLAGS } from "../testing/fake.ts";
import { billed, echo, PNG, pngOf, requestFolder, writeLines } from "../testing/judge.ts";
import { AWKWARD_PROMPT, WIRE_BODIES } from "../testing/judge-wire.ts";

/** Five requests, a fake that echoes them, and the command for one API. */
async function setUp(api = "responses", options = {}, count = 5) {
  const fake = await fakeProviders({ reply: echo, ...options });
  const { cwd, lines, prompts } = requestFolder(count);
  const args = ["judge-batch", ...MODEL_FLAGS[api], "--requests", "requests.jsonl", "--poll-interval", 0.02];
  const launch = (...flags) => start([...args, ...flags], { cwd, env: fake.env });
  const run = async (...flags) => {
    const ended = await launch(...flags).done;
    const results = ended.stdout.startsWith('{"id"') ? parseLines(ended.stdout) : [];
    return { ...ended, results, outcomes: results.map(({ answer, error }) => error?.code ?? answer) };
  };
  /** Runs until the fake meets this step, and kills the process there. */
  const killAt = async (step, when, outcome = "drop") => {
    const { child, done } = launch();
    fake.options.intercept = async (...place) => {
      if (place.join() !== `${step},${when}`) return undefined;
      child.kill("SIGKILL");
      await done;
      return outcome;
    };
    expect((await done).signal).toBe("SIGKILL");
    fake.options.intercept = undefined;
  };
  const expectAllAnsweredOnce = ({ code, outcomes }) => {
    expect([code, outcomes]).toEqual([0, lines.map(({ prompt }) => prompt)]);
    expect(billed(fake)).toEqual(prompts);
  };
  return { fake, cwd, lines, prompts, launch, run, killAt, expectAllAnsweredOnce };
}

/** An `intercept` that gives an outcome at one step, the first time. */
function once(step, when, outcome) {
  const left = [outcome];
  return (...place) => place.join() === `${step},${when}` ? left.pop() : undefined;
}

describe.each(Object.keys(MODEL_FLAGS))("%s", (api) => {
  test("an item carries the bytes of a live call, whatever its id", async () => {
    const { fake, cwd, run } = await setUp(api, { reply: undefined });
    writeFileSync(join(cwd, "a.jpg"), PNG);
    const ids = ["__proto__", `a/b c 😀 ${"x".repeat(200)}`];
    writeLines(join(cwd, "requests.jsonl"), ids.map((id) => ({ id, image_path: "a.jpg", prompt: AWKWARD_PROMPT })));
    const { code, results } = await run();
    // Gemini's SDK adds the model's name to an inline item.
    expect(fake.calls.map(({ body }) => api === "gemini" ? { ...body, model: undefined } : body))
      .toEqual([WIRE_BODIES[api], WIRE_BODIES[api]]);
    expect([code, results.map(({ id }) => id)]).toEqual([0, ids]);
  });

  test("every upload states its length, since not all servers take chunks", async () => {
    const { fake, run, expectAllAnsweredOnce } = await setUp(api);
    expectAllAnsweredOnce(await run());
    const posts = fake.exchanges.filter(({ line }) => line.startsWith("POST"));
    expect(posts.length).toBeGreaterThan(0);
    for (const { headers } of posts) {
      expect([headers["transfer-encoding"], Number(headers["content-length"]) > 0]).toEqual([undefined, true]);
    }
  });

  test("killed before create, between create and save, polling and collecting, it bills each id once", async () => {
    const { fake, run, killAt, expectAllAnsweredOnce } = await setUp(api, { fate: () => ({ polls: 3 }) });
    await killAt("create", "before");
    await killAt("create", "after");
    await killAt("poll", "after");
    // Gemini's inline results come with the last poll.
    if (api === "gemini") fake.jobs[0].polls = 0;
    await killAt(api === "gemini" ? "poll" : "results", "after");
    expectAllAnsweredOnce(await run());
    expect(fake.jobs).toHaveLength(1);
  });

  test("a create whose answer is lost is looked up, among other jobs, and not repeated", async () => {
    let creates = 0;
    const lost = { 2: "drop", 4: { status: 502, body: "Bad gateway" } };
    const intercept = (step, when) => step === "create" && when === "after" ? lost[++creates] : undefined;
    const { fake, run, expectAllAnsweredOnce } = await setUp(api, { intercept });
    expectAllAnsweredOnce(await run("--job-size", 1));
    expect(fake.jobs).toHaveLength(5);
  });

  test("what an expired job finished is kept, and only the rest is submitted again", async () => {
    const reply = (call) => call.texts[0] === "ask r1" && fake.jobs.length === 0 ? { fault: "invalid" } : echo(call);
    const fate = (index) => index === 0 ? { ending: "expired", finish: 3 } : {};
    const { fake, run, expectAllAnsweredOnce } = await setUp(api, { reply, fate });
    const first = await run();
    expect([first.code, first.outcomes]).toEqual([1, [
      "ask r0",
      "rejected",
      "ask r2",
      "batch_expired",
      "batch_expired",
    ]]);
    expectAllAnsweredOnce(await run());
    expect(fake.jobs.map(({ items }) => items.length)).toEqual([5, 3]);
  });

  test("--no-wait submits, --status looks, and --cancel keeps what was finished", async () => {
    const { fake, cwd, run } = await setUp(api, { fate: () => ({ finish: 2, polls: Infinity }) });
    expect(await run("--no-wait", "--manifest-path", "m.json")).toMatchObject({ code: 4, stdout: "" });
    const status = await uieval(["judge-batch", "--manifest-path", "m.json", "--status"], { cwd, env: fake.env });
    expect([status.code, status.stdout]).toEqual([4, expect.stringMatching(/job0 +running +no +5/)]);
    expect((await run("--cancel", "--manifest-path", "m.json")).code).toBe(0);
    const { code, outcomes } = await run("--no-submit", "--manifest-path", "m.json");
    expect([code, outcomes]).toEqual([1, ["ask r0", "ask r1", ...Array(3).fill("batch_cancelled")]]);
    expect(fake.jobs).toHaveLength(1);
  });
});

describe("the manifest", () => {
  test("a finished batch is answered from the disk, and is stored once", async () => {
    const { fake, cwd, lines, run } = await setUp();
    const first = await run("--summary", "s.json");
    const exchanges = fake.exchanges.length;
    writeLines(join(cwd, "requests.jsonl"), lines.toReversed());
    expect((await run()).results).toEqual(first.results.toReversed());
    expect(fake.exchanges).toHaveLength(exchanges);
    const store = join(cwd, ".uieval/store");
    const records = readdirSync(store).flatMap((name) => parseLines(readFileSync(join(store, name), "utf8")));
    expect(records.filter(({ kind }) => kind === "judge")).toHaveLength(5);
    const halfPrice = fake.ledger.reduce((sum, { prompt, completion }) => sum + prompt * 1.25 + completion * 5, 0) /
      1e6;
    expect(JSON.parse(readFileSync(join(cwd, "s.json"), "utf8")).estimated_cost_usd).toBeCloseTo(halfPrice, 9);
  });

  test("answers that were lost here are downloaded again, not paid for again", async () => {
    const { cwd, run, expectAllAnsweredOnce } = await setUp();
    await run("--manifest-path", "m.json");
    writeFileSync(join(cwd, "m.json.answers"), readFileSync(join(cwd, "m.json.answers")).subarray(0, 400));
    expectAllAnsweredOnce(await run("--manifest-path", "m.json"));
  });

  test("a mismatch, --no-resume and damage are exit 2, with nothing sent", async () => {
    const { fake, cwd, run } = await setUp();
    await run("--manifest-path", "m.json", "--no-wait");
    const exchanges = fake.exchanges.length;
    const refusal = async (text, ...flags) =>
      expect(await run("--manifest-path", "m.json", ...flags)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(text),
      });
    await refusal("max_tokens was 300 and is now 9", "--max-tokens", 9);
    await refusal("exists already", "--no-resume");
    writeFileSync(join(cwd, "3.png"), pngOf("edited"));
    await refusal("an image changed for r3");
    writeFileSync(join(cwd, "m.json"), '{"v": 1, "jobs": [');
    await refusal("is not a manifest");
    expect(fake.exchanges).toHaveLength(exchanges);
  });

  test("a missing image is unknown, and supplying it buys that request alone", async () => {
    const { cwd, run, expectAllAnsweredOnce } = await setUp();
    renameSync(join(cwd, "1.png"), join(cwd, "away"));
    const first = await run();
    expect([first.code, first.results[1]]).toMatchObject([1, { answer: "unknown", error: { code: "image_missing" } }]);
    renameSync(join(cwd, "away"), join(cwd, "1.png"));
    expectAllAnsweredOnce(await run());
  });

  test("other requests are a new batch, which leaves out what the earlier one bought", async () => {
    const { cwd, lines, run, expectAllAnsweredOnce } = await setUp();
    await run("--sample", 2, "--run", "r");
    expect(JSON.parse((await run("--dry-run")).stdout).requests).toBe(lines.length - 2);
    expect(JSON.parse((await run("--dry-run", "--no-resume")).stdout).requests).toBe(lines.length);
    expect(JSON.parse((await run("--dry-run", "--run", "r", "--resume")).stdout).requests).toBe(lines.length - 2);
    expectAllAnsweredOnce(await run("--run", "r", "--resume"));
    expect(readdirSync(join(cwd, ".uieval/batch")).filter((name) => name.endsWith(".json"))).toHaveLength(2);
  });

  test("of several processes on one manifest, one submits", async () => {
    const { fake, run, expectAllAnsweredOnce } = await setUp("responses", { fate: () => ({ polls: 20 }) });
    (await Promise.all([run(), run(), run()])).forEach(expectAllAnsweredOnce);
    expect(fake.jobs).toHaveLength(1);
  });
});

describe("doubt", () => {
  test("a running Anthropic job that may be ours stops the run until --adopt settles it", async () => {
    const { fake, run, killAt, expectAllAnsweredOnce } = await setUp("messages", { fate: () => ({ polls: Infinity }) });
    await killAt("create", "after");
    expect(await run("--poll-timeout", 0.1)).toMatchObject({ code: 4, stderr: expect.stringMatching(/job0.*--adopt/) });
    fake.jobs[0].polls = 2;
    expectAllAnsweredOnce(await run("--adopt", "job0"));
  });

  test("someone else's Anthropic job of the same size is not taken for ours", async () => {
    const { fake, run, killAt, expectAllAnsweredOnce } = await setUp("messages");
    await killAt("create", "before");
    const items = [1, 2, 3, 4, 5].map((n) => ({ key: `theirs-${n}` }));
    fake.jobs.push({ api: "messages", id: "theirs", items, ending: "expired", polls: 2, given: {} });
    expectAllAnsweredOnce(await run());
  });

  test.each(["responses", "messages", "gemini"])("for %s, a web page is not taken for an empty list", async (api) => {
    const { fake, run, killAt } = await setUp(api);
    await killAt("create", "after");
    const page = { headers: { "content-type": "text/html" }, body: "<h1>Sign in</h1>" };
    fake.options.intercept = (step) => step === "list" ? page : undefined;
    expect([(await run("--max-retries", 0)).code, fake.jobs.length]).toEqual([1, 1]);
  });

  test("Anthropic's list of jobs is not needed while nothing goes wrong", async () => {
    const intercept = (step) => step === "list" ? { status: 404 } : undefined;
    const { run, expectAllAnsweredOnce } = await setUp("messages", { intercept });
    expectAllAnsweredOnce(await run());
  });

  test("a job that is turned away is an error that says what was being done", async () => {
    const { run } = await setUp("responses", { intercept: once("create", "before", { status: 400, body: "No." }) });
    const { code, stderr } = await run();
    expect([code, stderr]).toEqual([1, expect.stringMatching(/cannot submit a job for \S+ \(HTTP 400: No\.\)/)]);
  });

  test("when jobs can't be listed, nothing is submitted until --abandon", async () => {
    const { fake, run, killAt, expectAllAnsweredOnce } = await setUp("chat");
    await killAt("create", "before");
    fake.options.intercept = (step) => step === "list" ? { status: 404 } : undefined;
    const { code, stderr } = await run();
    expect([code, fake.jobs]).toEqual([1, []]);
    expectAllAnsweredOnce(await run("--abandon", /--abandon (\S+)/.exec(stderr)[1]));
  });

  test.each([
    ["is cut short", { body: '{"custom_id": "uie' }],
    ["is a web page", { body: "<h1>Sign in</h1>\n" }],
    ["is empty", { body: "" }],
  ])("a download that %s is made again", async (_, outcome) => {
    const { run, expectAllAnsweredOnce } = await setUp("responses", { intercept: once("results", "after", outcome) });
    expectAllAnsweredOnce(await run());
  });

  test("an expired job's replies are not paid for again while they can't be downloaded", async () => {
    const fate = (index) => index === 0 ? { ending: "expired", finish: 3 } : {};
    const intercept = (step) => step === "results" ? { body: "" } : undefined;
    const { fake, run, expectAllAnsweredOnce } = await setUp("messages", { fate, intercept });
    expect([(await run()).code, (await run()).code, fake.jobs.length]).toEqual([1, 1, 1]);
    fake.options.intercept = undefined;
    expectAllAnsweredOnce(await run());
  });

  test("an outage while waiting is sat out", async () => {
    const intercept = once("poll", "before", { status: 503 });
    const { run, expectAllAnsweredOnce } = await setUp("gemini", { intercept });
    expectAllAnsweredOnce(await run("--max-retries", 0));
  });
});

describe("limits", () => {
  test("a failed job gives errors with the provider's reason, and is not tried again by the same run", async () => {
    const { fake, run } = await setUp("gemini", { fate: () => ({ ending: "failed" }) });
    const { code, results } = await run();
    expect([code, fake.jobs.length]).toEqual([1, 1]);
    expect(results[0].error).toEqual({ code: "batch_failed", message: expect.stringContaining("Scripted failure.") });
  });

  test("a loop of --no-wait runs ends even if a request is always refused", async () => {
    const reply = (call) => call.texts[0] === "ask r1" ? { fault: "invalid" } : echo(call);
    const { run } = await setUp("responses", { reply, fate: () => ({ polls: 0 }) });
    expect([(await run("--no-wait")).code, (await run("--no-wait")).code]).toEqual([4, 1]);
  });

  test("a job that is too large for the queue is halved", async () => {
    const fate = (_, size) => size > 2 ? { ending: "queue_full" } : {};
    const { run, expectAllAnsweredOnce } = await setUp("responses", { fate });
    expectAllAnsweredOnce(await run());
  });

  test("Gemini gets a file when the job is too large to go inline", async () => {
    const { fake, cwd, run, expectAllAnsweredOnce } = await setUp("gemini", {}, 2);
    for (const i of [0, 1]) writeFileSync(join(cwd, `${i}.png`), pngOf(String(i).repeat(8e6)));
    expectAllAnsweredOnce(await run());
    expect(fake.jobs[0].given.byFile).toBe(true);
    expect(fake.calls[1].images[0].bytes.equals(readFileSync(join(cwd, "1.png")))).toBe(true);
    expect(readdirSync(join(cwd, ".uieval/batch"))).toHaveLength(2);
  });

  test("--max-cost submits in waves what fits, and is never passed", async () => {
    const { fake, run } = await setUp("messages", {}, 40);
    const flags = ["--price-in", 1000, "--price-out", 0, "--max-cost", 6];
    for (const _ of [1, 2]) {
      expect(await run(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining("--max-cost") });
    }
    expect(fake.jobs.length).toBeGreaterThan(1);
    expect(fake.ledger.reduce((sum, { prompt }) => sum + prompt / 1000, 0)).toBeWithin(4, 6);
  });

  test("a server without batches is pointed to judge --requests", async () => {
    const { cwd, run } = await setUp("chat", { intercept: () => ({ status: 404 }) });
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("judge --requests") });
    expect(readdirSync(join(cwd, ".uieval/batch"))).toEqual([]);
  });

  test("a manifest that can't be written stops the run before anything is sent", async () => {
    const { fake, run } = await setUp();
    expect([(await run("--output-dir", "0.png/out")).code, fake.exchanges]).toEqual([2, []]);
  });

  test("SIGTERM ends the wait, and leaves the job to be collected", async () => {
    const { fake, launch, run, expectAllAnsweredOnce } = await setUp("responses", {
      fate: () => ({ polls: Infinity }),
    });
    const { child, done } = launch();
    fake.options.intercept = (step, when) =>
      void (step === "poll" && when === "after" && !child.killed && child.kill());
    expect((await done).code).toBe(143);
    fake.jobs[0].polls = 0;
    expectAllAnsweredOnce(await run());
  });
});
