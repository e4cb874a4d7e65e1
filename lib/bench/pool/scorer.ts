import process from "node:process";
import { cacheDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import { jobLimits } from "../../base/job-limits.ts";
import { type Reporter, SILENT, warnOnce } from "../../base/reporter.ts";
import { counted } from "../../base/text.ts";
import { type Profile, PROFILES } from "../../metrics/metric.ts";
import type { MetricName } from "../../metrics/metrics.ts";
import { findMetricWeights } from "../../metrics/select.ts";
import { remoteNetworks } from "../../nets/gpu/calls.ts";
import { GpuProcess } from "../../nets/gpu/gpu-process.ts";
import { requireDevice, softwareNotice } from "../../nets/gpu/missing-for.ts";
import type { Device } from "../../nets/networks.ts";
import { type StopOptions, stopping } from "../../run/stop.ts";
import { planPool } from "./plan-pool.ts";
import { WorkerPool } from "./worker-pool.ts";
import type { ScoreTask } from "./run-task.ts";
import { openTaskRunner, type Setup } from "./task-runner.ts";
import type { RenderOptions } from "../../render/settings.ts";
import { type Drawing, openDrawing, planDrawing } from "../render/drawing.ts";
import { type ProtocolName, withProtocol } from "../protocols.ts";
import { MAX_GROUP_SIZE } from "./group-tasks.ts";

/** Options shared by every function that scores images or code. */
export interface ScoringOptions extends StopOptions, RenderOptions {
  /** Metric and group names, as for `--metrics`. @default {"all"} */
  metrics?: string | readonly string[];
  /** A paper whose metrics, profile and preset become the defaults. */
  protocol?: ProtocolName;
  /** Whether to fix or reproduce the published tools' bugs. @default `corrected`, or `reference` with a `protocol` */
  profile?: Profile;
  /** Where the networks run. An unusable GPU throws a ValidationError. @default {{ kind: "cpu" }} */
  device?: Device;
  /** The number of worker processes. @default as many as the job's cores and memory allow, up to 4, or 12 with a GPU */
  workers?: number;
  /** A folder to search first for network weights. @default `UIEVAL_WEIGHTS` */
  weights?: string;
  /** Never downloads weights. @default true if `UIEVAL_OFFLINE` is 1 */
  offline?: boolean;
  /** The environment, which gives the cache folder and Slurm's limits. @default {process.env} */
  env?: NodeJS.ProcessEnv;
  /** Receives log messages and progress. By default nothing is reported. */
  reporter?: Reporter;
}

/** The settings that decide a run's scores. */
export interface ScorerSettings {
  metrics: MetricName[];
  profile: Profile;
  device: Device["kind"];
  /** The hashes of the networks that `metrics` need. */
  weights: Record<string, string>;
}

export interface Scorer extends Drawing {
  settings: ScorerSettings;
  workers: number;
  /** How many samples to keep in progress, so that no worker waits for the disk and candidates can be batched. */
  concurrency: number;
  score: ScoreTask;
}

/**
 * Finds the weights, checks the device and starts the workers. A GPU gets a process that serves them all.
 *
 * @param pairs the number of pairs to expect (Infinity if unknown), or `in_process` to score without workers
 */
export async function openScorer(options: ScoringOptions, pairs: number | "in_process"): Promise<Scorer> {
  const { profile, selection, preset } = withProtocol(options);
  const { device = { kind: "cpu" }, env = process.env, reporter = SILENT, signal } = options;
  if (!PROFILES.includes(profile)) throw new ValidationError(`profile ${profile}: expected ${PROFILES.join(" or ")}`);
  const drawing = planDrawing({ ...options, preset, env }, selection.metrics, profile);
  const onGpu = device.kind !== "cpu";
  requireDevice(device, env);
  const { metrics, files, hashes } = await findMetricWeights(selection, options);
  const limits = jobLimits(env);
  const setup: Setup = { profile, device, threads: limits.cpus, weights: files, cacheDir: cacheDir(env) };
  const settings = { metrics, profile, device: device.kind, weights: hashes };
  const warn = warnOnce(reporter);
  const notice = softwareNotice(device);
  if (notice) warn(notice);
  const gpu = onGpu ? await GpuProcess.start(device, files, signal) : undefined;
  signal?.throwIfAborted();
  if (pairs === "in_process") {
    const run = openTaskRunner(setup, warn, gpu && remoteNetworks(gpu.locate));
    const score: ScoreTask = async (task) => (await run([task]))[0];
    const browsers = openDrawing(drawing, signal);
    const close = async () => void await Promise.all([gpu?.close(), browsers.close()]);
    return { settings, workers: 0, concurrency: 1, score, ...browsers, close };
  }

  const networks = Object.keys(files).length === 0 ? "none" : onGpu ? "on GPU" : "in workers";
  const { threads, fitting } = planPool(limits, { workers: options.workers, pairs, networks });
  const workers = threads.length;
  if (workers > fitting) {
    warn(`this job has enough memory for about ${counted(fitting, "worker")}, but --workers is ${workers}`);
  }
  reporter.log("verbose", `${counted(workers, "worker")} on ${counted(limits.cpus, "core")}; device: ${device.kind}`);
  const pool = new WorkerPool(threads, { setup, warn, locateGpu: gpu?.locate });
  const stop = stopping(options);
  let running = 0;
  const browsers = openDrawing(drawing, stop.deadline);
  const close = async () => {
    stop.release();
    await Promise.all([pool.close(), gpu?.close(), browsers.close()]);
  };
  const closeIfDone = () => stop.signal.aborted && running === 0 && close();
  stop.signal.addEventListener("abort", closeIfDone);
  stop.deadline.addEventListener("abort", close);
  const score: ScoreTask = (task) => {
    running++;
    return pool.run(task, stop.signal).finally(() => {
      running--;
      closeIfDone();
    });
  };
  const concurrency = (metrics.includes("lp") ? MAX_GROUP_SIZE : 2) * workers;
  return { settings, workers, concurrency, score, ...browsers, close };
}
