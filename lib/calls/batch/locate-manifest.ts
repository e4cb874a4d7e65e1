import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { listNames } from "../../base/text.ts";
import { differences } from "../../run/identity.ts";
import { DEFAULT_OUTPUT_DIR } from "../defaults.ts";
import type { CallPlan } from "../call-run.ts";
import { comparableSettings, pinSettings } from "../settings.ts";
import { describeCall, hasSameInputs, keyOfCall, type Manifest, type ManifestCall, readManifest } from "./manifest.ts";

export interface ManifestOptions {
  /** The file that records the jobs. @default a file in `outputDir/batch`, named by a hash of the requests and settings */
  manifestPath?: string;
  /** The folder for default manifests. @default ".uieval" */
  outputDir?: string;
  /** With false, an existing manifest is an error. @default true */
  resume?: boolean;
}

/** Returns the path of the manifest for these contents. The file may not exist yet. */
export async function locateManifest(contents: Contents, options: ManifestOptions): Promise<string> {
  const { manifestPath, outputDir = DEFAULT_OUTPUT_DIR } = options;
  // Resolve links: saving replaces the file, which would break a link, and two links would not share a lock.
  if (manifestPath !== undefined) return realpath(manifestPath).catch(() => manifestPath);
  const defaultPath = join(outputDir, "batch", `${nameParts(contents).join("-")}.json`);
  if (existsSync(defaultPath)) return defaultPath;
  for (const path of await defaultManifests(() => contents, outputDir)) {
    const other = await readManifest(path).catch(() => null);
    if (other && mismatch(other, contents) === null) return path;
  }
  return defaultPath;
}

/** Returns the paths of the manifests in the default folder that have the same settings. */
export async function defaultManifests(contents: () => Contents, outputDir = DEFAULT_OUTPUT_DIR): Promise<string[]> {
  const folder = join(outputDir, "batch");
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".json")).sort();
  const [settings] = names.length > 0 ? nameParts({ ...contents(), calls: [] }) : [];
  return names.filter((name) => name.startsWith(settings)).map((name) => join(folder, name));
}

/** Reads the manifest at `path`; null if there is none. Throws a ValidationError if it can't be resumed with these contents. */
export async function resumableManifest(
  path: string,
  contents: Contents,
  { resume = true }: ManifestOptions,
): Promise<Manifest | null> {
  if (!resume && existsSync(path)) {
    throw new ValidationError(`the manifest ${path} exists already: drop --no-resume, or choose a new --manifest-path`);
  }
  const manifest = await readManifest(path);
  const why = manifest && mismatch(manifest, contents);
  if (!why) return manifest;
  throw new ValidationError(
    `the manifest ${path} does not match these requests: ${why}. Undo the change, or choose another --manifest-path`,
  );
}

/** Everything that determines what the provider is sent. Paths, extra fields and the order of the requests are left out. */
export type Contents = Pick<Manifest, "settings" | "calls">;

export function contentsOf({ settings, calls }: CallPlan, baseUrl: string): Contents {
  const { provider, id } = settings.model;
  return {
    settings: { ...pinSettings(settings), provider, model_id: id, base_url: baseUrl },
    calls: calls.map(describeCall),
  };
}

/** The three parts of a default manifest's name: hashes of the settings, of the ids and prompts, and of the images. */
export function nameParts({ settings, calls }: Contents): string[] {
  const ofCalls = (field: keyof ManifestCall) => calls.map((call) => `${keyOfCall(call)} ${call[field]}`).sort();
  return [settings, ofCalls("prompt_sha256"), ofCalls("images_sha256")]
    .map((part) => sha256(JSON.stringify(part)).slice(0, 12));
}

/**
 * Describes how the planned calls differ from a manifest's. Returns null if they don't. An image that is missing on one
 * side is not a difference, so supplying it later does not cause all the other calls to be paid for again.
 */
export function mismatch(before: Contents, now: Contents): string | null {
  const changes = differences(comparableSettings(before.settings), comparableSettings(now.settings));
  const earlier = byKey(before.calls);
  const later = byKey(now.calls);
  const note = (what: string, calls: ManifestCall[]) => {
    if (calls.length > 0) changes.push(`${what} ${listNames([...new Set(calls.map(({ id }) => id))], 5)}`);
  };
  note("it has no request, or fewer repeats, for", now.calls.filter((call) => !earlier.has(keyOfCall(call))));
  note("it also has calls for", before.calls.filter((call) => !later.has(keyOfCall(call))));
  note(
    "the prompt or an image changed for",
    now.calls.filter((call) => !hasSameInputs(earlier.get(keyOfCall(call)) ?? call, call)),
  );
  return changes.join("; ") || null;
}

export function byKey(calls: ManifestCall[]): Map<string, ManifestCall> {
  return new Map(calls.map((call) => [keyOfCall(call), call]));
}
