import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished } from "bun:test";
import sharp from "sharp";
import { chromium } from "./browser.ts";
import { uieval } from "./cli.ts";

/** Starts one Chromium for the calling file's tests, and returns the functions that open reports in it. */
export function reportBrowser() {
  let browser;
  beforeAll(async () => browser = await chromium());
  afterAll(() => browser?.close());

  /** Opens a file. The test fails if the page logs anything, or requests a URL that `mayLoad` does not match. */
  async function open(path, { width = 1280, scheme = "light", mayLoad = /^data:/ } = {}) {
    const page = await browser.newPage();
    const url = pathToFileURL(path).href;
    const problems = [];
    const isAllowed = (address = "") => address.startsWith("data:") || mayLoad.test(address);
    page.on("request", (request) => {
      if (request.url().split("#")[0] !== url && !isAllowed(request.url())) problems.push(request.url());
    });
    page.on("console", (message) => isAllowed(message.location().url) || problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.setViewport({ width, height: 800 });
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
    await page.goto(url);
    return { page, ...actionsOn(page) };
  }

  /** Runs `stats report` in `cwd`, and opens the result. */
  async function report(cwd, args, options) {
    expect(await uieval(["stats", "report", ...args], { cwd }))
      .toMatchObject({ code: 0, stdout: "uieval-report.html\n" });
    return open(join(cwd, "uieval-report.html"), options);
  }
  return { open, report };
}

/** Returns helpers for a page that shows a report, in any browser. */
export function actionsOn(page) {
  /** Returns the text of each visible element that matches. */
  const shown = (selector) =>
    page.$$eval(
      selector,
      (all) => all.filter((element) => element.checkVisibility()).map((element) => element.textContent.trim()),
    );
  return {
    shown,
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** Clicks the first visible element that contains this text. */
    choose: (selector, text = "") =>
      page.$$eval(
        selector,
        (all, text) => all.find((element) => element.checkVisibility() && element.textContent.includes(text)).click(),
        text,
      ),
    /** Types this into the visible table's filter, and returns the ids of the rows that it leaves. */
    async filter(text) {
      await page.$$eval(".items input", (all) => {
        const input = all.find((element) => element.checkVisibility());
        input.focus();
        input.select();
      });
      await page.keyboard.sendCharacter(text);
      return shown(".items .id");
    },
    /** Waits for the visible images to load, and returns their natural widths. */
    images: (selector) =>
      page.$$eval(
        `${selector} img`,
        (all) =>
          Promise.all(
            all.filter((element) => element.checkVisibility()).map((element) =>
              element.decode().then(() => element.naturalWidth)
            ),
          ),
      ),
    /** Closes the dialog, and waits until its entry has left the browser's history. */
    async closeDialog() {
      await page.keyboard.press("Escape");
      await page.waitForFunction(() => history.state === null && history.scrollRestoration === "auto");
    },
    /** Returns the colours that the viewer shows in a mode, at its top left, bottom left and bottom right. */
    async viewerColours(mode) {
      await page.click(`button[data-mode=${mode}]`);
      await page.$$eval("dialog img", (all) => Promise.all(all.map((image) => image.decode())));
      const { x, y, width, height } = await page.$eval(".canvas", (canvas) => canvas.getBoundingClientRect().toJSON());
      const screenshot = sharp(await page.screenshot()).removeAlpha().raw();
      const { data, info } = await screenshot.toBuffer({ resolveWithObject: true });
      // A colour is three digits, for red, green and blue, each from 0 to 2.
      return [[0.25, 0.25], [0.25, 0.75], [0.75, 0.75]].map(([across, down]) => {
        const offset = 3 * (Math.round(y + down * height) * info.width + Math.round(x + across * width));
        return [...data.subarray(offset, offset + 3)].map((value) => Math.round(value / 127.5)).join("");
      });
    },
    /** Switches to a phone's width, and returns by how many pixels the page or the open dialog overflows it. */
    async overflowOnPhone() {
      await page.setViewport({ width: 390, height: 800 });
      return page.evaluate(() => {
        const box = document.querySelector("dialog[open]") ?? document.documentElement;
        return box.scrollWidth - box.clientWidth;
      });
    },
    boxOf: (selector) => page.$eval(selector, (element) => element.getBoundingClientRect().toJSON()),
  };
}
