import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "bun:test";
import { benchFolders, benchIn } from "../../testing/bench.ts";
import { chromium } from "../../testing/browser.ts";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put, pythonFolder } from "../../testing/parity-folder.ts";
import { missingSample, record, reply, sample, times, verdict } from "../../testing/runs.ts";
import { idOf } from "../../testing/widgets.ts";

const GT = join(TESTDATA, "parity/gt/gt_0001.png");
const PRED = join(TESTDATA, "parity/pred/image_0001/output.png");
const MARKUP = `</template></script><img src=x onerror="document.title='run'"><b>&amp;'`;

let browser;
beforeAll(async () => browser = await chromium());
afterAll(() => browser?.close());

/** Opens a report. The test fails if the page asks for anything, or says anything on its console. */
async function open(path, { width = 1280, scheme = "light" } = {}) {
  const page = await browser.newPage();
  const url = pathToFileURL(path).href;
  const faults = [];
  page.on(
    "request",
    (request) => request.url() === url || request.url().startsWith("data:") || faults.push(request.url()),
  );
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.setViewport({ width, height: 800 });
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  await page.goto(url);
  const shown = (selector) =>
    page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent.trim()));
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  /** The width in pixels of each picture that shows. */
  const pictures = (selector) =>
    page.$$eval(
      `${selector} img`,
      (all) =>
        Promise.all(all.filter((one) => one.checkVisibility()).map((one) => one.decode().then(() => one.naturalWidth))),
    );
  return { page, shown, press, pictures };
}

async function report(cwd, args, options) {
  const { code, stdout } = await uieval(["stats", "report", ...args], { cwd });
  expect([code, stdout]).toEqual([0, "uieval-report.html\n"]);
  return open(join(cwd, "uieval-report.html"), options);
}

/** Sixty samples whose scores rise with their ids but for 0009, the worst, and one missing. */
function samples(lift = 0) {
  const images = { gt_image: GT, pred_image: PRED };
  return times(
    60,
    (i) => i === 5 ? missingSample(idOf(i)) : sample(idOf(i), (i === 9 ? 0.02 : 0.2 + i / 100) + lift, images),
  );
}

test("the sample table sorts by value either way with empty cells last, and pages", async () => {
  const { page, shown, press } = await report(record(scratch(), "r", samples()), []);
  const ids = () => shown(".items .id");
  expect(await ids()).toHaveLength(50);
  await page.focus(".items th:last-child button");
  await press("Enter");
  expect((await ids()).slice(0, 3)).toEqual(["0009", "0000", "0001"]);
  await press("Space");
  await page.click(".more");
  const descending = await ids();
  expect([descending[0], ...descending.slice(58)]).toEqual(["0059", "0009", "0005"]);
  expect(await page.$eval("[aria-sort]", (th) => [th.ariaSort, th.textContent])).toEqual([
    "descending",
    "geo_score\u00a0↑",
  ]);
});

test("the sample table filters by text, by a bound and by status", async () => {
  const { page, shown } = await report(record(scratch(), "r", samples()), ["r"]);
  const filtered = async (text) => {
    await page.$eval(".items input", (input) => input.select());
    await page.keyboard.type(text);
    return shown(".items .id");
  };
  expect(await filtered("0058")).toEqual(["0058"]);
  expect(await filtered("SSIM <= 0.21")).toEqual(["0000", "0001", "0009"]);
  expect(await shown(".items output")).toEqual(["3 of 60"]);
  await page.select(".items select", "missing");
  expect(await filtered("00")).toEqual(["0005"]);
});

test("worst cases follow each metric's direction and the two flags, and open by keyboard", async () => {
  const records = samples();
  records[20].scores.lp = 1;
  const flags = ["--bad_per_metric", 2, "--catastrophic_min", 11];
  const { page, shown, press, pictures } = await report(record(scratch(), "r", records), flags);
  expect(await shown(".case header")).toEqual(["000912 lists", "000011 lists"]);
  await page.focus("[role=tab]");
  await press("End", "ArrowLeft");
  expect([await shown("[aria-selected=true]"), await shown(".case .id")]).toEqual([["lp"], ["0020", "0009"]]);
  await press("Tab", "Enter", "ArrowRight");
  expect([await shown("dialog h2"), await shown("dialog figcaption")]).toEqual([["0009"], [
    "Ground truth",
    "Prediction",
  ]]);
  expect((await pictures("dialog")).map((width) => width > 100)).toEqual([true, true]);
  await press("Escape");
  await page.waitForFunction(() =>
    document.activeElement.textContent === "0009" && !document.querySelector("dialog").open
  );
});

