import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { BINARY, parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { card, jsonLines, parquet, TRUTHS, writeLayout } from "../../testing/layouts.ts";
import { put } from "../../testing/parity-folder.ts";
import { startServer } from "../../testing/serve.ts";

const METRICS = ["--metrics", "ssim,palette,reward"];
const [RED, GREEN] = TRUTHS;

function place(files = {}) {
  const cwd = scratch();
  for (const [path, content] of Object.entries(files)) put(join(cwd, path), content);
  const run = (args, options) => uieval(args, { cwd, env: { UIEVAL_CACHE: join(cwd, "cache") }, ...options });
  const json = async (...args) => {
    const { stdout, stderr } = await run([...args, "--json"]);
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  };
  return { cwd, run, json, records: async (name) => parseLines((await run(["stats", "export", name])).stdout) };
}

test.each([3, 8, 34])(
  "layout %d gives the same scores as plain folders, and its --dry-run lines do too",
  async (seed) => {
    const { cwd, run, json } = place();
    const { options: { gtDir, predDir, predName }, samples, about } = writeLayout(join(cwd, "layout"), seed);
    for (const { row, png, replies } of samples) {
      put(join(cwd, `gt/${row}.png`), png);
      for (const [k, reply] of replies.entries()) put(join(cwd, `clean/${row}_${k}.html`), reply);
    }
    const figures = ({ total, scored, success_rate, modes }) => ({
      about,
      total,
      scored,
      figures: [success_rate, ...Object.values(modes).flatMap(Object.values)].map((value) => value?.toFixed(9)),
    });
    const clean = figures(await json("bench", "--gt_dir", "gt", "--pred_dir", "clean", ...METRICS, "--minimal"));
    const layout = [
      "bench",
      "--gt_dir",
      gtDir,
      "--pred_dir",
      predDir,
      ...predName ? ["--pred_name", predName] : [],
      ...METRICS,
    ];
    const { stdout: input } = await run([...layout, "--dry-run"]);
    expect(figures(await json(...layout, "--minimal"))).toEqual(clean);
    await run(["bench", "--pairs", "-", "--run", "lines", ...METRICS], { input });
    expect(figures(await json("stats", "lines"))).toEqual(clean);
  },
);

test("one pair, folders, --pairs and serve give the same record", async () => {
  const files = {
    "0001": ["png", GREEN.png],
    "0002": ["html", card([200, 9, 9])],
    "0003": ["md", "Sorry, no."],
    "0004": ["png", "damaged"],
  };
  const { cwd, run, records } = place();
  const pairs = Object.entries(files).map(([id, [extension, content]]) => ({
    id,
    gt: put(join(cwd, `gt/${id}.png`), RED.png),
    pred: put(join(cwd, `pred/${id}.${extension}`), content),
  }));
  await run([
    "bench",
    "--gt_dir",
    join(cwd, "gt"),
    "--pred_dir",
    join(cwd, "pred"),
    "--run",
    "folders",
    "--minimal",
    ...METRICS,
  ]);
  const answers = parseLines(
    (await run(["bench", "--pairs", "-", "--run", "lines", ...METRICS], { input: jsonLines(pairs) })).stdout,
  );
  for (const { gt, pred } of pairs) {
    await run(["bench", "--gt_image", gt, "--pred_image", pred, "--run", "one", ...METRICS]);
  }

  // Only where a render is kept may differ.
  const comparable = ({ run: _, at: __, renders, ...record }) => ({
    ...record,
    pred: renders && { ...renders.pred, image: null },
  });
  const [folders, lines, one] = await Promise.all(
    ["folders", "lines", "one"].map(async (name) => (await records(name)).map(comparable)),
  );
  expect(folders.map(({ status }) => status)).toEqual(["scored", "scored", "missing", "missing"]);
  expect(lines).toEqual(folders);
  expect(one).toEqual(folders);

  const server = await startServer(METRICS, { cwd });
  const served = await Promise.all(pairs.map(server.score)).finally(server.stop);
  expect(served).toEqual(answers.sort((a, b) => a.id.localeCompare(b.id)));
  expect(served[1].reward).toBe(folders[1].scores.reward);
});

test("a run of single pairs counts a reply without code, and a pair that is scored again only once", async () => {
  const { run, json } = place({ "gt.png": RED.png, "copy.png": RED.png, "reply.md": "Sorry, no." });
  for (const pred of ["copy.png", "reply.md", "copy.png"]) {
    await run(["bench", "--gt_image", "gt.png", "--pred_image", pred, "--run", "r", "--metrics", "ssim"]);
  }
  expect(await json("stats", "r")).toMatchObject({ total: 2, scored: 1, modes: { zero: { ssim: 0.5 } } });
});

test("a table's run says what was read, keeps its fields, and is stale once the table changes", async () => {
  const rows = [{ id: "a", response: card(RED.colour), effort: "low" }, { id: "b", response: "No.", effort: "high" }];
  const { cwd, run, json } = place({
    "set.parquet": parquet([{ id: "a", image: RED.png, kind: "warm" }, { id: "b", image: GREEN.png, kind: "cool" }]),
    "r.jsonl": jsonLines(rows),
  });
  const said = '2 ground truths (column "image"), 2 predictions (column "response"), paired by "id"';
  const { stderr } = await run([
    "bench",
    "--gt_dir",
    "set.parquet",
    "--pred_dir",
    "r.jsonl",
    "--metrics",
    "ssim",
    "--minimal",
  ]);
  expect(stderr).toStartWith(`${said}\n`);
  expect(spawnSync("grep", ["-rlF", JSON.stringify(said), join(cwd, ".uieval/store")]).status).toBe(0);
  expect((await run(["stats", "r", "--group-by", "kind"])).stdout).toMatch(/cool[^]*warm/);
  expect((await run(["stats", "./r.scores", "--group-by", "effort"])).stdout).toMatch(/high[^]*low/);

  const skip = ["bench", "--skip_eval", "--pred_dir", "r.jsonl"];
  expect(await json(...skip)).toMatchObject({ modes: { zero: { ssim: 0.5 } } });
  put(join(cwd, "r.jsonl"), jsonLines(rows.map((row) => ({ ...row, response: "No." }))));
  expect(await run(skip)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("r.jsonl has changed"),
  });
});

