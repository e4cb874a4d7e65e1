import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { inputName, readText } from "../base/input.ts";
import { readJsonLines, resolveListedPath } from "../base/json-lines.ts";
import { type JudgeRequest, requestLine, toRequests } from "./request.ts";

/** Where requests come from: exactly one of `requests`, `images` and `image`. `-` is stdin. */
export interface RequestSource {
  /** A file of lines. */
  requests?: string;
  /** A folder, each image of which is a request named for its file. */
  images?: string;
  /** The images of a single request. */
  image?: string[];
  prompt?: string;
  promptFile?: string;
}

const IMAGE_FILE = /^[^.].*\.(png|jpe?g|webp|gif|heic|avif|bmp|tiff?)$/is;

/** Reads and checks every request. Throws a ValidationError for a bad one, or if there is none. */
export async function readRequests({ requests, images, image, ...given }: RequestSource): Promise<JudgeRequest[]> {
  if ((requests ?? images ?? image) === undefined) {
    throw new ValidationError("there is nothing to judge: pass --requests FILE, --images DIR or, live, --image FILE");
  }
  if ([requests, given.promptFile, ...image ?? []].filter((path) => path === "-").length > 1) {
    throw new ValidationError("only one input can be - (stdin)");
  }
  const prompt = given.promptFile === undefined ? given.prompt : await readText(given.promptFile, { verbatim: true });
  if (requests !== undefined) {
    const lines = await readJsonLines(requests, requestLine);
    if (lines.length === 0) throw new ValidationError(`${inputName(requests)} holds no requests`);
    return toRequests(lines, { prompt, resolvePath: (path) => resolveListedPath(path, requests) });
  }
  if (!prompt?.trim()) throw new ValidationError("the prompt is missing or empty: pass --prompt or --prompt-file");
  if (images === undefined) return [{ id: image!.join(" "), images: image!, prompt, meta: {} }];
  return (await imageNames(images)).map((name) => ({ id: name, images: [join(images, name)], prompt, meta: {} }));
}

async function imageNames(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((cause) => {
    throw new ValidationError(`cannot read the folder ${folder}: ${reasonOf(cause)}`, { cause });
  });
  const names = entries.filter((entry) => !entry.isDirectory() && IMAGE_FILE.test(entry.name)).map(({ name }) => name);
  if (names.length === 0) throw new ValidationError(`${folder} holds no images (its subfolders are not searched)`);
  return names.sort();
}
