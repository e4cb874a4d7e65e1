import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { sha256 } from "../../lib/base/sha256.ts";
import { steps } from "../../testing/check-pages.ts";
import { parseLines, scratch, uieval } from "../../testing/cli.ts";
import { generateRig } from "../../testing/generate.ts";
import { writeLines } from "../../testing/judge.ts";
import { put } from "../../testing/parity-folder.ts";

const FAST = ["--viewport", "400x300", "--workers", 1];

test("a step fails as it would for a person, a hang costs one item, and no item affects the next", async () => {
  const cwd = scratch();
  const button = "<button id=b style='width:90px;height:40px'";
  const probe =
    `<style>p:hover { width: 900px } :target { color: #eee }</style><p id=end style="height:2000px">Text</p>`;
  const cases = {
    first: [probe, []],
    covered: [
      `${button}>Go</button><div id=veil style="position:fixed;inset:0"></div>`,
      steps(["click", "#b"], ["wait", null, 1]),
    ],
    disabled: [`${button} disabled>Go</button>`, steps(["click", "text=Go"])],
    absent: [`${button}>Go</button>`, steps(["expect_hidden", "a"], ["expect_count", "a", 0], ["click", "a"])],
    throws: [`${button} onclick="nothing()">Go</button>`, steps(["click", "#b"])],
    hangs: [`${button} onclick="for (;;);">Go</button>`, steps(["checkpoint", null, "../up"], ["click", "#b"])],
    lacks: [`<script src="https://unpkg.com/unheard-of"></script><p>Hi</p><script>Unheard.start()</script>`, []],
    moves: [`<a href="#end">Down</a>${probe}`, steps(["click", "a"], ["hover", "p"])],
    last: [probe, []],
  };
  writeLines(join(cwd, "pages.jsonl"), Object.entries(cases).map(([id, [code, steps]]) => ({ id, code, steps })));
  const { code, stdout } = await uieval(["check", "pages.jsonl", ...FAST, "--timeout", 4, "--out", "o"], { cwd });
  const results = Object.fromEntries(parseLines(stdout).map((result) => [result.id, result]));
  const failing = (message) => ({ status: "fail", message });
  expect(results).toMatchObject({
    covered: { passed: false, steps: [failing("it is covered by #veil"), { status: "skipped" }] },
    disabled: { passed: false, steps: [failing("it is disabled")], screenshots: [{}, { name: "failure" }] },
    absent: { steps: [{ status: "pass" }, { status: "pass" }, failing("there is no such element")] },
    throws: { passed: false, findings: [{ rule: "script-error", message: "ReferenceError: nothing is not defined" }] },
    hangs: { passed: false, error_code: "timeout", steps: [{ status: "pass" }, failing("the page took over 4 s")] },
    lacks: { passed: null, error_code: "unsupported" },
    moves: { passed: true },
    last: { passed: true, findings: [], screenshots: [{ sha256: results.first.screenshots[0].sha256 }] },
  });
  expect(results.hangs.screenshots[1].path).toMatch(/\/o\/hangs[^/]*\.png$/);
  expect(code).toBe(1);
});

test("a site's shards make one run, and are reported as JUnit and SARIF", async () => {
  const cwd = scratch();
  const html = (body) => `<!doctype html><html lang=en><title>A</title><link rel=stylesheet href="/site.css">${body}`;
  put(join(cwd, "dist/index.html"), html("<p>Home</p>"));
  put(join(cwd, "dist/a b/index.html"), html("<p class=wide>&lt;Wide&gt;</p>"));
  put(join(cwd, "dist/site.css"), ".wide { width: 900px }");
  put(join(cwd, "dist/robots.txt"), "User-agent: *");
  const run = (...args) => uieval(args, { cwd });
  const shard = (part, ...flags) => run("check", "dist", ...FAST, "--run", "s", "--shard", part, ...flags);

  const sarif = await shard("0/2", "--format", "sarif", "--fail-if", "pass_rate < 1");
  expect([sarif.code, JSON.parse(sarif.stdout).runs[0].results]).toMatchObject([3, [{
    ruleId: "overflow",
    level: "error",
    locations: [{ physicalLocation: { artifactLocation: { uri: "dist/a%20b/index.html" } } }],
  }]]);
  expect(await run("stats", "s")).toMatchObject({ code: 1, stderr: expect.stringContaining("shard 1/2") });
  expect((await shard("1/2", "--format", "junit")).stdout).toMatch(/tests="1" failures="0"[^]*<testcase name="index"/);
  expect(JSON.parse((await run("stats", "s", "--json")).stdout)).toMatchObject({ total: 2, pass_rate: 0.5 });

  put(join(cwd, "dist/index.html"), html("<p>Changed</p>"));
  expect((await shard("1/2", "--format", "text")).stdout).toStartWith("index: passed\n");
  expect(await run("stats", "s")).toMatchObject({ code: 2, stderr: expect.stringContaining("the code or its steps") });
});

