import process from "node:process";
import { type Browser, launch } from "puppeteer-core";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";

const NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-component-update"];
const REPEATABLE_PIXELS = [
  "--disable-gpu",
  "--disable-lcd-text",
  "--disable-partial-raster",
  "--disable-skia-runtime-opts",
  "--font-render-hinting=none",
  "--force-color-profile=srgb",
  "--lang=en-US",
];

/**
 * Starts a headless browser with a throwaway profile and no network. It is driven over a pipe, so it opens no port and
 * ends with this process. The caller closes it.
 */
export async function launchBrowser(path: string, reporter: Reporter = SILENT): Promise<Browser> {
  const start = (args: string[]) =>
    launch({
      executablePath: path,
      pipe: true,
      args: [...NO_NETWORK, ...REPEATABLE_PIXELS, ...args],
      timeout: 120_000,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  try {
    // Chromium's sandbox refuses root, and needs user namespaces, which containers and clusters often withhold.
    if (process.getuid?.() === 0) return await start(["--no-sandbox"]);
    return await start([]).catch(async () => {
      const browser = await start(["--no-sandbox"]);
      reporter.log("warn", "the browser's sandbox does not work on this machine, so it runs without one");
      return browser;
    });
  } catch (cause) {
    const reason = reasonOf(cause).trim().split("\n")[0];
    throw new ValidationError(`cannot start the browser ${path}: ${reason}. Name another with --browser`, { cause });
  }
}
