import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { InlinedRequest } from "@google/genai";
import { z } from "zod";
import { reasonOf, UievalError } from "../../base/errors.ts";
import { type BatchApi, downloadedLines, type JobState, type NewJob, readOutcome } from "../batch-api.ts";
import type { Endpoint } from "../endpoint.ts";
import { guardedFetch } from "../guarded-fetch.ts";
import type { Model } from "../model.ts";
import { parseShape, reportedError } from "../reported-error.ts";
import { GEMINI_API_VERSION, geminiClient, geminiFormat } from "./live.ts";

const MAX_INLINE_BYTES = 19e6;
const STATES: Record<string, JobState> = {
  SUCCEEDED: "completed",
  FAILED: "failed",
  EXPIRED: "expired",
  CANCELLED: "cancelled",
};

const named = z.object({ name: z.string().min(1) });
const reply = { response: z.unknown().optional(), error: z.unknown().optional() };
const fileLine = z.object({ key: z.string(), ...reply });
const inlined = z.object({ metadata: z.object({ key: z.string() }), ...reply });
const count = z.coerce.number().default(0);
const operation = z.object({
  error: z.object({ message: z.string().optional() }).nullish(),
  metadata: z.object({
    state: z.string().default(""),
    batchStats: z.object({ successfulRequestCount: count, failedRequestCount: count }).optional(),
    output: z.object({
      responsesFile: z.string().optional(),
      inlinedResponses: z.object({ inlinedResponses: z.array(inlined.nullable().catch(null)).default([]) }).optional(),
    }).optional(),
  }),
});

/** Gemini's batch API. Small jobs are sent inline, and larger jobs are uploaded as a file. */
export function batchApi(model: Model, endpoint: Endpoint): BatchApi {
  const client = geminiClient(endpoint);

  /** Sends a GET without the SDK, which drops a job's error and counts, and can download only to a file. */
  async function get(path: string, signal: AbortSignal): Promise<Response> {
    const url = `${endpoint.baseUrl}/${GEMINI_API_VERSION}/${path}`;
    const headers = { "x-goog-api-key": endpoint.key! };
    const response = await guardedFetch(endpoint.baseUrl)(url, { headers, signal });
    if (response.ok) return response;
    throw reportedError(await response.json().catch(() => response.statusText), response.status, response.headers);
  }

  async function inline({ items }: NewJob): Promise<InlinedRequest[]> {
    const requests = [];
    for await (const { key, request } of items()) {
      const { contents, systemInstruction, generationConfig } = geminiFormat.body(model, request);
      requests.push({ contents, config: { ...generationConfig, systemInstruction }, metadata: { key } });
    }
    return requests;
  }

  /** Writes the items to a temporary file and uploads it, because the SDK uploads in chunks only from a file. */
  async function upload({ items, label, scratchPath }: NewJob, signal: AbortSignal): Promise<{ fileName: string }> {
    async function* lines() {
      for await (const { key, request } of items()) {
        yield JSON.stringify({ key, request: geminiFormat.body(model, request) }) + "\n";
      }
    }
    try {
      await pipeline(lines, createWriteStream(scratchPath), { signal }).catch((error) => {
        throw error instanceof UievalError ? error : new UievalError(`cannot write ${scratchPath}: ${reasonOf(error)}`);
      });
      const config = { mimeType: "application/jsonl", displayName: label };
      const file = await geminiClient(endpoint, signal).files.upload({ file: scratchPath, config });
      return { fileName: parseShape(file, named).name };
    } finally {
      await rm(scratchPath, { force: true });
    }
  }

  return {
    // Gemini allows 2 GB, but smaller jobs need less temporary disk space.
    limits: { items: 100_000, bytes: 500e6 },

    async prepare(job, signal) {
      const src = job.bytes <= MAX_INLINE_BYTES ? await inline(job) : await upload(job, signal);
      return {
        async create(abortSignal) {
          const config = { displayName: job.label, abortSignal };
          return parseShape(await client.batches.create({ model: model.id, src, config }), named).name;
        },
      };
    },

    async find({ label }, abortSignal) {
      for await (const { name, displayName } of await client.batches.list({ config: { pageSize: 100, abortSignal } })) {
        if (name && displayName === label) return { id: name };
      }
      return { candidates: [] };
    },

    async status(id, signal) {
      const response = await get(id, signal);
      const { error, metadata: { state, batchStats, output } } = parseShape(await response.json(), operation);
      return {
        state: STATES[state.replace(/^\w+_STATE_/, "")] ?? "running",
        done: batchStats && batchStats.successfulRequestCount + batchStats.failedRequestCount,
        // An expired job still counts its finished requests, but has no output.
        replies: output ? batchStats?.successfulRequestCount ?? 0 : 0,
        fault: error?.message,
        async *results(signal) {
          for (const item of output?.inlinedResponses?.inlinedResponses ?? []) {
            yield item && itemOutcome(model, { ...item, ...item.metadata });
          }
          if (!output?.responsesFile) return;
          const download = await get(`${output.responsesFile}:download?alt=media`, signal);
          for await (const line of downloadedLines(download, fileLine)) yield line && itemOutcome(model, line);
        },
      };
    },

    cancel: (name, abortSignal) => client.batches.cancel({ name, config: { abortSignal } }),
  };
}

function itemOutcome(model: Model, { key, response, error }: z.infer<typeof fileLine>) {
  return readOutcome(model, key, () => {
    if (!response) throw reportedError(error);
    return geminiFormat.reply(response);
  });
}
