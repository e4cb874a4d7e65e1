// What a sample's pages load, and the window that they get.
import { cpSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, onTestFinished, spyOn, test } from "bun:test";
import sharp from "sharp";
import { openScorer } from "../../lib/bench/pool/scorer.ts";
import { scoreSample } from "../../lib/bench/score-sample.ts";
import { Renderer } from "../../lib/render/renderer.ts";
import { CACHE, parseLines, scratch, uieval } from "../../testing/cli.ts";
import { sampleFile } from "../../testing/design2code.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { picture, widget } from "../../testing/render.ts";

async function bench(cwd, ...flags) {
  const metrics = flags.includes("--metrics") ? [] : ["--metrics", "ssim,geo"];
  const truths = flags.includes("--gt_dir") ? [] : ["--gt_dir", "gt"];
  const args = [...truths, "--pred_dir", "pred", "--offline", "--workers", 1, "--minimal", ...metrics, ...flags];
  const run = await uieval(["bench", ...args], { cwd });
  expect(run).toMatchObject({ code: 0 });
  return run;
}

const meta = (cwd, id) => sampleFile(cwd, id, "meta.json");
const ssim = (cwd, id) => sampleFile(cwd, id).PerceptualScore.ssim;
const showing = (name) => widget(`<img src="${name}" style="display:block">`, "background:#000");
const stripes = (x, y) => y > 30 && y < 90 && x % 20 < 9 ? [200, 30, 30] : [250, 250, 240];

test("a prediction can't load its ground truth saved again, and its other images are named", async () => {
  const cwd = scratch();
  const truth = (await encoded(painted(200, 120, stripes))).bytes;
  const marked = painted(200, 120, (x, y) => x < 8 && y < 8 ? [0, 0, 0] : stripes(x, y));
  const other = (await encoded(marked)).bytes;
  const files = {
    png: ["input.png", await sharp(truth).png({ compressionLevel: 1 }).toBuffer()],
    jpeg: ["input.jpg", await sharp(truth).jpeg({ quality: 75 }).toBuffer()],
    alpha: ["input.webp", await sharp(truth).ensureAlpha(1).webp({ lossless: true }).toBuffer()],
    other: ["other model.png", other],
    placeholder: ["rick.jpg", other],
    shared: ["logo.png"],
  };
  put(join(cwd, "assets/logo.png"), other);
  for (const [id, [name, bytes]] of Object.entries(files)) {
    put(join(cwd, `gt/${id}.png`), truth);
    put(join(cwd, `pred/${id}/output.html`), showing(name));
    if (bytes) put(join(cwd, `pred/${id}/${name}`), bytes);
  }
  const found = () =>
    Object.fromEntries(
      Object.keys(files).map((id) => {
        const { images, warnings } = meta(cwd, id).renders.pred;
        return [id, { isShown: ssim(cwd, id) > 0.5, images, warnings }];
      }),
    );
  const blocked = {
    isShown: false,
    warnings: expect.arrayContaining([expect.stringContaining("there is no file input.")]),
  };
  const unnamed = { isShown: true, warnings: [] };
  const named = { isShown: true, images: ["other model.png"], warnings: [expect.stringContaining("other model.png")] };
  const expected = { png: blocked, jpeg: blocked, alpha: blocked, other: named, placeholder: unnamed, shared: unnamed };
  const flags = ["--assets", "assets", "--pred_name", "output.html"];
  await bench(cwd, ...flags);
  expect(found()).toEqual(expected);

  // The kept render showed an image that has now become the ground truth.
  put(join(cwd, "gt/placeholder.png"), await sharp(other).png({ compressionLevel: 1 }).toBuffer());
  expect((await bench(cwd, ...flags)).stderr).toContain("Reused the scores of 5 samples");
  const refused = {
    isShown: false,
    warnings: expect.arrayContaining([expect.stringContaining("there is no file rick.jpg")]),
  };
  expect(found()).toEqual({ ...expected, placeholder: refused });
});

