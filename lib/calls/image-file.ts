import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { errorCode, reasonOf, UievalError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { findDamage } from "../image/decode.ts";
import { type ImageFacts, imageLimitError } from "../providers/images.ts";
import type { Model } from "../providers/model.ts";
import { MAX_REQUEST_BYTES } from "../providers/provider.ts";
import { type ImagePart, imagePart } from "../providers/request.ts";
import { forEachConcurrently } from "../run/stop.ts";
import type { CallError } from "./call.ts";

/** What is known of an image file after reading it once. Its bytes are read again when it is sent. */
export interface InspectedImage extends ImageFacts {
  sha256: string;
  /** Why it can't be decoded, if it can't. */
  damage?: string;
  /** Set only for an image from a pipe, which can't be read again. */
  bytes?: Uint8Array;
}

/** Thrown for an image that is missing, unreadable, too large or changed. */
export class UnsendableImage extends UievalError {
  override name = "UnsendableImage";
  readonly code: string;
  /** The hash of the file, if it could be read. */
  readonly sha256?: string;

  constructor(code: string, message: string, bytes?: Uint8Array) {
    super(message);
    this.code = code;
    this.sha256 = bytes && sha256(bytes);
  }
}

/** For each path, the image or the reason that it can't be sent. */
export type Inspections = Map<string, InspectedImage | UnsendableImage>;

/** Inspects the images that `inspected` lacks, and adds them to it. */
export async function inspectImages(
  paths: readonly string[],
  options: { inspected?: Inspections; signal?: AbortSignal; reporter?: Reporter },
): Promise<Inspections> {
  const { inspected = new Map(), signal, reporter = SILENT } = options;
  const unread = new Set(paths.filter((path) => !inspected.has(path)));
  const progress = reporter.progress("checking images", unread.size);
  await forEachConcurrently(unread, async (path) => {
    const keepReason = (error: unknown) => error instanceof UnsendableImage ? error : Promise.reject(error);
    inspected.set(path, await inspectImage(path).catch(keepReason));
    progress.advance();
  }, { limit: 4, signal }).finally(() => progress.finish());
  return inspected;
}

/**
 * Returns the reason that a request's images can't be sent to a model, or null if they can.
 *
 * @param recordedHashes the hashes that the images had when `bench` scored them
 */
export function whyUnsendable(
  inspections: (InspectedImage | UnsendableImage)[],
  model: Model,
  recordedHashes: (string | undefined)[] = [],
): CallError | null {
  const unsendable = inspections.find((image) => image instanceof UnsendableImage);
  if (unsendable) return { code: unsendable.code, message: unsendable.message };
  const images = inspections as InspectedImage[];
  const changed = images.find(({ sha256 }, i) => sha256 !== (recordedHashes[i] ?? sha256));
  if (changed) return { code: "image_changed", message: `${changed.path} has changed since bench scored it` };
  const damage = images.find(({ damage }) => damage)?.damage;
  return imageLimitError(model.provider, images) ?? (damage ? { code: "image_unreadable", message: damage } : null);
}

/** Reads an image's hash, type and size; `-` is stdin. Throws an {@link UnsendableImage}. */
export async function inspectImage(path: string): Promise<InspectedImage> {
  const { bytes, piped } = await read(path);
  if (bytes.length === 0) throw new UnsendableImage("image_unreadable", `${path} is empty`, bytes);
  const { mime, size } = imagePart(bytes, path);
  return {
    path,
    mime,
    size,
    byteLength: bytes.length,
    sha256: sha256(bytes),
    damage: await findDamage({ name: path, bytes }),
    bytes: piped ? bytes : undefined,
  };
}

/** Reads the image again, to send it. Throws an {@link UnsendableImage} if it has changed since it was inspected. */
export async function loadImage(file: InspectedImage): Promise<ImagePart> {
  const bytes = file.bytes ?? (await read(file.path)).bytes;
  if (sha256(bytes) !== file.sha256) throw new UnsendableImage("image_changed", `${file.path} changed during the run`);
  return { type: "image", bytes, mime: file.mime, size: file.size };
}

async function read(path: string): Promise<{ bytes: Uint8Array; piped: boolean }> {
  try {
    const stats = path === "-" ? undefined : await stat(path);
    if (!stats || stats.isFIFO()) {
      return { bytes: await buffer(stats ? createReadStream(path) : process.stdin), piped: true };
    }
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MAX_REQUEST_BYTES) {
      throw new UnsendableImage("image_too_large", `${path} is over the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MB`);
    }
    return { bytes: await readFile(path), piped: false };
  } catch (error) {
    if (error instanceof UnsendableImage) throw error;
    const code = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "") ? "image_missing" : "image_unreadable";
    throw new UnsendableImage(code, `cannot read ${path}: ${reasonOf(error)}`);
  }
}
