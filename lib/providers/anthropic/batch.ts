import type Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import { type BatchApi, downloadedLines, type JobState, listedJobs, readOutcome, sizedBody } from "../batch-api.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Model } from "../model.ts";
import { parseBody, reportedError } from "../reported-error.ts";
import { anthropicClient, messagesFormat } from "./live.ts";

type Job = Anthropic.Messages.MessageBatch;

const PATH = "/v1/messages/batches";

const created = z.object({ id: z.string().min(1) });
const summary = created.extend({ archived_at: z.string().nullish(), request_counts: z.record(z.string(), z.number()) });
const resultLine = z.object({
  custom_id: z.string(),
  result: z.object({ type: z.string(), message: z.unknown().optional(), error: z.unknown().optional() }),
});

/** Anthropic's Message Batches. Jobs have no label, so a lost job is found by its list position, size and item keys. */
export function batchApi(model: Model, endpoint: Endpoint): BatchApi {
  const client = anthropicClient(endpoint);
  const { batches } = client.messages;

  async function* resultLines({ id, results_url }: Job, signal: AbortSignal) {
    // Behind a gateway, `results_url` would bypass the gateway.
    const isUnderBaseUrl = results_url?.startsWith(`${endpoint.baseUrl}/`);
    const response = await client.get(isUnderBaseUrl ? results_url! : `${PATH}/${id}/results`, { signal }).asResponse();
    yield* downloadedLines(response, resultLine);
  }

  async function carriesLabel(job: Job, label: string, signal: AbortSignal): Promise<boolean> {
    for await (const line of resultLines(job, signal)) if (line) return line.custom_id.startsWith(label);
    return false;
  }

  return {
    limits: { items: 100_000, bytes: 256e6 },

    async prepare({ items }, signal) {
      async function* pieces() {
        let separator = "";
        yield '{"requests":[';
        for await (const { key, request } of items()) {
          yield separator + JSON.stringify({ custom_id: key, params: messagesFormat.body(model, request) });
          separator = ",";
        }
        yield "]}";
      }
      const body = await sizedBody("application/json", pieces, signal);
      // The newest job's id only shortens a later search, so carry on if a gateway cannot list jobs.
      const newest = await batches.list({ limit: 1 }, { signal }).catch(() => undefined);
      signal.throwIfAborted();
      return {
        marker: newest?.data[0]?.id,
        create: async (signal) => parseBody(await client.post(PATH, { ...body(), signal }), created).id,
      };
    },

    async find({ label, count, marker, known }, signal) {
      const candidates = [];
      const fetchPage = (after_id?: string) => batches.list({ limit: 100, after_id }, { signal }).asResponse();
      for await (const listed of listedJobs(fetchPage, summary)) {
        if (listed.id === marker) break;
        if (listed.archived_at || known.includes(listed.id) || countRequests(listed) !== count) continue;
        const job = await batches.retrieve(listed.id, {}, { signal });
        if (job.processing_status !== "ended") candidates.push(job.id);
        else if (await carriesLabel(job, label, signal)) return { id: job.id };
      }
      return { candidates };
    },

    async status(id, signal) {
      const job = await batches.retrieve(id, {}, { signal });
      return {
        state: jobState(job),
        done: countRequests(job) - job.request_counts.processing,
        replies: job.request_counts.succeeded,
        async *results(signal) {
          for await (const line of resultLines(job, signal)) {
            if (!line) yield null;
            else if (["succeeded", "errored"].includes(line.result.type)) {
              const { type, message, error } = line.result;
              yield readOutcome(model, line.custom_id, () => {
                if (type === "errored") throw reportedError(error);
                return messagesFormat.reply(message);
              });
            }
          }
        },
      };
    },

    async cancel(id, signal) {
      await batches.cancel(id, {}, { signal });
    },
  };
}

function countRequests({ request_counts }: { request_counts: object }): number {
  return Object.values(request_counts).reduce((sum, count) => sum + count, 0);
}

function jobState({ processing_status, request_counts: { canceled, expired } }: Job): JobState {
  if (processing_status !== "ended") return processing_status === "canceling" ? "cancelling" : "running";
  if (canceled > 0) return "cancelled";
  return expired > 0 ? "expired" : "completed";
}