test.each(["ssim", "BlockMatch"])("under %s, gt_files follows the files that the page loaded", async (metric) => {
  const [cwd, elsewhere] = [scratch(), scratch()];
  const page = `<html><body>${widget("Seeds")}</body></html>`;
  put(join(cwd, "gt/styled.html"), `<link rel="stylesheet" href="a.css">${page}`);
  put(join(cwd, "gt/bare.html"), `<link rel="stylesheet" href="absent.css">${page}`);
  put(join(cwd, "gt/a.css"), "div { color: red }");
  // With an image beside it, the page is loaded only for Design2Code's metrics.
  if (metric !== "ssim") put(join(cwd, "gt/styled.png"), (await encoded(painted(200, 120, stripes))).bytes);
  for (const id of ["styled", "bare"]) put(join(cwd, `pred/${id}.html`), page);
  cpSync(cwd, elsewhere, { recursive: true });
  const hashIn = async (folder) => {
    await bench(folder, "--metrics", metric);
    return meta(folder, "styled").gt_files;
  };
  const first = await hashIn(cwd);
  expect([first, meta(cwd, "bare").gt_files]).toEqual([expect.stringMatching(/^[\da-f]{64}$/), undefined]);
  expect(await hashIn(elsewhere)).toBe(first);
  put(join(cwd, "gt/a.css"), "div { color: green }");
  expect([first, undefined]).not.toContain(await hashIn(cwd));
});

test("the hash of --assets follows its files, and not where it lies or what a run writes in it", async () => {
  const [cwd, elsewhere] = [scratch(), scratch()];
  for (const path of ["gt/a.html", "pred/a.html"]) put(join(cwd, path), widget());
  put(join(cwd, "css/a.css"), "div { color: red }");
  cpSync(cwd, elsewhere, { recursive: true });
  const hashIn = async (folder) => {
    await bench(folder, "--assets", ".");
    return meta(folder, "a").render.assets;
  };
  const first = await hashIn(cwd);
  expect(first).toMatch(/^[\da-f]{64}$/);
  await bench(cwd, "--assets", ".", "--run-name", "first");
  await bench(cwd, "--assets", ".", "--output_dir", "tables");
  expect([await hashIn(cwd), await hashIn(elsewhere)]).toEqual([first, first]);
  put(join(cwd, "css/a.css"), "div { color: green }");
  expect([first, undefined]).not.toContain(await hashIn(cwd));
  await bench(cwd);
  expect(Object.keys(meta(cwd, "a").render)).not.toContain("assets");
});

test("an --assets folder that is too large to hash is refused", async () => {
  const cwd = scratch();
  for (const path of ["gt/a.html", "pred/a.html"]) put(join(cwd, path), widget());
  for (let i = 0; i < 33; i++) {
    put(join(cwd, `assets/${i}.png`), "");
    truncateSync(join(cwd, `assets/${i}.png`), 64 * 2 ** 20);
  }
  const args = ["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--metrics", "ssim", "--assets", "assets"];
  expect(await uieval(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("over 2 GB") });
});

test("a sample's window applies to both sides and to their pages, and a flag overrides it", async () => {
  const cwd = scratch();
  const page = (rule) => `<html><style>${rule}</style><body><p>Seeds for spring</p></body></html>`;
  const rows = (window) => {
    const gt = page("p { color: red }");
    put(
      join(cwd, "gt.jsonl"),
      [{ id: "own", html: gt, ...window }, { id: "usual", html: gt }].map(JSON.stringify).join("\n"),
    );
  };
  for (const id of ["own", "usual"]) {
    put(join(cwd, `pred/${id}.html`), page("@media (max-width: 500px) { p { color: red } }"));
  }
  const run = async (...flags) => {
    await bench(cwd, "--gt_dir", "gt.jsonl", "--metrics", "ssim,Color", ...flags);
    const { window, renders } = meta(cwd, "own");
    const sides = await Promise.all([renders.gt, renders.pred].map(({ image }) => picture(image)));
    const sizes = sides.map(({ width, height }) => `${width}x${height}`);
    return { window, sizes, isRed: sampleFile(cwd, "own").Design2Code.Color === 1 };
  };
  const viewport = { width: 400, height: 300 };
  rows({ viewport: "400x300", scale: 2 });
  expect(await run()).toEqual({ window: { viewport, scale: 2 }, sizes: ["800x600", "800x600"], isRed: true });
  expect([meta(cwd, "usual").window, sampleFile(cwd, "usual").Design2Code.Color < 0.9]).toEqual([undefined, true]);
  const keptAt = () => statSync(meta(cwd, "usual").renders.pred.image).mtimeMs;
  const before = keptAt();
  rows({ viewport: "600x300", scale: 2 });
  expect(await run()).toMatchObject({ sizes: ["1200x600", "1200x600"], isRed: false });
  expect(keptAt()).toBe(before);
  expect(await run("--viewport", "400x200")).toEqual({
    window: { scale: 2 },
    sizes: ["800x400", "800x400"],
    isRed: true,
  });
  expect(await run("--viewport", "400x200", "--scale", 1))
    .toEqual({ window: undefined, sizes: ["400x200", "400x200"], isRed: true });
});

