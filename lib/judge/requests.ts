import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { inputName, readText } from "../base/input.ts";
import { resolveListedPath, userId } from "../base/json-lines.ts";
import { readRows } from "../base/rows.ts";
import { listNames } from "../base/text.ts";
import type { CallError } from "../calls/call.ts";

/** Where requests come from: exactly one of `requests`, `images` and `image`. `-` is stdin. */
export interface RequestSource {
  /** A file of JSON lines, or CSV. */
  requests?: string;
  /** A folder of images. Each image is one request, with its file name as the id. */
  images?: string;
  /** The images of a single request. */
  image?: string[];
  prompt?: string;
  promptFile?: string;
}

const IMAGE_FILE = /^[^.].*\.(png|jpe?g|webp|gif|heic|avif|bmp|tiff?)$/is;

/** Matches subfolders, and images in formats that no provider accepts. */
const MAY_BE_IMAGE = /(\/|\.(svg|pdf|jxl|jfif|jp2|heif|ico|psd|apng))$/i;

export interface RequestList {
  requests: JudgeRequest[];
  /** The prompt that was given for all requests, if any request uses it. */
  sharedPrompt?: string;
  /** Whether that prompt is a template, from which each request's prompt was made. */
  isTemplate?: boolean;
  /** Under `--bench`, the names of the bench runs. Resuming then allows for samples that were changed, renumbered or removed. */
  follows?: string;
  /** The kind of the run in `follows`, unless it is `bench`. Runs of different kinds may share a name. */
  followsKind?: string;
  /** Warnings about inputs that look like requests but are skipped. */
  caveats?: string[];
}

const COLUMNS = { known: ["id", "image_path", "images", "prompt", "label"], lists: ["images"], verbatim: ["prompt"] };

/** Reads and checks every request. Throws a ValidationError for a bad one, or if there is none. */
export async function readRequests({ requests, images, image, ...given }: RequestSource): Promise<RequestList> {
  if ((requests ?? images ?? image) === undefined) {
    throw new ValidationError(
      "there is nothing to judge: pass --requests FILE, --images DIR, --bench RUN or, live, --image FILE",
    );
  }
  if ([requests, given.promptFile, ...image ?? []].filter((path) => path === "-").length > 1) {
    throw new ValidationError("only one input can be - (stdin)");
  }
  const prompt = await readPrompt(given);
  if (requests !== undefined) {
    const lines = await readRows(requests, requestLine, COLUMNS);
    if (lines.length === 0) throw new ValidationError(`${inputName(requests)} holds no requests`);
    return {
      requests: toRequests(lines, { prompt, resolvePath: (path) => resolveListedPath(path, requests) }),
      sharedPrompt: lines.some(({ value }) => !value.prompt) ? prompt : undefined,
    };
  }
  const shared = requirePrompt(prompt);
  const ask = (id: string, images: string[]) => ({ id, images, prompt: shared, meta: {} });
  if (images === undefined) return { requests: [ask(image!.join(" "), image!)], sharedPrompt: prompt };
  const { names, caveats } = await imagesIn(images);
  return { requests: names.map((name) => ask(name, [join(images, name)])), sharedPrompt: prompt, caveats };
}

export async function readPrompt({ prompt, promptFile }: RequestSource): Promise<string | undefined> {
  return promptFile === undefined ? prompt : await readText(promptFile, { verbatim: true });
}

export function requirePrompt(prompt?: string): string {
  if (prompt?.trim()) return prompt;
  throw new ValidationError("the prompt is missing or empty: pass --prompt, --prompt-file or --example");
}

async function imagesIn(folder: string): Promise<{ names: string[]; caveats: string[] }> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((cause) => {
    throw new ValidationError(`cannot read the folder ${folder}: ${reasonOf(cause)}`, { cause });
  });
  const all = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).filter((name) => name[0] !== ".")
    .sort();
  const names = all.filter((name) => IMAGE_FILE.test(name));
  if (names.length === 0) throw new ValidationError(`${folder} holds no images (its subfolders are not searched)`);
  const others = all.filter((name) => MAY_BE_IMAGE.test(name));
  return {
    names,
    caveats: others.length > 0
      ? [`Skipped ${listNames(others)}: --images reads neither subfolders nor that format`]
      : [],
  };
}

/** One question about some images. */
export interface JudgeRequest {
  id: string;
  /** Paths, in the order in which they are shown. */
  images: string[];
  prompt: string; /** The offset in the prompt at which the images go. Default: its end. */
  imagesAt?: number; /** The caller's other fields, which are returned in the result. */
  meta: Record<string, unknown>;
  /** How many leading images, such as a ground truth, keep their place when the other two are swapped. Default 0. */
  fixed?: number;
  /** For images from a bench run, the hashes that they must still have. */
  recordedHashes?: (string | undefined)[];
  /** Why it cannot be sent, if that is known before its images are read. */
  error?: CallError;
}

const path = z.string().min(1);

/** A request as users write it. Tables saved as JSON have null where a row has no value. */
export const requestLine = z.looseObject({
  id: userId,
  image_path: path.nullish(),
  images: z.array(path).min(1, "a request needs at least one image").nullish(),
  prompt: z.string().nullish(),
}).refine((line) => !line.image_path !== !line.images, "expected either image_path or images");

export interface RequestDefaults {
  /** For a request that has none. */
  prompt?: string;
  resolvePath?(path: string): string;
}

/** Completes parsed lines. Throws a ValidationError for a repeated id or a missing prompt. */
export function toRequests(
  lines: { where: string; value: z.infer<typeof requestLine> }[],
  { prompt: fallback, resolvePath = (path) => path }: RequestDefaults = {},
): JudgeRequest[] {
  const seen = new Map<string, string>();
  return lines.map(({ where, value: { id, image_path, images, prompt: linePrompt, ...meta } }) => {
    if (seen.has(id)) {
      throw new ValidationError(
        `${where}: duplicate id ${JSON.stringify(id)}, as at ${seen.get(id)}. Ids must be unique`,
      );
    }
    seen.set(id, where);
    const prompt = linePrompt || fallback;
    if (!prompt?.trim()) throw new ValidationError(`${where}: no prompt. Add one, or pass --prompt or --prompt-file`);
    return { id, images: (images ?? [image_path!]).map(resolvePath), prompt, meta };
  });
}
