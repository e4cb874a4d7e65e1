import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { errorCode, reasonOf } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { clipped } from "../../base/text.ts";
import type { ImageFile } from "../../image/decode.ts";
import { unescape } from "node:querystring";
import { formatOf } from "../../image/formats.ts";
import { holdsOf, isCodeName } from "../../render/code-names.ts";
import type { RenderRequest } from "../../render/renderer.ts";
import { pageBeside } from "../../inputs/listing.ts";
import type { Page } from "../../metrics/design2code/page.ts";
import type { NoteCode } from "../../metrics/metric.ts";
import type { ImageFacts, RenderFacts } from "../result.ts";
import type { Artwork } from "../../render/artwork.ts";

/** More than the largest image that may be decoded takes without any compression. */
const MAX_BYTES = 2 ** 30;
const TOO_LARGE = `the file is over the limit of ${MAX_BYTES / 2 ** 20} MB`;

const DATA_URI = /^data:([\w/+.;=-]{0,80};base64|text\/[\w+.;=-]{0,80}),/i;
const MAX_PATH = 4200;
const LESS_THAN = 0x3c;

/** `absent` and `unreadable` are facts about the file. `failed` is the machine's error. */
type ReadError = "absent" | "unreadable" | "failed";

/** One side of a pair, as it is given: a path, a `data:` URI, an image file's bytes, or code. */
export type Source = string | ImageFile | {
  name?: string;
  code: string;
  /** A file that holds a copy of the code. The code may still load nothing from that file's folder. */
  savedAt?: string;
};

export type ImageRead =
  & {
    path: string;
    /** Whether `path` is a file, and not only a name. */
    isFile?: boolean;
    /** If it is code, what the renderer needs to know of it. `file` is then the code, until it has been rendered. */
    code?: Pick<RenderRequest, "holds" | "folder">;
    render?: RenderFacts;
    artwork?: Artwork;
  }
  & ({ file: ImageFile; sha256: string; error?: undefined } | {
    file: null;
    sha256: string | null;
    error: ReadError;
    reason: string;
  });

const READ_ERRORS: Record<string, ReadError> = {
  ENOENT: "absent",
  ENOTDIR: "absent",
  ENAMETOOLONG: "absent",
  EACCES: "unreadable",
  ELOOP: "unreadable",
};

/**
 * Reads the bytes of an image or of code, or says why it can't. A pipe could block a run for ever, so it is refused unless
 * `pipes` is set; `-` is then stdin. A `data:` URI is read as the bytes that it holds.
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
    return {
      ...await readImage({ name: `${header}…`, bytes }),
      code: /^data:(text\/|\w+\/(javascript|typescript|[jt]sx))/i.test(header) ? {} : undefined,
    };
  }
  const path = clipped(resolve(source), MAX_PATH);
  const refuse = (error: ReadError, why: string) => ({
    path,
    file: null,
    sha256: null,
    error,
    reason: `${clipped(source, 300)}: ${why}`,
  });
  try {
    if (pipes && source === "-") {
      const bytes = await drain(process.stdin);
      return {
        ...await readImage({ name: "stdin", bytes }),
        code: !formatOf(bytes) && !bytes.includes(0) && bytes.includes(LESS_THAN) ? {} : undefined,
      };
    }
    const stats = await stat(path);
    if (stats.isDirectory()) return refuse("unreadable", "it is a folder");
    if (!stats.isFile() && !pipes) return refuse("unreadable", "it is not a regular file");
    if (stats.size > MAX_BYTES) return refuse("unreadable", TOO_LARGE);
    const bytes = await (stats.isFile() ? readFile(path) : drain(createReadStream(path)));
    const code = isCodeName(path) && !formatOf(bytes) ? { holds: holdsOf(path), folder: dirname(path) } : undefined;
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

/** A side that has no picture through the machine's error, and not the model's. */
export function failedRead(read: ImageRead, reason: string): ImageRead {
  return { ...read, file: null, error: "failed", reason };
}

export function isPath(source: Source | null | undefined): source is string {
  return typeof source === "string" && !DATA_URI.test(source);
}

/** A sample's sides as they were read and then, where they are code, as they were rendered. */
export interface Images {
  gt: ImageRead;
  /** Null if there is not even a place for it. */
  pred: ImageRead | null;
  /** The HTML of a ground truth that is an image. */
  gtPage?: ImageRead;
  /** For the metrics that read pages. */
  pages?: { gt: Page; pred?: Page };
  /** The reference's bugs for which the other profile scores a prediction that is missing under this one. */
  notes?: NoteCode[];
  /** What rendering adds to the sample's record. */
  rendering?: Pick<ImageFacts, "render" | "window" | "gt_window" | "pages" | "gt_files">;
  /** Which metrics the prediction's code fails for, where it is drawn twice and fails once. */
  failedFor?: "pictures" | "pages";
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
