import { readFileSync } from "node:fs";
import process from "node:process";
import { type Browser as Driver, type CDPSession, connect } from "puppeteer-core";
import { reasonOf } from "../base/errors.ts";
import { emptyOnError } from "../base/processes.ts";
import { RunningTime } from "../base/running-time.ts";
import { BrowserProcess, type Isolation } from "./launch/browser-process.ts";
import type { FontSet } from "./settings.ts";

const START_SECONDS = 120;

/** A script that tests for two aliases in our Fontconfig file. The fallbacks differ, so missing fonts fail it. */
const HAS_BUNDLED_FONTS = `(() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const width = (families) => (pen.font = "40px " + families, pen.measureText("Wide milk, 10").width);
  const [sans, mono] = [width("Inter, serif"), width("'JetBrains Mono', serif")];
  return sans !== mono && sans === width("'SF Pro Display', monospace") && mono === width("Menlo, sans-serif");
})()`;

/** A browser failed to start. The message gives the reason and the browser's last output, if any. */
export class StartError extends Error {
  override name = "StartError";
  /** Whether the process timed out instead of exiting. */
  readonly hasHung: boolean;

  constructor(message: string, hasHung = false) {
    super(message);
    this.hasHung = hasHung;
  }
}

/**
 * Starts a browser without network access and returns Puppeteer's handle, for tests and scripts that open our own
 * pages. The browser runs as the current user, so that it can read that user's files. The caller must close it.
 */
export function launchBrowser(path: string): Promise<Driver> {
  const start = (hasSandbox: boolean) => {
    const child = new BrowserProcess(path, undefined, { hasSandbox, isNobody: false });
    return whenStarted(child, (driver) => Promise.resolve(Object.assign(driver, { close: () => child.end() })));
  };
  return process.getuid?.() === 0 ? start(false) : start(true).catch(() => start(false));
}

/** Connects to a new process and runs `prepare`. On failure, kills the process and rejects with a StartError. */
async function whenStarted<T>(child: BrowserProcess, prepare: (driver: Driver) => Promise<T>): Promise<T> {
  let time: RunningTime | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      time = new RunningTime((elapsedMs) => {
        if (elapsedMs > START_SECONDS * 1000) reject(new StartError(`no response in ${START_SECONDS} s`, true));
      });
      child.ended.then((exitReason) => reject(new Error(exitReason)));
      connect({ transport: child.transport, protocolTimeout: 0 }).then(prepare).then(resolve, reject);
    });
  } catch (error) {
    const failure = error instanceof StartError ? error : new StartError(await child.describeExit() ?? reasonOf(error));
    await child.end();
    throw failure;
  } finally {
    time?.stop();
  }
}

/** Why a browser stopped working. `page` means that a tab's process crashed, as it does when its heap is full. */
export type Crash = { scope: "page" | "browser"; reason: string };

/** A running browser, driven over the DevTools protocol because a Puppeteer page costs more than most renders. */
export class Browser {
  readonly version: string;
  /** Read from the actual command line, since a wrapper script may add `--no-sandbox`. */
  hasSandbox = false;
  readonly #child: BrowserProcess;
  readonly #root: CDPSession;
  /** The tab used for the startup check, which the next call of `newTab` reuses. */
  #firstTab?: CDPSession;
  crash?: Crash;
  onCrash?: () => void;

  /** Starts a browser, and checks that it runs scripts and loads the bundled fonts if those were requested. */
  static async start(path: string, fonts: FontSet | undefined, isolation: Isolation): Promise<Browser> {
    const child = new BrowserProcess(path, fonts, isolation);
    return await whenStarted(child, async (driver) => {
      const browser = new Browser(child, driver, await driver.target().createCDPSession(), await driver.version());
      await new Promise((resolve, reject) => {
        browser.onCrash = () => reject(new Error(browser.crash!.reason));
        browser.#check(fonts, isolation).then(resolve, reject);
      });
      return browser;
    });
  }

