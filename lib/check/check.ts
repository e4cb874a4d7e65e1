import { join, resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { removeFile, writeAtomic } from "../base/files.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { safeName } from "../base/safe-name.ts";
import { sha256 } from "../base/sha256.ts";
import type { CodeInputOptions } from "../inputs/code-inputs.ts";
import { checkRenderOptions, type RenderOptions, type Viewport } from "../render/settings.ts";
import { itemName } from "../run/gaps.ts";
import { listName } from "../run/identity.ts";
import { Journal } from "../run/journal.ts";
import { type Shard, takeShard, WHOLE_RUN } from "../run/shard.ts";
import { forEachConcurrently, type StopOptions, stopping } from "../run/stop.ts";
import { freshRunName } from "../store/writer.ts";
import type { Checked } from "./check-item.ts";
import type { ItemOptions, ListedItem, Source, Sources } from "./items.ts";
import { CHECK_RUN, type CheckRecord, type CheckResult } from "./record.ts";
import { axeFacts, chooseRules } from "./rules.ts";
import { type CheckSummary, type LoadedCheck, summariseCheck, toItem } from "./summary.ts";

const DEFAULT_VIEWPORTS = [{ width: 1280, height: 720 }, { width: 375, height: 667 }];
/** How many finished results may wait for a slow item before them. */
const MAX_WAITING_RESULTS = 200;
/** A longer value in a row is probably an encoded file, and is not stored. */
const MAX_TASK_CHARS = 200_000;

/** Options for {@link check}. */
export interface CheckOptions
  extends
    ItemOptions,
    StopOptions,
    Omit<CodeInputOptions, "reporter">,
    Pick<RenderOptions, "assets" | "packages" | "preflight" | "timeout" | "fonts" | "browser"> {
  /** The folder in which the run is recorded. @default ".uieval/store" */
  store?: string;
  /** The run's name. A run that has this name is replaced. @default a new name */
  run?: string;
  /** The folder for the screenshots. @default "uieval-results/RUN/check" */
  out?: string;
  /** The window sizes. Steps run in the first. @default a row's `viewport`, or else 1280x720 and 375x667 */
  viewports?: readonly Viewport[];
  /** The rules to apply, such as `["overflow", "axe"]`, or to leave out, such as `["-axe:color-contrast"]`. @default all */
  rules?: string | readonly string[];
  /** Check only this part of the items. It needs `run`. */
  shard?: Shard;
  /** The maximum number of browsers. @default one per usable core and gigabyte of memory, at most 8 */
  workers?: number;
  /** Receives each result, in the order of the input. */
  onResult?(result: CheckResult): unknown;
  reporter?: Reporter;
}

/**
 * Checks pages for accessibility, layout and script errors, runs their steps, and records the run. An input is a path,
 * as for `uieval check`, or an item's code. A page that fails is a result, and throws nothing.
 *
 * @throws {ValidationError} If an input, an option or a step is invalid, or no browser can be started.
 * @example
 * ```ts
 * import { check } from "uieval";
 *
 * const findings = [];
 * const { pass_rate } = await check([{ id: "hello", code: "<button onclick='this.remove()'>Close</button>" }], {
 *   steps: [{ action: "click", target: "text=Close" }, { action: "expect_hidden", target: "button" }],
 *   onResult: (result) => findings.push(...result.findings),
 * });
 * ```
 */
export async function check(
  inputs: readonly string[] | readonly { id: string; code: string }[],
  options: CheckOptions = {},
): Promise<CheckSummary> {
  const { openSources } = await import("./items.ts");
  const paths = inputs.filter((input) => typeof input === "string");
  const codes = inputs.filter((input) => typeof input !== "string");
  const sources = paths.length > 0 ? await openSources(paths, { reporter: SILENT, ...options }) : () => codes;
  return summariseCheck(await checkSources(sources, options));
}

/** Checks the sources' items, and returns this shard's part of the run. `about` describes where they came from. */
export async function checkSources(
  sources: Sources,
  options: CheckOptions,
  about: { settings?: Record<string, unknown>; caveats?: string[] } = {},
): Promise<LoadedCheck> {
  // These load Puppeteer, which is large, so importing the library does not load them.
  const { listItems } = await import("./items.ts");
  const { parseTarget } = await import("./steps.ts");
  const { checkItem, viewportName } = await import("./check-item.ts");
  const { inspection, scriptsHash } = await import("./open-page.ts");
  const { OutputFolder } = await import("../render/output-folder.ts");
  const { Renderer } = await import("../render/renderer.ts");

  const { store = ".uieval/store", run = freshRunName("check"), shard = WHOLE_RUN, reporter = SILENT } = options;
  if (shard.count > 1 && options.run === undefined) {
    throw new ValidationError("--shard needs --run, to join the shards");
  }
  const viewports = options.viewports &&
    [...new Map(options.viewports.map((size) => [viewportName(size), size])).values()];
  if (viewports?.length === 0) throw new ValidationError("viewports: expected at least one");
  for (const viewport of viewports ?? []) checkRenderOptions({ viewport });
  const rules = chooseRules(options.rules);
  const chosen = options.rules === undefined ? {} : { rules };
  const { items, sha256: inputsHash, caveats } = await listItems(sources, options);
  caveats.push(...about.caveats ?? []);
  const shardItems = takeShard(items, shard);
  const targets = new Set(items.flatMap(({ steps }) => steps.flatMap(({ target }) => target ?? [])));
  const selectors = [...targets].flatMap((target) => parseTarget(target).css ?? []);

  const out = resolve(options.out ?? join("uieval-results", safeName(run), "check"));
  const folder = await OutputFolder.open(out, []);
  // Every shard names all the items, so that two ids that differ only in letter case never share a file.
  const stems = items.map(({ id }) => folder.claim(id).replace(/\.png$/, ""));
  const { assets, packages, preflight, timeout, fonts, browser, workers } = options;
  const renderOptions = { assets, packages, preflight, timeout, fonts, browser, workers, reporter };
  const renderer = await Renderer.open(renderOptions, inspection(selectors));
  const stop = stopping(options);
  const finished = new Set<ListedItem>();
  const results: LoadedCheck["items"] = [];
  const delivering: Promise<unknown>[] = [];
  let journal: Journal<CheckRecord> | undefined;
  const progress = reporter.progress("Checking", shardItems.length);

  async function checkAndRecord(index: number, source: Source): Promise<CheckResult> {
    const item = items[index];
    const { id, repeat, steps, task } = item;
    const input = source.error === undefined ? source : undefined;
    const rowViewport = input?.window?.viewport;
    const sizes = viewports ?? (rowViewport ? [rowViewport] : DEFAULT_VIEWPORTS);
    const checked: Checked = input
      ? await checkItem(renderer, input, { viewports: sizes, rules, steps, signal: stop.deadline })
      : { passed: null, findings: [], steps: [], screenshots: [], error: source.error };
    const screenshots = await saveScreenshots(stems[index], checked.screenshots, sizes.map(viewportName));
    const meta = (input?.fields ?? task?.fields) && { ...input?.fields, ...task?.fields };
    const result = { id, repeat, ...checked, screenshots, file: input?.path && resolve(input.path), meta };
    journal!.append({
      ...result,
      ...chosen,
      code_sha256: input && sha256(input.code),
      code: input?.path ? undefined : input?.code,
      task: storable({ ...input?.values, ...task?.values }),
    });
    finished.add(item);
    results[index] = toItem({ ...result, ...chosen });
    progress.advance();
    return result;
  }

  async function* shardSources() {
    let index = 0;
    for await (const source of sources()) {
      const isListed = index < items.length && (source.id === null || source.id === items[index].id);
      if (!isListed) throw new ValidationError("the input changed while it was being checked");
      if (index % shard.count === shard.index && !source.isPending) yield { index, source };
      index++;
    }
  }

  try {
    const settings = {
      ...about.settings,
      viewports: viewports?.map(viewportName) ?? null,
      rules: chosen.rules ?? "all",
      axe: axeFacts().version,
      checker: scriptsHash(),
      render: renderer.settings,
      inputs_sha256: inputsHash,
    };
    const listing = { shard, items: shardItems, list: listName(items), settings, caveats };
    journal = new Journal(CHECK_RUN, store, run, listing);
    await forEachConcurrently(shardSources(), async ({ index, source }) => {
      const checking = checkAndRecord(index, source);
      const delivered = Promise.allSettled([checking, delivering.at(-1)]).then(async ([result, previous]) => {
        if (previous.status === "rejected") throw previous.reason;
        if (result.status === "fulfilled") await options.onResult?.(result.value);
      });
      delivered.catch(() => {});
      if (delivering.push(delivered) > MAX_WAITING_RESULTS) await delivering.shift();
      await checking;
    }, { limit: renderer.concurrency, signal: stop.signal });
  } finally {
    progress.finish();
    stop.release();
    journal?.close();
    await renderer.close();
    await Promise.all(delivering);
  }
  const gaps = { shards: [], items: shardItems.filter((item) => !finished.has(item)).map(itemName) };
  const checkedItems = Object.values(results);
  return { kind: "check", name: run, items: checkedItems, gaps, updated: null, runRecords: [], caveats };
}

/** Writes an item's screenshots. A viewport that now has none loses its old file, which would be taken for the page. */
async function saveScreenshots(
  stem: string,
  screenshots: Checked["screenshots"],
  viewports: string[],
): Promise<CheckResult["screenshots"]> {
  const pathFor = (name: string) => `${stem}~${safeName(name)}.png`;
  for (const viewport of viewports) {
    if (!screenshots.some(({ name }) => name === viewport)) await removeFile(pathFor(viewport));
  }
  return await Promise.all(screenshots.map(async ({ png, name, viewport, step, width, height }) => {
    const path = pathFor(step === undefined ? name : `step${step + 1}-${name}`);
    await writeAtomic(path, png);
    return { name, viewport, step, path, sha256: sha256(png), width, height };
  }));
}

/** Returns the values of a row that JSON can hold, without its files. Returns undefined if there are none. */
function storable(values: Record<string, unknown>): Record<string, unknown> | undefined {
  const json = JSON.stringify(values, function (key, value) {
    if (this[key] instanceof Uint8Array || typeof value === "string" && value.length > MAX_TASK_CHARS) return undefined;
    return typeof value === "bigint" ? Number(value) : value;
  });
  return json === "{}" ? undefined : JSON.parse(json);
}
