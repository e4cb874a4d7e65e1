import { z } from "zod";
import type { Incoming, Route } from "../route.ts";
import { cancelled, isOver, type Item, type Job, type Jobs, jsonLines, polled } from "./jobs.ts";

const request = z.strictObject({ custom_id: z.string().regex(/^[\w-]{1,64}$/), params: z.unknown() });
const creation = z.strictObject({ requests: z.array(request).max(100_000) });

/** Anthropic's Message Batches. */
export function anthropicBatchRoutes(jobs: Jobs): Route[] {
  const route = (step: Route["step"], line: string, handle: Route["handle"]): Route => ({
    api: "messages",
    step,
    pattern: new RegExp(`^${line.replace(" ", " /v1/messages/batches").replace("ID", "(\\w+)")}$`),
    handle,
  });
  const after = (change: (job: Job) => Job) => ({ captured, url }: Incoming) =>
    jobs.with(captured, (job) => ({ body: shown(change(job), url) }));
  return [
    route("create", "POST ", async ({ bytes, url }) => {
      if (bytes.length > 256e6) return { status: 413, body: { error: { type: "request_too_large" } } };
      const { requests } = creation.parse(JSON.parse(bytes.toString()));
      const items = requests.map(({ custom_id, params }) => ({ key: custom_id, body: params }));
      return { body: shown(await jobs.create("messages", items, {}), url) };
    }),
    route("list", "GET ", ({ url }) => {
      const page = jobs.page(
        ["messages"],
        url.searchParams.get("after_id"),
        Number(url.searchParams.get("limit") ?? 20),
      );
      const data = page.jobs.map((job) => shown(job, url));
      return { body: { data, has_more: page.more, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null } };
    }),
    route("poll", "GET /ID", after(polled)),
    route("cancel", "POST /ID/cancel", after(cancelled)),
    route("results", "GET /ID/results", ({ captured }) =>
      jobs.with(captured, (job) => {
        if (!isOver(job)) throw new Error("the batch has not ended");
        return jsonLines(job.items.map((item) => ({ custom_id: item.key, result: resultOf(job, item) })));
      })),
  ];
}

function resultOf({ ending }: Job, { answer }: Item) {
  if (!answer) return { type: ending === "cancelled" ? "canceled" : "expired" };
  return answer.status === 200 ? { type: "succeeded", message: answer.body } : { type: "errored", error: answer.body };
}

function shown(job: Job, { origin }: URL) {
  const counts: Record<string, number> = { processing: 0, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
  for (const item of job.items) counts[isOver(job) ? resultOf(job, item).type : "processing"]++;
  return {
    type: "message_batch",
    id: job.id,
    processing_status: isOver(job) ? "ended" : job.ending === "cancelled" ? "canceling" : "in_progress",
    request_counts: counts,
    archived_at: null,
    results_url: isOver(job) ? `${origin}/v1/messages/batches/${job.id}/results` : null,
  };
}