test("a generate run is checked with its tasks' steps, compared, and judged with their checklists", async () => {
  let isDown = true;
  let replies = 0;
  const reply = ({ texts, images }) => {
    if (images.length > 0) return '{"answer": 80}';
    if (texts.join().includes("second")) return isDown ? { fault: "bad_request" } : "I can't.";
    return `\`\`\`html\n<h1>${replies++ === 0 ? "Hello" : "Bye"}</h1>\n\`\`\``;
  };
  const { cwd, run, generate, fake, write } = await generateRig(0, { reply });
  const checklist = ["It greets. ".repeat(100), "It is tidy."];
  const greets = steps(["checkpoint", null, "start"], ["expect_text", "h1", "Hello"]);
  writeLines(join(cwd, "tasks.jsonl"), [
    { id: "a", prompt: "The first page", checklist, Steps: greets },
    { id: "b", prompt: "The second page", checklist: ["None"] },
  ]);
  const generateAll = () => generate("--tasks", "tasks.jsonl", "--repeat", 2, "--concurrency", 1);
  const check = (...flags) => run("check", "--pred_run", "r", ...FAST, "--rules", "overflow", ...flags);
  await generateAll();
  const early = await check("--tasks", "tasks.jsonl");
  expect([early.code, early.lines.map(({ id, passed }) => [id, passed])]).toEqual([1, [["a", true], ["a", false]]]);
  expect(await run("stats", "r")).toMatchObject({ code: 1, stderr: expect.stringContaining("no result for b") });

  isDown = false;
  await generateAll();
  const { lines } = await check("--tasks", "tasks.jsonl");
  expect(JSON.parse((await run("stats", "r", "--json")).stdout))
    .toMatchObject({ pass_rate: 0.25, pass_at_k: [{ value: 0.25 }, { k: 2, value: 0.5 }] });
  expect(await check()).toMatchObject({ code: 2, stderr: expect.stringContaining("have steps") });
  write("no-steps.json", "[]");
  await check("--run", "easy", "--steps", "no-steps.json");
  expect((await run("stats", "compare", "r", "easy")).stdout).toMatch(/pass@2[^]*easy/);
  await run("stats", "report", "r", "easy", "--out", "report.html");
  expect(readFileSync(join(cwd, "report.html"), "utf8")).toContain("but its text is &#34;Bye&#34;");

  write("template.txt", "{{prompt}}|{{checklist}}|{{code}}");
  const judged = await run("judge", "--model", "gpt-4o", "--bench", "r", "--template", "template.txt");
  const calls = fake.calls.filter(({ images }) => images.length > 0);
  const call = calls.find(({ texts }) => texts[0].includes("<h1>Hello"));
  expect(call.texts[0]).toStartWith(`The first page|${checklist.join("\n")}|`);
  expect(call.images.map(({ bytes }) => sha256(bytes))).toEqual(lines[0].screenshots.map((shot) => shot.sha256));
  expect([calls.length, judged.lines.filter(({ error }) => error?.code === "prediction_missing").length]).toEqual([
    2,
    2,
  ]);
});

test("a judge of a check is stale once the screenshots change, whatever a bench run of that name holds", async () => {
  const { run, write } = await generateRig(0, { reply: () => '{"answer": 80}' });
  const check = () => run("check", "page.html", "--run", "r", ...FAST, "--rules", "overflow");
  const gate = () => run("stats", "judged", "--fail-if", "value < 50");
  write("page.html", "<h1>Hello</h1>");
  await check();
  await run(
    "judge",
    "--model",
    "gpt-4o",
    "--bench",
    "r",
    "--prompt",
    "Rate.",
    "--answer",
    "number:0..100",
    "--run",
    "judged",
  );
  write("pairs.jsonl", JSON.stringify({ id: "page", gt: "page.html", pred: "page.html" }));
  expect((await run("bench", "--pairs", "pairs.jsonl", "--metrics", "ssim", "--run", "r")).code).toBe(0);
  await check();
  expect((await gate()).code).toBe(0);

  write("page.html", "<h1>Bye</h1>");
  await check();
  expect(await gate()).toMatchObject({ code: 2, stderr: expect.stringContaining("than r now has for page") });
});
