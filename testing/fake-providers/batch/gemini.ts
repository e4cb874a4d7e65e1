import { Buffer } from "node:buffer";
import { z } from "zod";
import type { Route } from "../route.ts";
import { cancelled, isOver, type Job, type Jobs, jsonLines, parseLines, polled } from "./jobs.ts";

const STATES = {
  completed: "SUCCEEDED",
  expired: "EXPIRED",
  cancelled: "CANCELLED",
  failed: "FAILED",
  queue_full: "FAILED",
};

const inlined = z.strictObject({ request: z.unknown(), metadata: z.strictObject({ key: z.string() }) });
const fileLine = z.strictObject({ key: z.string(), request: z.unknown() });
const creation = z.strictObject({
  batch: z.strictObject({
    displayName: z.string(),
    inputConfig: z.union([
      z.strictObject({ fileName: z.string() }),
      z.strictObject({ requests: z.strictObject({ requests: z.array(inlined) }) }),
    ]),
  }),
});

/** Gemini's batches, inline or from a resumable upload. */
export function geminiBatchRoutes(jobs: Jobs): Route[] {
  const uploads: Buffer[][] = [];
  const route = (step: Route["step"], pattern: RegExp, handle: Route["handle"]): Route => ({
    api: "gemini",
    step,
    pattern,
    handle,
  });
  return [
    route("upload", /^POST \/upload\/v1beta\/files$/, ({ url }) => ({
      headers: { "x-goog-upload-url": `${url.origin}/upload/pieces/${uploads.push([]) - 1}` },
    })),
    route("upload", /^POST \/upload\/pieces\/(\d+)$/, ({ captured, bytes, headers }) => {
      const pieces = uploads[Number(captured)];
      const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
      if (Number(headers["x-goog-upload-offset"]) !== size || size + bytes.length > 2e9) throw new Error("a bad piece");
      pieces.push(bytes);
      const status = headers["x-goog-upload-command"]!.includes("finalize") ? "final" : "active";
      return { headers: { "x-goog-upload-status": status }, body: { file: { name: `files/${captured}` } } };
    }),
    route("create", /^POST \/v1beta\/models\/(.+):batchGenerateContent$/, async ({ bytes, captured }) => {
      if (bytes.length > 20e6) throw new Error("the request is over 20 MB");
      const { displayName, inputConfig: input } = creation.parse(JSON.parse(bytes.toString())).batch;
      const lines = "fileName" in input
        ? z.array(fileLine).parse(parseLines(Buffer.concat(uploads[Number(input.fileName.slice(6))].splice(0))))
        : input.requests.requests.map(({ request, metadata }) => ({ key: metadata.key, request }));
      const requests = lines.map(({ key, request }) => ({ key, body: request }));
      return {
        body: shown(await jobs.create("gemini", requests, { displayName, byFile: "fileName" in input }, captured)),
      };
    }),
    route("list", /^GET \/v1beta\/batches$/, ({ url: { searchParams: query } }) => {
      const page = jobs.page(["gemini"], query.get("pageToken"), Number(query.get("pageSize") ?? 50));
      return {
        body: { operations: page.jobs.map(shown), nextPageToken: page.more ? page.jobs.at(-1)!.id : undefined },
      };
    }),
    route(
      "poll",
      /^GET \/v1beta\/batches\/(\w+)$/,
      ({ captured }) => jobs.with(captured, (job) => ({ body: shown(polled(job)) })),
    ),
    route(
      "cancel",
      /^POST \/v1beta\/batches\/(\w+):cancel$/,
      ({ captured }) => jobs.with(captured, (job) => cancelled(job) && {}),
    ),
    route(
      "results",
      /^GET \/v1beta\/files\/batch-(\w+):download$/,
      ({ captured }) => jobs.with(captured, (job) => jsonLines(responses(job))),
    ),
  ];
}

function responses({ items }: Job) {
  return items.flatMap(({ key, answer }) =>
    !answer ? [] : { key, ...answer.status === 200 ? { response: answer.body } : answer.body as object }
  );
}

function shown(job: Job) {
  const name = `batches/${job.id}`;
  const state = isOver(job) ? STATES[job.ending] : "RUNNING";
  const inlinedResponses = responses(job).map(({ key, ...rest }) => ({ metadata: { key }, ...rest }));
  const output = job.given.byFile
    ? { responsesFile: `files/batch-${job.id}` }
    : { inlinedResponses: { inlinedResponses } };
  const hasOutput = isOver(job) && inlinedResponses.length > 0;
  return {
    name,
    done: isOver(job),
    error: state === "FAILED" ? { code: 3, message: "Scripted failure." } : undefined,
    metadata: {
      name,
      displayName: job.given.displayName,
      state: `BATCH_STATE_${state}`,
      batchStats: { successfulRequestCount: hasOutput ? String(inlinedResponses.length) : undefined },
      output: hasOutput ? output : undefined,
    },
  };
}
