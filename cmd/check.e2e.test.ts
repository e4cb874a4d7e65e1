import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { sha256 } from "../lib/base/sha256.ts";
import { FORM, FORM_STEPS, LAYOUTS, steps } from "../testing/check-pages.ts";
import { parseLines, scratch, uieval } from "../testing/cli.ts";
import { writeLines } from "../testing/judge.ts";

test("each defect is found, nothing deliberate is, and steps work a form on the simulated clock", async () => {
  const cwd = scratch();
  writeLines(join(cwd, "pages.jsonl"), [
    ...Object.entries(LAYOUTS).map(([id, [code]]) => ({ id, code })),
    { id: "form", code: FORM, steps: FORM_STEPS },
    { id: "blank", code: "<!doctype html><html lang=en><title>Hi</title><p style='color:#fff'>Unseen</p>" },
    { id: "prose", code: "I can't help with that.", steps: steps(["click", "button"]) },
  ]);
  const flags = ["--viewport", "375x667", "--run", "r", "--workers", 1];
  const { code, stdout, stderr } = await uieval(["check", "pages.jsonl", ...flags], { cwd });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("r: 2 of 7 items passed") });
  const results = Object.fromEntries(parseLines(stdout).map((result) => [result.id, result]));
  for (const [id, [, expected]] of Object.entries(LAYOUTS)) {
    const found = results[id].findings.map(({ severity, rule, selector }) => `${severity} ${rule} ${selector}`);
    expect([id, found, results[id].passed]).toEqual([id, expected, expected.length === 0]);
  }
  expect(results.defects.findings[0]).toMatchObject({ viewport: "375x667", box: { x: 8, width: 900 } });
  expect(results.form.steps.filter(({ status }) => status !== "pass")).toEqual([]);
  expect(results.form).toMatchObject({
    passed: true,
    screenshots: [{ name: "375x667" }, { name: "one" }, { name: "two" }],
  });
  for (const shot of results.form.screenshots) expect(sha256(readFileSync(shot.path))).toBe(shot.sha256);
  expect(results.blank).toMatchObject({ passed: false, error_code: "empty", screenshots: [] });
  expect(results.prose).toMatchObject({ passed: false, error_code: "no_code", steps: [{ status: "skipped" }] });

  const gates = ["--fail-if", "rule.overflow > 1", "--fail-if", "rule.axe:button-name > 1"];
  const stats = await uieval(["stats", "r", "--json", ...gates], { cwd });
  expect(JSON.parse(stats.stdout)).toMatchObject({ pass_rate: 2 / 7, error_codes: { empty: 1, no_code: 1 } });
  expect([stats.code, stats.stderr.match(/gate '[^']*' failed/g)]).toEqual([3, ["gate 'rule.overflow > 1' failed"]]);
});

test("a step holds only for what a person sees and can do, and a gate only for what was checked", async () => {
  const cwd = scratch();
  const faq =
    "<div id=faq>Question <div style='max-height:0;overflow:hidden'>Answer</div><p style='opacity:0'>Secret</p>Next</div>";
  const fields = "<select><option>A<option disabled>B</select><input type=number><input type=checkbox>";
  const spinner = "<style>i::before { content: ''; position: absolute; border: 20px solid }</style><i></i>";
  const photo =
    "<div style='position:fixed;inset:-99px;filter:blur(30px);background:url(https://example.com/a.jpg) 0/cover'>";
  const linked = "<!doctype html><link rel=stylesheet href=style.css><p>Loading</p><script src=app.js></script>";
  const cases = [
    ["shown", faq, true, ["expect_text", "#faq", "Question Next"]],
    ["collapsed", faq, false, ["expect_text", "#faq", "Answer"]],
    ["transparent", faq, false, ["expect_text", "#faq", "Secret"]],
    ["option", fields, false, ["fill", "select", "B"]],
    ["number", fields, false, ["fill", "[type=number]", "hello"]],
    ["checkbox", fields, false, ["expect_text", "[type=checkbox]", "on"]],
    ["spinner", spinner, true],
    ["photo", photo, true],
    ["no-files", linked, false],
    [
      "files-in-reply",
      `\`\`\`html\n${linked}\n\`\`\`\n\`\`\`css\np { color: red }\n\`\`\`\n\`\`\`js\nlet a;\n\`\`\``,
      true,
    ],
  ];
  writeLines(join(cwd, "pages.jsonl"), cases.map(([id, code, , ...rows]) => ({ id, code, steps: steps(...rows) })));
  const gates = ["errors > 6", "errors > 7", "rule.axe > 0", "rule.overflow > 0"].flatMap((
    gate,
  ) => ["--fail-if", gate]);
  const flags = ["--viewport", "375x667", "--rules", "overflow,missing-file", "--workers", 1, ...gates];
  const { stdout, stderr } = await uieval(["check", "pages.jsonl", ...flags], { cwd });
  expect(parseLines(stdout).map(({ id, passed }) => [id, passed])).toEqual(cases.map(([id, , passed]) => [id, passed]));
  expect(stderr.match(/(?<=gate ')[^']*(?=' failed)/g)).toEqual(["errors > 6", "rule.axe > 0"]);
});

test("a bad step is refused before the browser starts", async () => {
  const cwd = scratch();
  writeLines(join(cwd, "pages.jsonl"), [{ id: "a", code: "<p>A</p>" }]);
  writeFileSync(join(cwd, "steps.yaml"), "a:\n  - {action: click, target: p}\n  - {action: clik, target: p}");
  const result = await uieval(["check", "pages.jsonl", "--steps", "steps.yaml", "--browser", "absent"], { cwd });
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/id a, step 2: .*"clik".*click/) });
});
