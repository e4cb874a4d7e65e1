// Predictions that are files: flat, or in a folder for each sample.
import { existsSync, realpathSync } from "node:fs";
import { basename, extname, isAbsolute, join, normalize, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import { CODE_EXTENSIONS, holdsOf, isCodeName, stemOf } from "../render/code-names.ts";
import { describeListing, EVALUATION_FOLDER, FILL_PREFIX, listFolder, PLACEHOLDER } from "./listing.ts";
import { DuplicateIdError } from "./truth-files.ts";

export const DEFAULT_PRED_NAME = "output.png";

/** One prediction, before it has a ground truth. */
export interface PredictionFile {
  /** What it is paired by: its folder's name, or its file's stem. */
  name: string;
  /** Null if the file that it would be is a ground truth. The file need not exist. */
  path: string | null;
  /** The other files of its stem. */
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

/** A candidate's name is its ground truth's with a number, as in `2_0`, `2.1` or `2-sample3`. */
const CANDIDATE = /^(.+?)[._-](?:(?:sample|seed|run|candidate|rollout|try)[_-]?)?\d{1,3}$/is;

/** A name without its candidate's number, if it ends in one. */
export function withoutCandidate(name: string): string {
  return CANDIDATE.exec(name)?.[1] ?? name;
}

export function isText(path: string): boolean {
  return isCodeName(path) && !holdsOf(path);
}

/** Gives a test for whether a file is one of these, under any path. */
export function isAmong(paths: readonly string[]): (path: string) => boolean {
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

/** The ways in which a folder of predictions can be read. A file that passes `isTruth` is never a prediction. */
export function listPredictionFiles(
  predDir: string,
  predName: string | undefined,
  isTruth: (path: string) => boolean,
): PredictionFolder {
  if (predName !== undefined && (isAbsolute(predName) || [".", ".."].includes(normalize(predName).split(sep)[0]))) {
    throw new ValidationError(`--pred_name ${predName}: expected a path inside each sample's folder, like output.png`);
  }
  if (/\.([jt]s|vue|svelte|svg|json)$/i.test(predName ?? "")) {
    throw new ValidationError(`--pred_name ${predName}: expected an image, or code in ${CODE_EXTENSIONS.join(", ")}`);
  }
  const truthFiles: string[] = [];
  const isOwn = (path: string) => !isTruth(path) || !truthFiles.push(path);
  const listing = listFolder(predDir, "--pred_dir");
  const pattern = predName?.includes("*") ? matcher(predName) : undefined;
  const files = [...listing.images, ...listing.others.filter(isCodeName)]
    .filter((name) => name !== PLACEHOLDER && (predName === undefined || pattern?.test(name)))
    .map((name) => join(predDir, name)).filter(isOwn);

  const inFolders = listing.folders.filter((name) => !name.startsWith(FILL_PREFIX)).flatMap(
    (name): PredictionFile[] => {
      const inside = predName ?? DEFAULT_PRED_NAME;
      const found = expand(join(predDir, name), normalize(inside).split(sep));
      const own = found.filter(isOwn);
      return own.length > 0
        ? own.map((path) => ({ name, path }))
        : [{ name, path: found.length > 0 ? null : join(predDir, name, inside) }];
    },
  );
  const layouts: Layout[] = [{ kind: "folders", list: inFolders }, { kind: "files", list: flatFiles(files, stemOf) }];
  // With `*_pred.png`, what the star stands for is the name.
  if (pattern && /^[^*]+\*[^*]*$|^\*[^*.][^*]*$/.test(predName!)) {
    layouts.push({ kind: "files", list: flatFiles(files, (path) => pattern.exec(basename(path))![1]) });
  }
  return { layouts, holds: describeListing(listing), truthFiles };
}

/** `*` stands for any part of one name. */
function matcher(pattern: string): RegExp {
  return new RegExp(`^${pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&")).join("(.*)")}$`, "s");
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/** The paths in a folder that fit the parts of a pattern. A part without `*` need not exist. */
function expand(folder: string, [part, ...rest]: string[]): string[] {
  if (part === undefined) return [folder];
  if (!part.includes("*")) return expand(join(folder, part), rest);
  if (!existsSync(folder)) return [];
  const { folders, images, others } = listFolder(folder, "the prediction folder");
  const names = rest.length > 0
    ? folders.filter((name) => name !== EVALUATION_FOLDER)
    : [...images, ...others.filter(isCodeName)].filter((name) => name !== PLACEHOLDER);
  return names.filter((name) => matcher(part).test(name)).sort(inOrder).flatMap((name) =>
    expand(join(folder, name), rest)
  );
}

/** Code comes first, since a picture beside it may be stale or another renderer's. Text beside either may be a prompt. */
function rankOf(path: string): number {
  return holdsOf(path) ? 0 : isText(path) ? 2 : 1;
}

function flatFiles(paths: string[], nameOf: (path: string) => string): PredictionFile[] {
  return [...groupBy(paths, nameOf)].sort(([a], [b]) => inOrder(a, b)).map(([name, own]) => {
    const [path, ...alternatives] = own.sort((a, b) => rankOf(a) - rankOf(b) || inOrder(a, b));
    return { name, path, alternatives };
  });
}

/** Says which file was taken where a name has several. Throws a ValidationError if two are equally likely. */
export function reviewAlternatives(used: readonly PredictionFile[]): string[] {
  const choices = used.flatMap(({ name, path, alternatives = [] }) => {
    if (alternatives.length === 0) return [];
    if (rankOf(path!) === rankOf(alternatives[0])) {
      throw new DuplicateIdError(name, path!, alternatives[0], `choose as in --pred_name '*${extname(path!)}'`);
    }
    return [[path!, ...alternatives].map((file) => extname(file))];
  });
  return [...groupBy(choices, (extensions) => extensions.join()).values()].map((own) => {
    const [first, ...rest] = own[0];
    return `Using the ${first} of ${counted(own.length, "prediction")} that also ${own.length > 1 ? "have" : "has"} a ${
      rest.join(" and a ")
    }; --pred_name '*${rest[0]}' takes that`;
  });
}

/**
 * Names what lies in the sample folders that lack their prediction. If no folder has it but some have other files,
 * going on would replace every score with a fill's, so that is a ValidationError.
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
    // Code in a folder that has been scored before is the source of a screenshot that has gone.
    const isRival = (folder: string, file: string) =>
      isCodeName(predName) || !isCodeName(file) || !existsSync(join(folder, EVALUATION_FOLDER));
    for (const { folder, files } of others) {
      const rivals = files.filter((file) => isRival(folder, file));
      if (rivals.length === 0) continue;
      throw new ValidationError(
        `no prediction folder holds ${predName}, but ${folder} holds ${
          nameSome(rivals)
        }. Name the prediction with --pred_name`,
      );
    }
  }
  const passedOver = others.flatMap(({ name, files }) => files.map((file) => join(name, file)));
  return [
    `${counted(others.length, "folder")} without ${predName} ${others.length > 1 ? "count" : "counts"} as missing. ` +
    `Passed over there: ${nameSome(passedOver, 5)}`,
  ];
}

/** The images and the code in a sample's folder, and one level below it. */
function likelyPredictions(folder: string, predName: string, depth = 1): string[] {
  const { images, others, folders } = listFolder(folder, "the prediction folder");
  const code = others.filter((name) =>
    isCodeName(name) && (isCodeName(predName) || !isText(name) || stemOf(name) === stemOf(predName))
  );
  const inner = depth === 0 ? [] : folders.filter((name) => name !== EVALUATION_FOLDER);
  return [
    ...images,
    ...code,
    ...inner.flatMap((name) => likelyPredictions(join(folder, name), predName, 0).map((file) => join(name, file))),
  ];
}
