import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { benchFolders, benchIn } from "../../testing/bench.ts";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { reportBrowser } from "../../testing/report.ts";
import { FOLDER_SETTINGS, missingSample, record, sample } from "../../testing/runs.ts";

const { open, report } = reportBrowser();

test("two images are shown large, under a slider, as an overlay and as their difference, and zoom together", async () => {
  const cwd = scratch();
  const image = async (name, colourAt) => put(join(cwd, name), (await encoded(painted(80, 40, colourAt))).bytes);
  const gt_image = await image("gt.png", () => [0, 0, 255]);
  const pred_image = await image("pred.png", (_, y) => y < 20 ? [0, 0, 255] : [0, 255, 0]);
  record(cwd, "r", [
    sample("1", 0.5, { gt_image, pred_image }),
    sample("2", 1, { gt_image, pred_image, pred_sha256: "old" }),
  ]);
  const { page, choose, press, boxOf, images, viewerColours } = await report(cwd, []);
  await page.click(".items img");
  await images("dialog");
  const fitted = await boxOf(".canvas");
  expect(fitted.width).toBeGreaterThan(550);
  await page.mouse.click(fitted.right - 10, fitted.bottom - 10);
  const [left, right] = await page.$$eval(".pane", (all) => all.map(({ scrollLeft }) => scrollLeft));
  expect([(await boxOf(".canvas")).width / fitted.width, right, left > fitted.width]).toEqual([3, left, true]);
  await press("0");
  expect(await viewerColours("slider")).toEqual(["002", "002", "020"]);
  const divider = await boxOf(".divider");
  await page.mouse.move(divider.x + 16, divider.y + 50);
  await page.mouse.down();
  await page.mouse.move(divider.x + 450, divider.y + 50);
  await page.mouse.up();
  expect(await viewerColours("slider")).toEqual(["002", "002", "002"]);
  await page.click("[type=range]");
  expect(await viewerColours("overlay")).toEqual(["002", "011", "011"]);
  expect(await viewerColours("difference")).toEqual(["222", "211", "211"]);

  await choose("[data-step='1']");
  expect(await page.$eval("dialog .absent", ({ title }) => title)).toBe("The file has changed since this run");
});

test("a sample shows its metric's picture and the words missed, linked if there is no room, and never another run's", async () => {
  const cwd = await benchFolders(3);
  const flags = ["--metrics", "ssim,reward", "--bad_per_metric", 2, "--catastrophic_min", 1, "--bad_workers", 4];
  expect((await benchIn(cwd, "--pictures", ...flags)).code).toBe(0);
  const path = join(cwd, "pred/.analysis/report.html");
  const alone = await open(put(join(scratch(), "copy.html"), readFileSync(path)));
  expect([await alone.shown("[role=tab]"), (await alone.images(".items")).length])
    .toEqual([["Bad on many (1)", "ssim", "reward"], 6]);
  await alone.choose("[role=tab]", "reward");
  await alone.choose(".case .id");
  expect([await alone.shown(".explanation h5"), await alone.images(".explanation")])
    .toEqual([["How reward was computed"], [1520]]);
  const factors = (await alone.shown(".scores b")).map(Number);
  expect(factors.slice(2, 7).reduce((a, b) => a * b)).toBeCloseTo(factors[1], 2);
  await alone.choose(".scores button", "ssim");
  await alone.press("ArrowRight");
  expect(await alone.shown(".explanation h5")).toEqual(["How ssim was computed"]);

  const words = (text) => [[[], text, 0.9], [[], "doubtful", 0.1]];
  put(join(cwd, "pred/image_0001/evaluation/ocr.json"), { gt: words("Rain <b> 42"), pred: words("Rain 16") });
  const mayLoad = /\/(gt|pred)\/.*\.png$/;
  const linked = await report(cwd, ["pred", "--embed", 0], { mayLoad });
  await linked.choose(".items td:nth-child(4)");
  expect([await linked.images("dialog"), await linked.shown(".words .badge")]).toEqual([[64, 64, 1520], [
    "<b>",
    "42",
    "16",
  ]]);
  const moved = await open(put(join(scratch(), "a.html"), readFileSync(join(cwd, "uieval-report.html"))), { mayLoad });
  await moved.choose(".items .id");
  expect(await (await moved.page.waitForSelector(".explanation .absent")).evaluate(({ title }) => title))
    .toMatch(/^Not in this file, and not found at pred\/image_0001\/evaluation\/viz\/\w+\.png$/);
  expect([await linked.shown("#moved"), await moved.shown("#moved")]).toEqual([[], [
    expect.stringContaining("--embed"),
  ]]);

  put(join(cwd, "pred/image_0001/output.png"), readFileSync(join(cwd, "gt/gt_0001.png")));
  await benchIn(cwd, "--metrics", "ssim", "--run", "later");
  expect(existsSync(path)).toBe(false);
  put(join(cwd, "pred/image_0001/evaluation/viz/ssim.png"), readFileSync(join(cwd, "gt/gt_0001.png")));
  await uieval(["stats", "report", "pred", "--embed", 0], { cwd });
  expect(readFileSync(join(cwd, "uieval-report.html"), "utf8").match(/image_\d+(?=\/evaluation\/viz\/ssim)/g).sort())
    .toEqual(["image_0002", "image_0003"]);
});

