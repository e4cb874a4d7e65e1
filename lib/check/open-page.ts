// The two ways into a loaded page: the inspector in its isolated world, and our script beside the page's own.
import type { CDPSession } from "puppeteer-core";
import { ValidationError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { evaluate } from "../render/browser.ts";
import { shippedFile } from "../render/libraries.ts";
import { evaluateInPage } from "../render/renderer.ts";
import type { Inspection, Stage } from "../render/stage.ts";
import type { Target } from "./steps.ts";
import type { Finding } from "./record.ts";

const PAGE_SCRIPT = "check/page.js";
const INSPECTOR_SCRIPT = "check/inspector.js";
const WORLD = "uieval-check";
const MAX_SCRIPT_ERRORS = 20;

/** Errors that come from having no network, no permissions and no second window, and one that is harmless. */
const NOT_THE_PAGES_FAULT =
  /Failed to fetch|Network ?Error|NotAllowedError|SecurityError|NotSupportedError|RTCPeerConnection|ResizeObserver loop/i;

type Verdict = { problem?: string };

/** The functions of `page/inspector.ts`. */
interface Inspector {
  inspect(rules: string[]): { findings: Omit<Finding, "viewport">[]; hasContent: boolean; hasPicture: boolean };
  aim(target: Target, mustBeEnabled: boolean): { x: number; y: number } | Required<Verdict>;
  focus(): Verdict;
  beginFill(value: string): Verdict & { needsTyping?: boolean };
  expectation(action: string, target: Target, value: string): Verdict;
}

/** Returns a hash of the scripts that decide the findings. */
export function scriptsHash(): string {
  return sha256([PAGE_SCRIPT, INSPECTOR_SCRIPT].map((path) => sha256(shippedFile(path)!)).join()).slice(0, 12);
}

/** Returns how to set up each tab. That throws a ValidationError if the browser rejects one of the steps' selectors. */
export function inspection(selectors: string[]): Inspection {
  return {
    pageScript: PAGE_SCRIPT,
    async setUp(tab: CDPSession) {
      const findInvalid = `${JSON.stringify(selectors)}.find((selector) => {
        try { document.querySelector(selector); } catch { return true; }
      })`;
      const invalid = await evaluate(tab, findInvalid);
      if (invalid) throw new ValidationError(`a step's target, ${invalid}, is not a CSS selector, text=… or role=…`);
      // The script is sent and compiled once for each tab, and runs only in the pages that are inspected.
      const source = `globalThis.loadInspector = () => { ${shippedFile(INSPECTOR_SCRIPT)}\n};`;
      await tab.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: WORLD });
      await tab.send("Page.setInterceptFileChooserDialog", { enabled: true });
    },
  };
}

export class OpenPage {
  readonly #stage: Stage;
  readonly #contextId: number;

  static async attach(stage: Stage): Promise<OpenPage> {
    const { frameTree } = await stage.tab.send("Page.getFrameTree");
    const world = await stage.tab.send("Page.createIsolatedWorld", { frameId: frameTree.frame.id, worldName: WORLD });
    await evaluate(stage.tab, "loadInspector()", world.executionContextId);
    return new OpenPage(stage, world.executionContextId);
  }

  private constructor(stage: Stage, contextId: number) {
    this.#stage = stage;
    this.#contextId = contextId;
  }

  /** Calls a function of the inspector. If that throws, the failure is ours and not the page's. */
  ask<Name extends keyof Inspector>(name: Name, ...args: Parameters<Inspector[Name]>) {
    const call = `inspector.${name}(...${JSON.stringify(args)})`;
    return evaluate(this.#stage.tab, call, this.#contextId) as Promise<ReturnType<Inspector[Name]>>;
  }

  /** Lets the page react to an action or, if `ms` is given, moves its clock on by that much. */
  async advance(ms?: number): Promise<void> {
    await evaluateInPage(this.#stage, `__check.advance(${ms})`);
  }

  /** Returns the distinct errors that the page's scripts have thrown so far. */
  async scriptErrors(): Promise<string[]> {
    const log = String(await evaluateInPage(this.#stage, "__check.errors()"));
    const messages = log.split("\0").slice(0, -1).filter((message) => !NOT_THE_PAGES_FAULT.test(message))
      .map((message) => message.split("\n")[0].replace(/^Uncaught /, "").slice(0, 300));
    return [...new Set(messages)].slice(0, MAX_SCRIPT_ERRORS);
  }
}
