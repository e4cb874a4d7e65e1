import { ValidationError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, nameSome } from "../base/text.ts";
import { imageLimitError } from "../providers/images.ts";
import { type Pricing, type Quote, quoteCalls } from "../providers/prices.ts";
import { type ModelRequest, textPart } from "../providers/request.ts";
import { estimateTokens, type TokenEstimate } from "../providers/tokens.ts";
import { type Fingerprint, listName } from "../run/identity.ts";
import type { Listing } from "../run/journal.ts";
import { type Shard, takeShard, WHOLE_RUN } from "../run/shard.ts";
import { forEachConcurrently } from "../run/stop.ts";
import { type AnswerFormat, type AnswerOptions, resolveFormat } from "./answers/format.ts";
import { PREDICTION_MISSING } from "./defaults.ts";
import { type InspectedImage, inspectImage, loadImage, UnsendableImage } from "./image-file.ts";
import { inputsOf, type JudgeError } from "./record.ts";
import type { JudgeRequest, RequestList } from "./requests.ts";
import { type ModelOptions, type PinnedSettings, pinSettings, resolveSettings, type Settings } from "./settings.ts";
import { inSentOrder, type SwapLabels } from "./swap.ts";

/** A process holds its calls and their results in memory. */
const MAX_CALLS = 1_000_000;

export interface PlanOptions extends ModelOptions, AnswerOptions, Omit<TaskOptions, "format"> {
  /** Judge only this many of the requests, picked by `seed`. */
  sample?: number;
  seed?: number;
  shard?: Shard;
  /** How many judges this process asks. Default 1. */
  judges?: number;
}

/** What one process is to ask. */
export interface Plan {
  settings: Settings;
  /** What every part of a run must share. */
  pinned: PinnedSettings;
  /** How replies are read, which is no part of what is paid for. */
  format?: AnswerFormat;
  shard: Shard;
  /** In request order. */
  tasks: Task[];
  /** The requests of the other shards. */
  elsewhere: JudgeRequest[];
  /** The calls of all the requests, before sampling and sharding. */
  allCalls: number;
  /** For the run record. */
  about: Pick<Listing, "list" | "inputs_sha256" | "follows" | "caveats" | "sample">;
  sharedPrompt?: string;
  /** The ids of all the requests, before sampling and sharding. */
  allIds: ReadonlySet<string>;
}

/** Decides a run's calls. Nothing is sent, and no key is needed. */
export async function planRun(list: RequestList, options: PlanOptions): Promise<Plan> {
  const { requests, sharedPrompt, follows, caveats } = list;
  const { sample, seed, shard = WHOLE_RUN, swap = false, swapLabels } = options;
  const settings = resolveSettings(options);
  const format = resolveFormat(options);
  const picked = sample === undefined ? requests : sampleRequests(requests, sample, seed);
  const own = takeShard(picked, shard);
  const calls = own.length * callsPerRequest(options) * (options.judges ?? 1);
  if (calls > MAX_CALLS) {
    throw new ValidationError(
      `${calls} calls are over the limit of ${MAX_CALLS}: split the requests, or lower --repeat`,
    );
  }
  return {
    settings,
    pinned: { model: settings.model.name, ...pinSettings(settings), swap, swap_labels: swapLabels?.join() ?? null },
    format,
    shard,
    tasks: await planTasks(own, settings, { ...options, format }),
    elsewhere: picked.filter((_, position) => position % shard.count !== shard.index),
    allCalls: requests.length * callsPerRequest(options),
    about: {
      list: listName(picked.map(({ id }) => ({ id, model: settings.model.name }))),
      inputs_sha256: sha256(picked.map(({ prompt }) => sha256(prompt)).join()),
      follows,
      caveats,
      sample: picked.length < requests.length ? { picked: picked.length, total: requests.length } : undefined,
    },
    sharedPrompt,
    allIds: new Set(requests.map(({ id }) => id)),
  };
}

/** One call to make for a request. */
export interface Task {
  id: string;
  model: string;
  request: JudgeRequest;
  settings: Settings;
  format?: AnswerFormat;
  /** Which of the request's calls this is, from 0. */
  repeat: number;
  /** Only when both orders are asked. */
  swap?: { reversed: boolean; labels?: SwapLabels };
  /** In the order sent; none if it cannot be sent. */
  images: InspectedImage[];
  /** In the same order, of those that can be read. */
  hashes: (string | undefined)[];
  /** Why it cannot be sent. */
  error: JudgeError | null;
}

export interface TaskOptions {
  /** How many times to ask each request. */
  repeat?: number;
  /** Ask each repeat twice, the second time with the two images reversed. */
  swap?: boolean;
  swapLabels?: SwapLabels;
  format?: AnswerFormat;
  /** The images that have been read, by path. Those that are read now are added. */
  inspected?: Map<string, InspectedImage | UnsendableImage>;
  signal?: AbortSignal;
  reporter?: Reporter;
}

