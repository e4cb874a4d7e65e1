import { SILENT } from "../../base/reporter.ts";
import { freshRunName } from "../../store/writer.ts";
import type { Plan } from "../plan.ts";
import type { JudgeResult } from "../result.ts";
import { RunLog } from "../run-log.ts";
import { keyOf, type Task } from "../task.ts";
import { Books } from "./books.ts";
import { byKey, type Contents, keyOfCall } from "./contents.ts";
import { type ManifestOptions, resumableManifest } from "./locate-manifest.ts";
import type { Lock } from "./lock.ts";
import { MANIFEST_VERSION } from "./manifest.ts";
import type { Item } from "./split-jobs.ts";

export interface RecordOptions {
  /** Without it, nothing is recorded but the manifest and its answers. */
  store?: string;
  /** Default: the name that the manifest was given. With `resume` set, the verdicts that it has are not bought. */
  run?: string;
}

export interface OpenBatch {
  books: Books;
  log?: RunLog;
  /** The verdicts that the run had already. */
  kept: Map<Task, JudgeResult>;
  /** The other calls, in request order. */
  items: Item[];
}

/** Reads what the manifest at `path` and the store know of a plan. Nothing is written. */
export async function openBatch(
  plan: Plan,
  contents: Contents,
  path: string,
  options: ManifestOptions & RecordOptions,
  lock?: Lock,
): Promise<OpenBatch> {
  const { store, run, resume, reporter = SILENT } = options;
  const earlier = await resumableManifest(path, contents, options);
  const manifest = earlier ?? { v: MANIFEST_VERSION, run: run ?? freshRunName("judge"), jobs: [], ...contents };
  const today = byKey(contents.calls);
  for (const call of manifest.calls) call.images_sha256 ??= today.get(keyOfCall(call))!.images_sha256;

  const log = store === undefined ? undefined : new RunLog(store, run ?? manifest.run, plan);
  if (earlier || run !== undefined) await log?.load(reporter);
  if (!earlier && !resume) log?.checkRestart(reporter);
  const kept = resume && log ? log.resumable() : new Map<Task, JudgeResult>();

  const places = new Map(manifest.calls.map((call, place) => [keyOfCall(call), place]));
  const items = plan.tasks.filter((task) => !kept.has(task)).map((task) => ({ task, call: places.get(keyOf(task))! }));
  return { books: await Books.open(path, manifest, lock), log, kept, items };
}