test("code that failed is counted by cause and shown as text, beside Design2Code's figures", async () => {
  const cwd = scratch();
  const code = put(join(cwd, "a.html"), "<script>document.title = 'ran'</script>");
  const pred_sha256 = new Bun.CryptoHasher("sha256").update(readFileSync(code)).digest("hex");
  const coded = (error_code) => ({
    ...{
      render: { preset: "design2code", libraries: "none" },
      error_code,
      pred_sha256,
      gt_image: join(TESTDATA, "demo/gt.png"),
    },
    renders: { pred: { code, image: null, sha256: null, error_code, warnings: [], console: [] } },
  });
  record(cwd, "r", [
    ...[0.5, 0.7].map((BlockMatch, i) => sample(`${i}`, 1, { ...coded(), scores: { BlockMatch } })),
    ...["syntax", "syntax", "timeout"].map((error, i) => ({ ...missingSample(`${i + 2}`), ...coded(error) })),
  ], { settings: { ...FOLDER_SETTINGS, metrics: ["BlockMatch"] } });
  const { page, shown, choose } = await report(cwd, []);
  expect((await shown("tr:has(.interval)"))[0].replace(/\s+/g, " ")).toMatch(/^BlockMatch ↑ ?24\.0\[0\.0, 65\.7\]5$/);
  expect((await shown("tr:has(.wrap)")).map((text) => text.match(/[\d.]+%/)[0])).toEqual(["240.0%", "120.0%"]);
  await choose(".link", "syntax");
  expect(await shown(".items .id")).toEqual(["2", "3"]);
  await choose(".items .id");
  expect([await shown("dialog pre"), await page.title()]).toEqual([[readFileSync(code, "utf8")], "r · uieval report"]);
});

test("the texts that BlockMatch could not match are shown whole, also when the score was reused", async () => {
  const cwd = scratch();
  const missed = "order your seeds before the last frost has passed";
  const html = (text) => `<!DOCTYPE html><html><body><h1>Fernhill</h1><p>${text}</p></body></html>`;
  put(join(cwd, "gt/1.html"), html(missed));
  put(join(cwd, "pred/1.html"), html("12345"));
  for (const run of ["first", "reused"]) {
    const flags = ["--metrics", "BlockMatch", "--offline", "--minimal", "--run", run];
    expect((await uieval(["bench", "--gt_dir", "gt", "--pred_dir", "pred", ...flags], { cwd })).code).toBe(0);
  }
  const { shown, choose } = await report(cwd, ["reused"]);
  await choose(".items .id");
  expect(await shown("dialog p.quoted")).toEqual([missed, "12345"]);
});
