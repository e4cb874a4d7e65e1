// Checks one item: the rules in each viewport, and then the steps.
import { scrollableArea } from "../render/choose-window.ts";
import { capture, isInView, type Screenshot } from "../render/capture.ts";
import { BrowserError, CodeError } from "../render/errors.ts";
import { type Attempt, evaluateInPage, type Renderer, type RenderRequest } from "../render/renderer.ts";
import type { Viewport } from "../render/settings.ts";
import { OpenPage } from "./open-page.ts";
import type { CheckResult, Finding, StepResult } from "./record.ts";
import { DOCUMENT_RULES } from "./rules.ts";
import { runSteps, type StepLog } from "./run-steps.ts";
import type { Step } from "./steps.ts";

/** A screenshot stops at this size, in CSS pixels. The rules cover the whole page. */
const MAX_SCREENSHOT = { width: 4096, height: 16_384 };

export interface Job {
  request: RenderRequest & { code: string };
  viewports: readonly Viewport[];
  rules: string[];
  steps: Step[];
  signal: AbortSignal;
}

/** An item's result, with its screenshots not yet saved. */
export type Checked = Omit<CheckResult, "id" | "screenshots"> & {
  screenshots: (Screenshot & { name: string; viewport: string; step?: number })[];
};

export const viewportName = ({ width, height }: Viewport) => `${width}x${height}`;

export async function checkItem(renderer: Renderer, job: Job): Promise<Checked> {
  const result: Checked = { passed: null, findings: [], steps: job.steps.map(skipped), screenshots: [] };
  const warnings = new Set<string>();
  const unsupported = new Set<string>();
  const stages = job.viewports.map((viewport) => () => checkViewport(renderer, job, viewport, result));
  if (job.steps.length > 0) stages.push(() => checkSteps(renderer, job, result));
  try {
    for (const stage of stages) {
      const attempt = await stage();
      for (const warning of attempt.warnings) warnings.add(warning);
      for (const library of attempt.unsupported) unsupported.add(library);
      if (attempt.error === undefined) continue;
      Object.assign(result, { error: attempt.error, error_code: attempt.error_code });
      break;
    }
  } catch (error) {
    if (error instanceof BrowserError) return { ...result, error: error.message };
    throw error;
  }
  if (warnings.size > 0) result.warnings = [...warnings];
  if (unsupported.size > 0) result.unsupported = [...unsupported];
  const passed = result.error === undefined && result.findings.every(({ severity }) => severity !== "error") &&
    result.steps.every(({ status }) => status === "pass");
  if (result.error_code === "unsupported") return result;
  if (passed || unsupported.size === 0) return { ...result, passed };
  // Any defect may come from the missing library, so none counts against the code.
  const error = `the page has defects, but it needs ${[...unsupported].join(", ")}, which uieval does not ship`;
  return { ...result, error, error_code: "unsupported" };
}

/** Loads the page in one viewport, and adds its screenshot and findings to `result`. */
async function checkViewport(renderer: Renderer, job: Job, size: Viewport, result: Checked): Promise<Attempt<object>> {
  const viewport = viewportName(size);
  let isInspecting = false;
  const attempt = await renderer.inspect({ ...job.request, window: { viewport: size } }, async (stage, layout) => {
    const area = scrollableArea(layout);
    const clip = {
      ...area,
      width: Math.min(area.width, MAX_SCREENSHOT.width),
      height: Math.min(area.height, MAX_SCREENSHOT.height),
    };
    isInspecting = true;
    const page = await OpenPage.attach(stage);
    const rules = isWholeDocument(renderer, job.request)
      ? job.rules
      : job.rules.filter((rule) => !DOCUMENT_RULES.includes(rule));
    const scriptErrors = await page.scriptErrors();
    const { findings, hasContent } = await page.ask("inspect", rules);
    isInspecting = false;
    if (!isInView(clip, size)) await evaluateInPage(stage, "__uieval.freeze()");
    const screenshot = await capture(stage.tab, clip, size);
    if (!hasContent || await isOneColour(screenshot.png)) {
      if (layout.errors.length > 0) throw new CodeError("runtime", layout.errors[0]);
      throw new CodeError("empty", `the page is blank at ${viewport}`);
    }
    return { findings, scriptErrors, screenshot };
  }, job.signal);
  if (attempt.error === undefined) {
    result.findings.push(
      ...attempt.findings.map(({ rule, severity, ...rest }) => ({ rule, severity, viewport, ...rest })),
    );
    addScriptErrors(attempt.scriptErrors, viewport, job, result);
    result.screenshots.push({ ...attempt.screenshot, name: viewport, viewport });
  } else if (isInspecting && attempt.error_code === "timeout") {
    throw new BrowserError(`the page loaded, but checking it took over ${renderer.timeout} s. Raise --timeout`);
  }
  return attempt;
}

/** Loads the page again in the first viewport, runs the steps, and adds what happened to `result`. */
async function checkSteps(renderer: Renderer, job: Job, result: Checked): Promise<Attempt<object>> {
  const [size] = job.viewports;
  const viewport = viewportName(size);
  const newLog = (): StepLog => ({ passed: 0, screenshots: [], scriptErrors: [] });
  let log = newLog();
  const attempt = await renderer.inspect({ ...job.request, window: { viewport: size } }, async (stage) => {
    await runSteps(stage, job.steps, log = newLog());
    return {};
  }, job.signal);
  result.steps = result.steps.map((step, index): StepResult => {
    if (index < log.passed) return { ...step, status: "pass" };
    return index > log.passed ? step : { ...step, status: "fail", message: log.problem ?? attempt.error ?? null };
  });
  result.screenshots.push(...log.screenshots.map((screenshot) => ({ ...screenshot, viewport })));
  addScriptErrors(log.scriptErrors, viewport, job, result);
  return attempt;
}

function skipped({ action, target, value }: Step): StepResult {
  return { action, target: target ?? null, value: value?.toString(), status: "skipped", message: null };
}

function addScriptErrors(messages: string[], viewport: string, { rules }: Job, { findings }: Checked): void {
  const rule = "script-error";
  for (const message of rules.includes(rule) ? messages : []) {
    const isSame = (other: Finding) => other.viewport === viewport && other.message === message;
    if (!findings.some(isSame)) {
      findings.push({ rule, severity: "error", viewport, selector: null, box: null, message });
    }
  }
}

/** Whether the author wrote the whole document, and not only a component or a fragment. */
function isWholeDocument(renderer: Renderer, request: Job["request"]): boolean {
  const code = renderer.read(request);
  const opening = /<html[\s>]|<!doctype html/i;
  return code.language === "html" && opening.test(code.text) && opening.test(request.code);
}

async function isOneColour(png: Uint8Array): Promise<boolean> {
  const { default: sharp } = await import("sharp");
  const { data, info } = await sharp(png, { limitInputPixels: false }).raw().toBuffer({ resolveWithObject: true });
  // Every pixel equals the next one.
  return data.subarray(info.channels).equals(data.subarray(0, -info.channels));
}
