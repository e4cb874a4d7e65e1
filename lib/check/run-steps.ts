// Operates a page with real input events, as a person would.
import type { CDPSession } from "puppeteer-core";
import { CdpKeyboard } from "puppeteer-core/internal/cdp/Input.js";
import { captureWindow, type Screenshot } from "../render/capture.ts";
import { evaluateInPage } from "../render/renderer.ts";
import type { Stage } from "../render/stage.ts";
import { OpenPage } from "./open-page.ts";
import { parseKeys, parseTarget, type Step } from "./steps.ts";

/** A longer text is pasted, not typed key by key. */
const MAX_TYPED_CHARS = 200;

/** What the steps have done so far. It is filled in as they go, so that it survives a page that hangs. */
export interface StepLog {
  /** How many steps passed. */
  passed: number;
  /** Why the next step failed. */
  problem?: string;
  screenshots: (Screenshot & { name: string; step: number })[];
  scriptErrors: string[];
}

/** Runs steps on a loaded page until one fails. */
export async function runSteps(stage: Stage, steps: Step[], log: StepLog): Promise<void> {
  const { tab } = stage;
  stage.wasOperated = true;
  const page = await OpenPage.attach(stage);
  await evaluateInPage(stage, "__check.beginSteps()");
  for (const [index, step] of steps.entries()) {
    log.problem = await perform(step, page, tab);
    log.scriptErrors = await page.scriptErrors();
    if (log.problem || step.action === "checkpoint") {
      const name = log.problem ? "failure" : `${step.value}`;
      log.screenshots.push({ ...await captureWindow(tab), name, step: index });
    }
    if (log.problem) break;
    log.passed++;
  }
}

/** Does one step. Returns why it failed, or undefined if it passed. */
async function perform(step: Step, page: OpenPage, tab: CDPSession): Promise<string | undefined> {
  const { action } = step;
  const value = `${step.value}`;
  const target = step.target === undefined ? undefined : parseTarget(step.target);
  if (action === "checkpoint") return;
  if (action === "wait") return void await page.advance(Number(value));
  if (action.startsWith("expect_")) return (await page.ask("expectation", action, target!, value)).problem;

  const point = target && await page.ask("aim", target, action !== "hover");
  if (point && "problem" in point) return point.problem;
  // Puppeteer declares this class's argument with its own copy of the session's type.
  const keyboard = new CdpKeyboard(tab as never);
  if (action === "press") {
    const problem = target && (await page.ask("focus")).problem;
    if (problem) return problem;
    const keys = parseKeys(value);
    for (const key of keys) await keyboard.down(key);
    for (const key of keys.reverse()) await keyboard.up(key);
  } else if (action === "fill") {
    const { problem, needsTyping } = await page.ask("beginFill", value);
    if (problem) return problem;
    if (needsTyping) await typeText(keyboard, value);
  } else {
    await tab.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point! });
    if (action === "click") {
      // The target moves if what the pointer has just left was holding something open.
      const again = await page.ask("aim", target!, true);
      const { x, y } = "problem" in again ? point! : again;
      await tab.send("Input.dispatchMouseEvent", { type: "mouseMoved", x, y });
      for (const type of ["mousePressed", "mouseReleased"] as const) {
        await tab.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
      }
    }
  }
  await page.advance();
}

/** Replaces the selected text. A line break is pasted, since the Enter key might submit a form. */
function typeText(keyboard: CdpKeyboard, text: string): Promise<void> {
  if (text === "") return keyboard.press("Delete");
  return text.length > MAX_TYPED_CHARS || /[\r\n]/.test(text) ? keyboard.sendCharacter(text) : keyboard.type(text);
}
