import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { benchFolders } from "../../testing/bench.ts";
import { scratch, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { put, pythonFolder } from "../../testing/parity-folder.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";
import { record, sample, times } from "../../testing/runs.ts";

const compare = (cwd, ...args) => uieval(["stats", "compare", ...args], { cwd });

/** A store in which each run is better than the one before it. */
function ladder(...names) {
  const cwd = scratch();
  names.forEach((name, rung) => {
    const scores = (i) => ({ ssim: 0.5 + rung * (0.1 + i % 2 / 50), lp: 0.5 - rung / 4 });
    record(cwd, name, times(20, (i) => sample(`${i}`, 0, { scores: scores(i) })));
  });
  return cwd;
}

test("--json gives each metric's difference, b minus a", async () => {
  const [ssim, lp] = JSON.parse((await compare(ladder("007", "6E10000"), "007", "6E10000", "--json")).stdout);
  expect(Object.keys(ssim)).toEqual(["metric", "a", "b", "n", "diff", "ci_low", "ci_high", "p", "p_holm"]);
  expect(ssim).toMatchObject({ metric: "ssim", a: "007", b: "6E10000", n: 20, diff: expect.closeTo(0.11, 9) });
  expect([ssim.ci_low, ssim.ci_high]).toEqual([expect.closeTo(0.105, 2), expect.closeTo(0.115, 2)]);
  expect(lp).toMatchObject({ metric: "lp", diff: -0.25, p: expect.closeTo(2 ** -19, 12) });
});

test("the leaderboard ranks by each metric's direction, and --fail-on-regression compares runs with the first", async () => {
  const cwd = ladder("old", "new");
  const { code, stdout } = await compare(cwd, "old", "new", "--fail-on-regression");
  expect(code).toBe(0);
  expect(stdout).toMatch(/\nnew +20 +\^0\.610\* +\^0\.250\*\nold +20 +0\.500 +0\.500\n/);
  expect(stdout).toMatch(/\nold +new +lp +20 +-0\.250 .* better\n/);
  expect(await compare(cwd, "new", "old", "--fail_on_regression", "--json"))
    .toMatchObject({ code: 3, stderr: expect.stringContaining("regression: old is worse than new on lp") });
});

test("a run's name stays text in every format", async () => {
  const name = "=<b>|a_b_ & 5% $x^2$ \\input{f}";
  const cwd = ladder("007", name);
  const shown = async (format) =>
    (await compare(cwd, "007", name, "--format", format, "--table", "leaderboard")).stdout;
  expect(await shown("md")).toContain(
    "| =&lt;b&gt;\\|a_b\\_ &amp; 5% \\$x^2\\$ \\\\input{f} | 20 | **0.610**\\* | **0.250**\\* |\n| 007 | 20 | 0.500 |",
  );
  expect(await shown("csv")).toBe(`run,n,ssim ↑,lp ↓\n'${name},20,0.6099999999999999,0.25\n"007",20,0.5,0.5\n`);
  await compare(cwd, "007", name, "--out", "t.tex");
  const latex = readFileSync(join(cwd, "t.tex"), "utf8");
  expect(latex).toContain(
    "=\\textless{}b\\textgreater{}\\textbar{}a\\_b\\_ \\& 5\\% \\$x\\textasciicircum{}2\\$ " +
      "\\textbackslash{}input\\{f\\} & 20 & \\textbf{0.610}\\rlap{$^{*}$} & \\textbf{0.250}",
  );
  expect(latex).toContain("LPIPS $\\downarrow$ & 20 & $-$0.250");
  await compare(cwd, "007", name, "--out", "t.xlsx");
  const [board, differences] = await readWorkbook(join(cwd, "t.xlsx"));
  expect(board.rows.slice(1)).toEqual([[name, 20, expect.closeTo(0.61, 9), 0.25], ["007", 20, 0.5, 0.5]]);
  expect(differences.rows[2].slice(0, 5)).toEqual(["007", name, "lp", 20, -0.25]);
});

test("--cluster counts clusters, not ids, as the evidence", async () => {
  const cwd = ladder("a", "b");
  put(join(cwd, "apps.jsonl"), times(20, (id) => JSON.stringify({ id, app: id % 4 })).join("\n"));
  const { stdout, stderr } = await compare(cwd, "a", "b", "--meta", "apps.jsonl", "--cluster", "app", "--json");
  expect(JSON.parse(stdout)[0]).toMatchObject({ n: 20, p: 2 / 2 ** 4 });
  expect(stderr).toContain("No difference can be significant on 4");
});

test("the Python tool's folders are compared, with missing predictions at their worst by default", async () => {
  const cwd = scratch();
  pythonFolder(join(cwd, "all"), { missing: [] });
  pythonFolder(join(cwd, "gaps"), { missing: ["0001"] });
  const ssim = async (...flags) =>
    JSON.parse((await compare(cwd, "all", "gaps", "--json", ...flags)).stdout).find(({ metric }) => metric === "ssim");
  expect(await ssim()).toMatchObject({ n: 30, diff: -0.853 / 30 });
  expect(await ssim("--mode", "raw")).toMatchObject({ n: 29, diff: 0, p: 1 });
  expect((await compare(cwd, "all", "gaps")).stdout).toContain("count at their worst. This is --mode zero.");
});

test("--group-by and --metrics shape every format, and people's headings stay out of CSV and JSON", async () => {
  const cwd = ladder("a", "b");
  put(join(cwd, "apps.csv"), ["id,app", ...times(18, (id) => `${id},${id < 9 ? "mail" : "=maps"}`)].join("\n"));
  const shown = (...flags) =>
    compare(cwd, "a", "b", "--meta", "apps.csv", "--group-by", "app", "--metrics", "LPIPS", ...flags);
  const [table, json, csv] = await Promise.all([
    shown(),
    shown("--json"),
    shown("--format", "csv", "--table", "differences"),
    shown("--out", "t.xlsx"),
  ]);
  expect(table.stdout).toMatch(
    /^app +Run +n +lp ↓\n[^]*\napp +A +B +Metric +n +B - A +95% CI +p +p \(Holm\) +Finding\n/,
  );
  expect(table.stdout).toMatch(/\nmail +a +b +lp +9 +-0\.250 +\[-0\.250, -0\.250\] +0\.0039 +0\.0078 +B is better\n/);
  expect(table.stderr).toContain(
    "No difference can be significant in 1 group of under 7 shared ids or clusters: (none)",
  );
  expect(JSON.parse(json.stdout).map(({ group, metric, n }) => [group, metric, n]))
    .toEqual([["(all)", "lp", 20], ["(none)", "lp", 2], ["=maps", "lp", 9], ["mail", "lp", 9]]);
  expect(csv.stdout).toMatch(/^group,a,b,metric,n,diff,ci_low,ci_high,p,p_holm,b is\n[^]*\n'=maps,a,b,lp,9,-0.25,/);
  const [{ rows }] = await readWorkbook(join(cwd, "t.xlsx"));
  expect([rows[0], rows.at(-1)]).toEqual([["group", "run", "n", "lp ↓"], ["mail", "a", 9, 0.5]]);
  expect(await compare(cwd, "a", "b", "--meta", "apps.csv", "--group-by", "apps"))
    .toMatchObject({ code: 2, stderr: expect.stringContaining("Did you mean app? It has app;") });
});

test("an id's candidates are averaged, from a folder, from shards and from --pairs that list them apart", async () => {
  const cwd = await benchFolders(3);
  const ids = ["0001", "0002", "0003"];
  const [truth, other] = [(id) => `gt/gt_${id}.png`, (id) => `pred/image_${id}/output.png`];
  for (const id of ids) {
    [truth, other].forEach((path, k) =>
      put(join(cwd, `two/image_${id}/try${k}.png`), readFileSync(join(cwd, path(id))))
    );
  }
  const input = [truth, other].flatMap((path) =>
    ids.map((id) => JSON.stringify({ id, gt_image: truth(id), pred_image: path(id) }))
  ).join("\n");
  const bench = (...flags) => uieval(["bench", "--metrics", "ssim", "--workers", 1, ...flags], { cwd, input });
  const folder = ["--gt_dir", "gt", "--minimal", "--pred_dir"];
  const [alone] = await Promise.all([
    bench(...folder, "pred", "--json"),
    bench("--pairs", "-", "--run", "pairs"),
    ...["1/2", "0/2"].map((shard) =>
      bench(...folder, "two", "--pred_name", "try*.png", "--run", "shards", "--shard", shard)
    ),
  ]);
  const rows = JSON.parse((await compare(cwd, "pred", "./two", "shards", "pairs", "--baseline", "--json")).stdout);
  const { ssim } = JSON.parse(alone.stdout).modes.raw;
  expect(rows).toMatchObject(times(3, () => ({ n: 3, diff: expect.closeTo((1 - ssim) / 2, 9) })));
});

test("--label renames rows in every format, and names and labels may contain =", async () => {
  const cwd = ladder("lr=1", "b");
  const labels = ["--label", "lr=1=GPT-4V (k=5)", "--label", "b=Ours & 5%"];
  const [table, latex, single, summary] = await Promise.all([
    compare(cwd, "lr=1", "b", ...labels),
    compare(cwd, "lr=1", "b", ...labels, "--format", "latex"),
    uieval(["stats", "b", "--label", "b=Ours", "--format", "md"], { cwd }),
    uieval(["stats", "b", "--label", "b=Ours"], { cwd }),
  ]);
  expect(table.stdout).toMatch(/\nGPT-4V \(k=5\) +Ours & 5% +ssim/);
  expect(latex.stdout).toContain("\nOurs \\& 5\\% & 20 & ");
  expect(single.stdout).toContain("| Ours | 20 | 0.610 ±0.005 |");
  expect(summary.stdout).toStartWith("Ours");
});

test.each([
  [["c=X"], "--label c: expected one of a, b"],
  [["a=X", "a=Y"], "a already has a label"],
  [["a=X", "b=X"], "two rows would be called X"],
  [["a=b"], "two rows would be called b"],
  [["a="], "the label is empty"],
  [["a"], "expected RUN=TEXT"],
])("--label %j is refused", async (labels, message) => {
  expect(await compare(ladder("a", "b"), "a", "b", ...labels.flatMap((label) => ["--label", label])))
    .toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test(
  "--judge joins real runs of bench and judge, and it and gates refuse a stale one until it is resumed",
  async () => {
    const cwd = await benchFolders(3);
    const fake = await fakeProviders({ reply: () => '{"answer": 80}' });
    const run = (words) => uieval(words.split(" "), { cwd, env: fake.env });
    const bench = () => run("bench --gt_dir gt --pred_dir pred --metrics ssim --minimal --workers 1");
    const judge = () => run("judge --model gpt-4o --bench pred --example similarity --run judged --resume");
    const table = (name = "pred") => run(`stats ${name} --judge judged --format markdown`);
    await bench();
    await judge();
    expect((await table()).stdout).toContain("| 80.00 ±0.00 |");
    expect((await table("./pred")).stdout).toContain("| 80.00 ±0.00 |");
    put(join(cwd, "pred/image_0002/output.png"), readFileSync(join(cwd, "gt/gt_0002.png")));
    await bench();
    expect(await table()).toMatchObject({ code: 2, stderr: expect.stringContaining("than pred now has for 0002") });
    const refusal = { code: 2, stderr: expect.stringContaining("no gate can be tested on judged") };
    expect(await run("stats judged --fail-if value<50")).toMatchObject(refusal);
    expect(await run("stats judged")).toMatchObject({ code: 0, stdout: expect.stringContaining("now has for 0002") });
    expect((await run("stats agree judged pred:ssim")).stderr).toContain("now has for 0002");
    // As a baseline, a run on the earlier images is just what is wanted.
    await run("judge --model gpt-4o --bench pred --example similarity --run fresh");
    expect((await run("stats compare judged fresh --fail-on-regression --fail-if value<50")).code).toBe(0);
    expect(await run("stats compare fresh judged --fail-on-regression")).toMatchObject(refusal);
    await judge();
    expect([(await table()).code, (await run("stats judged --fail-if value<50")).code]).toEqual([0, 0]);
  },
  120_000,
);
