import { ValidationError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, listNames } from "../base/text.ts";
import type { Call } from "../calls/call.ts";
import type { CallPlan } from "../calls/call-run.ts";
import { type InspectedImage, inspectImages, type Inspections, whyUnsendable } from "../calls/image-file.ts";
import { type SelectOptions, selectRequests } from "../calls/select.ts";
import { type CallSettings, pinSettings } from "../calls/settings.ts";
import { withImages } from "../calls/template.ts";
import { listName } from "../run/identity.ts";
import { type AnswerFormat, resolveFormat } from "./answers/format.ts";
import { PREDICTION_MISSING } from "./defaults.ts";
import type { JudgeRequest, RequestList } from "./requests.ts";
import { type JudgeModelOptions, resolveSettings } from "./settings.ts";
import { inSentOrder, type SwapLabels } from "./swap.ts";

/** The most characters of prompts to copy into a run record, which every resume writes again. */
const MAX_PROMPT_CHARS = 4e6;

export interface PlanOptions extends JudgeModelOptions, SelectOptions, Omit<CallListOptions, "format"> {
  /** How many judges this process calls. @default 1 */
  judges?: number;
  /** The names of this process's judges, in the order given. */
  panel?: string[];
}

/** The calls that one process makes to one judge. */
export interface Plan extends CallPlan<JudgeCall> {
  /** How replies are parsed. Changing it needs no new calls. */
  format?: AnswerFormat;
  inOtherShards: JudgeRequest[];
  /** The number of calls for all the requests, before sampling and sharding. */
  allCalls: number;
  /** The ids of all the requests, before sampling and sharding. */
  allIds: ReadonlySet<string>;
}

/** Decides which calls to make. It sends nothing, and needs no key. */
export async function planRun(list: RequestList, options: PlanOptions): Promise<Plan> {
  const { requests, sharedPrompt, isTemplate, follows, caveats } = list;
  const { swap = false, swapLabels, judges = 1, panel } = options;
  const settings = resolveSettings(options);
  const model = settings.model.name;
  const format = resolveFormat(options);
  const { picked, ours, inOtherShards, shard, sample } = selectRequests(
    requests,
    callsPerRequest(options) * judges,
    options,
  );
  const calls = await listCalls(ours, settings, { ...options, format });
  const prompts = [...new Set(ours.map(({ prompt }) => prompt))];
  let charsLeft = MAX_PROMPT_CHARS;
  return {
    settings,
    calls,
    listing: {
      shard,
      items: calls,
      settings: {
        model,
        model_order: judges > 1 ? panel : undefined,
        ...pinSettings(settings),
        swap,
        swap_labels: swapLabels?.join() ?? null,
        prompts_sha256: sha256(prompts.map(sha256).sort().join()),
        prompt_sha256: sharedPrompt && sha256(sharedPrompt),
      },
      list: listName(picked.map(({ id }) => ({ id, model }))),
      // Under `--bench`, a filled template changes with its sample, which a resumed run then judges again.
      inputs_sha256: isTemplate && follows ? undefined : sha256(picked.map(({ prompt }) => sha256(prompt)).join()),
      follows,
      follows_kind: list.followsKind,
      caveats,
      sample,
      prompts: prompts.filter(({ length }) => (charsLeft -= length) >= 0),
    },
    format,
    inOtherShards,
    allCalls: requests.length * callsPerRequest(options),
    allIds: new Set(requests.map(({ id }) => id)),
  };
}

/** One of the calls for a request. */
export interface JudgeCall extends Call {
  request: JudgeRequest;
  format?: AnswerFormat;
  /** Set if the request is sent with its images in both orders. */
  swap?: { reversed: boolean; labels?: SwapLabels };
}

export interface CallListOptions {
  /** How many times to send each request. @default 1 */
  repeat?: number;
  /** Send each repeat twice, the second time with the two images reversed. @default false */
  swap?: boolean;
  /** The two answers that refer to the first and the second image. */
  swapLabels?: SwapLabels;
  format?: AnswerFormat;
  /** A cache of the images that have been read, to share among the judges of a panel. */
  inspected?: Inspections;
  signal?: AbortSignal;
  reporter?: Reporter;
}

export function callsPerRequest({ repeat = 1, swap }: CallListOptions): number {
  return swap ? 2 * repeat : repeat;
}

/** Lists the calls for some requests. It reads every image, and checks it against the provider's limits. */
export async function listCalls(
  requests: JudgeRequest[],
  settings: CallSettings,
  options: CallListOptions = {},
): Promise<JudgeCall[]> {
  const { swap, swapLabels: labels, format, reporter = SILENT } = options;
  const unpaired = requests.filter(({ images, fixed = 0, error }) => swap && !error && images.length - fixed !== 2);
  if (unpaired.length > 0) {
    const ids = listNames(unpaired.map(({ id }) => id));
    throw new ValidationError(`--swap needs exactly two images a request, unlike ${ids}`);
  }
  const inspected = await inspectImages(requests.flatMap(({ images }) => images), options);
  const calls: JudgeCall[] = [];
  const errors: string[] = [];
  for (const request of requests) {
    const images = request.images.map((path) => inspected.get(path)!);
    const error = request.error ?? whyUnsendable(images, settings.model, request.recordedHashes);
    if (error && error.code !== PREDICTION_MISSING) errors.push(error.message);
    const promptHash = sha256(request.prompt);
    for (let repeat = 0; repeat < callsPerRequest(options); repeat++) {
      const order = swap ? { reversed: repeat % 2 === 1, labels } : undefined;
      const sent = inSentOrder(images, order?.reversed);
      calls.push({
        id: request.id,
        model: settings.model.name,
        repeat,
        settings,
        parts: withImages({ text: request.prompt, imagesAt: request.imagesAt }, error ? [] : sent as InspectedImage[]),
        promptHash,
        imageHashes: sent.map(({ sha256 }) => sha256),
        error,
        request,
        format,
        swap: order,
      });
    }
  }
  if (errors.length > 0) {
    reporter.log("warn", `${counted(errors.length, "request")} cannot be sent: ${listNames(errors, 3)}`);
  }
  return calls;
}
