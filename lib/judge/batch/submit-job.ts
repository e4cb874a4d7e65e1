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
import { modelRequestOf, type Task } from "../plan.ts";
import { dropJob, recoverJob } from "./jobs.ts";
import { itemKey, type Job } from "./manifest.ts";
import type { Session } from "./remote.ts";

/**
 * Buys one job. The intent is on the disk before the job is created, and creating is tried again only when the job is
 * known not to exist. Afterwards the manifest holds the job, or its intent if there is still no telling.
 */
export async function submitJob(session: Session, items: Task[]): Promise<void> {
  const { batch, remote, billing, reporter } = session;
  const label = `uieval-${randomBytes(10).toString("hex")}`;
  const draft: NewJob = {
    label,
    bytes: items.reduce((sum, item) => sum + bytesOf(item), 0),
    scratchPath: draftPath(batch.path),
    async *items() {
      for (const [place, task] of items.entries()) {
        yield { key: itemKey({ label }, place), request: await modelRequestOf(task) };
      }
    },
  };
  try {
    const { marker, create } = await remote.call((signal) => remote.api.prepare(draft, signal), draft.bytes);
    await remote.retry(async () => {
      session.signal?.throwIfAborted();
      const calls = items.map((task) => batch.placeOf(task));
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
        return await settle(session, job, error);
      }
      job.state = "running";
      reporter.log("info", `submitted ${job.id} with ${counted(items.length, "request")}`);
      await batch.save();
    });
  } catch (error) {
    throw error instanceof ProviderError && !error.fatal ? explained(error, remote.model) : error;
  }
}

/** After a failed create: throws the error again if the job doesn't exist. */
async function settle(session: Session, job: Job, error: unknown): Promise<void> {
  if (!(error instanceof ProviderError)) throw error;
  // A gateway's 5xx says nothing of what went on behind it.
  if (error.mayBeBilled || error.code === "server_error") {
    session.reporter.log("warn", `creating a job failed unclearly (${error.message}); looking for it`);
    await recoverJob(session, job);
  } else await dropJob(session, job);
  if (!session.batch.manifest.jobs.includes(job)) throw error;
}

function explained(error: ProviderError, model: Model): Error {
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

/** More than the JSON around an item, and around each of its images. */
const FRAMING_BYTES = { item: 1000, image: 200 };

/** An upper bound on what an item adds to a job. */
export function bytesOf({ request, images, settings }: Task): number {
  // Gemini's form of a schema lists the fields' names once more.
  const schemaBytes = settings.schema ? 2 * Buffer.byteLength(JSON.stringify(settings.schema)) : 0;
  return images.reduce(
    (sum, { byteLength }) => sum + base64Length(byteLength) + FRAMING_BYTES.image,
    Buffer.byteLength(JSON.stringify(request.prompt)) + schemaBytes + FRAMING_BYTES.item,
  );
}

/** Cuts items, in order, into the fewest jobs that keep to the limits. One that is too large for any goes alone. */
export function splitJobs(items: readonly Task[], limits: BatchApi["limits"]): Task[][] {
  const jobs: Task[][] = [];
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
