// Opens the report in Firefox, which Puppeteer drives over WebDriver BiDi. The report's other tests use Chromium.
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "bun:test";
import { launch } from "puppeteer-core";
import { scratch, uieval } from "../../testing/cli.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { actionsOn } from "../../testing/report.ts";
import { missingSample, record, sample } from "../../testing/runs.ts";

const FIREFOX = Bun.which("firefox-esr") ?? Bun.which("firefox");
const NO_FIREFOX = "Firefox is not installed, so the report is NOT TESTED in it. Run: apt-get install firefox-esr";
const isSkipped = !FIREFOX && !process.env.CI;
if (isSkipped) console.warn(`\n${NO_FIREFOX}\n`);

test.skipIf(isSkipped)("in Firefox, a sample's dialog shows each view, zooms, steps, and closes on Back", async () => {
  if (!FIREFOX) throw new Error(NO_FIREFOX);
  const cwd = scratch();
  const image = async (name, colourAt) => put(join(cwd, name), (await encoded(painted(80, 40, colourAt))).bytes);
  const gt_image = await image("gt.png", () => [0, 0, 255]);
  const pred_image = await image("pred.png", (_, y) => y < 20 ? [0, 0, 255] : [0, 255, 0]);
  record(cwd, "r", [sample("1", 0.5, { gt_image, pred_image }), { ...missingSample("2"), gt_image }]);
  expect((await uieval(["stats", "report"], { cwd })).code).toBe(0);

  const browser = await launch({
    browser: "firefox",
    executablePath: FIREFOX,
    timeout: 120_000,
    // Firefox's own background requests have nowhere to go.
    args: ["--offline"],
    env: { PATH: process.env.PATH, HOME: scratch() },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.setViewport({ width: 1280, height: 800 });
  await page.goto(pathToFileURL(join(cwd, "uieval-report.html")).href);
  const { shown, press, images, boxOf, viewerColours, overflowOnPhone } = actionsOn(page);

  await page.click(".items .id");
  expect(await images("dialog")).toEqual([80, 80]);
  const fitted = await boxOf(".canvas");
  expect(fitted.width).toBeGreaterThan(550);
  await press("+");
  // The zoom is 1.5, less the width of the scroll bar that it brings.
  expect((await boxOf(".canvas")).width / fitted.width).toBeWithin(1.45, 1.501);
  await press("0");
  expect(await viewerColours("slider")).toEqual(["002", "002", "020"]);
  expect(await viewerColours("overlay")).toEqual(["002", "011", "011"]);
  expect(await viewerColours("difference")).toEqual(["222", "211", "211"]);

  await press("ArrowRight");
  expect(await shown("dialog :is(h2, .notices)")).toEqual(["2", "Nothing to compare. Prediction: Missing prediction."]);
  await press("ArrowLeft");
  expect(await overflowOnPhone()).toBe(0);
  expect(await viewerColours("difference")).toEqual(["222", "211", "211"]);
  await page.evaluate(() => history.back());
  await page.waitForFunction(() => !document.querySelector("dialog").open);
  expect([await shown(".items .id"), errors]).toEqual([["1", "2"], []]);
});