test("a reply from a table can load nothing from the folder of its scores", async () => {
  const spy = `${
    card([0, 0, 0])
  }<script>fetch("meta.json").then(({ ok }) => ok && (document.querySelector(".widget").style.background = "rgb(${RED.colour})"))</script>`;
  const { cwd, json, records } = place({
    "gt/a.png": RED.png,
    "r.jsonl": jsonLines([{ id: "a", code: card([0, 0, 0]) }]),
  });
  const score = () => json("bench", "--gt_dir", "gt", "--pred_dir", "r.jsonl", "--metrics", "ssim", "--minimal");
  const { modes } = await score();
  put(join(cwd, "r.jsonl"), jsonLines([{ id: "a", code: spy }]));
  expect((await score()).modes).toEqual(modes);
  expect((await records("r"))[0].renders.pred.warnings).toContain("there is no file meta.json that the page may load");
});

test("render reads the same tables, and never overwrites an image that it did not write", async () => {
  const { cwd, run } = place({ "2.png": RED.png, "r.csv": "sample_id;code;response\n2;<p>Theirs</p>;<p>Ours</p>" });
  const render = (...flags) => run(["render", "r.csv", ...flags]);
  expect(await render("--out", "out")).toMatchObject({ code: 2, stderr: expect.stringContaining("--pred-column") });
  expect(await render("--out", "out", "--pred-column", "response")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("out/2.png"),
  });
  expect(await render("--out", ".", "--pred-column", "response")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("would replace 2.png"),
  });
  const piped = await run(["render", "-", "--out", "."], { input: jsonLines([{ id: 2, code: "<p>Ours</p>" }]) });
  expect(piped).toMatchObject({ code: 1, stdout: expect.stringContaining("would replace 2.png") });
  expect(readFileSync(join(cwd, "2.png")).equals(RED.png)).toBe(true);
});

test("a data set is unpacked in the temporary folder if the cache can't be written", async () => {
  const { cwd, run } = place({ "pred/0.png": RED.png, file: "", "tmp/keep": "" });
  const args = ["bench", "--gt_dir", join(TESTDATA, "tables/set"), "--pred_dir", "pred", "--dry-run"];
  const { stdout } = await run(args, { env: { UIEVAL_CACHE: join(cwd, "file/cache"), TMPDIR: join(cwd, "tmp") } });
  expect(parseLines(stdout)[0].gt).toStartWith(join(cwd, "tmp/uieval-"));
});

test("a user without a home folder can score", () => {
  const { cwd } = place({ "gt/a.png": RED.png, "pred/a.png": RED.png });
  cpSync(BINARY, join(cwd, "uieval"));
  for (const folder of [".", "pred"]) chmodSync(join(cwd, folder), 0o777);
  // Only root can take an id that has no entry in /etc/passwd. Any other user still runs without HOME.
  const user = process.getuid() === 0 ? ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"] : [];
  const [command, ...args] = [
    ...user,
    "./uieval",
    "bench",
    "--gt_dir",
    "gt",
    "--pred_dir",
    "pred",
    "--metrics",
    "ssim",
    "--minimal",
    "--json",
  ];
  const { stdout, stderr } = spawnSync(command, args, {
    cwd,
    env: { PATH: process.env.PATH, TMPDIR: cwd },
    encoding: "utf8",
  });
  expect(stdout || stderr).toContain('"scored":1');
});

test("--skip_eval merges shards after a row has gone, and names what has changed beside the scores", async () => {
  const rows = ["a", "b"].map((id) => ({ id, response: card(RED.colour) }));
  const set = (png) => parquet(["a", "b"].map((id) => ({ id, image: png, split: "test" })));
  const { cwd, run, json } = place({
    "set.parquet": set(RED.png),
    "r.jsonl": jsonLines(rows),
    "flat/a.png": GREEN.png,
  });
  const score = (pred, ...flags) =>
    run(["bench", "--gt_dir", "set.parquet", "--pred_dir", pred, "--metrics", "ssim", "--minimal", ...flags]);
  await score("r.jsonl");
  put(join(cwd, "r.jsonl"), jsonLines(rows.slice(0, 1)));
  for (const shard of ["0/2", "1/2"]) await score("r.jsonl", "--shard", shard);
  expect(await json("bench", "--skip_eval", "--pred_dir", "r.jsonl")).toMatchObject({
    scored: 1,
    missing: 1,
    caveats: [],
  });

  await score("flat", "--split", "test");
  const skip = ["bench", "--skip_eval", "--pred_dir", "flat"];
  expect(await run([...skip, "--split", "train"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the split test"),
  });
  put(join(cwd, "flat/b.png"), GREEN.png);
  put(join(cwd, "set.parquet"), set(GREEN.png));
  expect((await json(...skip)).caveats).toEqual([
    expect.stringContaining("has been modified"),
    expect.stringContaining("b.png"),
  ]);
});
