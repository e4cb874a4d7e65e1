import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { sha256 } from "../../lib/base/sha256.ts";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put, pythonFolder } from "../../testing/parity-folder.ts";
import { reportBrowser } from "../../testing/report.ts";
import { FOLDER_SETTINGS, missingSample, record, reply, sample, times, verdict } from "../../testing/runs.ts";
import { idOf } from "../../testing/widgets.ts";

const GT = join(TESTDATA, "parity/gt/gt_0001.png");
const PRED = join(TESTDATA, "parity/pred/image_0001/output.png");
const MARKUP = `</template></script><!--<script><img src=x onerror="document.title='run'"><b>&amp;'`;

const { report } = reportBrowser();

/** Sixty samples whose scores rise with their ids except for 0009, which is the worst, and one that is missing. */
function samples(lift = 0, missing = 5) {
  const files = { gt_image: GT, pred_image: PRED };
  return times(
    60,
    (i) => i === missing ? missingSample(idOf(i)) : sample(idOf(i), (i === 9 ? 0.02 : 0.2 + i / 100) + lift, files),
  );
}

test("the sample table sorts, pages and filters, says what it can't read, and is the same after Back", async () => {
  const { page, shown, press, filter } = await report(record(scratch(), "r", samples()), []);
  const ids = () => shown(".items .id");
  expect(await ids()).toHaveLength(50);
  await page.focus(".items th:last-child button");
  await press("Enter");
  expect((await ids()).slice(0, 3)).toEqual(["0009", "0000", "0001"]);
  await press("Space");
  await page.click(".more");
  const descending = await ids();
  expect([descending[0], ...descending.slice(58)]).toEqual(["0059", "0009", "0005"]);
  expect(await page.$eval("[aria-sort]", (th) => [th.ariaSort, th.dataset.metric])).toEqual([
    "descending",
    "geo_score",
  ]);

  expect(await filter("0058")).toEqual(["0058"]);
  expect([await filter("sim < 0.5"), await shown("[role=alert]")]).toMatchObject([
    { length: 50 },
    [expect.stringContaining("not applied: there is no field “sim”. Try ssim")],
  ]);
  expect([await filter("ssim 0.5"), await shown(".empty")]).toEqual([[], ["No row has the text “ssim 0.5”."]]);
  await filter("00");
  await page.select(".items [name=status]", "missing");
  expect([await ids(), await shown(".items td.remark")]).toEqual([["0005"], ["no prediction"]]);
  await filter("SSIM <= 0.21");
  await page.goto("data:text/html,elsewhere");
  await page.goBack();
  expect([await ids(), await shown(".items output"), await page.$eval(".items input", ({ value }) => value)])
    .toEqual([["0001", "0000", "0009"], ["3 of 60"], "SSIM <= 0.21"]);
});

test("stepping goes on into the table's next page and leaves it there, and no focused cell is covered", async () => {
  const { page, shown, closeDialog, press, choose, boxOf } = await report(record(scratch(), "r", samples()), [], {
    width: 700,
  });
  await choose(".items .id", "0048");
  await press("ArrowRight", "ArrowRight", "ArrowRight");
  expect(await shown("dialog :is(h2, output)")).toEqual(["0051", "52 of 60"]);
  await closeDialog();
  await page.waitForFunction(() => document.activeElement.textContent === "0051");
  const isOnTop = () =>
    page.evaluate(() => {
      const { x, y, height } = document.activeElement.getBoundingClientRect();
      return document.activeElement.contains(document.elementFromPoint(x + 2, y + height / 2));
    });
  expect([await isOnTop(), await shown(".current .id")]).toEqual([true, ["0051"]]);

  await page.keyboard.down("Shift");
  for (const [from, steps] of [[".current .id", 14], [".items th:last-child button", 14]]) {
    await page.focus(from);
    for (let i = 0; i < steps; i++) {
      await press("Tab");
      expect([from, i, await isOnTop()]).toEqual([from, i, true]);
    }
  }
  expect((await boxOf(".items table")).width).toBeGreaterThan(900);
});