test("render gives an item its own window", async () => {
  const input = JSON.stringify({ id: "a", code: "<html><body>Seeds</body></html>", viewport: "400x300", scale: 2 });
  const { stdout } = await uieval(["render", "-", "--out", "out", "--workers", 1], { input });
  expect(parseLines(stdout)).toMatchObject([{ width: 800, height: 600 }]);
});

test("concurrent samples share their ground truth's render, and one that aborts fails alone", async () => {
  const render = spyOn(Renderer.prototype, "render");
  const scorer = await openScorer(
    { metrics: "ssim", workers: 1, env: { ...process.env, UIEVAL_CACHE: CACHE } },
    "in_process",
  );
  onTestFinished(() => (render.mockRestore(), scorer.close()));
  const [gt, pred] = [{ code: widget() }, { code: `${widget()}\n` }];
  const first = new AbortController();
  const scoring = [first.signal, undefined, undefined].map((signal, i) =>
    scoreSample({ id: `${i}`, gt, pred }, scorer, { signal }).then(({ result }) => result.scores.ssim, () => "aborted")
  );
  await scorer.renders();
  first.abort();
  expect(await Promise.all(scoring)).toEqual(["aborted", 1, 1]);
  expect(render.mock.calls.filter(([{ code }]) => code === gt.code)).toHaveLength(1);
});

test("a prediction in a format that only corrected decodes has the same note under both profiles", async () => {
  const cwd = scratch();
  put(join(cwd, "gt/a.png"), (await encoded(painted(200, 120, stripes))).bytes);
  put(join(cwd, "pred/a.png"), await sharp(readFileSync(join(cwd, "gt/a.png"))).avif().toBuffer());
  await bench(cwd);
  expect(meta(cwd, "a")).toMatchObject({ status: "scored", note_codes: ["format"], profiles_differ: true });
  await uieval(["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--metrics", "ssim", "--profile", "reference"], {
    cwd,
  });
  expect(meta(cwd, "a")).toMatchObject({ status: "missing", note_codes: ["format"], profiles_differ: true });
});

test("a run that renders no pages keeps Design2Code's scores only while the ground truth's files are the same", async () => {
  const cwd = scratch();
  const page = '<html><head><link rel="stylesheet" href="a.css"></head><body><p>Hello</p></body></html>';
  for (const path of ["gt/1.html", "pred/1.html"]) put(join(cwd, path), page);
  put(join(cwd, "gt/1.png"), (await encoded(painted(1280, 720, stripes))).bytes);
  put(join(cwd, "gt/a.css"), "p { color: red }");
  await bench(cwd, "--metrics", "Color", "--preset", "design2code");
  await bench(cwd, "--metrics", "geo", "--preset", "design2code");
  expect(sampleFile(cwd, "1").Design2Code.Color).toBeWithin(0.1, 0.9);
  put(join(cwd, "gt/a.css"), "p { color: black }");
  await bench(cwd, "--metrics", "geo", "--preset", "design2code");
  expect(sampleFile(cwd, "1").Design2Code).toBeUndefined();
});