export function callsPerRequest({ repeat = 1, swap }: TaskOptions): number {
  return swap ? 2 * repeat : repeat;
}

/** Lists the calls that some requests need, having read every image and checked it against the provider's limits. */
export async function planTasks(
  requests: JudgeRequest[],
  settings: Settings,
  options: TaskOptions = {},
): Promise<Task[]> {
  const { swap, swapLabels: labels, format, signal, reporter = SILENT } = options;
  const unpaired = requests.filter(({ images, fixed = 0, error }) => swap && !error && images.length - fixed !== 2).map(
    ({ id }) => id,
  );
  if (unpaired.length > 0) {
    throw new ValidationError(`--swap needs exactly two images a request, unlike ${nameSome(unpaired)}`);
  }
  const inspected = options.inspected ?? new Map<string, InspectedImage | UnsendableImage>();
  const tasks: Task[] = [];
  const errors: string[] = [];
  const paths = new Set(requests.flatMap(({ images }) => images).filter((path) => !inspected.has(path)));
  const progress = reporter.progress("checking images", paths.size);
  await forEachConcurrently(paths, async (path) => {
    inspected.set(path, await inspectImage(path).catch(ifUnsendable));
    progress.advance();
  }, { limit: 4, signal }).finally(() => progress.finish());
  for (const request of requests) {
    const found = request.images.map((path) => inspected.get(path)!);
    const images = found.filter((one): one is InspectedImage => !(one instanceof UnsendableImage));
    const error = request.error ?? imageError(found, request, settings);
    const hashes = found.map((one) => one.sha256);
    if (error && error.code !== PREDICTION_MISSING) errors.push(error.message);
    for (let repeat = 0; repeat < callsPerRequest(options); repeat++) {
      const order = swap ? { reversed: repeat % 2 === 1, labels } : undefined;
      const inOrder = <T>(list: T[]) => inSentOrder(list, order?.reversed);
      const item = { id: request.id, model: settings.model.name, repeat };
      tasks.push({
        ...item,
        request,
        settings,
        format,
        swap: order,
        images: error ? [] : inOrder(images),
        hashes: inOrder(hashes),
        error,
      });
    }
  }
  if (errors.length > 0) {
    reporter.log("warn", `${counted(errors.length, "request")} cannot be sent: ${nameSome(errors, 3)}`);
  }
  return tasks;
}

function imageError(
  found: (InspectedImage | UnsendableImage)[],
  { recorded = [] }: JudgeRequest,
  { model }: Settings,
): JudgeError | null {
  const unsendable = found.find((one) => one instanceof UnsendableImage);
  if (unsendable) return { code: unsendable.code, message: unsendable.message };
  const images = found as InspectedImage[];
  const changed = images.find(({ sha256 }, i) => sha256 !== (recorded[i] ?? sha256));
  if (changed) return { code: "image_changed", message: `${changed.path} has changed since bench scored it` };
  const damage = images.find(({ damage }) => damage)?.damage;
  return imageLimitError(model.provider, images) ?? (damage ? { code: "image_unreadable", message: damage } : null);
}

function ifUnsendable(error: unknown): UnsendableImage {
  if (error instanceof UnsendableImage) return error;
  throw error;
}

export function taskInputs({ request, hashes }: Task): Fingerprint {
  return inputsOf(sha256(request.prompt), hashes);
}

/** What is sent: the prompt as the only text, then the images. Throws an UnsendableImage. */
export async function modelRequestOf({ request, settings, images }: Task): Promise<ModelRequest> {
  const { model: _, ...parameters } = settings;
  return { ...parameters, parts: [textPart(request.prompt), ...await Promise.all(images.map(loadImage))] };
}

export function estimateTask({ request, settings, images }: Task): TokenEstimate {
  const parts = [textPart(request.prompt), ...images.map(({ size }) => ({ type: "image" as const, size }))];
  return estimateTokens(settings.model, { ...settings, parts });
}

/** What some calls would cost. Those that cannot be sent are not counted. */
export function quoteTasks(tasks: readonly Task[], pricing: Pricing | null): Quote {
  return quoteCalls([[pricing, tasks.filter(({ error }) => !error).map(estimateTask)]]);
}

/** Picks `count` requests, in their order. The pick goes by id, so a larger sample with the same seed includes it. */
function sampleRequests<T extends { id: string }>(requests: readonly T[], count: number, seed = 0): T[] {
  const ranks = requests.map(({ id }) => sha256(`${seed} ${id}`));
  const picked = new Set([...ranks].sort().slice(0, count));
  return requests.filter((_, i) => picked.has(ranks[i]));
}
