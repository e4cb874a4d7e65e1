// Lists predictions that are files: flat, or in a folder for each sample.
import { existsSync, realpathSync } from "node:fs";
import { basename, extname, isAbsolute, join, normalize, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, listNames } from "../base/text.ts";
import { CODE_EXTENSIONS, FAILED, isCodeName, languageFromName, stemOf } from "../render/code-names.ts";
import { originOf } from "../render/render-notes.ts";
import { describeListing, EVALUATION_FOLDER, FILL_PREFIX, listFolder, type Listing, PLACEHOLDER } from "./listing.ts";
import { DuplicateIdError } from "./truth-files.ts";

export const DEFAULT_PRED_NAME = "output.png";

/** A prediction that has not been paired yet. */
export interface PredictionFile {
  /** The name to pair by: the folder's name, or the file's stem. */
  name: string;
  /** The file, which need not exist. Null if that file is a ground truth. */
  path: string | null;
  /** Other files with the same stem. */
  alternatives?: string[];
}

/** One way to read a folder. */
export interface Layout {
  kind: "folders" | "files";
  list: PredictionFile[];
}

export interface PredictionFolder {
  layouts: Layout[];
  /** What the folder holds, for a message. */
  holds: string;
  /** The files that were left out because they are ground truths. */
  truthFiles: string[];
}

export function isPlainText(path: string): boolean {
  return isCodeName(path) && !languageFromName(path);
}

/** Returns a test for whether a path leads to one of these files, following links. */
export function sameFileTest(paths: readonly string[]): (path: string) => boolean {
  const real = (path: string) => {
    try {
      return realpathSync.native(path);
    } catch {
      return undefined;
    }
  };
  const known = new Set([...new Set(paths)].flatMap((path) => real(path) ?? []));
  return (path) => known.has(real(path) ?? "");
}

/** Lists a folder of predictions in each possible layout, leaving out the files that pass `isTruth`. */
export function listPredictionFiles(
  predDir: string,
  predName: string | undefined,
  isTruth: (path: string) => boolean,
  truthStems: ReadonlySet<string>,
): PredictionFolder {
  if (predName !== undefined && (isAbsolute(predName) || [".", ".."].includes(normalize(predName).split(sep)[0]))) {
    throw new ValidationError(`--pred_name ${predName}: expected a path inside each sample's folder, like output.png`);
  }
  if (/\.([jt]s|vue|svelte|svg|json)$/i.test(predName ?? "")) {
    throw new ValidationError(`--pred_name ${predName}: expected an image, or code in ${CODE_EXTENSIONS.join(", ")}`);
  }
  const truthFiles: string[] = [];
  const keepUnlessTruth = (path: string) => {
    if (!isTruth(path)) return true;
    truthFiles.push(path);
    return false;
  };
  const listing = listFolder(predDir, "--pred_dir");
  const pattern = predName?.includes("*") ? matcher(predName) : undefined;
  const isWanted = (name: string) => predName === undefined || Boolean(pattern?.test(name));
  const files = predictionNames(predDir, listing, isWanted, truthStems)
    .map((name) => join(predDir, name)).filter(keepUnlessTruth);
  const flatName = (path: string) => {
    // The second image of the id `home` is `home-2.png`, even if that is the name of another ground truth.
    const origin = truthStems.has(stemOf(path)) ? originOf(path) : undefined;
    return origin?.kind === "repeat" ? `${origin.item}.try${stemOf(path).slice(origin.item.length)}` : stemOf(path);
  };

  const inside = predName ?? DEFAULT_PRED_NAME;
  const inFolders: PredictionFile[] = [];
  for (const name of listing.folders.filter((name) => !name.startsWith(FILL_PREFIX))) {
    const matches = expand(join(predDir, name), normalize(inside).split(sep));
    const paths = matches.filter(keepUnlessTruth);
    inFolders.push(...paths.map((path) => ({ name, path })));
    if (paths.length === 0) inFolders.push({ name, path: matches.length > 0 ? null : join(predDir, name, inside) });
  }
  const layouts: Layout[] = [{ kind: "folders", list: inFolders }, { kind: "files", list: flatFiles(files, flatName) }];
  // With a pattern such as `*_pred.png`, files can also be paired by the text that `*` matches.
  if (pattern && /^[^*]+\*[^*]*$|^\*[^*.][^*]*$/.test(predName!)) {
    layouts.push({
      kind: "files",
      list: flatFiles(files, (path) => pattern.exec(imageName(basename(path)))![1]),
    });
  }
  return { layouts, holds: describeListing(listing), truthFiles };
}

/**
 * Lists a folder's wanted files that could be predictions. The note of a candidate that failed to render
 * stands for its image, so that it counts as missing. A further surface of an A2UI reply is left out, unless one of
 * `truthStems` is its name.
 */
function predictionNames(
  folder: string,
  { images, others }: Listing,
  isWanted: (name: string) => boolean,
  truthStems?: ReadonlySet<string>,
): string[] {
  const isFurtherSurface = (name: string) =>
    /\..+\.png$/.test(name) && !truthStems?.has(stemOf(name)) && originOf(join(folder, name))?.kind === "surface";
  const names = [...images, ...others.filter(isCodeName)]
    .filter((name) => name !== PLACEHOLDER && isWanted(name) && !isFurtherSurface(name));
  const stems = new Set(names.map(stemOf));
  const failures = others.filter((name) =>
    name.endsWith(FAILED) && isWanted(imageName(name)) && !stems.has(stemOf(name)) &&
    originOf(join(folder, name))
  );
  return [...names, ...failures];
}