test("worst cases follow each metric's direction and the flags, open by keyboard, and the theme survives a reload", async () => {
  const records = samples();
  records[20].scores.lp = 1;
  const flags = ["--bad_per_metric", 14, "--catastrophic_min", 12];
  const { page, shown, closeDialog, press, choose, images } = await report(record(scratch(), "r", records), flags, {
    scheme: "dark",
  });
  expect(await shown(".case .id")).toEqual(["0009", "0000", "0001", "0002", "0003"]);
  expect(await shown("nav button")).toEqual(["Distributions", "Means by mode", "Worst cases", "Samples", "Settings"]);
  await choose("nav button", "Samples");
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Samples");
  await page.focus("[role=tab]");
  await press("End", "ArrowLeft");
  expect([await shown("[aria-selected=true]"), await shown(".case .id")]).toMatchObject([["lp"], {
    0: "0020",
    length: 12,
  }]);
  await choose(".cards .unfold");
  expect(await shown(".case")).toHaveLength(14);
  await page.focus("[aria-selected=true]");
  await press("Tab", "Enter", "ArrowRight");
  expect([await shown("dialog h2"), await images("dialog")]).toMatchObject([["0009"], { 0: 380, length: 2 }]);
  await closeDialog();

  const red = () => page.$eval("body", (body) => Number(getComputedStyle(body).backgroundColor.match(/\d+/)[0]));
  expect(await red()).toBeLessThan(40);
  await choose("#theme");
  expect(await red()).toBeGreaterThan(230);
  await page.reload();
  expect(await red()).toBeGreaterThan(230);
  await page.evaluate(() => localStorage.clear());
});