test("a long list unfolds, and a section's links lead to its blocks", async () => {
  const { page, shown } = await report(record(scratch(), "r", samples()), []);
  expect([(await shown(".metric")).length, (await shown(".case")).length]).toEqual([12, 12]);
  await page.click(".all");
  expect(await shown(".case")).toHaveLength(20);
  expect(await shown("nav button")).toEqual(["Distributions", "Means by mode", "Worst cases", "Samples", "Settings"]);
  await page.click("nav button:nth-child(4)");
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Samples");
});

test("runs are set side by side, with their findings and each id in every run", async () => {
  const { page, shown } = await report(record(record(scratch(), "a", samples()), "b", samples(0.1)), ["a", "b"]);
  expect((await shown(".tiles .card")).map((text) => text.match(/\D+\d+/)[0]))
    .toEqual(["b is better on12", "b is worse on0", "No clear difference on1"]);
  await page.click(".items .id");
  expect(await shown("dialog h4")).toEqual(["a scored", "b scored"]);
});

test("markup stays text in every section, rationales and errors are beside their pictures, and all fits a phone", async () => {
  const long = MARKUP + "x".repeat(200);
  const cwd = record(scratch(), long, [sample(long, 0.5, { notes: [long] }), {
    ...missingSample("007"),
    reason: long,
  }]);
  for (const run of ["j", "k"]) {
    record(cwd, run, [verdict(long, long, "no", { model: long, rationale: long, raw: long, images: [GT] })], {
      settings: { [long]: long },
    });
  }
  record(cwd, "a", [reply(long, "invalid", { model: long, reasons: [long], renders: [PRED], reply: long })]);
  const { page, shown, press, pictures } = await report(cwd, ["j", "k", "a", long], { width: 360 });
  const tabs = await page.$$("main > [role=tablist] button");
  expect(tabs).toHaveLength(5);
  for (const [i, tab] of tabs.entries()) {
    await tab.evaluate((button) => button.click());
    expect(await shown(".items .id")).toContain(long);
    if ([1, 3].includes(i)) {
      expect([await shown(".case :is(.prose, li)"), (await pictures(".case")).length]).toEqual([
        [long.slice(0, 280)],
        1,
      ]);
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.$$eval(".items .id", (all) => all.findLast((one) => one.checkVisibility()).click());
    expect(await shown("dialog .quoted")).toContain(long);
    expect(await page.$eval("dialog", (dialog) => dialog.scrollWidth - dialog.clientWidth)).toBe(0);
    await press("Escape");
  }
  expect(await page.evaluate(() => [document.title, document.querySelectorAll("[onerror]").length]))
    .toEqual(["4 runs · uieval report", 0]);
});

test("the page follows the system's light or dark until its button is pressed", async () => {
  const { page, press } = await report(record(scratch(), "r", [sample("1", 1)]), [], { scheme: "dark" });
  const red = () => page.$eval("body", (body) => Number(getComputedStyle(body).backgroundColor.match(/\d+/)[0]));
  expect(await red()).toBeLessThan(40);
  await press("Tab", "Enter");
  expect(await red()).toBeGreaterThan(230);
});

test("an image that has changed since the run is not shown beside its old score", async () => {
  const cwd = record(scratch(), "r", [sample("1", 0.5, { gt_image: GT, pred_image: PRED, pred_sha256: "other" })]);
  const { page, pictures } = await report(cwd, []);
  expect(await pictures(".case")).toHaveLength(1);
  expect(await page.$eval(".case .absent", ({ title }) => title)).toContain("has changed");
});

test("a folder that the Python tool scored shows the ground truths of --gt_dir", async () => {
  const cwd = scratch();
  pythonFolder(join(cwd, "python"));
  const { pictures } = await report(cwd, ["python", "--gt_dir", join(TESTDATA, "parity/gt")]);
  expect(await pictures(".items")).toHaveLength(30);
});

test("bench writes a report that stands alone, and --minimal leaves no stale one", async () => {
  const cwd = await benchFolders(3);
  const flags = ["--metrics", "ssim", "--bad_per_metric", 2, "--catastrophic_min", 1, "--bad_workers", 4];
  expect((await benchIn(cwd, "--pictures", ...flags)).code).toBe(0);
  const path = join(cwd, "pred/.analysis/report.html");
  const { shown, pictures } = await open(put(join(scratch(), "copy.html"), readFileSync(path)));
  expect([await shown("[role=tab]"), (await pictures(".items")).length]).toEqual([["Bad on many (2)", "ssim"], 6]);
  await benchIn(cwd);
  expect(existsSync(path)).toBe(false);
});
