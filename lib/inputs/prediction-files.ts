import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, normalize, resolve, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import { CODE_EXTENSIONS, isCodeName, isTableName, stemOf } from "../render/code-names.ts";
import { replyRows } from "../render/inputs.ts";
import { duplicateId, PLACEHOLDER } from "./truth-files.ts";
import { describeListing, listFolder } from "./listing.ts";
import { DEFAULT_PRED_NAME, EVALUATION_FOLDER, isFillFolder } from "../bench/outputs/sample-files.ts";

/** One prediction, before it has a ground truth. */
export type Prediction =
  & {
    /** What it is paired by: its folder's name, its file's stem or its row's id. */
    name: string;
  }
  & ({ path: string; reply?: undefined } | { path?: undefined; reply: string });

export interface Predictions {
  layout: "folders" | "files" | "table";
  list: Prediction[];
  /** Whether the names are row numbers, for want of ids. */
  isNumbered?: boolean;
  /** What the place holds, for a message. */
  holds: string;
  /** Says what was chosen for these, where there was a choice, and refuses a choice that can't be meant. */
  review(used: Prediction[]): string[];
}

export function isTable(predDir: string): boolean {
  return isTableName(predDir) && !statSync(predDir, { throwIfNoEntry: false })?.isDirectory();
}

/** What a run of these predictions is called. */
export function nameOf(predDir: string): string {
  return isTable(predDir) ? stemOf(predDir) : basename(resolve(predDir));
}

/** Where a run's per-sample files go by default: among the predictions, or in a folder beside their table. */
export function defaultEvalDir(predDir: string): string {
  return isTable(predDir) ? join(dirname(predDir), `${stemOf(predDir)}.scores`) : predDir;
}

/** The ways in which `--pred_dir` can be read, the one that has always been read first. */
export async function findPredictions(predDir: string, predName?: string): Promise<Predictions[]> {
  if (isTable(predDir)) {
    if (predName !== undefined) {
      throw new ValidationError(`--pred_name ${predName}: ${predDir} is a table, and holds no files`);
    }
    return [await inTable(predDir)];
  }
  if (predName !== undefined && (isAbsolute(predName) || [".", ".."].includes(normalize(predName).split(sep)[0]))) {
    throw new ValidationError(`--pred_name ${predName}: expected a path inside each sample's folder, like output.png`);
  }
  if (/\.([jt]s|vue|svelte|svg|json)$/i.test(predName ?? "")) {
    throw new ValidationError(`--pred_name ${predName}: expected an image, or code in ${CODE_EXTENSIONS.join(", ")}`);
  }
  const listing = listFolder(predDir, "--pred_dir");
  const holds = describeListing(listing);
  const files = [...listing.images, ...listing.others.filter(isCodeName)]
    .filter((name) =>
      name !== PLACEHOLDER && (predName === undefined || predName.includes("*") && matcher(predName).test(name))
    );
  const folders = listing.folders.filter((name) => !isFillFolder(name));
  return [{ ...inFolders(predDir, folders, predName ?? DEFAULT_PRED_NAME), holds }, {
    ...asFiles(predDir, files),
    holds,
  }];
}

/** `*` stands for any part of one name. */
function matcher(pattern: string): RegExp {
  return new RegExp(`^${pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&")).join(".*")}$`, "s");
}

const inOrder = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });

function inFolders(predDir: string, folders: string[], predName: string): Omit<Predictions, "holds"> {
  const expand = (folder: string, [part, ...rest]: string[]): string[] => {
    if (part === undefined) return [folder];
    if (!part.includes("*")) return expand(join(folder, part), rest);
    if (!existsSync(folder)) return [];
    const { folders, images, others } = listFolder(folder, "the prediction folder");
    const names = rest.length > 0
      ? folders.filter((name) => name !== EVALUATION_FOLDER)
      : [...images, ...others.filter(isCodeName)];
    return names.filter((name) => matcher(part).test(name)).sort(inOrder).flatMap((name) =>
      expand(join(folder, name), rest)
    );
  };
  const list = folders.flatMap((name) => {
    const found = expand(join(predDir, name), normalize(predName).split(sep));
    return (found.length > 0 ? found : [join(predDir, name, predName)]).map((path) => ({ name, path }));
  });
  const review = (used: Prediction[]) => {
    if (!used.some(({ path }) => existsSync(path!))) {
      refuseWrongName(used.map(({ name }) => join(predDir, name)), predName);
    }
    return [];
  };
  return { layout: "folders", list, review };
}

