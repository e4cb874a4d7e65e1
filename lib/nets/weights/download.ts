import { createHash } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, mkdir, open, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import process from "node:process";
import { pipeline, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createInflateRaw } from "node:zlib";
import { errorCode, reasonOf, UievalError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { bytesAt, type ByteSource, fileSource } from "./byte-source.ts";
import { addressOf, holdsAll, type Pinned, type Release } from "./catalog.ts";
import { hubPath, hubToken, isHubOffline } from "./hub.ts";
import { Denial, type RetryPolicy, transfer, type TransferOptions } from "./transfer.ts";
import { zipEntries } from "./zip.ts";

export interface DownloadOptions {
  /** Never touch the network. Default: whether `UIEVAL_OFFLINE` is 1. */
  offline?: boolean;
  /** Gives the mirrors, the cache and the Python tool's folders. Default: the process's environment. */
  env?: NodeJS.ProcessEnv;
  reporter?: Reporter;
  signal?: AbortSignal;
  retryPolicy?: RetryPolicy;
}

const RETRY_POLICY: RetryPolicy = { connectMs: 4000, stallMs: 30_000, retryMs: 250 };
const POLL_MS = 100;

/**
 * Fetches a release and puts its files in `dir`, each verified before it gets its name.
 *
 * The bytes gather in one `.part` file, which outlives a kill and is carried on by the next call. A process that finds
 * the part growing waits for its writer instead of fetching the same bytes. That is only a courtesy: there is no lock
 * to go stale, and any number of writers give the same result.
 */
export async function download(release: Release, dir: string, options: DownloadOptions = {}): Promise<void> {
  const { reporter = SILENT, env = process.env, signal, retryPolicy = RETRY_POLICY } = options;
  const { offline = /^(1|true|yes)$/i.test(env.UIEVAL_OFFLINE ?? "") } = options;
  if (offline) throw new UievalError("it is not on this machine, and --offline forbids downloading it");
  if (release.hub && isHubOffline(env)) {
    throw new UievalError("it is not on this machine, and HF_HUB_OFFLINE forbids downloading it");
  }
  const { shown } = addressOf(release, env);
  const label = basename(release.path);
  const partPath = join(dir, `.${label}.part`);
  const size = release.files.reduce((sum, { size }) => sum + size, 0);
  // No archive is much larger than what it holds.
  const extent = release.zipped ? { maxBytes: size + (16 << 20) } : { firstBytes: size, maxBytes: size };
  const arrived = () => holdsAll(dir, release.files);

  reporter.log("info", `downloading ${Math.round(size / 1e6)} MB from ${shown}`);
  for (let fromScratch = false;; fromScratch = true) {
    const part = await openPart(dir, partPath, retryPolicy.connectMs, signal);
    let resumed = false;
    try {
      resumed = (await part.stat()).size > 0;
      if (!await arrived()) {
        await transferRelease(release, env, part, { label, ...extent, retryPolicy, reporter, signal });
        for (const pinned of release.files) await extract(fileSource(part.fd), release.zipped, pinned, dir);
      }
      return await rm(partPath, { force: true });
    } catch (error) {
      // Another process may have finished, and taken the part away.
      if (await arrived()) return;
      const wrong = error instanceof WrongContent;
      if (wrong || (await part.stat()).size === 0) await rm(partPath, { force: true });
      if (!wrong || !resumed || fromScratch) throw error;
    } finally {
      await part.close();
    }
  }
}

/** The hub's files are public and pinned by hash, so neither a token that has expired nor a mirror without commits matters. */
async function transferRelease(release: Release, env: NodeJS.ProcessEnv, part: FileHandle, options: TransferOptions) {
  const { hub } = release;
  const { url } = addressOf(release, env);
  if (!hub) return await transfer(url, part, options);
  const onMain = addressOf({ ...release, path: hubPath(hub, "main") }, env).url;
  for (let [address, token] = [url, hubToken(url, env)];;) {
    try {
      return await transfer(address, part, { ...options, token });
    } catch (error) {
      if (!(error instanceof Denial)) throw error;
      if (token && [401, 403].includes(error.status)) token = undefined;
      else if (address !== onMain) address = onMain;
      else throw error;
    }
  }
}

/** Opens the part, once any other process has stopped adding to it for `quietMs`. */
async function openPart(dir: string, path: string, quietMs: number, signal?: AbortSignal): Promise<FileHandle> {
  try {
    await mkdir(dir, { recursive: true });
    const own = await open(path, "wx+").catch((error) => errorCode(error) === "EEXIST" ? null : Promise.reject(error));
    if (own) return own;
    for (let size = -1, changed = 0;; await sleep(POLL_MS, undefined, { signal })) {
      const stats = await stat(path).catch(() => null);
      if (!stats) break;
      if (stats.size !== size) [size, changed] = [stats.size, Math.min(stats.mtimeMs, Date.now())];
      if (Date.now() - changed > quietMs) break;
    }
    return await open(path, constants.O_RDWR | constants.O_CREAT);
  } catch (cause) {
    signal?.throwIfAborted();
    throw new UievalError(`cannot write to ${dir}: ${reasonOf(cause)}`, { cause });
  }
}

/** What was downloaded is not what is pinned. */
class WrongContent extends UievalError {}

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

const CHUNK = 1 << 20;

/** Copies a pinned file out of a download into `dir`. It gets its name only once it is verified. */
export function extract(download: ByteSource, zipped: boolean, pinned: Pinned, dir: string): Promise<void> {
  const content = () => zipped ? member(download, pinned.file) : chunks(download, 0, download.length);
  return writeAtomic(join(dir, pinned.file), verified(content, pinned), { durable: true });
}

function member(archive: ByteSource, file: string): Chunks {
  const entry = [...zipEntries(archive)].find(([name]) => basename(name) === file)?.[1];
  if (!entry) throw new Error(`the archive has no ${file}`);
  const stored = chunks(archive, entry.start, entry.length);
  return entry.deflated ? pipeline(Readable.from(stored), createInflateRaw({ chunkSize: CHUNK }), () => {}) : stored;
}

function* chunks(source: ByteSource, start: number, length: number): Generator<Uint8Array> {
  for (let done = 0; done < length; done += CHUNK) yield bytesAt(source, start + done, Math.min(CHUNK, length - done));
}

/** Passes on the content, and fails before its end unless it is the pinned one. */
async function* verified(content: () => Chunks, pinned: Pinned): AsyncGenerator<Uint8Array> {
  const hash = createHash("sha256");
  let size = 0;
  try {
    for await (const chunk of content()) {
      hash.update(chunk);
      if ((size += chunk.length) > pinned.size) break;
      yield chunk;
    }
    const actual = hash.digest("hex");
    if (actual !== pinned.sha256) throw new Error(`its SHA-256 is ${actual}, not ${pinned.sha256}`);
  } catch (cause) {
    throw new WrongContent(`what arrived is not the published file: ${reasonOf(cause)}`, { cause });
  }
}
