import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished } from "bun:test";
import { chromium } from "./browser.ts";
import { uieval } from "./cli.ts";

/** Starts one browser for the calling file's tests, and gives the functions that open reports in it. */
export function reportBrowser() {
  let browser;
  beforeAll(async () => browser = await chromium());
  afterAll(() => browser?.close());

  /** The test fails if the page says anything on its console, or asks for anything but what `mayLoad` matches. */
  async function open(path, { width = 1280, scheme = "light", mayLoad = /^data:/ } = {}) {
    const page = await browser.newPage();
    const url = pathToFileURL(path).href;
    const problems = [];
    const isAllowed = (address = "") => address.startsWith("data:") || mayLoad.test(address);
    page.on("request", (one) => one.url().split("#")[0] === url || isAllowed(one.url()) || problems.push(one.url()));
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

  async function report(cwd, args, options) {
    expect(await uieval(["stats", "report", ...args], { cwd }))
      .toMatchObject({ code: 0, stdout: "uieval-report.html\n" });
    return open(join(cwd, "uieval-report.html"), options);
  }
  return { open, report };
}

function actionsOn(page) {
  const shown = (selector) =>
    page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent.trim()));
  return {
    shown,
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** Clicks the first element that shows and has this text. */
    choose: (selector, text = "") =>
      page.$$eval(
        selector,
        (all, text) => all.find((one) => one.checkVisibility() && one.textContent.includes(text)).click(),
        text,
      ),
    /** Puts this in the filter of the table that shows, and gives the ids of its rows. */
    async filter(text) {
      await page.$$eval(".items input", (all) => {
        const input = all.find((one) => one.checkVisibility());
        input.focus();
        input.select();
      });
      await page.keyboard.sendCharacter(text);
      return shown(".items .id");
    },
    /** The width in pixels of each picture that shows. */
    pictures: (selector) =>
      page.$$eval(
        `${selector} img`,
        (all) =>
          Promise.all(
            all.filter((one) => one.checkVisibility()).map((one) => one.decode().then(() => one.naturalWidth)),
          ),
      ),
    boxOf: (selector) => page.$eval(selector, (one) => one.getBoundingClientRect().toJSON()),
  };
}
