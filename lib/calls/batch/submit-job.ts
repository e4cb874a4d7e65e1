import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { ValidationError } from "../../base/errors.ts";
import { draftPath } from "../../base/files.ts";
import { counted } from "../../base/text.ts";
import type { BatchApi, NewJob } from "../../providers/batch-api.ts";
import { withAdvice } from "../../providers/connect.ts";
import { base64Length } from "../../providers/images.ts";
import type { Model } from "../../providers/model.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { type Call, isImage, loadRequest, partText } from "../call.ts";
import { dropJob, recoverJob } from "./jobs.ts";
import { itemKey, type Job } from "./manifest.ts";
import type { Session } from "./remote.ts";

/**
 * Submits one job. The job is written to the manifest before it is created, and creating it is retried only when it is known
 * not to exist. If the outcome stays unknown, the manifest keeps the job in the state `creating`.
 */
export async function submitJob(session: Session, items: Call[]): Promise<void> {
  const { batch, remote, billing, reporter } = session;
  const label = `uieval-${randomBytes(10).toString("hex")}`;
  const draft: NewJob = {
    label,
    bytes: items.reduce((sum, item) => sum + bytesOf(item), 0),
    scratchPath: draftPath(batch.path),
    async *items() {
      for (const [place, call] of items.entries()) {
        yield { key: itemKey({ label }, place), request: await loadRequest(call) };
      }
    },
  };
  try {
    const { marker, create } = await remote.call((signal) => remote.api.prepare(draft, signal), draft.bytes);
    await remote.retry(async () => {
      session.signal?.throwIfAborted();
      const calls = items.map((call) => batch.placeOf(call));
      const job: Job = {
        label,
        marker,
        at: new Date().toISOString(),
        state: "creating",
        calls,
        ceiling: billing?.ceilingOf(items),
      };
      batch.manifest.jobs.push(job);
      await batch.save().catch((error) => {
        batch.manifest.jobs.pop();
        throw error;
      });
      await billing?.hold(job).catch(async (error) => {
        await dropJob(session, job);
        throw error;
      });
      try {
        job.id = await remote.once(create, draft.bytes);
      } catch (error) {
        return await checkFailedCreate(session, job, error);
      }
      job.state = "running";
      reporter.log("info", `submitted ${job.id} with ${counted(items.length, "request")}`);
      await batch.save();
    });
  } catch (error) {
    throw error instanceof ProviderError && !error.fatal ? explainSubmitError(error, remote.model) : error;
  }
}

/** Finds out whether a job exists although creating it failed. Rethrows the error if it does not. */
async function checkFailedCreate(session: Session, job: Job, error: unknown): Promise<void> {
  if (!(error instanceof ProviderError)) throw error;
  // After a gateway's 5xx, the server behind it may still have created the job.
  if (error.mayBeBilled || error.code === "server_error") {
    session.reporter.log("warn", `creating a job failed unclearly (${error.message}); looking for it`);
    await recoverJob(session, job);
  } else await dropJob(session, job);
  if (!session.batch.manifest.jobs.includes(job)) throw error;
}

function explainSubmitError(error: ProviderError, model: Model): Error {
  const { name, provider } = model;
  const mayLackBatches = provider === "openai-compatible" && error.code !== "unreachable";
  const live = "use `uieval judge --requests FILE`, which makes live calls";
  if (mayLackBatches && error.code === "not_found") {
    return new ValidationError(`this server has no batch endpoint (${error.message}): ${live}`);
  }
  error = withAdvice(model, error);
  const hint = mayLackBatches ? `. If this server has no batch endpoint, ${live}` : "";
  return new ProviderError(error.code, `cannot submit a job for ${name} (${error.message})${hint}`, error);
}

/** Upper bounds on the JSON around a request, and around each part of its message. */
const FRAMING_BYTES = { request: 1000, part: 200 };

/** Returns an upper bound on the bytes that a call adds to a job. */
export function bytesOf({ parts, settings: { schema, system = "" } }: Call): number {
  const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  // Gemini's form of a schema lists the fields' names a second time.
  let bytes = FRAMING_BYTES.request + jsonBytes(system) + (schema ? 2 * jsonBytes(schema) : 0);
  for (const part of parts) {
    bytes += FRAMING_BYTES.part + (isImage(part) ? base64Length(part.byteLength) : jsonBytes(partText(part)));
  }
  return bytes;
}

/** Splits calls, in order, into the fewest jobs that are within the limits. A call that is too large for any job goes alone. */
export function splitJobs(items: readonly Call[], limits: BatchApi["limits"]): Call[][] {
  const jobs: Call[][] = [];
  let bytes = Infinity;
  for (const item of items) {
    const size = bytesOf(item);
    if ((bytes += size) > limits.bytes || jobs.at(-1)!.length >= limits.items) {
      jobs.push([]);
      bytes = size;
    }
    jobs.at(-1)!.push(item);
  }
  return jobs;
}
