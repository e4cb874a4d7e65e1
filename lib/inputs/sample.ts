// The options and results of reading a data set and its predictions.
import { isCodeName } from "../render/code-names.ts";
import type { RenderWindow } from "../render/settings.ts";
import type { Scalar } from "./cells.ts";

/** The location of the samples, and the options that resolve any ambiguity in reading them. */
export interface InputOptions {
  /** The ground truths: flat images or pages, folders such as `image_0001/image.png`, a table, or a folder of shards. */
  gtDir: string;
  /** The predictions: flat images or code, a folder for each id such as `image_0001`, or a table of replies. */
  predDir: string;
  /** The prediction's path inside each folder. `*` matches several files, or flat files. @default {"output.png"} */
  predName?: string;
  /** The ground-truth column, or `IMAGE,HTML` for the image and page columns. @default the only column that fits */
  gtColumn?: string;
  /** The prediction column. @default the only column that fits */
  predColumn?: string;
  /** The key that pairs the two sides: `NAME`, or `GT_NAME:PRED_NAME`. `@row` is a row's number from 0. */
  idColumn?: string;
  /** One split of a data set that has several. */
  split?: string;
  /** Refuses samples that lack HTML on either side. */
  needsPages?: boolean;
  /** The environment, which locates the cache. @default {process.env} */
  env?: NodeJS.ProcessEnv;
}

/** A row's other columns, by name. */
export type Fields = Record<string, Scalar>;

export interface Truth {
  id: string;
  /** The path of the image or, without an image, of the code. */
  path: string;
  /** The path of the HTML, if it is not beside the image. */
  page?: string;
  fields?: Fields;
  /** Why the ground truth cannot be scored, if that is already known. */
  error?: string;
}

export interface Prediction {
  /** A file, which need not exist, or a reply. Null if a row names no file. */
  source: string | { code: string } | null;
  /** The name of the prediction's folder, if each sample has a folder. */
  folder?: string;
  fields?: Fields;
  /** Why the prediction cannot be scored, when the model is not at fault. */
  error?: string;
}

export function isCodeSource(source: Prediction["source"]): boolean {
  return source !== null && (typeof source !== "string" || isCodeName(source));
}

/** One ground truth with one of its predictions. */
export interface ListedSample extends Omit<Prediction, "source"> {
  id: string;
  /** The candidate's number among those of its id. Absent for the first. */
  repeat?: number;
  gt: string;
  gtPage?: string;
  /** Null if no prediction has this id. */
  pred: Prediction["source"];
  window?: RenderWindow;
}

/** Both sides, once they are paired. */
export interface Paired {
  truths: Truth[];
  /** The predictions of each id that has any. */
  predictions: Map<string, Prediction[]>;
  layout: "folders" | "files" | "table";
  /** Whether ids are the digits in names. */
  isByDigits?: boolean;
  /** Where each side was found, and what they were paired by, for messages. */
  origins: { truths: string; predictions: string; key: string };
  /** Notes on the files and columns that were chosen or ignored. */
  notes: string[];
  /** Warnings to show beside the run's scores. */
  caveats: string[];
  /** The files of the predictions' table, and the columns that were read. */
  table?: { files: string[]; columns: string[] };
}
