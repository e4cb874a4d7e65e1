import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { type BatchApi, downloadedLines, type JobState, listedJobs, readOutcome, sizedBody } from "../batch-api.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Model } from "../model.ts";
import { adjustedBody, chatFormat } from "../openai-compatible/live.ts";
import { parseBody, reportedError } from "../reported-error.ts";
import type { WireFormat } from "../request.ts";
import { openaiClient, responsesFormat } from "./live.ts";

const LABEL_KEY = "uieval_job";
const STATES: JobState[] = ["cancelling", "completed", "failed", "expired", "cancelled"];

const created = z.object({ id: z.string().min(1) });
const listed = created.extend({ input_file_id: z.string(), metadata: z.record(z.string(), z.unknown()).nullish() });
const resultLine = z.object({
  custom_id: z.string(),
  response: z.object({ status_code: z.number().default(200), body: z.unknown() }).nullish(),
  error: z.looseObject({ code: z.unknown().optional() }).nullish(),
});

/** OpenAI's file-based batch API. Items use Responses at OpenAI, and Chat Completions on a compatible server. */
export function batchApi(model: Model, endpoint: Endpoint): BatchApi {
  if (/(^|\.)together\.(xyz|ai)$/.test(new URL(endpoint.baseUrl).hostname)) {
    throw new ValidationError(
      "Together's batch API is not OpenAI's, and is not supported: use `uieval judge --requests FILE`, which makes live calls",
    );
  }
  const client = openaiClient(endpoint);
  // A batch cannot retry with another parameter name, so newer OpenAI models get `max_completion_tokens` at once.
  const adjusted = /^(gpt-[5-9]|o\d)/.test(model.id) ? { max_tokens: "max_completion_tokens" } : undefined;
  const chat: WireFormat = { ...chatFormat, body: (model, request) => adjustedBody(model, request, adjusted) };
  const url = model.provider === "openai" ? "/v1/responses" : "/v1/chat/completions";
  const format = model.provider === "openai" ? responsesFormat : chat;

  async function* readResults(fileIds: (string | undefined)[], signal: AbortSignal) {
    for (const fileId of fileIds) {
      if (!fileId) continue;
      for await (const line of downloadedLines(await client.files.content(fileId, { signal }), resultLine)) {
        // The job's state already explains why such an item has no reply.
        if (line?.error?.code === "batch_expired" || line?.error?.code === "batch_cancelled") continue;
        yield line && readOutcome(model, line.custom_id, () => {
          const { response, error } = line;
          if (response && response.status_code < 400) return format.reply(response.body);
          throw reportedError(error ?? response?.body, response?.status_code);
        });
      }
    }
  }

  return {
    limits: { items: 50_000, bytes: 200e6 },

    async prepare({ label, items }, signal) {
      // Build the form here, because the SDK would either buffer it or send it without a length.
      // The label is a safe boundary, since no line of JSON starts with dashes.
      async function* form() {
        const field = `--${label}\r\nContent-Disposition: form-data; name=`;
        yield `${field}"purpose"\r\n\r\nbatch\r\n`;
        yield `${field}"file"; filename="${label}.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n`;
        for await (const { key, request } of items()) {
          yield JSON.stringify({ custom_id: key, method: "POST", url, body: format.body(model, request) }) + "\n";
        }
        yield `\r\n--${label}--\r\n`;
      }
      const body = await sizedBody(`multipart/form-data; boundary=${label}`, form, signal);
      const { id } = parseBody(await client.post("/files", { ...body(), signal }), created);
      const metadata = { [LABEL_KEY]: label };
      const job = { input_file_id: id, endpoint: url, completion_window: "24h", metadata } as const;
      // A compatible server may drop the metadata, so the input file's id is a second way to find the job.
      return {
        marker: id,
        create: async (signal) => parseBody(await client.batches.create(job, { signal }), created).id,
      };
    },

    async find({ label, marker }, signal) {
      const fetchPage = (after?: string) => client.batches.list({ limit: 100, after }, { signal }).asResponse();
      for await (const { id, metadata, input_file_id } of listedJobs(fetchPage, listed)) {
        if (metadata?.[LABEL_KEY] === label || input_file_id === marker) return { id };
      }
      return { candidates: [] };
    },

    async status(id, signal) {
      const job = await client.batches.retrieve(id, { signal });
      const errors = job.errors?.data ?? [];
      return {
        state: STATES.find((state) => state === job.status?.toLowerCase()) ?? "running",
        done: job.request_counts && job.request_counts.completed + job.request_counts.failed,
        replies: job.request_counts?.completed ?? 0,
        fault: errors.slice(0, 3).map(({ message, code }) => message ?? code).join("; ") || undefined,
        queueFull: errors.some(({ code }) => code === "token_limit_exceeded"),
        results: (signal) => readResults([job.output_file_id, job.error_file_id], signal),
      };
    },

    async cancel(id, signal) {
      await client.batches.cancel(id, { signal });
    },
  };
}
