// Checks one item: the rules in each viewport, and then the steps.
import { type Layout, scrollableArea } from "../render/choose-window.ts";
import { capture, isInView, isOneColour, type Screenshot } from "../render/capture.ts";
import { BrowserError, CodeError } from "../render/errors.ts";
import { type Attempt, evaluateInPage, type Renderer, type RenderRequest, resizeWindow } from "../render/renderer.ts";
import type { LoadedFiles } from "../render/local-files.ts";
import type { Viewport } from "../render/settings.ts";
import type { Code } from "../render/extract-code.ts";
import { MAY_RUN_CODE, type Stage } from "../render/stage.ts";
import { OpenPage } from "./open-page.ts";
import type { CheckResult, Finding, StepResult } from "./record.ts";
import { DOCUMENT_RULES } from "./rules.ts";
import { runSteps, type StepLog } from "./run-steps.ts";
import type { Step } from "./steps.ts";

/** A screenshot stops at this size, in CSS pixels. The rules cover the whole page. */
const MAX_SCREENSHOT = { width: 4096, height: 16_384 };

/** Hosting services add these paths to a site once it is deployed. */
const ADDED_BY_HOST = /^\/(_vercel|cdn-cgi|\.netlify|__)\//;

export interface Job {
  /** `source` is the reply or file from which `code` was extracted. */
  request: RenderRequest & { code: Code; source: string };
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

export async function checkItem(
  renderer: Renderer,
  input: RenderRequest & { code: string },
  options: Omit<Job, "request">,
): Promise<Checked> {
  const result: Checked = { passed: null, findings: [], steps: options.steps.map(skipped), screenshots: [] };
  let job: Job;
  try {
    job = { ...options, request: { ...input, code: renderer.read(input), source: input.code } };
  } catch (error) {
    if (!(error instanceof CodeError)) throw error;
    return {
      ...result,
      passed: error.code === "unsupported" ? null : false,
      error: error.message,
      error_code: error.code,
    };
  }
  const warnings = new Set<string>();
  const unsupported = new Set<string>();
  const loads = isOnlyStyled(job.request) ? [[...job.viewports]] : job.viewports.map((viewport) => [viewport]);
  const stages = loads.map((sizes) => () => checkViewports(renderer, job, sizes, result));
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

/** Loads the page once, checks it in each of the viewports, and adds the screenshots and findings to `result`. */
async function checkViewports(
  renderer: Renderer,
  job: Job,
  sizes: Viewport[],
  result: Checked,
): Promise<Attempt<object>> {
  const isWhole = isWholeDocument(job.request);
  const rules = job.rules.filter((rule) => isWhole || !DOCUMENT_RULES.includes(rule));
  const timeout = renderer.timeout * sizes.length;
  // A retry in a new browser overwrites these.
  const views = new Map<string, { findings: Omit<Finding, "viewport">[]; screenshot: Screenshot }>();
  let scriptErrors: string[] = [];
  let isInspecting = false;
  const attempt = await renderer.inspect({ ...job.request, window: { viewport: sizes[0] } }, async (stage, layout) => {
    const page = await OpenPage.attach(stage);
    scriptErrors = await page.scriptErrors();
    for (const size of sizes) {
      if (size !== sizes[0]) layout = await resizeWindow(stage, { viewport: size, scale: 1 });
      isInspecting = true;
      const { findings, hasContent, hasPicture } = await page.ask("inspect", rules);
      isInspecting = false;
      const screenshot = await captureWholePage(stage, layout);
      // A picture from another host is drawn as a flat box, which may fill the page.
      if (!hasContent || !hasPicture && await isOneColour(screenshot.png)) {
        if (layout.errors.length > 0) throw new CodeError("runtime", layout.errors[0]);
        throw new CodeError("empty", `the page is blank at ${viewportName(size)}`);
      }
      views.set(viewportName(size), { findings, screenshot });
    }
    return {};
  }, { timeout, signal: job.signal });
  if (isInspecting && attempt.error !== undefined && attempt.error_code === "timeout") {
    throw new BrowserError(`the page loaded, but checking it took over ${timeout} s. Raise --timeout`);
  }
  for (const [viewport, { findings, screenshot }] of views) {
    for (const { rule, severity, ...rest } of findings) result.findings.push({ rule, severity, viewport, ...rest });
    addMessages("script-error", scriptErrors, viewport, job, result);
    addMessages("missing-file", missingFiles(attempt.files), viewport, job, result);
    result.screenshots.push({ ...screenshot, name: viewport, viewport });
  }
  return attempt;
}

async function captureWholePage(stage: Stage, layout: Layout): Promise<Screenshot> {
  const { viewport } = layout.window;
  const area = scrollableArea(layout);
  const width = Math.min(area.width, MAX_SCREENSHOT.width);
  const clip = { ...area, width, height: Math.min(area.height, MAX_SCREENSHOT.height) };
  if (!isInView(clip, viewport)) await evaluateInPage(stage, "__uieval.freeze()");
  return await capture(stage.tab, clip, viewport);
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
  }, { timeout: renderer.timeout, signal: job.signal });
  result.steps = result.steps.map((step, index): StepResult => {
    if (index < log.passed) return { ...step, status: "pass" };
    return index > log.passed ? step : { ...step, status: "fail", message: log.problem ?? attempt.error ?? null };
  });
  result.screenshots.push(...log.screenshots.map((screenshot) => ({ ...screenshot, viewport })));
  addMessages("script-error", log.scriptErrors, viewport, job, result);
  addMessages("missing-file", missingFiles(attempt.files), viewport, job, result);
  return attempt;
}

function skipped({ action, target, value }: Step): StepResult {
  return { action, target: target ?? null, value: value?.toString(), status: "skipped", message: null };
}

function missingFiles(files: LoadedFiles): string[] {
  return Object.keys(files).filter((path) =>
    files[path] === null && /\.(css|m?js)$/i.test(path) && !ADDED_BY_HOST.test(path)
  )
    .sort().map((path) => `${path.slice(1)} is not in the page's folder, or in --assets`);
}

/** Adds the findings of a rule that has no element to point at. */
function addMessages(rule: string, messages: string[], viewport: string, { rules }: Job, { findings }: Checked): void {
  for (const message of rules.includes(rule) ? messages : []) {
    const isSame = (other: Finding) => other.viewport === viewport && other.message === message;
    if (!findings.some(isSame)) {
      findings.push({ rule, severity: "error", viewport, selector: null, box: null, message });
    }
  }
}

/** Whether the author wrote the whole document, and not only a component or a fragment. */
function isWholeDocument({ code, source }: Job["request"]): boolean {
  const opening = /<html[\s>]|<!doctype html/i;
  return code.language === "html" && opening.test(code.text) && opening.test(source);
}

/**
 * Whether a page's layout depends only on its CSS, so that resizing it is the same as loading it again, and faster. A
 * script may read the window's size once, and the browser or the renderer may choose an image by it.
 */
function isOnlyStyled({ code }: Job["request"]): boolean {
  return code.language === "html" && !MAY_RUN_CODE.test(code.text) && !/srcset|<img[^>]*\/\//i.test(code.text);
}
