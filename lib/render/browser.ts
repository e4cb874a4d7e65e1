import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { type Browser as Driver, type CDPSession, launch } from "puppeteer-core";
import { cacheDir } from "../base/cache-dir.ts";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { fromProc } from "../base/processes.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { shippedDir } from "../packaging/shipped-dir.ts";
import { type FontSet, LIMITS } from "./settings.ts";

/** No name resolves, addresses included, and what needs no name must go through a proxy that has one. */
const NO_NETWORK = [
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--proxy-server=http://proxy.invalid:1",
  "--proxy-bypass-list=<-loopback>",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
  "--disable-component-update",
];
const REPEATABLE = [
  "--disable-gpu",
  "--enable-unsafe-swiftshader",
  "--disable-partial-raster",
  "--disable-checker-imaging",
  "--force-color-profile=srgb",
  "--lang=en-US",
  "--blink-settings=lazyLoadEnabled=false,imageAnimationPolicy=2",
];
/** The published scripts leave these to the machine, as `--fonts system` does. */
const SAME_ON_EVERY_MACHINE = ["--disable-lcd-text", "--disable-skia-runtime-opts", "--font-render-hinting=none"];
/** A tab keeps one process for all its pages and their frames, and with it the libraries that it has compiled. */
const ONE_PROCESS_A_TAB = [
  "--disable-site-isolation-trials",
  "--disable-features=BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess," +
  "OriginKeyedProcessesByDefault,PaintHolding",
];

/** Nobody sees the window, so its address bar needs no pages of its own. */
const UNSEEN = [
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI",
  "--no-startup-window",
];

export interface LaunchOptions {
  fonts?: FontSet;
  reporter?: Reporter;
}

/**
 * Starts a headless browser with a throwaway profile and no network. It is driven over a pipe, so it opens no port and
 * ends with this process. The caller closes it.
 */
export async function launchBrowser(path: string, { fonts, reporter = SILENT }: LaunchOptions = {}): Promise<Driver> {
  const isBundled = fonts === "bundled";
  // The user's keys are none of the browser's business.
  const inherited = Object.entries(process.env).filter(([name]) => !/KEY|TOKEN|SECRET/i.test(name));
  const start = (args: string[]) =>
    launch({
      executablePath: path,
      pipe: true,
      args: [
        ...NO_NETWORK,
        ...REPEATABLE,
        ...isBundled ? SAME_ON_EVERY_MACHINE : [],
        ...ONE_PROCESS_A_TAB,
        `--js-flags=--max-old-space-size=${LIMITS.heapMb}`,
        ...UNSEEN,
        ...args,
      ],
      ignoreDefaultArgs: ["--disable-popup-blocking", "--disable-ipc-flooding-protection"],
      env: {
        ...Object.fromEntries(inherited),
        ...isBundled &&
          {
            FONTCONFIG_FILE: join(shippedDir("web"), "fonts/fonts.conf"),
            XDG_CACHE_HOME: cacheDir(),
            LC_ALL: "C.UTF-8",
            LANGUAGE: "en_US",
          },
        TZ: "UTC",
      },
      waitForInitialPage: false,
      timeout: 120_000,
      protocolTimeout: 0,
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
    if (cause instanceof ValidationError) throw cause;
    const reason = reasonOf(cause).trim().split("\n")[0];
    throw new ValidationError(`cannot start the browser ${path}: ${reason}. Name another with --browser`, { cause });
  }
}

/** How a browser came to an end. A `page` is a tab's process that crashed by itself, as it does when its heap is full. */
export type Death = { of: "page" | "browser"; reason: string };

/** One running browser, spoken to in the DevTools protocol: Puppeteer's pages would cost more than most renders. */
export class Browser {
  readonly version: string;
  readonly #driver: Driver;
  readonly #root: CDPSession;
  death?: Death;
  onDeath?: () => void;

  static async start(path: string, options: LaunchOptions): Promise<Browser> {
    const driver = await launchBrowser(path, options);
    return new Browser(driver, await driver.target().createCDPSession(), await driver.version());
  }

  private constructor(driver: Driver, root: CDPSession, version: string) {
    [this.#driver, this.#root, this.version] = [driver, root, version];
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

  /** A tab with storage and a process of its own, in en-US and UTC. */
  async newTab(): Promise<CDPSession> {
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
    try {
      process.kill(-this.#driver.process()!.pid!, "SIGKILL");
    } catch { /* It has ended already. */ }
    await this.#driver.close().catch(() => {});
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
