import { Buffer } from "node:buffer";
import { z } from "zod";
import { MAX_TEXT_BYTES, splitLines } from "../base/input.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { blockAsReply, withAdvice } from "./connect.ts";
import type { Model } from "./model.ts";
import { ProviderError } from "./provider-error.ts";
import { parseBody } from "./reported-error.ts";
import type { ModelReply, ModelRequest } from "./request.ts";

export interface BatchItem {
  /** Up to 64 letters, digits and dashes. Starts with the job's label. */
  key: string;
  request: ModelRequest;
}

export interface NewJob {
  /** Unique to this attempt, so that the job can be found if the response is lost. */
  label: string;
  /** An upper bound on the job's size. */
  bytes: number;
  /** Streams the items. May be called more than once. */
  items(): AsyncIterable<BatchItem>;
  /** A path for a temporary file during the upload. */
  scratchPath: string;
}

export interface PreparedJob {
  /** A provider-specific hint for finding the job again, in addition to its label. */
  marker?: string;
  /** Creates the job, which costs money, and returns its id. Call it again only after a definite failure. */
  create(signal: AbortSignal): Promise<string>;
}

/** A job that may or may not have been created. */
export interface LostJob {
  label: string;
  count: number;
  marker?: string;
  /** The ids of the manifest's other jobs, which cannot be this job. */
  known: string[];
}

/** The job's id, or the running jobs that could be the lost job. No id and no candidates means it was not created. */
export type Lookup = { id: string } | { id?: undefined; candidates: string[] };

export type JobState = "running" | "cancelling" | "completed" | "failed" | "expired" | "cancelled";

export type ItemOutcome =
  | { key: string; reply: ModelReply; error?: undefined }
  | { key: string; reply?: undefined; error: { code: string; message: string } };

export interface JobStatus {
  state: JobState;
  /** The number of items finished so far, if the provider reports it. */
  done?: number;
  /** The number of replies that `results` should yield, according to the provider. */
  replies: number;
  /** The provider's error message for the whole job. */
  fault?: string;
  /** Whether the job was rejected only because the account's queue is full. */
  queueFull?: boolean;
  /** Yields an ended job's results in any order, with null for each result that cannot be read. */
  results(signal: AbortSignal): AsyncIterable<ItemOutcome | null>;
}

/** One provider's batch endpoints. The methods do not retry, and they throw the SDK's errors. */
export interface BatchApi {
  /** The maximum size of one job. */
  limits: { items: number; bytes: number };
  /** Does the free steps that come before creating a job, such as uploading its file. */
  prepare(job: NewJob, signal: AbortSignal): Promise<PreparedJob>;
  find(job: LostJob, signal: AbortSignal): Promise<Lookup>;
  status(id: string, signal: AbortSignal): Promise<JobStatus>;
  cancel(id: string, signal: AbortSignal): Promise<void>;
}

export function hasEnded(state: JobState): boolean {
  return state !== "running" && state !== "cancelling";
}

export const CUT_SHORT = "the results are cut short";

/** Calls `read`, which returns an item's reply or throws a ProviderError, and wraps either as an outcome. */
export function readOutcome(model: Model, key: string, read: () => ModelReply): ItemOutcome {
  try {
    return { key, reply: read() };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const { code, message } = withAdvice(model, error);
    return code === "blocked" ? { key, reply: blockAsReply(error) } : { key, error: { code, message } };
  }
}

/** Yields every page's jobs. The SDKs' pagers treat a malformed page as empty, so a lost job would be billed twice. */
export async function* listedJobs<T extends { id: string }>(
  fetchPage: (after?: string) => Promise<Response>,
  job: z.ZodType<T>,
): AsyncGenerator<T> {
  const page = z.object({ data: z.array(job), has_more: z.boolean().nullish() });
  let after: string | undefined;
  while (true) {
    const { data, has_more } = parseBody(await (await fetchPage(after)).json(), page);
    yield* data;
    if (!has_more) return;
    const last: string | undefined = data.at(-1)?.id;
    if (last === undefined || last === after) throw new ProviderError("bad_response", "the list of jobs does not end");
    after = last;
  }
}

/**
 * Streams a download of JSON lines. An object that does not fit the schema is yielded as null, and other bad lines are
 * skipped. Throws if the last line is cut short or no line is a JSON object, so that the download is retried.
 */
export async function* downloadedLines<T>({ body }: Response, schema: z.ZodType<T>): AsyncGenerator<T | null> {
  let objectCount = 0;
  let lastError = "";
  for await (const { bytes, ended } of body ? splitLines(body, MAX_TEXT_BYTES) : []) {
    const text = String(bytes).trim();
    if (text === "") continue;
    const line = parseJsonItem("", text, schema);
    if (typeof line.raw === "object") {
      objectCount++;
      yield line.error === undefined ? line.value : null;
    } else if (ended) lastError = line.error ?? "not an object";
    else throw new ProviderError("bad_response", CUT_SHORT);
  }
  if (lastError && objectCount === 0) {
    throw new ProviderError("bad_response", `the results are not in this API's format: ${lastError}`);
  }
}

/**
 * Measures a body that is too large for memory, and returns a function that streams it again for each attempt. Without
 * a Content-Length the body would be chunked, which simple servers and some gateways reject or read as empty.
 */
export async function sizedBody(type: string, pieces: () => AsyncIterable<string>, signal: AbortSignal) {
  let length = 0;
  for await (const piece of pieces()) {
    signal.throwIfAborted();
    length += Buffer.byteLength(piece);
  }
  async function* bytes() {
    for await (const piece of pieces()) yield Buffer.from(piece);
  }
  return () => ({ body: bytes(), headers: { "content-type": type, "content-length": String(length) } });
}
