import { join } from "node:path";
import { expect, test } from "bun:test";
import { until } from "../../testing/bench.ts";
import { BINARY, parseLines, uieval } from "../../testing/cli.ts";
import { billed } from "../../testing/judge.ts";
import { put } from "../../testing/parity-folder.ts";
import { ending, jsonOf, judgeRig, RUN } from "../../testing/run-rules/rig.ts";
import { widget } from "../../testing/widgets.ts";

test("a flag that names an input is refused when it is given twice", async () => {
  const { judge, run, fake } = await judgeRig(1);
  expect(await judge("--answer", "number:1..5", "--answer", "number:0..9")).toMatchObject(
    ending(2, /--answer takes one value.*number:1..5 and number:0..9/),
  );
  expect((await judge("--requests", "a", "--requests", "b")).code).toBe(2);
  expect((await run("stats", "r", "--meta", "a", "--meta=b")).stderr).toContain("--meta takes one value");
  expect(fake.calls).toEqual([]);
});

test.each([
  ["a.csv", '\ufeffid;image_path;prompt;label\r\nr0;0.png;"One; ""two""\r\nthree, é";yes\r\n'],
  ["a.csv", 'Requests,,,\n,,,\nID,Image Path,Prompt,Label\nr0,0.png,"One; ""two""\nthree, é",yes\n,,,\n'],
  [
    "a.txt",
    Buffer.from('\ufeffid\timages\tprompt\tlabel\r\nr0\t"[""0.png""]"\t"One; ""two""\nthree, é"\tyes', "utf16le"),
  ],
  ["a.jsonl", '\r{"id": "r0", "image_path": "0.png", "prompt": "One; \\"two\\"\\nthree, é", "label": "yes"}\r\r'],
])("requests are read as a spreadsheet or an old editor saves them (%#)", async (name, content) => {
  const { cwd, judge, fake } = await judgeRig(1);
  put(join(cwd, name), content);
  expect(await jsonOf(judge("--requests", name))).toMatchObject({ id: "r0", meta: { label: "yes" }, error: null });
  expect(billed(fake)).toEqual(['One; "two"\nthree, é']);
});

test.each([
  ["name,image_path\nr0,0.png", /a column named id/],
  ["id,image_path,prompt\nr0,0.png,One, two", /row 2 has more cells than the header/],
  ['id,image_path,prompt\nr0,0.png,"Open', /row 2: .*unterminated/],
  [Buffer.from("id,image_path,prompt\nr0,0.png,é", "latin1"), /not UTF-8/],
])("a CSV that can't be read with certainty names the cause (%#)", async (content, message) => {
  const { cwd, judge } = await judgeRig(1);
  expect(await judge("--requests", put(join(cwd, "a.csv"), content))).toMatchObject(ending(2, message));
});

test("--meta may be CSV", async () => {
  const { cwd, judge, stats } = await judgeRig(2);
  await judge(...RUN);
  put(join(cwd, "meta.csv"), "\ufeffid;app;label\r\nr0;mail;NO\r\nr1;maps;\r\n");
  const { groups } = await stats("--meta", "meta.csv", "--group-by", "app");
  expect(groups.map(({ group, models }) => [group, models[0].accuracy.value])).toEqual([["mail", 0], ["maps", 1]]);
});

test("a reply's escapes are inert on a terminal, and whole in a file", async () => {
  const { cwd, judge, run } = await judgeRig(1, { reply: () => "Yes \x1b]0;title\x07\x9b2J" });
  await judge(...RUN);
  expect((await run("stats", "export", "r", "--format", "csv")).stdout).toContain("\x1b]0;title");
  let shown = "";
  const terminal = { data: (_, bytes) => shown += Buffer.from(bytes) };
  await Bun.spawn([BINARY, "stats", "export", "r", "--format", "csv"], { cwd, terminal }).exited;
  await until(() => shown.includes("title"));
  expect(shown).toContain("Yes \\u001b]0;title\\u0007\\u009b2J");
});

test("a data: URI is read, and is never echoed", async () => {
  const uri = `data:image/png;base64,${(await widget(1)).toString("base64")}`;
  const input = [uri, `data:image/png;base64,${"A".repeat(9000)}`, `data:,${"A".repeat(9000)}`]
    .map((gt_image, id) => JSON.stringify({ id, gt_image, pred_image: uri })).join("\n");
  const { stdout } = await uieval(["bench", "--pairs", "-", "--metrics", "ssim"], { input });
  const [good, ...bad] = parseLines(stdout).sort((a, b) => a.id - b.id);
  expect([good.PerceptualScore.ssim, ...bad.map(({ error }) => error.length < 400)]).toEqual([1, true, true]);
});