  private constructor(child: BrowserProcess, driver: Driver, root: CDPSession, version: string) {
    this.#child = child;
    this.#root = root;
    this.version = version;
    const noteCrash = (scope: Crash["scope"], reason: string) => {
      this.crash ??= { scope, reason };
      this.onCrash?.();
    };
    driver.on("disconnected", () => noteCrash("browser", "the browser disconnected"));
    root.on("Target.targetCrashed", ({ status }) => {
      noteCrash(/crash|oom|abnormal/.test(status) ? "page" : "browser", `the page's process ended (${status})`);
    });
    root.send("Target.setDiscoverTargets", { discover: true }).catch(() => {});
  }

  async #check(fonts: FontSet | undefined, isolation: Isolation): Promise<void> {
    const commandLine = await this.#root.send("Browser.getBrowserCommandLine").catch(() => undefined);
    this.hasSandbox = isolation.hasSandbox && !commandLine?.arguments.includes("--no-sandbox");
    const tab = this.#firstTab = await this.newTab();
    // Only on Linux does the browser take its fonts from fontconfig.
    const needsFonts = fonts === "bundled" && process.platform === "linux";
    if (await evaluate(tab, needsFonts ? HAS_BUNDLED_FONTS : "true")) return;
    throw new StartError(
      "it does not load the bundled fonts. A snap cannot read them, and a wrapper script must pass FONTCONFIG_FILE " +
        "on to the browser. Or use this machine's fonts with --fonts system, if the command has that flag",
    );
  }

  /** Opens a tab with separate storage and a separate process, in the en-US locale and the UTC time zone. */
  async newTab(): Promise<CDPSession> {
    const first = this.#firstTab;
    this.#firstTab = undefined;
    if (first) return first;
    const { browserContextId } = await this.#root.send("Target.createBrowserContext");
    await this.#root.send("Browser.setDownloadBehavior", { behavior: "deny", browserContextId });
    const { targetId } = await this.#root.send("Target.createTarget", {
      url: "about:blank",
      browserContextId,
      newWindow: true,
      width: 200,
      height: 200,
    });
    const { sessionId } = await this.#root.send("Target.attachToTarget", { targetId, flatten: true });
    const tab = this.#root.connection()!.session(sessionId)!;
    await Promise.all([
      tab.send("Emulation.setTimezoneOverride", { timezoneId: "UTC" }),
      tab.send("Emulation.setLocaleOverride", { locale: "en-US" }),
      tab.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      tab.send("Page.enable"),
    ]);
    return tab;
  }

  /** Returns each page process's memory use and the time it has waited for a CPU. Both are zero without `/proc`. */
  async usage(): Promise<{ pid: number; megabytes: number; starvedMs: number }[]> {
    const { processInfo } = await this.#root.send("SystemInfo.getProcessInfo");
    return processInfo.filter(({ type }) => type === "renderer").map(({ id: pid }) => {
      const read = (file: string) => emptyOnError(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
      const megabytes = Number(/^VmRSS:\s*(\d+)/m.exec(read("status"))?.[1] ?? 0) / 1024;
      return { pid, megabytes, starvedMs: Number(read("schedstat").split(" ")[1] ?? 0) / 1e6 };
    });
  }

  /** Kills the browser immediately and removes its profile. */
  async kill(): Promise<void> {
    this.onCrash = undefined;
    await this.#child.end();
  }
}

/** Evaluates an expression in a tab and awaits its value. Throws a ScriptError if the expression throws. */
export async function evaluate(tab: CDPSession, expression: string, contextId?: number): Promise<unknown> {
  const { result, exceptionDetails } = await tab.send("Runtime.evaluate", {
    expression,
    contextId,
    awaitPromise: true,
    returnByValue: true,
  });
  if (!exceptionDetails) return result.value;
  const description = exceptionDetails.exception?.description ?? exceptionDetails.text;
  throw new ScriptError(description.split("\n")[0].slice(0, 300));
}

export class ScriptError extends Error {
  override name = "ScriptError";
}
