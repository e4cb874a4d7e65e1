import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { findBrowsers, installAdvice } from "./find-browser.ts";

test("browsers are found on PATH and in each tool's folder, the newest first and each once", () => {
  const home = scratch();
  const testing = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";
  const programs = [
    "bin/chromium-browser",
    "bin/google-chrome",
    `Applications/${testing}`,
    `puppeteer/chrome/mac_arm-150.0/chrome-mac-arm64/${testing}`,
    "playwright/chromium-1200/chrome-linux/chrome",
    "playwright/chromium-999/chrome-linux/chrome",
    "Library/Caches/ms-playwright/chromium-1/chrome-mac/Chromium.app/Contents/MacOS/Chromium",
  ].map((path) => join(home, path));
  for (const path of programs) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "", { mode: 0o755 });
  }
  symlinkSync(programs[1], join(home, "bin/google-chrome-stable"));
  const found = findBrowsers({
    HOME: home,
    PATH: join(home, "bin"),
    PUPPETEER_CACHE_DIR: join(home, "puppeteer"),
    PLAYWRIGHT_BROWSERS_PATH: join(home, "playwright"),
  });
  expect(found.filter((path) => path.startsWith(home))).toEqual(programs);
});

test.skipIf(process.platform !== "linux")(
  "the advice avoids Ubuntu's snap, and an installer that needs Node 22",
  () => {
    expect(installAdvice({}, "ID=ubuntu\nID_LIKE=debian\n")).toContain("install ./google-chrome-stable");
    expect(installAdvice({}, "ID=debian\n")).toMatch(/apt-get install chromium.*@puppeteer\/browsers@2 /);
  },
);
