import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { cacheDir, homeDir } from "../../base/cache-dir.ts";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { type Check, checkFile, sourceUrl, WEIGHT_NAMES, type WeightName, WEIGHTS } from "./catalog.ts";
import { download, type DownloadOptions } from "./download.ts";
import { inHubCache } from "./hub.ts";
import { containsVgg16, TORCHVISION_FILE } from "./load-tensors.ts";

/** A network's verified weight file. It is plain data, so it can be sent to a worker. */
export interface WeightFile {
  name: WeightName;
  path: string;
  /** The published file's hash. It identifies the weights in records, whichever file format they were found in. */
  sha256: string;
}

export type WeightFiles = Partial<Record<WeightName, WeightFile>>;

export interface MissingWeights {
  name: WeightName;
  /** Why the weights are unavailable, with their URL and the folder to put them in. */
  reason: string;
}

const weightsCache = (env: NodeJS.ProcessEnv) => join(cacheDir(env), "weights");

export interface FindOptions extends DownloadOptions {
  /** A folder to search first. It is never written to. By default, `UIEVAL_WEIGHTS`. */
  weights?: string;
  /** The folder for downloads, instead of the cache. */
  downloadTo?: string;
}

/**
 * Finds and verifies weights. It searches the `weights` folder, uieval's cache, the Python tool's downloads and the
 * Hugging Face cache, and then downloads. Throws only if the `weights` folder is missing or holds a wrong file.
 */
export async function findWeights(
  names: readonly WeightName[],
  options: FindOptions = {},
): Promise<{ files: WeightFiles; missing: MissingWeights[] }> {
  const { env = process.env, reporter = SILENT } = options;
  const { weights = env.UIEVAL_WEIGHTS, downloadTo = weightsCache(env) } = options;
  const userFolder = weights && names.length > 0 && await requireFolder(weights);
  const locate = async (name: WeightName) =>
    userFolder && await locateIn(userFolder, name) || await locateCached(name, env, reporter);
  const paths = await Promise.all(names.map(locate));
  const files: WeightFiles = {};
  const missing: MissingWeights[] = [];
  for (const [i, name] of names.entries()) {
    const release = WEIGHTS[name];
    const { file, sha256 } = release.files[0];
    try {
      if (!paths[i]) await download(release, downloadTo, options);
      files[name] = { name, path: paths[i] || join(downloadTo, file), sha256 };
    } catch (error) {
      options.signal?.throwIfAborted();
      const instruction = `${release.zipped ? "Unzip" : "Fetch"} ${sourceUrl(release, env).shown}`;
      const destination = options.downloadTo ??
        `${downloadTo} (set UIEVAL_CACHE to move it), or a folder given by --weights`;
      missing.push({ name, reason: `${file}: ${reasonOf(error)}. ${instruction} into ${destination}.` });
    }
  }
  return { files, missing };
}

/**
 * Collects weights in `dir` for use on another machine. Files already on this machine are copied, and the rest are
 * downloaded. A wrong file in `dir` is an error, and is not overwritten.
 */
export async function pullWeights(
  dir: string,
  options: FindOptions = {},
  names: readonly WeightName[] = WEIGHT_NAMES,
): ReturnType<typeof findWeights> {
  const to = resolve(dir);
  const paths = await Promise.all(names.map((name) => locateIn(to, name)));
  // UIEVAL_WEIGHTS may name the very folder that is about to be created, so it must not be searched.
  const weights = options.weights && resolve(options.weights) !== to ? options.weights : "";
  const fetched = await findWeights(names.filter((_, i) => !paths[i]), { ...options, weights, downloadTo: to });
  const files: WeightFiles = {};
  for (const [i, name] of names.entries()) {
    const from = paths[i] ?? fetched.files[name]?.path;
    if (!from) continue;
    const path = join(to, basename(from));
    if (path !== from) await writeAtomic(path, createReadStream(from), { durable: true });
    files[name] = { name, path, sha256: WEIGHTS[name].files[0].sha256 };
  }
  return { files, missing: fetched.missing };
}

/** Returns the absolute path of the user's weights folder. Throws if it is missing, so that a typo is noticed. */
async function requireFolder(dir: string): Promise<string> {
  const problem = await stat(dir).then((stats) => stats.isDirectory() ? null : "it is not a folder", reasonOf);
  if (problem) {
    throw new ValidationError(
      `--weights (UIEVAL_WEIGHTS) ${dir}: ${problem}. \`uieval models pull --to DIR\` creates a weights folder.`,
    );
  }
  return resolve(dir);
}

/** Finds a network's verified file in a folder that the user chose. Throws if the file has the wrong content. */
async function locateIn(dir: string, name: WeightName): Promise<string | undefined> {
  const { file } = WEIGHTS[name].files[0];
  for (const path of [join(dir, file), ...name === "vgg16" ? [join(dir, TORCHVISION_FILE)] : []]) {
    const check = await checkWeights(path, name);
    if (check.state === "good") return path;
    if (check.state === "bad") {
      throw new ValidationError(`${path} is not the published ${name}: ${check.problem}. Replace it or move it away.`);
    }
  }
}

/** Finds a network's verified file in uieval's cache or other tools' downloads. Skips wrong files with a warning. */
async function locateCached(
  name: WeightName,
  env: NodeJS.ProcessEnv,
  reporter: Reporter,
): Promise<string | undefined> {
  const { hub, files: [{ file }] } = WEIGHTS[name];
  const userHome = homeDir(env);
  const torchHome = env.TORCH_HOME || join(env.XDG_CACHE_HOME || join(userHome, ".cache"), "torch");
  const pythonTools = name === "vgg16"
    ? resolve(torchHome, "hub/checkpoints", TORCHVISION_FILE)
    : resolve(env.EASYOCR_MODULE_PATH || join(userHome, ".EasyOCR"), "model", file);
  const others = [...name === "clip" ? [] : [pythonTools], ...hub ? inHubCache(hub, env) : []];
  for (const path of [join(weightsCache(env), file), ...others]) {
    const check = await checkWeights(path, name);
    if (check.state === "good") return path;
    if (check.state === "bad") reporter.log("warn", `skipping ${path}: ${check.problem}`);
  }
}

async function checkWeights(path: string, name: WeightName): Promise<Check> {
  const check = await checkFile(path, WEIGHTS[name].files[0]);
  if (check.state !== "bad" || name !== "vgg16") return check;
  if (containsVgg16(path)) return { state: "good" };
  return { state: "bad", problem: "its tensors cannot be read, or their SHA-256 is not that of the published ones" };
}
