import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { create, fenced, PASSING_REPLIES, surfaceOf, text, update } from "../../testing/a2ui.ts";
import { evalRig, GOOD_REPLY, MODEL } from "../../testing/a2ui-run.ts";
import { scratch, uieval } from "../../testing/cli.ts";

const read = (...parts) => readFileSync(join(...parts), "utf8");

test("upstream's example command runs with keys from .env, and leaves its files and records", async () => {
  const { reply } = PASSING_REPLIES.find(({ name }) => name === "loginForm");
  const { cwd, fake, files, records, generations, gradings } = await evalRig([], {
    generate: () => `Here it is.\n${reply}`,
  });
  writeFileSync(join(cwd, ".env"), Object.entries(fake.env).map((pair) => pair.join("=")).join("\n"));
  const { code, stdout, stderr } = await uieval([
    "a2ui-eval",
    "--",
    `--model=${MODEL}`,
    "--prompt=loginForm",
    "--log-level=error",
  ], { cwd });
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/gemini-2.5-flash-lite +100.0% +20.7-100.0 +1 /);
  expect(stdout).toContain("Graded by gemini-3.8-flash");

  const dir = `results/output-${MODEL}`;
  const item = `details/${MODEL}/loginForm.1`;
  expect(files(dir)).toEqual([`${item}.json`, `${item}.txt`, "output.log", "summary.md"]);
  expect(read(cwd, dir, `${item}.txt`)).toBe(`Here it is.\n${reply}`);
  expect(JSON.parse(read(cwd, dir, `${item}.json`))).toMatchObject({ outcome: "passed", messages: [create(), {}, {}] });
  expect(read(cwd, dir, "output.log")).toContain("[debug]");
  expect(read(cwd, dir, "output.log") + JSON.stringify(await records("run"))).not.toContain(fake.env.GEMINI_API_KEY);
  expect(await records()).toMatchObject([{ id: "loginForm", model: MODEL, repeat: 0, outcome: "passed" }]);

  const [{ system }] = generations();
  expect(system).toStartWith('server_to_client.json:\n{"$schema"');
  expect(system.split('"title":"A2UI Basic Catalog"')).toHaveLength(2);
  expect(gradings()[0].texts[0]).toContain('"variant":"obscured"');
  expect(gradings()[0].texts[0]).not.toContain("Here it is");
});

test("three providers, each answering 429 at first, finish one combined run", async () => {
  const limited = new Set();
  const once = (_, { model }) =>
    limited.size < limited.add(model).size ? { fault: "rate_limit", retryAfter: 0.2 } : undefined;
  const { run, files, generations } = await evalRig(["a", "b"], { generate: once, grade: once });
  const models = ["claude-haiku-5-5", MODEL, "openai/gpt-6-luna"];
  const { code, stdout, stderr } = await run(
    ...models.flatMap((name) => ["--model", name]),
    "--runs_per_prompt=2",
    "--results",
    "--json",
  );
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject(models.map((model) => ({ model, total: 4, passed: 4, provider_errors: 0 })));
  expect(stderr.match(/rate limited/g)).toHaveLength(4);
  expect(generations()).toHaveLength(12 + 3);
  expect(generations().find(({ api }) => api === "messages").cacheMarked).toBe(true);
  expect(files("results/output-combined")).toHaveLength(2 + 12 * 2);
});

