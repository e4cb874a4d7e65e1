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
import { hasAllFiles, type PinnedFile, type Release, sourceUrl } from "./catalog.ts";
import { hubPath, hubToken, isHubOffline } from "./hub.ts";
import { RequestDenied, type RetryPolicy, transfer, type TransferOptions } from "./transfer.ts";
import { zipEntries } from "./zip.ts";

export interface DownloadOptions {
  /** Never use the network. By default, true if `UIEVAL_OFFLINE` is 1. */
  offline?: boolean;
  /** The variables that locate the mirrors, the cache and the Python tool's folders. By default, `process.env`. */
  env?: NodeJS.ProcessEnv;
  reporter?: Reporter;
  signal?: AbortSignal;
  retryPolicy?: RetryPolicy;
}

const RETRY_POLICY: RetryPolicy = { connectMs: 4000, stallMs: 30_000, retryMs: 250 };
const POLL_MS = 100;

/**
 * Downloads a release into `dir`. Each file is verified before it is renamed into place.
 *
 * The bytes go to one `.part` file, from which a later call resumes if this one is killed. A process that sees the part
 * growing waits instead of downloading the same bytes. That is only an optimisation: there is no lock that could go
 * stale, and any number of concurrent writers produce the same result.
 */
export async function download(release: Release, dir: string, options: DownloadOptions = {}): Promise<void> {
  const { reporter = SILENT, env = process.env, signal, retryPolicy = RETRY_POLICY } = options;
  const { offline = /^(1|true|yes)$/i.test(env.UIEVAL_OFFLINE ?? "") } = options;
  if (offline) throw new UievalError("it is not on this machine, and --offline forbids downloading it");
  if (release.hub && isHubOffline(env)) {
    throw new UievalError("it is not on this machine, and HF_HUB_OFFLINE forbids downloading it");
  }
  const { shown } = sourceUrl(release, env);
  const label = basename(release.path);
  const partPath = join(dir, `.${label}.part`);
  const size = release.files.reduce((sum, { size }) => sum + size, 0);
  // An archive is never much larger than its contents.
  const extent = release.zipped ? { maxBytes: size + (16 << 20) } : { firstBytes: size, maxBytes: size };
  const isComplete = () => hasAllFiles(dir, release.files);

  reporter.log("info", `downloading ${Math.round(size / 1e6)} MB from ${shown}`);
  for (let fromScratch = false;; fromScratch = true) {
    const part = await openPart(dir, partPath, retryPolicy.connectMs, signal);
    let resumed = false;
    try {
      resumed = (await part.stat()).size > 0;
      if (!await isComplete()) {
        await transferRelease(release, env, part, { label, ...extent, retryPolicy, reporter, signal });
        for (const pinned of release.files) await extract(fileSource(part.fd), release.zipped, pinned, dir);
      }
      return await rm(partPath, { force: true });
    } catch (error) {
      // Another process may have finished the download and removed the part.
      if (await isComplete()) return;
      const isWrongContent = error instanceof WrongContent;
      if (isWrongContent || (await part.stat()).size === 0) await rm(partPath, { force: true });
      if (!isWrongContent || !resumed || fromScratch) throw error;
    } finally {
      await part.close();
    }
  }
}

/** Retries without the token, then from `main`. Hub files are public and pinned by hash, so both are safe. */
async function transferRelease(release: Release, env: NodeJS.ProcessEnv, part: FileHandle, options: TransferOptions) {
  const { hub } = release;
  const { url } = sourceUrl(release, env);
  if (!hub) return await transfer(url, part, options);
  const onMain = sourceUrl({ ...release, path: hubPath(hub, "main") }, env).url;
  let address = url;
  let token = hubToken(url, env);
  while (true) {
    try {
      return await transfer(address, part, { ...options, token });
    } catch (error) {
      if (!(error instanceof RequestDenied)) throw error;
      if (token && [401, 403].includes(error.status)) token = undefined;
      else if (address !== onMain) address = onMain;
      else throw error;
    }
  }
}

/** Opens the part file, after waiting until no other process has added to it for `quietMs`. */
async function openPart(dir: string, path: string, quietMs: number, signal?: AbortSignal): Promise<FileHandle> {
  try {
    await mkdir(dir, { recursive: true });
    const created = await open(path, "wx+").catch((error) =>
      errorCode(error) === "EEXIST" ? null : Promise.reject(error)
    );
    if (created) return created;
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

/** The downloaded content does not match the pinned file. */
class WrongContent extends UievalError {}

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

const CHUNK = 1 << 20;

/** Copies a pinned file out of a download into `dir`. The file is renamed into place only after it is verified. */
export function extract(download: ByteSource, zipped: boolean, pinned: PinnedFile, dir: string): Promise<void> {
  const content = () => zipped ? readZipMember(download, pinned.file) : readChunks(download, 0, download.length);
  return writeAtomic(join(dir, pinned.file), verifyChunks(content, pinned), { durable: true });
}

function readZipMember(archive: ByteSource, file: string): Chunks {
  const entry = [...zipEntries(archive)].find(([name]) => basename(name) === file)?.[1];
  if (!entry) throw new Error(`the archive has no ${file}`);
  const stored = readChunks(archive, entry.start, entry.length);
  return entry.deflated ? pipeline(Readable.from(stored), createInflateRaw({ chunkSize: CHUNK }), () => {}) : stored;
}

function* readChunks(source: ByteSource, start: number, length: number): Generator<Uint8Array> {
  for (let done = 0; done < length; done += CHUNK) yield bytesAt(source, start + done, Math.min(CHUNK, length - done));
}

/** Yields the content, and throws instead of finishing if it does not match the pinned hash. */
async function* verifyChunks(content: () => Chunks, pinned: PinnedFile): AsyncGenerator<Uint8Array> {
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
    throw new WrongContent(`the download is not the published file: ${reasonOf(cause)}`, { cause });
  }
}
