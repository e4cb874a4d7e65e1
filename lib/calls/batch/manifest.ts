import { readFile } from "node:fs/promises";
import { z } from "zod";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { sha256 } from "../../base/sha256.ts";
import { PROVIDER_NAMES } from "../../providers/providers.ts";
import { differences } from "../../run/identity.ts";
import { type Lock, type LockOptions, takeLock } from "../../run/lock.ts";
import { type Call, callInputs, isImage } from "../call.ts";

export const MANIFEST_VERSION = 1;
/** A job id becomes part of a URL's path, so it must not be able to change that path. */
export const JOB_ID = /^(?!.*\.\.)[^\s?#]+$/;

const call = z.object({
  id: z.string(),
  repeat: z.int(),
  prompt_sha256: z.string(),
  /** One hash of the types and bytes of all the call's images, in order. Null while they can't be sent. */
  images_sha256: z.string().nullable(),
  /** The hash of each image, as results record it. */
  image_sha256: z.array(z.string().nullable()).optional(),
});

export const storedUsage = z.looseObject({
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  total_tokens: z.number(),
});

const job = z.object({
  /** Our name for the job, chosen before it exists. The key of its nth request is `LABEL-n`. */
  label: z.string().regex(/^[\w-]+$/),
  /** The provider's id. Absent while it is not known whether the job was created. */
  id: z.string().regex(JOB_ID).optional(),
  marker: z.string().optional(),
  at: z.string(),
  /** A final state is written only once the job's results are on this disk. */
  state: z.enum(["creating", "running", "cancelling", "completed", "failed", "expired", "cancelled", "abandoned"]),
  fault: z.string().optional(),
  /** How many results were saved. */
  saved: z.int().optional(),
  /** The most that it can cost. */
  ceiling: z.object({ usd: z.number().nullable(), usage: storedUsage }).optional(),
  /** Its requests, as indexes into the manifest's `calls`. */
  calls: z.array(z.int().nonnegative()),
});

const manifest = z.object({
  v: z.literal(MANIFEST_VERSION, { error: "another version wrote it" }),
  /** The run in the store, unless the user names another. */
  run: z.string(),
  settings: z.looseObject({ provider: z.enum(PROVIDER_NAMES), model_id: z.string(), base_url: z.string() }),
  jobs: z.array(job),
  calls: z.array(call),
}).refine(({ jobs, calls }) => jobs.every((job) => job.calls.every((i) => i < calls.length)), "a job has no such call");

/** The calls of a batch, and the jobs that were submitted for them. */
export type Manifest = z.infer<typeof manifest>;
export type ManifestCall = z.infer<typeof call>;
export type Job = z.infer<typeof job>;

/** Returns null if the file does not exist. A damaged file is a ValidationError, as starting afresh would pay for its jobs again. */
export async function readManifest(path: string): Promise<Manifest | null> {
  const text = await readFile(path, "utf8").catch((cause) => {
    if (errorCode(cause) === "ENOENT") return null;
    throw new ValidationError(`cannot read the manifest ${path}: ${reasonOf(cause)}`, { cause });
  });
  if (text === null) return null;
  const parsed = parseJsonItem(path, text.trim(), manifest);
  if (parsed.error === undefined) return parsed.value;
  throw new ValidationError(
    `${path} is not a manifest that this uieval can read: ${parsed.error}. ` +
      "Restore it, or choose another --manifest-path to submit everything afresh",
  );
}

/** Whether the job may still produce results. */
export function isOpen({ state }: Pick<Job, "state">): boolean {
  return state === "creating" || state === "running" || state === "cancelling";
}

export function jobName({ id, label }: Job): string {
  return id ?? label;
}

export function itemKey({ label }: Pick<Job, "label">, place: number): string {
  return `${label}-${place}`;
}

export function lockManifest(path: string, options: Omit<LockOptions, "unwritable">): Promise<Lock> {
  const unwritable = (cause: unknown) =>
    new ValidationError(
      `cannot write the manifest ${path}: ${reasonOf(cause)}. Choose another --output-dir or --manifest-path`,
      { cause },
    );
  return takeLock(path, { ...options, unwritable });
}

export function keyOfCall({ id, repeat }: Pick<ManifestCall, "id" | "repeat">): string {
  return `${repeat} ${id}`;
}

/** Returns a call's entry in a manifest. */
export function describeCall({ id, repeat, parts, promptHash, imageHashes, error }: Call): ManifestCall {
  const images = parts.filter(isImage);
  return {
    id,
    repeat,
    prompt_sha256: promptHash,
    images_sha256: error ? null : sha256(images.map(({ mime, sha256 }) => `${mime} ${sha256}`).join()),
    image_sha256: imageHashes.map((hash) => hash ?? null),
  };
}

/** Whether two calls have the same inputs. Images are ignored if one side lacks them, or if the stored call was never sent. */
export function hasSameInputs(stored: ManifestCall, now: ManifestCall): boolean {
  const inputs = ({ prompt_sha256: promptHash, images_sha256, image_sha256 }: ManifestCall) => {
    if (stored.images_sha256 === null) return callInputs({ promptHash });
    const imageHashes = image_sha256?.map((hash) => hash ?? undefined);
    return { ...callInputs({ promptHash, imageHashes }), all: images_sha256 ?? undefined };
  };
  return differences(inputs(stored), inputs(now)).length === 0;
}
