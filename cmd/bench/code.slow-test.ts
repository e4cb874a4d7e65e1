import { Buffer } from "node:buffer";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { BLUE, picture, widget } from "../../testing/render.ts";

const FAST = ["--metrics", "ssim,geo"];
const blue = (await encoded(painted(200, 120, () => BLUE))).bytes;
const [GOOD, RED] = [widget(), widget("", "background:#dc2626")];
const lines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

/** A folder with these files, and ways to run `bench` and `stats` in it. */
function place(files) {
  const cwd = scratch();
  for (const [path, content] of Object.entries(files)) put(join(cwd, path), content);
  const run = async (args, options) => {
    const { code, stdout, stderr } = await uieval(args, { cwd, ...options });
    return {
      code,
      stdout,
      stderr,
      json: /^[[{]/.test(stdout) && !args.includes("--pairs") ? JSON.parse(stdout) : undefined,
    };
  };
  const folders = (...flags) => run(["bench", "--gt_dir", "gt", "--pred_dir", "pred", ...FAST, "--json", ...flags]);
  return { cwd, run, folders, read: (path) => readFileSync(join(cwd, path), "utf8") };
}

test("one pair may be code on either side, and scores the same as its render", async () => {
  const { run } = place({
    "gt.png": blue,
    "gt.html": GOOD,
    "a.md": `Here:\n\`\`\`html\n${widget("Hello")}\n\`\`\``,
    "bad.jsx": "export default () => <a",
  });
  const pair = (gt, pred, ...flags) =>
    run(["bench", "--gt_image", gt, "--pred_image", pred, "--metrics", "fast", ...flags]);
  await run(["render", "a.md", "--out", "."]);
  const { json } = await pair("gt.png", "a.png");
  expect(json.PerceptualScore.ssim).toBeWithin(0.5, 1);
  expect((await pair("gt.html", "a.md")).json).toEqual(json);
  expect(await pair("gt.png", "bad.jsx")).toMatchObject({ code: 1, json: { error_code: "syntax" } });
  expect(await pair("bad.jsx", "a.md")).toMatchObject({ code: 2, stderr: expect.stringContaining("ground truth") });
  expect(await pair("gt.png", "a.png", "--preset", "auto")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--preset is for rendering"),
  });
});

test("--json-only prints just the metrics asked for, by widget2code-bench 1.1.0's names", async () => {
  const { run } = place({ "a.png": blue });
  const metrics = "geo,margin,content_aspect,area_ratio_diff,Polarity-Consistency";
  const { json, stderr } = await run([
    "bench",
    "--gt_image",
    "a.png",
    "--pred_image",
    "a.png",
    "--json-only",
    "--metrics",
    metrics,
  ]);
  expect(Object.entries(json).map(([group, scores]) => `${group}: ${Object.keys(scores)}`))
    .toEqual([
      "LayoutScore: MarginAsymmetry,ContentAspectDiff,AreaRatioDiff",
      "StyleScore: PolarityConsistency",
      "Geometry: geo_score",
    ]);
  expect(stderr).toBe("");
});

test("--pairs takes paths, code and data: URIs, and the store counts what did not render", async () => {
  const { cwd, run, read } = place({ "gt.png": blue, "a.html": GOOD });
  const input = lines([
    { id: "path", gt: "gt.png", pred: "a.html" },
    { id: "code", gt_code: GOOD, pred_code: `${GOOD}<script>console.error("<b>logged</b>")</script>` },
    {
      id: "uris",
      gt: `data:image/png;base64,${Buffer.from(blue).toString("base64")}`,
      pred: `data:text/html,${encodeURIComponent(GOOD)}`,
    },
    { id: "page", gt_image: "gt.png", pred_code: '<body style="margin:0;background:#2563eb">' },
    { id: "refusal", gt: "gt.png", pred_code: "No." },
    { id: "both", gt: "gt.png", pred: "a.html", pred_code: GOOD },
  ]);
  const answers = parseLines((await run(["bench", "--pairs", "-", ...FAST, "--run", "r"], { input })).stdout);
  const perfect = { PerceptualScore: { ssim: 1 }, Geometry: { geo_score: 100 } };
  expect(Object.fromEntries(answers.map((answer) => [answer.id, answer]))).toMatchObject({
    path: perfect,
    code: perfect,
    uris: perfect,
    refusal: { error: expect.any(String), error_code: "no_code" },
    both: { error: expect.stringContaining("keep one") },
  });
  const records = parseLines((await uieval(["stats", "export", "r"], { cwd })).stdout);
  expect(await picture(records.find(({ id }) => id === "page").renders.pred.image)).toMatchObject({
    width: 200,
    height: 120,
  });
  expect((await run(["stats", "r", "--json"])).json).toMatchObject({
    scored: 4,
    missing: 1,
    errors: 1,
    render_rate: 0.8,
    render_failures: { no_code: 1, syntax: 0 },
  });
  expect((await run(["stats", "r", "--fail-if", "render_rate < 0.9"])).code).toBe(3);
  await run(["stats", "report", "r", "--out", "r.html"]);
  expect(read("r.html")).toMatch(/Console errors.{0,40}(&lt;|&#60;)b/s);
  expect(read("r.html")).not.toContain("<b>logged");

  await run(["bench", "--pairs", "-", ...FAST, "--run", "r", "--scale", 2], {
    input: lines([{ id: "more", gt: "gt.png", pred: "a.html" }]),
  });
  expect(await run(["stats", "r"])).toMatchObject({ code: 2, stderr: expect.stringContaining("scale") });
});

test("without a browser, code is an error and never a score", async () => {
  const { run } = place({ "gt/a.png": blue, "pred/a.html": GOOD });
  const env = { PATH: "" };
  expect(await run(["bench", "--gt_dir", "gt", "--pred_dir", "pred", ...FAST], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs Chromium"),
  });
  const input = lines([{ id: 1, gt: "gt/a.png", pred_code: GOOD }, { id: 2, gt: "gt/a.png", pred: "gt/a.png" }]);
  const { stdout } = await run(["bench", "--pairs", "-", ...FAST, "--run", "r"], { env, input });
  expect(parseLines(stdout).find(({ id }) => id === "1")).toEqual({
    id: "1",
    error: expect.stringContaining("needs Chromium"),
  });
  expect((await run(["stats", "r", "--json"])).json).toMatchObject({ scored: 1, missing: 0, errors: 1 });
});

test("a render is reused until its code, a file that it loads or a setting changes", async () => {
  const { cwd, folders, run } = place({
    "gt/image_0001/image.png": blue,
    "gt/image_0001/metadata.json": '{"id": "image_0001", "category": "clock", "has_chart": false, "eval": {}}',
    "gt/image_0002/image.png": blue,
    "gt/image_0002/metadata.json": '{\n"id": "0002",\n"category": "weather"\n}',
    "pred/image_0001/output.html": `<link rel="stylesheet" href="a.css">${GOOD}`,
    "pred/image_0002/output.html": "Sorry.",
  });
  expect(await folders()).toMatchObject({ code: 2, stderr: expect.stringContaining("holds output.html") });
  const score = async (...flags) => (await folders("--pred_name", "output.html", ...flags)).json;
  const first = await score();
  expect(first).toMatchObject({
    scored: 1,
    missing: 1,
    render_rate: 0.5,
    modes: { raw: { ssim: 1 }, zero: { ssim: 0.5 } },
    render: { preset: "auto", browser: expect.stringMatching(/\d+\.\d/) },
  });
  const render = join(cwd, "pred/image_0001/evaluation/render.png");
  const { ino } = statSync(render);
  expect([await score(), statSync(render).ino]).toEqual([first, ino]);
  expect((await run(["bench", "--skip_eval", "--pred_dir", "pred", "--json"])).json).toEqual(first);
  expect((await run(["stats", "pred", "--json"])).json).toEqual(first);
  expect((await run(["stats", "pred", "--meta", "gt", "--group-by", "category"])).stdout).toMatch(/clock[^]*weather/);

  put(join(cwd, "pred/image_0001/a.css"), "div { width: 100px !important }");
  expect((await score()).modes.raw.geo_score).toBeLessThan(100);
  expect((await run(["stats", "pred", "--json"])).json).toMatchObject({ scored: 1 });
  put(join(cwd, "pred/image_0001/a.css"), "div { width: 50px !important }");
  expect(await run(["bench", "--skip_eval", "--pred_dir", "pred"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/prediction has changed since scoring.*0001/),
  });
  rmSync(join(cwd, "pred/image_0001/a.css"));
  expect(await score("--scale", 2)).toMatchObject({ render: { scale: 2 } });
  expect((await picture(render)).width).toBe(400);
  put(join(cwd, "pred/image_0001/output.html"), "No.");
  expect([(await score()).render_rate, existsSync(render)]).toEqual([0, false]);
});

test("a prediction can't load its ground truth under any name, though it can load the placeholder", async () => {
  const shows = (url) => widget("", `background:red url(${url})`);
  const other = (await encoded(painted(100, 60, () => BLUE))).bytes;
  const urls = { 1: "1.png", 2: "copy.png", 3: "3/evaluation/viz/ssim.png", 4: "rick.jpg" };
  const { cwd, run } = place({
    ...Object.fromEntries(
      Object.entries(urls).flatMap(([id, url]) => [[`gt/${id}.png`, blue], [`pred/${id}.html`, shows(url)]]),
    ),
    "pred/copy.png": blue,
    "pred/3/evaluation/viz/ssim.png": other,
    "gt/rick.jpg": other,
  });
  expect((await run(["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--assets", "gt", ...FAST, "--json"])).json)
    .toMatchObject({ total: 4 });
  const shown = await Promise.all(
    [1, 2, 3, 4].map(async (id) => (await picture(join(cwd, `pred/${id}/evaluation/render.png`))).centre[2]),
  );
  expect(shown).toEqual([0, 0, 0, BLUE[2]]);
});

test("Design2Code's flat folders pair by stem, say what they use, and merge from shards", async () => {
  const { folders, run } = place({
    "gt/2.html": RED,
    "gt/2.png": blue,
    "gt/10582.html": GOOD,
    "gt/7.png": blue,
    "gt/rick.jpg": blue,
    "pred/2.html": GOOD,
    "pred/2.png": "stale",
    "pred/10582.html": GOOD,
    "pred/rick.jpg": blue,
    "pred/99.html": GOOD,
  });
  const { json, stderr } = await folders();
  expect(json).toMatchObject({
    total: 3,
    scored: 2,
    missing: 1,
    modes: { raw: { ssim: 1 } },
    caveats: [expect.stringContaining("has no ground truth: 99")],
  });
  expect(stderr).toMatch(/Using the image of 1 ground truth[^]*Using the \.html of 1 prediction/);
  for (const shard of ["1/2", "0/2"]) await folders("--shard", shard, "--force");
  expect((await run(["bench", "--skip_eval", "--gt_dir", "gt", "--pred_dir", "pred", "--json"])).json).toEqual(json);
  expect((await folders("--pred_name", "*.png")).json).toMatchObject({ scored: 0, missing: 3 });
});

test("several candidates for a ground truth give their mean and their best", async () => {
  const truths = { "gt/a.png": blue, "gt/b.png": blue };
  const expected = { total: 3, candidates: { ids: 2, k: 2, min_k: 1, mean: { ssim: 0.75 }, best_of_k: { ssim: 1 } } };
  const flat = place({ ...truths, "pred/a_0.md": "No.", "pred/a_1.html": GOOD, "pred/b_0.html": GOOD });
  const { json } = await flat.folders();
  expect(json).toMatchObject(expected);
  for (const args of [["stats", "pred"], ["bench", "--skip_eval", "--pred_dir", "pred"]]) {
    expect((await flat.run([...args, "--json"])).json).toEqual(json);
  }
  expect((await flat.run(["stats", "pred"])).stdout).toContain("Best of 2");
  const nested = place({ ...truths, "pred/a/s1.html": "No.", "pred/a/s2.html": GOOD, "pred/b/s1.html": GOOD });
  expect((await nested.folders("--pred_name", "s*.html")).json).toMatchObject(expected);
  const table = place({
    ...truths,
    "r.jsonl": lines([{ id: "a", code: null }, { id: "b", code: GOOD }, { id: "a", code: GOOD }]),
  });
  expect((await table.run(["bench", "--gt_dir", "gt", "--pred_dir", "r.jsonl", ...FAST, "--json"])).json).toMatchObject(
    { run: "r", ...expected },
  );
});

test("parquet is scored against replies by row number or by id", async () => {
  const { cwd, run } = place({
    "rows.jsonl": lines([{ index: 0, response: GOOD }, { index: 1, response: RED }]),
    "ids.jsonl": lines([{ id: "a/red", reply: RED }, { id: "blue", reply: GOOD }]),
  });
  const data = (name) => join(TESTDATA, `data-sets/${name}.parquet`);
  cpSync(data("images"), join(cwd, "set/data/train-00000-of-00001.parquet"));
  const score = (gt, pred, ...flags) =>
    run(["bench", "--gt_dir", gt, "--pred_dir", pred, ...FAST, "--json", ...flags], {
      env: { UIEVAL_CACHE: join(cwd, "cache") },
    });
  const two = { total: 3, scored: 2, missing: 1, modes: { raw: { ssim: 1 } } };
  expect((await score("set", "rows.jsonl")).json).toMatchObject(two);
  expect((await run(["stats", "rows", "--meta", "set", "--group-by", "category"])).stdout).toMatch(/cool[^]*warm/);
  expect((await score(data("pages"), "ids.jsonl")).json).toMatchObject(two);
  expect((await run(["bench", "--skip_eval", "--pred_dir", "ids.jsonl", "--json"])).json).toMatchObject(two);
  expect((await score("set", data("replies"), "--eval_dir", "e")).json).toMatchObject({
    scored: 1,
    render_failures: { no_code: 1 },
    modes: { raw: { ssim: 1 } },
  });
  put(join(cwd, "cut.parquet"), readFileSync(data("images")).subarray(0, 900));
  expect(await score("cut.parquet", "rows.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot read cut.parquet"),
  });
});

test("--out writes widget2code-bench 1.1.0's run directory, and nothing among the predictions", async () => {
  const { cwd, folders, read, run } = place({
    "gt/image_0001/image.png": blue,
    "gt/image_0002/image.png": blue,
    "pred/image_0001/output.png": blue,
  });
  await folders("--run-name", "first");
  expect(readdirSync(join(cwd, "pred"), { recursive: true })).toEqual(["image_0001", "image_0001/output.png"]);
  expect(readdirSync(join(cwd, "runs/first")).sort()).toEqual([
    "metrics.json",
    "report.html",
    "run.json",
    "samples",
    "samples.jsonl",
    "summary.csv",
    "summary.md",
    "summary.xlsx",
  ]);
  expect(JSON.parse(read("runs/first/run.json"))).toMatchObject({
    run: "first",
    gt_dir: "gt",
    pred_name: "output.png",
    matched: 1,
    missing: 1,
    errors: 0,
    success_rate: 50,
    digits: 4,
    cuda: false,
  });
  const metrics = read("runs/first/metrics.json");
  expect(JSON.parse(metrics)).toMatchObject({
    modes: { zero: { ssim: 0.5 } },
    distribution: { ssim: { median: 1, std: 0 } },
    counts: { matched: 1, missing: 1 },
  });
  expect(parseLines(read("runs/first/samples.jsonl"))).toMatchObject([{ id: "0001", Geometry: { geo_score: 100 } }]);
  expect(read("runs/first/summary.csv")).toEndWith("zero,,,,,,,,,,0.5,,50.0\r\n");
  expect(read("runs/first/summary.md")).toContain("| 0.5000 |");

  for (const shard of ["0/2", "1/2"]) await folders("--out", "o", "--run-name", "n", "--shard", shard);
  await run(["bench", "--skip_eval", "--pred_dir", "pred", "--out", "o", "--run-name", "n"]);
  expect(read("o/n/metrics.json")).toBe(metrics);
  await folders("--out", "stamped");
  expect(readdirSync(join(cwd, "stamped"))).toEqual([expect.stringMatching(/^pred_\d{8}T\d{6}Z$/)]);
});

const STYLED = `<link rel="stylesheet" href="a.css"><link rel="stylesheet" href="absent.css">${GOOD}`;
const NARROW = "div { width: 50px !important }";

test.each([
  ["a prediction's style sheet is edited", (cwd) => put(join(cwd, "pred/a.css"), NARROW)],
  ["a prediction's style sheet is added", (cwd) => put(join(cwd, "pred/absent.css"), NARROW)],
  ["a prediction's style sheet is removed", (cwd) => rmSync(join(cwd, "pred/a.css"))],
  ["a ground truth's style sheet is edited", (cwd) => put(join(cwd, "gt/a.css"), NARROW)],
  ["a sample gets a window", (cwd) => put(join(cwd, "gt/metadata.jsonl"), '{"id": "b", "scale": 2}')],
])("if %s, a shard that has not run since then is unfinished", async (_, change) => {
  const pages = ["gt/a.html", "gt/b.html", "pred/a.html", "pred/b.html"].map((path) => [path, STYLED]);
  const { cwd, folders, run } = place({ ...Object.fromEntries(pages), "gt/a.css": "p {}", "pred/a.css": "p {}" });
  const merges = () => Promise.all([["stats", "pred"], ["stats", "./pred"]].map((args) => run([...args, "--json"])));
  await Promise.all([folders("--shard", "0/2"), folders("--shard", "1/2")]);
  change(cwd);
  await folders("--shard", "0/2");
  const refusal = { code: 1, stderr: expect.stringContaining("shard 1/2 missing or unfinished; no result for b.") };
  expect(await merges()).toMatchObject([refusal, refusal]);
  await folders("--shard", "1/2");
  expect(await merges()).toMatchObject([{ json: { scored: 2 } }, { json: { scored: 2 } }]);
});

const HEADING =
  '<!DOCTYPE html><html><body><h1>A title</h1><p>Some text</p><link rel="stylesheet" href="a.css"></body></html>';

/** Two ground truths that are narrow images with pages, and a function that gives a run's means in mode zero. */
function pagesAndImages(files) {
  const truths = { "gt/a.png": blue, "gt/a.html": HEADING, "gt/b.png": blue, "gt/b.html": HEADING };
  const { cwd, run } = place({ ...truths, "pred/a.html": HEADING, ...files });
  const args = ["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--minimal", "--workers", 1, "--json"];
  return { cwd, means: async (metrics) => (await run([...args, "--metrics", metrics])).json.modes.zero };
}

test("Design2Code's scores are kept by a run without them, unless a file that their page loaded has changed", async () => {
  const { cwd, means } = pagesAndImages({ "pred/b.html": HEADING.replace("a.css", "b.css"), "pred/a.css": "p {}" });
  expect((await means("ssim,BlockMatch")).BlockMatch).toBe(1);
  expect((await means("geo")).BlockMatch).toBe(1);
  put(join(cwd, "pred/a.css"), "@media (min-width: 800px) { h1 { display: none } }");
  expect((await means("ssim")).BlockMatch ?? null).toBeNull();
  expect((await means("ssim,BlockMatch")).BlockMatch).toBeLessThan(1);
});

test("an absent prediction does not tie a folder to the preset of Design2Code's metrics", async () => {
  const { means } = pagesAndImages({});
  expect((await means("BlockMatch")).BlockMatch).toBe(0.5);
  expect(await means("ssim")).toEqual(await pagesAndImages({}).means("ssim"));
});