/** When no folder has the prediction but some have others, going on would replace every score with a fill's. */
function refuseWrongName(folders: string[], predName: string): void {
  const filesIn = (folder: string) => {
    const { images, others, folders } = listFolder(folder, "the prediction folder");
    return {
      files: [
        ...images,
        ...others.filter((name) =>
          isCodeName(name) && (isCodeName(predName) || !/\.(md|txt)$/i.test(name) || stemOf(name) === stemOf(predName))
        ),
      ],
      folders,
    };
  };
  for (const folder of folders) {
    const { files, folders: inner } = filesIn(folder);
    const nested = inner.filter((name) => name !== EVALUATION_FOLDER).flatMap((name) =>
      filesIn(join(folder, name)).files.map((file) => join(name, file))
    );
    const found = [...files, ...nested].filter((name) =>
      isCodeName(predName) || !isCodeName(name) || !existsSync(join(folder, EVALUATION_FOLDER))
    );
    if (found.length === 0) continue;
    throw new ValidationError(
      `no prediction folder holds ${predName}, but ${folder} holds ${
        nameSome(found)
      }. Name the prediction with --pred_name`,
    );
  }
}

/** Of one stem's files, code wins: a picture beside it may be stale, or another renderer's. */
function asFiles(predDir: string, files: string[]): Omit<Predictions, "holds"> {
  const order = [...CODE_EXTENSIONS.slice(0, -2), "image", ...CODE_EXTENSIONS.slice(-2)];
  const rank = (name: string) => order.indexOf(isCodeName(name) ? extname(name).toLowerCase() : "image");
  const byStem = groupBy(files.sort(inOrder).sort((a, b) => rank(a) - rank(b)), stemOf);
  const list = [...byStem].sort(([a], [b]) => inOrder(a, b)).map(([name, [file]]) => ({
    name,
    path: join(predDir, file),
  }));
  const review = (used: Prediction[]) => {
    const choices = used.map(({ name }) => byStem.get(name)!).filter((own) => own.length > 1);
    const tie = choices.find(([first, second]) => rank(first) === rank(second));
    if (tie) throw duplicateId(stemOf(tie[0]), join(predDir, tie[0]), join(predDir, tie[1]));
    return [...groupBy(choices, (own) => own.map((name) => extname(name)).join(" "))].map(([extensions, own]) => {
      const [first, ...rest] = extensions.split(" ");
      return `Using the ${first} of ${counted(own.length, "prediction")} that also ${
        own.length > 1 ? "have" : "has"
      } a ${rest.join(" and a ")}; --pred_name '*${rest[0]}' takes that`;
    });
  };
  return { layout: "files", list, review };
}

async function inTable(path: string): Promise<Predictions> {
  const rows = [];
  for await (const row of replyRows(path)) {
    if (row.error !== undefined) throw new ValidationError(`${row.where}: ${row.error}`);
    rows.push({ ...row.value, where: row.where });
  }
  const bare = rows.filter(({ id }) => id === undefined);
  if (bare.length > 0 && bare.length < rows.length) {
    throw new ValidationError(`${bare[0].where}: id: missing, though other rows have one`);
  }
  const list = rows.flatMap(({ id, codes }, number) => codes.map((reply) => ({ name: id ?? `${number}`, reply })));
  const holds = `${counted(rows.length, "row")} (ids ${nameSome(list.map(({ name }) => name))})`;
  return { layout: "table", list, isNumbered: bare.length > 0, holds, review: () => [] };
}

/** Gives a table's reply a file in its sample's folder, where reports and later runs find it. */
export async function writeReply(path: string, reply: string): Promise<void> {
  if (!existsSync(path) || readFileSync(path, "utf8") !== reply) await writeAtomic(path, reply);
}

export const REPLY_FILE = join(EVALUATION_FOLDER, "reply.txt");