test("each kind of failure is counted separately, and provider and grader errors don't count against the model", async () => {
  const replies = {
    prose: "I would rather not.",
    unknown: surfaceOf({ id: "root", component: "<b>Carousel|</b>" }),
    blank: { text: "" },
    refused: { refusal: "SAFETY" },
    cut: { text: GOOD_REPLY, truncated: true },
    other: surfaceOf({ id: "root", component: "Divider" }),
    down: { fault: "overloaded" },
  };
  const grades = {
    poor: '{"pass": false, "reason": "No.", "issues": [{"issue": "Wrong", "severity": "critical"}]}',
    mumble: "Looks fine to me!",
    outage: { fault: "overloaded" },
  };
  const names = ["good", ...Object.keys(replies), ...Object.keys(grades)];
  const { cwd, run, gradings } = await evalRig(names, {
    generate: (name) => replies[name],
    grade: (name) => grades[name],
  });
  const { code, stdout } = await run("--model", MODEL, "--max-retries", 0, "--results", "out", "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([{
    total: 11,
    passed: 1,
    invalid: 2,
    empty: 2,
    truncated: 1,
    checks_failed: 1,
    graded_failed: 1,
    provider_errors: 1,
    grader_errors: 2,
    pass_rate: 1 / 8,
    ci: [expect.closeTo(0.0224, 3), expect.closeTo(0.4709, 3)],
    severities: { minor: 0, significant: 0, critical: 1 },
  }]);
  expect(gradings()).toHaveLength(4);
  const summary = read(cwd, "out/summary.md");
  expect(summary).toContain(
    'Invalid, unknown component: 1 reply (unknown). For example: "&lt;b&gt;Carousel\\|&lt;/b&gt;"',
  );
  expect(summary).toContain("| down | - +1 err |");
});

test("a refused key fails only that model's items, with one warning", async () => {
  const generate = (_, { api }) => api === "messages" ? { fault: "auth" } : undefined;
  const { run } = await evalRig(["a", "b", "c"], { generate });
  const { code, stdout, stderr } = await run("--model", MODEL, "--model", "claude-haiku-5-5", "--no-grade", "--json");
  expect([code, stderr.match(/Check ANTHROPIC_API_KEY/g).length]).toEqual([1, 1]);
  expect(JSON.parse(stdout)).toMatchObject([{ provider_errors: 3, pass_rate: null }, { passed: 3 }]);
});