test("a comparison marks missing predictions, filters by scores and changes, and takes --group-by and --metrics", async () => {
  const cwd = record(record(scratch(), "a", samples()), "b", samples(0.1, 7));
  put(join(cwd, "apps.csv"), ["id,app", ...times(60, (i) => `${idOf(i)},${i < 20 ? "mail" : "maps"}`)].join("\n"));
  const flags = ["--meta", "apps.csv", "--group-by", "app", "--metrics", "lpips,ssim", "--mode", "raw"];
  const { shown, closeDialog, filter, choose } = await report(cwd, ["a", "b", ...flags]);
  expect((await shown(".tiles .card")).map((text) => text.match(/\D+\d+/)[0]))
    .toEqual(["b is better on2", "b is worse on0", "No clear difference on1"]);
  expect(await shown(".items [data-sort]:first-child")).toEqual([
    "Id",
    "Status",
    "app",
    "lp\u00a0↓",
    "ssim\u00a0↑",
    "Success rate\u00a0↑",
  ]);
  expect([await filter("missing"), await shown(".items .badge")])
    .toEqual([["0005", "0007"], ["missing in a", "missing in b"]]);
  expect([await filter("status = missing"), await filter("status = missing in b")]).toEqual([["0005", "0007"], [
    "0007",
  ]]);
  expect(await filter("ssim < 0.31")).toEqual(["0000", "0009"]);
  expect(await filter("a.ssim < 0.1")).toEqual(["0009"]);
  expect(await filter("ssim.change != 0.1")).toEqual(["0005", "0007"]);
  await choose(".items .id");
  expect(await shown("dialog h4")).toEqual(["a missing", "b scored"]);
  await closeDialog();
  expect(await shown("tr:has(.link) :is(.link, .badge)"))
    .toEqual(["mail", "-0.100 better", "+0.100 better", "maps", "-0.100 better", "+0.100 better"]);
  await choose(".link", "mail");
  expect(await shown(".items output")).toEqual(["20 of 60"]);
  await choose("main > [role=tablist] button:last-child");
  expect(await shown(".metric h4")).toEqual(["lp ↓", "ssim ↑"]);
  expect((await shown("tr:has(.link)"))[1]).toStartWith("maps400.305");

  for (const [flags, message] of [[["--metrics", "sim"], "no metric sim"], [["--scale", "1..5"], "needs --agree"]]) {
    expect(await uieval(["stats", "report", "a", ...flags], { cwd }))
      .toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});

test("markup stays text in every section, and all fits a phone, with large pictures", async () => {
  const long = MARKUP + "x".repeat(190);
  const cwd = record(scratch(), long, [sample(long, 0.5, { notes: [long], gt_image: GT, pred_image: PRED }), {
    ...missingSample("007"),
    reason: long,
  }]);
  for (const run of ["j", "k"]) {
    const fields = { model: long, rationale: long, raw: long, images: [GT], meta: { label: "no", [long]: long } };
    record(cwd, run, [verdict(long, long, "no", fields), verdict("1", "no", "no", { model: long })], {
      settings: { [long]: long },
    });
  }
  record(cwd, "a", [reply(long, "invalid", { model: long, reasons: [long], renders: [PRED], reply: long })]);
  const { page, shown, closeDialog, images } = await report(cwd, ["j", "k", "a", long], { width: 360 });
  const narrowest = (selector) =>
    page.$$eval(
      selector,
      (all) => Math.min(...all.filter((element) => element.checkVisibility()).map(({ width }) => width)),
    );
  const tabs = await page.$$("main > [role=tablist] button");
  expect(tabs).toHaveLength(5);
  for (const [i, tab] of tabs.entries()) {
    await tab.evaluate((button) => button.click());
    expect(await shown(".items .id")).toContain(long);
    if ([1, 3].includes(i)) {
      expect([await shown(".case :is(.prose, li)"), (await images(".case")).length]).toEqual([
        [long],
        1,
      ]);
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await narrowest(".items img")).toBeWithin(140, 360);
    await page.$$eval(".items .id", (all) => all.findLast((element) => element.checkVisibility()).click());
    expect([await shown("dialog .quoted"), await images("dialog")]).toMatchObject([
      expect.arrayContaining([long]),
      {},
    ]);
    expect(await narrowest("dialog img")).toBeWithin(300, 360);
    expect(await page.$eval("dialog", (dialog) => dialog.scrollWidth - dialog.clientWidth)).toBe(0);
    await closeDialog();
  }
  expect(await page.evaluate(() => [document.title, document.querySelectorAll("[onerror]").length]))
    .toEqual(["4 runs · uieval report", 0]);
});

test("a folder that the Python tool scored shows the ground truths of --gt_dir, and flags few of its samples", async () => {
  const cwd = scratch();
  pythonFolder(join(cwd, "python"), { missing: [] });
  const { images, shown } = await report(cwd, ["python", "--gt_dir", join(TESTDATA, "parity/gt")]);
  expect([(await images(".items")).length, await shown(".case .id")]).toEqual([30, ["0006", "0014", "0015"]]);
  expect(readFileSync(join(cwd, "uieval-report.html"), "utf8")).not.toContain(TESTDATA);
});

test("menus narrow the whole filter and replace their own value, a long category wraps, and Back closes a sample", async () => {
  const long = "settings_notifications_and_privacy_panels";
  const cwd = record(scratch(), "r", samples());
  const rows = times(60, (i) => `${idOf(i)},${["forms", "maps", long][i % 3]}`);
  put(join(cwd, "meta.csv"), ["id,category", ...rows].join("\n"));
  const { page, shown, press, filter, choose, boxOf, overflowOnPhone } = await report(cwd, [
    "--meta=meta.csv",
    "--metrics=ssim",
  ]);
  const ids = () => shown(".items .id");
  const menu = "select[name=category]";
  await filter("ssim < 0.225 or ssim > 0.765");
  await page.select(menu, "forms");
  expect(await ids()).toEqual(["0000", "0009", "0057"]);
  await page.select(menu, "maps");
  expect(await ids()).toEqual(["0001", "0058"]);
  await choose(".clear");
  await page.focus(menu);
  await press("ArrowDown", "ArrowDown", "ArrowDown");
  expect(await page.$eval(".items input", ({ value }) => value)).toBe(`category = "${long}"`);
  await filter("category = MAPS");
  expect(await page.$eval(menu, ({ value }) => value)).toBe("maps");

  await choose(".items .id");
  await page.evaluate(() => history.back());
  await page.waitForFunction(() => !document.querySelector("dialog").open);
  expect(await shown(".items output")).toEqual(["20 of 60"]);

  expect(await overflowOnPhone()).toBe(0);
  expect((await boxOf("td:has(.under)")).right).toBeLessThan(390);
});

test("a comparison says how missing predictions count, never swaps an absent image, and leaves out only an odd run", async () => {
  const cwd = scratch();
  // Each run has a separate render of a ground truth that is code.
  const bytes = readFileSync(GT);
  const withRenders = (name, records) => {
    const gt = { code: null, image: put(join(cwd, name), bytes), sha256: sha256(bytes), warnings: [], console: [] };
    return records.map((result) => ({ ...result, renders: { gt } }));
  };
  record(cwd, "a", withRenders("a.png", samples().map((result) => ({ ...result, pred_image: GT }))));
  record(cwd, "b", withRenders("b.png", samples(0.1, 7)));
  const settings = { ...FOLDER_SETTINGS, profile: "corrected" };
  record(cwd, "odd", samples().map((result) => ({ ...result, profile: "corrected" })), { settings });
  const { shown, choose, press, closeDialog, overflowOnPhone } = await report(cwd, ["a", "odd", "b"]);
  expect(await shown(".notices li")).toEqual([
    expect.stringMatching(/^This comparison leaves out odd: .*profile/),
    expect.stringMatching(/^These findings use --mode zero\..* Missing: 1 in a, 1 in b\..*--mode raw\.$/),
  ]);

  await choose(".items .id", "0006");
  const captions = async () => (await shown(".viewer figcaption > span")).map((text) => text.replace(/ \d.*/, ""));
  expect(await captions()).toEqual(["Ground truth", "Prediction of a", "Prediction of b"]);
  await choose("button[data-mode]", "Difference");
  await press("ArrowRight");
  expect(await shown("dialog .notices")).toEqual(["Nothing to compare. Prediction of b: Missing prediction."]);
  expect(await overflowOnPhone()).toBe(0);
  await press("ArrowRight");
  expect([await shown("dialog .notices"), await captions()]).toEqual([[], ["Ground truth", "Prediction of b"]]);
  await closeDialog();

  await choose("main > [role=tablist] button:last-child");
  expect(await shown("td:has(.badge.plain)")).toEqual(["zero (worst value) in use"]);
});