/** Returns the name of the image that a `.failed` note stands for, and any other name as it is. */
function imageName(name: string): string {
  return name.endsWith(FAILED) ? `${stemOf(name)}.png` : name;
}

/** Compiles a pattern in which `*` matches any part of a file name. */
function matcher(pattern: string): RegExp {
  return new RegExp(`^${pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&")).join("(.*)")}$`, "s");
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Returns the paths in a folder that match the segments of a pattern. A segment without `*` need not exist. */
function expand(folder: string, [part, ...rest]: string[]): string[] {
  if (part === undefined) return [folder];
  if (!part.includes("*")) return expand(join(folder, part), rest);
  if (!existsSync(folder)) return [];
  const listing = listFolder(folder, "the prediction folder");
  const pattern = matcher(part);
  const isWanted = (name: string) => pattern.test(name);
  const matches = rest.length > 0
    ? listing.folders.filter((name) => name !== EVALUATION_FOLDER && isWanted(name))
    : predictionNames(folder, listing, isWanted);
  return matches.sort(inOrder).flatMap((name) => expand(join(folder, name), rest));
}

/** Ranks code first, since an image beside it may be stale, and text last, since it may be a prompt. */
function filePriority(path: string): number {
  if (languageFromName(path)) return 0;
  return isPlainText(path) ? 2 : 1;
}

function flatFiles(paths: string[], nameOf: (path: string) => string): PredictionFile[] {
  return [...groupBy(paths, nameOf)].sort(([a], [b]) => inOrder(a, b)).map(([name, files]) => {
    const [path, ...alternatives] = files.sort((a, b) => filePriority(a) - filePriority(b) || inOrder(a, b));
    return { name, path, alternatives };
  });
}

/** Returns notes on which file was used where several share a stem. Throws a ValidationError on a tie. */
export function reviewAlternatives(used: readonly PredictionFile[]): string[] {
  const choices = used.flatMap(({ name, path, alternatives = [] }) => {
    if (alternatives.length === 0) return [];
    if (filePriority(path!) === filePriority(alternatives[0])) {
      throw new DuplicateIdError(name, path!, alternatives[0], `choose with --pred_name '*${extname(path!)}'`);
    }
    return [[path!, ...alternatives].map((file) => extname(file))];
  });
  return [...groupBy(choices, (extensions) => extensions.join()).values()].map((group) => {
    const [chosen, ...others] = group[0];
    const alsoHave = `that also ${group.length > 1 ? "have" : "has"} a ${others.join(" and a ")}`;
    const predictions = `${counted(group.length, "prediction")} ${alsoHave}`;
    return `Using the ${chosen} of ${predictions}; pass --pred_name '*${others[0]}' to use that instead`;
  });
}

/**
 * Returns a warning that lists the other files in sample folders that lack their prediction. Throws a ValidationError
 * if every folder lacks it: `--pred_name` is then probably wrong, and going on would replace every score with a fill.
 */
export function reviewAbsent(
  used: readonly PredictionFile[],
  { predDir, predName = DEFAULT_PRED_NAME }: { predDir: string; predName?: string },
  isTruth: (path: string) => boolean,
): string[] {
  const absent = used.filter(({ path }) => !path || !existsSync(path));
  const others = absent.map(({ name }) => {
    const folder = join(predDir, name);
    return { name, folder, files: likelyPredictions(folder, predName).filter((file) => !isTruth(join(folder, file))) };
  }).filter(({ files }) => files.length > 0);
  if (others.length === 0) return [];
  if (absent.length === used.length) {
    // In a folder that was scored before, code is just the source of a screenshot that has since been removed.
    const isRival = (folder: string, file: string) =>
      isCodeName(predName) || !isCodeName(file) || !existsSync(join(folder, EVALUATION_FOLDER));
    for (const { folder, files } of others) {
      const rivals = files.filter((file) => isRival(folder, file));
      if (rivals.length === 0) continue;
      const problem = `no prediction folder holds ${predName}, but ${folder} holds ${listNames(rivals)}`;
      throw new ValidationError(`${problem}. Name the prediction with --pred_name`);
    }
  }
  const ignored = others.flatMap(({ name, files }) => files.map((file) => join(name, file)));
  const folders = `${counted(others.length, "folder")} without ${predName} ${others.length > 1 ? "count" : "counts"}`;
  return [`${folders} as missing. Ignored other files there: ${listNames(ignored, 5)}`];
}

/** Lists the images and code in a sample's folder and its direct subfolders. */
function likelyPredictions(folder: string, predName: string, depth = 1): string[] {
  const { images, others, folders } = listFolder(folder, "the prediction folder");
  const code = others.filter((name) =>
    isCodeName(name) && (isCodeName(predName) || !isPlainText(name) || stemOf(name) === stemOf(predName))
  );
  const inner = depth === 0 ? [] : folders.filter((name) => name !== EVALUATION_FOLDER);
  const nested = inner.flatMap((name) =>
    likelyPredictions(join(folder, name), predName, 0).map((file) => join(name, file))
  );
  return [...images, ...code, ...nested];
}
