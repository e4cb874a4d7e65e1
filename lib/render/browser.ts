import { readFileSync } from "node:fs";
import process from "node:process";
import { type Browser as Driver, type CDPSession, connect } from "puppeteer-core";
import { reasonOf } from "../base/errors.ts";
import { fromProc } from "../base/processes.ts";
import { RunningTime } from "../base/running-time.ts";
import { BrowserProcess, type Isolation } from "./launch/browser-process.ts";
import type { FontSet } from "./settings.ts";

const START_SECONDS = 120;

/** Only our font settings make these pairs of families the same font. Each has another fallback, in case it is absent. */
const HAS_BUNDLED_FONTS = `(() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const width = (families) => (pen.font = "40px " + families, pen.measureText("Wide milk, 10").width);
  const [sans, mono] = [width("Inter, serif"), width("'JetBrains Mono', serif")];
  return sans !== mono && sans === width("'SF Pro Display', monospace") && mono === width("Menlo, sans-serif");
})()`;

/** A browser did not start. The message says why, with its last words if it has any. */
export class StartError extends Error {
  override name = "StartError";
  /** Whether it neither started nor ended. */
  readonly hasHung: boolean;

  constructor(message: string, hasHung = false) {
    super(message);
    this.hasHung = hasHung;
  }
}

/**
 * Puppeteer's own handle on a browser with no network, for tests and scripts that open our own pages. It runs as the
 * caller, so that it can read the caller's files. The caller closes it.
 */
export function launchBrowser(path: string): Promise<Driver> {
  const start = (hasSandbox: boolean) => {
    const child = new BrowserProcess(path, undefined, { hasSandbox, isNobody: false });
    return whenStarted(child, (driver) => Promise.resolve(Object.assign(driver, { close: () => child.end() })));
  };
  return process.getuid?.() === 0 ? start(false) : start(true).catch(() => start(false));
}

/** Connects to a new process and prepares it. If that fails, the process is ended and this rejects with a StartError. */
async function whenStarted<T>(child: BrowserProcess, prepare: (driver: Driver) => Promise<T>): Promise<T> {
  let time: RunningTime | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      time = new RunningTime((elapsedMs) => {
        if (elapsedMs > START_SECONDS * 1000) reject(new StartError(`it gave no answer in ${START_SECONDS} s`, true));
      });
      child.ended.then((ending) => reject(new Error(ending)));
      connect({ transport: child.transport, protocolTimeout: 0 }).then(prepare).then(resolve, reject);
    });
  } catch (error) {
    const failure = error instanceof StartError ? error : new StartError(await child.lastWords() ?? reasonOf(error));
    await child.end();
    throw failure;
  } finally {
    time?.stop();
  }
}

/** How a browser came to an end. A `page` is a tab's process that crashed by itself, as it does when its heap is full. */
export type Death = { of: "page" | "browser"; reason: string };

/** One running browser, spoken to in the DevTools protocol: Puppeteer's pages would cost more than most renders. */
export class Browser {
  readonly version: string;
  /** As its command line shows: a script that starts it may add flags of its own. */
  hasSandbox = false;
  readonly #child: BrowserProcess;
  readonly #root: CDPSession;
  /** The tab in which it was checked, which the first caller of `newTab` gets. */
  #firstTab?: CDPSession;
  death?: Death;
  onDeath?: () => void;

  /** Resolves once it has run a script in a tab, and has been seen to have the bundled fonts if it should. */
  static async start(path: string, fonts: FontSet | undefined, isolation: Isolation): Promise<Browser> {
    const child = new BrowserProcess(path, fonts, isolation);
    return await whenStarted(child, async (driver) => {
      const browser = new Browser(child, driver, await driver.target().createCDPSession(), await driver.version());
      await new Promise((resolve, reject) => {
        browser.onDeath = () => reject(new Error(browser.death!.reason));
        browser.#check(fonts, isolation).then(resolve, reject);
      });
      return browser;
    });
  }

  private constructor(child: BrowserProcess, driver: Driver, root: CDPSession, version: string) {
    [this.#child, this.#root, this.version] = [child, root, version];
    const die = (death: Death) => {
      this.death ??= death;
      this.onDeath?.();
    };
    driver.on("disconnected", () => die({ of: "browser", reason: "the browser has gone" }));
    root.on(
      "Target.targetCrashed",
      ({ status }) =>
        die({
          of: /crash|oom|abnormal/.test(status) ? "page" : "browser",
          reason: `its page's process ended (${status})`,
        }),
    );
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
      "it does not load the bundled fonts, so it would draw other ones. A snap can't read them, and a script that " +
        "starts the browser must pass FONTCONFIG_FILE on. Where a command has it, --fonts system takes the machine's",
    );
  }

  /** A tab with storage and a process of its own, in en-US and UTC. */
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

  /** For each page's process, the megabytes that it holds and how long it has waited for a core. Zeros without `/proc`. */
  async usage(): Promise<{ pid: number; megabytes: number; starvedMs: number }[]> {
    const { processInfo } = await this.#root.send("SystemInfo.getProcessInfo");
    return processInfo.filter(({ type }) => type === "renderer").map(({ id: pid }) => {
      const read = (file: string) => fromProc(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
      const megabytes = Number(/^VmRSS:\s*(\d+)/m.exec(read("status"))?.[1] ?? 0) / 1024;
      return { pid, megabytes, starvedMs: Number(read("schedstat").split(" ")[1] ?? 0) / 1e6 };
    });
  }

  /** Ends it at once, whatever it is doing, and removes its profile. */
  async kill(): Promise<void> {
    this.onDeath = undefined;
    await this.#child.end();
  }
}

/** The value of an expression in a tab, once it has settled. What the expression throws is thrown as a `ScriptError`. */
export async function evaluate(tab: CDPSession, expression: string, contextId?: number): Promise<unknown> {
  const { result, exceptionDetails } = await tab.send("Runtime.evaluate", {
    expression,
    contextId,
    awaitPromise: true,
    returnByValue: true,
  });
  if (!exceptionDetails) return result.value;
  throw new ScriptError(
    (exceptionDetails.exception?.description ?? exceptionDetails.text).split("\n")[0].slice(0, 300),
  );
}

export class ScriptError extends Error {
  override name = "ScriptError";
}
