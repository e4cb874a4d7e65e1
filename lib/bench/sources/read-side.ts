// Reads the two sides of a sample, as images or as code.
import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { errorCode, reasonOf } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { truncate } from "../../base/text.ts";
import type { ImageFile } from "../../image/decode.ts";
import { unescape } from "node:querystring";
import { detectImageFormat } from "../../image/formats.ts";
import { FAILED, isCodeName, languageFromName } from "../../render/code-names.ts";
import type { RenderRequest } from "../../render/renderer.ts";
import { pageBeside } from "../../inputs/listing.ts";
import type { Page } from "../../metrics/design2code/page.ts";
import type { NoteCode } from "../../metrics/metric.ts";
import type { ImageFacts, RenderFacts } from "../result.ts";
import type { Artwork } from "../../render/artwork.ts";

/** Larger than the biggest decodable image, even uncompressed. */
const MAX_BYTES = 2 ** 30;
const TOO_LARGE = `the file is over the limit of ${MAX_BYTES / 2 ** 20} MB`;

const DATA_URI = /^data:([\w/+.;=-]{0,80};base64|text\/[\w+.;=-]{0,80}),/i;
const MAX_PATH_LENGTH = 4200;
const LESS_THAN = 0x3c;

/** `absent` and `unreadable` are problems with the file. `failed` is a system error, so the model is not blamed. */
type ReadError = "absent" | "unreadable" | "failed";

/** One side of a pair, as it is given: a path, a `data:` URI, an image file's bytes, or code. */
export type Source = string | ImageFile | {
  name?: string;
  code: string;
  /** A file that holds a copy of the code. The code is not allowed to load anything from that file's folder. */
  savedAt?: string;
};

/** One side after reading: its bytes, or the reason that it has none. */
export type ImageRead =
  & SideInfo
  & (
    | { file: ImageFile; sha256: string; error?: undefined }
    | { file: null; sha256: string | null; error: ReadError; reason: string }
  );

interface SideInfo {
  path: string;
  /** Whether `path` is a real file, rather than just a name. */
  isFile?: boolean;
  /** Set if the side is code. `file` then holds the code until it has been rendered. */
  code?: Pick<RenderRequest, "holds" | "folder">;
  render?: RenderFacts;
  artwork?: Artwork;
}

const READ_ERRORS: Record<string, ReadError> = {
  ENOENT: "absent",
  ENOTDIR: "absent",
  ENAMETOOLONG: "absent",
  EACCES: "unreadable",
  ELOOP: "unreadable",
};

/**
 * Reads the bytes of an image or of code from a path or a `data:` URI. Errors are returned, not thrown. A pipe could
 * block a run for ever, so pipes are refused unless `pipes` is set, which also makes `-` mean stdin.
 */
export async function readImage(source: Source, { pipes = false } = {}): Promise<ImageRead> {
  if (typeof source !== "string") {
    if ("code" in source) {
      const { code, savedAt, name = savedAt ?? "code" } = source;
      const read = await readImage({ name, bytes: Buffer.from(code) });
      return { ...read, ...savedAt && { path: resolve(savedAt), isFile: true }, code: {} };
    }
    return { path: source.name, file: source, sha256: sha256(source.bytes) };
  }
  const header = DATA_URI.exec(source)?.[0];
  if (header) {
    const data = source.slice(header.length);
    const bytes = /;base64,$/i.test(header) ? Buffer.from(data, "base64") : Buffer.from(unescape(data));
    const isCode = /^data:(text\/|\w+\/(javascript|typescript|[jt]sx))/i.test(header);
    return { ...await readImage({ name: `${header}…`, bytes }), code: isCode ? {} : undefined };
  }
  const path = truncate(resolve(source), MAX_PATH_LENGTH);
  const name = truncate(source, 300);
  const refuse = (error: ReadError, why: string) => ({
    path,
    file: null,
    sha256: null,
    error,
    reason: `${name}: ${why}`,
  });
  try {
    if (pipes && source === "-") {
      const bytes = await drain(process.stdin);
      const isCode = !detectImageFormat(bytes) && !bytes.includes(0) && bytes.includes(LESS_THAN);
      return { ...await readImage({ name: "stdin", bytes }), code: isCode ? {} : undefined };
    }
    const stats = await stat(path);
    if (path.endsWith(FAILED)) return refuse("unreadable", "its code failed to render");
    if (stats.isDirectory()) return refuse("unreadable", "it is a folder");
    if (!stats.isFile() && !pipes) return refuse("unreadable", "it is not a regular file");
    if (stats.size > MAX_BYTES) return refuse("unreadable", TOO_LARGE);
    const bytes = await (stats.isFile() ? readFile(path) : drain(createReadStream(path)));
    const code = isCodeName(path) && !detectImageFormat(bytes)
      ? { holds: languageFromName(path), folder: dirname(path) }
      : undefined;
    return { ...await readImage({ name: source, bytes }), path, isFile: true, code };
  } catch (cause) {
    return refuse(READ_ERRORS[errorCode(cause) ?? ""] ?? "failed", reasonOf(cause));
  }
}

async function drain(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Marks a side as having no image because of a system error, which is not the model's fault. */
export function failedRead(read: ImageRead, reason: string): ImageRead {
  return { ...read, file: null, error: "failed", reason };
}

export function isPath(source: Source | null | undefined): source is string {
  return typeof source === "string" && !DATA_URI.test(source);
}

/** A sample's two sides. Rendering replaces code with images, and fills in the optional fields. */
export interface Images {
  gt: ImageRead;
  /** Null if no prediction was listed. */
  pred: ImageRead | null;
  /** The HTML of a ground truth that is an image. */
  gtPage?: ImageRead;
  /** Both sides' pages, for the metrics that read pages. */
  pages?: { gt: Page; pred?: Page };
  /** The published tools' bugs that make the prediction missing under this profile, but scored under the other. */
  notes?: NoteCode[];
  /** What rendering adds to the sample's record. */
  rendering?: Pick<ImageFacts, "render" | "window" | "gt_window" | "pages" | "gt_files" | "requested_files">;
  /** If the prediction was rendered twice and failed once, the kind of metrics that it failed for. */
  failedFor?: "images" | "pages";
}

/** Reads both sides of a sample, and the ground truth's HTML if it has any. */
export async function readSides(
  { gt, pred, gtPage = isPath(gt) ? pageBeside(gt) : undefined }: { gt: Source; pred: Source | null; gtPage?: Source },
  options?: { pipes?: boolean },
): Promise<Images> {
  const [truth, prediction, page] = await Promise.all([
    readImage(gt, options),
    pred === null ? null : readImage(pred, options),
    gtPage === undefined ? undefined : readImage(gtPage),
  ]);
  return { gt: truth, pred: prediction, gtPage: page };
}
