// Picks a browser that starts, and the strongest isolation with which it starts.
import process from "node:process";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { Browser, StartError } from "../browser.ts";
import { installAdvice, requireBrowsers } from "../find-browser.ts";
import type { FontSet } from "../settings.ts";
import type { Isolation } from "./browser-process.ts";

export interface LaunchOptions {
  /** A path or a command. Default: `UIEVAL_BROWSER`, or else each installed browser in turn. */
  browser?: string;
  fonts?: FontSet;
  env?: NodeJS.ProcessEnv;
  reporter?: Reporter;
}

/** A browser and an isolation level that have started successfully. */
export interface Choice {
  path: string;
  isolation: Isolation;
  /** The warning for the user, if the browser has no sandbox. */
  warning?: string;
}

/** The reporters that have already warned about the sandbox. A command may open several pools. */
const warned = new WeakSet<Reporter>();

/** Starts browsers. Later starts repeat the first one's choice, so they never fall back to weaker isolation. */
export class Launcher {
  choice?: Choice;
  readonly #paths: string[];
  readonly #options: LaunchOptions;

  /** Throws a ValidationError if there is no browser to try. */
  constructor(options: LaunchOptions) {
    this.#paths = requireBrowsers(options.browser, options.env ?? process.env);
    this.#options = options;
  }

  /** Starts a browser. If the first call can start none, it rejects with a ValidationError that has their output. */
  async start(): Promise<Browser> {
    const { fonts, env = process.env, reporter = SILENT } = this.#options;
    if (this.choice) return await Browser.start(this.choice.path, fonts, this.choice.isolation);
    const failures: string[] = [];
    for (const path of this.#paths) {
      try {
        const [browser, choice] = await startIsolated(path, fonts);
        this.choice = choice;
        for (const failure of failures) reporter.log("verbose", failure);
        if (choice.warning && !warned.has(reporter)) {
          warned.add(reporter);
          reporter.log("warn", choice.warning);
        }
        return browser;
      } catch (error) {
        if (error instanceof ValidationError) throw error;
        failures.push(`cannot start the browser ${path}: ${reasonOf(error)}`);
      }
    }
    throw new ValidationError(`${failures.join("\n")}\n${installAdvice(env)}`);
  }
}

/** Tries each isolation level. The sandbox refuses root and needs user namespaces, which containers often deny. */
async function startIsolated(path: string, fonts?: FontSet): Promise<[Browser, Choice]> {
  const isRoot = process.getuid?.() === 0;
  const isolations: Isolation[] = [
    { hasSandbox: true, isNobody: isRoot },
    { hasSandbox: false, isNobody: isRoot },
    ...isRoot ? [{ hasSandbox: false, isNobody: false }] : [],
  ];
  let failure: unknown;
  for (const isolation of isolations) {
    try {
      const browser = await Browser.start(path, fonts, isolation);
      return [browser, { path, isolation, warning: warningFor(browser, isolation, isRoot, failure) }];
    } catch (error) {
      if (error instanceof ValidationError || error instanceof StartError && error.hasHung) throw error;
      failure = error;
    }
  }
  throw failure;
}

function warningFor(browser: Browser, isolation: Isolation, isRoot: boolean, failure: unknown): string | undefined {
  if (browser.hasSandbox) return undefined;
  if (isolation.hasSandbox) return "the browser runs without its sandbox: its wrapper script turns the sandbox off";
  if (!isRoot || isolation.isNobody) {
    const user = isRoot ? ", as the user nobody" : "";
    return `the browser runs without its sandbox${user}: this machine does not allow one`;
  }
  const cannotSwitch = ["EINVAL", "EPERM"].includes(errorCode(failure) ?? "");
  const reason = cannotSwitch
    ? "this process may not change to another user"
    : `it does not start as the user nobody (${reasonOf(failure).replace(/\s*\n\s*/g, " ")})`;
  return `the browser runs as root and without its sandbox: ${reason}`;
}