test("with no --model, those with a key run and the rest are named; with no key, nothing starts", async () => {
  const { cwd, fake } = await evalRig([]);
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = fake.env;
  const args = ["a2ui-eval", "--prompt", "update", "--no-grade", "--json"];
  const { code, stdout, stderr } = await uieval(args, { cwd, env: { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject(
    Array(3).fill({ model: expect.stringMatching(/^claude/), total: 2, pass_rate: 0 }),
  );
  expect(stderr).toMatch(/Skipped.*gemini-3.5-flash-lite.*gpt-6-luna/);
  expect(await uieval(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("GEMINI_API_KEY") });
});

test("a config's local model, a user's rules and a user's catalog reach the request and the validator", async () => {
  const reply = fenced(create({ catalogId: "mine" }), update([text("root")]));
  const { cwd, fake, run, files } = await evalRig(["../up"], { generate: () => reply });
  const models = [{
    name: "org/coder:7b",
    provider: "openai-compatible",
    api_base: `${fake.url}/v1`,
    max_tokens: 777,
    rpm: null,
  }];
  writeFileSync(join(cwd, "config.json"), JSON.stringify({ models }));
  writeFileSync(join(cwd, "catalog.json"), JSON.stringify({ catalogId: "mine", components: { Text: {} } }));
  writeFileSync(join(cwd, "rules.txt"), "Be brief.");
  const flags = ["--config", "config.json", "--catalog", "catalog.json", "--system-prompt-file", "rules.txt"];
  const { stdout } = await run(...flags, "--model", "org/coder:7b", "--no-grade", "--json");
  expect(JSON.parse(stdout)).toMatchObject([{ passed: 1, cost_usd: null }]);
  expect(fake.calls).toMatchObject([{
    api: "chat",
    maxTokens: 777,
    system: expect.stringMatching(/"mine".*\n\nBe brief.$/),
  }]);
  expect(files("results")[0]).toMatch(/^output-org_coder_7b-\w+\/details\/org_coder_7b-\w+\/_._up-\w+\.1\.json$/);
});

test("--clean-results removes our files and no others, and a summary that is not ours is not written over", async () => {
  const { cwd, run, files } = await evalRig(["a", "b"]);
  const flags = ["--model", MODEL, "--no-grade", "--results"];
  await run(...flags, "out");
  const mine = [`details/${MODEL}/b.7.txt`, "notes.md"];
  for (const path of mine) writeFileSync(join(cwd, "out", path), "mine");
  await run(...flags, "out", "--prompt", "a", "--clean-results");
  expect(files("out")).toEqual([
    `details/${MODEL}/a.1.json`,
    `details/${MODEL}/a.1.txt`,
    ...mine,
    "output.log",
    "summary.md",
  ]);
  expect(read(cwd, "out/output.log").match(/Run a2ui-/g)).toHaveLength(1);

  mkdirSync(join(cwd, "docs"));
  writeFileSync(join(cwd, "docs/summary.md"), "mine");
  expect((await run(...flags, "docs", "--clean-results")).code).toBe(2);
  expect(read(cwd, "docs/summary.md")).toBe("mine");
});

test("--dry-run needs no key and writes nothing, and its ceiling covers the bill", async () => {
  const { cwd, run } = await evalRig(["a", "b"], {
    generate: () => ({ text: GOOD_REPLY, tokens: { completion: 8000 } }),
  });
  const flags = ["--model", MODEL, "--runs-per-prompt", 3];
  const estimate = JSON.parse(
    (await uieval(["a2ui-eval", "--prompts-file", "prompts.jsonl", ...flags, "--dry-run"], { cwd })).stdout,
  );
  expect(estimate.requests).toBe(12);
  expect(existsSync(join(cwd, "results")) || existsSync(join(cwd, ".uieval"))).toBe(false);
  const [{ cost_usd, grading_cost_usd }] = JSON.parse((await run(...flags, "--json")).stdout);
  expect(estimate.ceiling_cost_usd).toBeGreaterThan(Math.max(cost_usd + grading_cost_usd, estimate.expected_cost_usd));
});

test("--fail-if gates the pass rate", async () => {
  const { run } = await evalRig(["good", "bad"], { generate: (name) => name === "bad" ? "No." : undefined });
  const gated = (gate) => run("--model", MODEL, "--no-grade", "--fail-if", gate);
  expect((await gated("pass_rate < 0.5")).code).toBe(0);
  expect(await gated("pass_rate < 0.6")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("pass_rate is 0.5"),
  });
});

test("the lists need no key", async () => {
  expect((await uieval(["a2ui-eval", "--list-models"])).stdout).toMatch(/gemini-2.5-flash-lite +gemini +no key/);
  const { stdout } = await uieval(["a2ui-eval", "--list-prompts", "--prompt", "replace", "--json"]);
  expect(JSON.parse(stdout).map(({ name }) => name)).toEqual(["replaceComponent", "replaceSurface"]);
});

test.each([
  [["--prompt", "loginform"], "Did you mean loginForm?"],
  [["--model", "mystery"], "cannot tell which provider"],
  [["--protocol", "0.8"], "choose one of 0.9, 0.9.1, 1.0"],
  [["--model", "gpt-6-luna,gpt-4o"], "repeat the flag"],
  [["--resume"], "--run NAME"],
  [["--shard", "0/2"], "--run NAME"],
  [["--regrade", "--run", "gone"], "has no run gone"],
  [["--model", "gpt-99", "--max-cost", 1], "none is known for gpt-99"],
  [["--render", "--browser", "/no/such"], "no such program"],
  [["--no-grade", "validate", "-"], "must come after validate"],
])("%j is refused before anything is sent or written", async (flags, message) => {
  const { fake } = await evalRig([]);
  const cwd = scratch();
  expect(await uieval(["a2ui-eval", ...flags], { cwd, env: fake.env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect([fake.calls.length, existsSync(join(cwd, "results"))]).toEqual([0, false]);
});
