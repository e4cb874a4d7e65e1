import { z } from "zod";
import type { Route } from "../route.ts";
import { cancelled, isOver, type Job, type Jobs, jsonLines, parseLines, polled } from "./jobs.ts";

const endpoint = z.enum(["/v1/responses", "/v1/chat/completions"]);
const line = z.strictObject({ custom_id: z.string(), method: z.literal("POST"), url: endpoint, body: z.unknown() });
const creation = z.strictObject({
  input_file_id: z.string(),
  endpoint,
  completion_window: z.literal("24h"),
  metadata: z.record(z.string().max(64), z.string().max(512)).optional(),
});

/** OpenAI's files and batches, for Responses and for Chat Completions. */
export function openaiBatchRoutes(jobs: Jobs): Route[] {
  const files: (Uint8Array | null)[] = [];
  const route = (step: Route["step"], pattern: RegExp, handle: Route["handle"]): Route => ({
    api: "responses",
    step,
    pattern,
    handle,
  });
  return [
    route("upload", /^POST \/v1\/files$/, async ({ bytes, headers }) => {
      const body = new Response(bytes as BodyInit, { headers: { "content-type": headers["content-type"]! } });
      const form = Object.fromEntries(await body.formData());
      const { file } = z.strictObject({ purpose: z.literal("batch"), file: z.file().max(200e6) }).parse(form);
      if (!file.name.endsWith(".jsonl")) throw new Error("the file must be .jsonl");
      return { body: { object: "file", id: `file-${files.push(new Uint8Array(await file.arrayBuffer())) - 1}` } };
    }),
    route("create", /^POST \/v1\/batches$/, async ({ bytes }) => {
      const given = creation.parse(JSON.parse(bytes.toString()));
      const lines = z.array(line).max(50_000).parse(parseLines(files[Number(given.input_file_id.slice(5))]!));
      if (lines.some(({ url }) => url !== given.endpoint)) throw new Error("an item is for another endpoint");
      const requests = lines.map(({ custom_id, body }) => ({ key: custom_id, body }));
      const job = await jobs.create(given.endpoint === "/v1/responses" ? "responses" : "chat", requests, given);
      // A benchmark's files are too large to keep in memory.
      files[Number(given.input_file_id.slice(5))] = null;
      return { body: shown(job) };
    }),
    route("list", /^GET \/v1\/batches$/, ({ url: { searchParams: query } }) => {
      const page = jobs.page(["responses", "chat"], query.get("after"), Number(query.get("limit") ?? 20));
      return { body: { object: "list", data: page.jobs.map(shown), has_more: page.more } };
    }),
    route(
      "poll",
      /^GET \/v1\/batches\/(\w+)$/,
      ({ captured }) => jobs.with(captured, (job) => ({ body: shown(polled(job)) })),
    ),
    route(
      "cancel",
      /^POST \/v1\/batches\/(\w+)\/cancel$/,
      ({ captured }) => jobs.with(captured, (job) => ({ body: shown(cancelled(job)) })),
    ),
    route("results", /^GET \/v1\/files\/(\w+-\w+)\/content$/, ({ captured }) => {
      const [id, which] = captured.split("-");
      return jobs.with(id, (job) => jsonLines(resultLines(job)[which as "output" | "errors"]));
    }),
  ];
}

function resultLines({ items, ending }: Job) {
  const lines = ending === "failed" || ending === "queue_full" ? [] : items.map(({ key, answer }) => ({
    custom_id: key,
    response: answer ? { status_code: answer.status, body: answer.body } : null,
    error: answer ? null : { code: `batch_${ending}`, message: "This request was not run." },
  }));
  return {
    output: lines.filter(({ response }) => response?.status_code === 200),
    errors: lines.filter(({ response }) => response?.status_code !== 200),
  };
}

function shown(job: Job) {
  const { id, ending, given, items } = job;
  const running = ending === "cancelled" ? "cancelling" : "in_progress";
  const status = !isOver(job) ? running : ending === "queue_full" ? "failed" : ending;
  const { output, errors } = isOver(job) ? resultLines(job) : { output: [], errors: [] };
  const code = ending === "queue_full" ? "token_limit_exceeded" : "invalid_request";
  return {
    object: "batch",
    id,
    ...given,
    status,
    errors: status === "failed" ? { data: [{ code, message: "Scripted failure." }] } : null,
    output_file_id: output.length > 0 ? `${id}-output` : null,
    error_file_id: errors.length > 0 ? `${id}-errors` : "",
    request_counts: { total: items.length, completed: output.length, failed: errors.filter((e) => e.response).length },
  };
}
