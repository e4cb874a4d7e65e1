import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { evalRig, GOOD_REPLY, MODEL } from "../../testing/a2ui-run.ts";
import { column, fenced, inlineSurface, surfaceOf, text, update } from "../../testing/a2ui.ts";
import { uieval } from "../../testing/cli.ts";

const BROKEN = surfaceOf(column("root", ["gone"]));
const usePrompts = ({ cwd }, ...lines) =>
  writeFileSync(join(cwd, "prompts.jsonl"), lines.map((line) => JSON.stringify(line)).join("\n"));

test("every provider is sent a prompt's turns; the reply builds on them, and only the grader sees the target", async () => {
  const rig = await evalRig([], {
    generate: () => fenced(update([column("root", ["old", "new"]), text("new", "Bye")])),
  });
  const first = surfaceOf(column("root", ["old"]), text("old", "Hello"));
  usePrompts(rig, {
    name: "more",
    messages: [{ role: "system", content: "Be brief." }, { role: "user", content: "Greet." }, {
      role: "assistant",
      content: first,
    }, { role: "user", content: "Add a farewell." }],
    expect: { text: ["Hello", "Bye"] },
    target: "Two lines.",
  });
  writeFileSync(
    join(rig.cwd, "config.json"),
    JSON.stringify({
      models: [{ name: "local", provider: "openai-compatible", api_base: rig.fake.env.OPENAI_BASE_URL }],
    }),
  );
  const models = [MODEL, "gpt-4o", "claude-haiku-4-5", "local"].flatMap((name) => ["--model", name]);
  const { stdout } = await rig.run(...models, "--config", "config.json", "--strict", "--json");
  expect(JSON.parse(stdout).map(({ passed }) => passed)).toEqual([1, 1, 1, 1]);
  expect(rig.generations().map(({ api }) => api).sort()).toEqual(["chat", "gemini", "messages", "responses"]);
  for (const { system, history, texts } of rig.generations()) {
    expect(system).toEndWith("\n\nBe brief.");
    expect(history).toEqual([{ role: "user", text: "Greet." }, { role: "assistant", text: first }]);
    expect(texts).toEqual(['Add a farewell.\n\nThese surfaces already exist: "main".']);
  }
  expect(rig.gradings()[0].texts[0]).toMatch(/<user>\nGreet\.[^]*<request>\nAdd a farewell[^]*<target>\nTwo lines/);
  expect((await rig.run("--model", MODEL, "--protocol", "1.0")).stderr).toContain(
    "an earlier turn of the prompt more does not fit --protocol",
  );
});

test("a retry shows the model its errors, keeps every reply, and resumes where it stopped", async () => {
  let isDown = true;
  const generate = (_, { history: [asked, ...rest], texts }) => {
    const name = asked?.text ?? texts[0];
    if (name === "late" && rest.length === 3 && isDown) return { fault: "invalid" };
    return name === "good" || name === "late" && rest.length === 3
      ? GOOD_REPLY
      : name === "banned"
      ? surfaceOf({ id: "root", component: "Divider" })
      : BROKEN;
  };
  const rig = await evalRig([], { generate });
  usePrompts(
    rig,
    ...["good", "late", "never", "banned"].map((name) => ({
      name,
      prompt: name,
      expect: { forbidden_components: ["Divider"] },
    })),
  );
  const flags = ["--model", MODEL, "--no-grade", "--run", "r", "--resume", "--json"];
  const stopped = await rig.run(...flags, "--repair-retries", "2");
  expect([stopped.code, JSON.parse(stopped.stdout)[0]]).toMatchObject([1, {
    passed: 1,
    invalid: 1,
    provider_errors: 1,
    checks_failed: 1,
  }]);
  expect(rig.generations().length).toBe(8);
  expect((await uieval(["stats", "r"], { cwd: rig.cwd })).stdout).toContain("1 reply with retries left");
  expect(await rig.run(...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--repair-retries was 2 and is now 0"),
  });

  isDown = false;
  const { code, stdout } = await rig.run(...flags, "--repair-retries", "2", "--fail-if", "first_try_pass_rate < 0.25");
  const [summary] = JSON.parse(stdout);
  expect([code, summary]).toMatchObject([0, { pass_rate: 0.5, first_try_pass_rate: 0.25, retries: 4 }]);
  const [resumed, ...others] = rig.generations().slice(8);
  expect(others).toEqual([]);
  expect(resumed.history.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant"]);
  expect(resumed.texts[0]).toContain(
    'message 1, /updateComponents/components/0/children/0: no component has the id "gone"',
  );
  const records = await rig.records();
  expect(records.findLast(({ id }) => id === "late").attempts.map(({ reply }) => reply)).toEqual([BROKEN, BROKEN]);
  expect(summary.prompt_tokens).toBe(rig.fake.ledger.reduce((sum, { prompt }) => sum + prompt, 0));
});

test("a run is of one version, and gives pass@k", async () => {
  const replies = [inlineSurface([text("root")]), GOOD_REPLY, GOOD_REPLY, GOOD_REPLY];
  const rig = await evalRig(["a"], { generate: () => replies.pop() ?? GOOD_REPLY });
  const flags = ["--model", MODEL, "--runs-per-prompt", "4", "--json"];
  const { code, stdout, stderr } = await rig.run(
    ...flags,
    "--run",
    "new",
    "--protocol",
    "1.0",
    "--fail-if",
    "pass@2 < 0.6",
  );
  const [{ protocol, pass_at_k }] = JSON.parse(stdout);
  expect([code, protocol, pass_at_k.map(({ value }) => value)]).toEqual([3, "1.0", [0.25, 0.5, 0.75, 1]]);
  expect(stderr).toContain("pass@2 is 0.5");
  expect(rig.generations()[0].system).toMatch(/^agent_to_renderer\.json:[^]*"version": "1\.0"/);
  expect(rig.gradings()[0].system).toContain("A2UI v1.0 messages");
  expect(rig.files("results")).toContain(`output-${MODEL}-v1.0/summary.md`);

  expect(await rig.run(...flags, "--run", "new", "--resume")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--protocol was 1.0 and is now 0.9"),
  });
  expect(await rig.run("--run", "new", "--regrade", "--protocol", "0.9")).toMatchObject({ code: 2 });
  expect(JSON.parse((await rig.run("--run", "new", "--regrade", "--json")).stdout)).toMatchObject([{
    protocol: "1.0",
    passed: 1,
  }]);
  await rig.run(...flags, "--run", "old");
  expect((await uieval(["stats", "report", "new", "--out", "-"], { cwd: rig.cwd })).stdout).toMatch(/pass@k[^]*75\.0%/);
  const compared = await uieval(["stats", "compare", "old", "new", "--metrics", "pass@2"], { cwd: rig.cwd });
  expect(compared.stdout + compared.stderr).toContain("different versions of A2UI");
  expect(compared.stdout).toMatch(/pass@2 +1 +-0\.5/);
});
