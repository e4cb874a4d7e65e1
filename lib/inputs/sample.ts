// What reading a data set and its predictions takes, and what it gives.
import type { RenderWindow } from "../render/settings.ts";
import type { Scalar } from "./cells.ts";

/** Where the samples are, and how to read them where there is a choice. */
export interface InputOptions {
  /** Flat images or pages, folders such as `image_0001/image.png`, a table, or a data set's folder of shards. */
  gtDir: string;
  /** Flat images or code, a folder for each id such as `image_0001`, or a table of replies. */
  predDir: string;
  /** The prediction's path inside its folder. Default: `output.png`. With `*` it may match several, or flat files. */
  predName?: string;
  /** The ground truths' column, or `IMAGE,HTML` for their images and their pages. Default: the only one that fits. */
  gtColumn?: string;
  /** The predictions' column. Default: the only one that fits. */
  predColumn?: string;
  /** The key that pairs the two sides: `NAME`, or `GT_NAME:PRED_NAME`. `@row` is a row's number from 0. */
  idColumn?: string;
  /** One split of a data set that has several. */
  split?: string;
  /** Refuse samples that lack HTML on either side. */
  needsPages?: boolean;
  /** Gives the cache's place. Default: the process's environment. */
  env?: NodeJS.ProcessEnv;
}

/** A row's other columns, by name. */
export type Fields = Record<string, Scalar>;

export interface Truth {
  id: string;
  /** An image, or else code. */
  path: string;
  /** Its HTML, where that does not lie beside it. */
  page?: string;
  fields?: Fields;
  /** Why it can't be scored, if that is known already. */
  error?: string;
}

export interface Prediction {
  /** A file, which need not exist, or a reply. Null if a row names no file. */
  source: string | { code: string } | null;
  /** The name of its own folder, if each sample has one. */
  folder?: string;
  fields?: Fields;
  /** Why it says nothing about the model. */
  error?: string;
}

/** One ground truth with one of its predictions. */
export interface ListedSample {
  id: string;
  /** Which of the ground truth's candidates it is; absent for the first. */
  repeat?: number;
  gt: string;
  gtPage?: string;
  /** Null if there is none with this id. */
  pred: Prediction["source"];
  /** The name of the prediction's own folder, if it has one. */
  folder?: string;
  window?: RenderWindow;
  fields?: Fields;
  /** Why it can't be scored, if that is known already. */
  error?: string;
}

/** Both sides, once they are paired. */
export interface Paired {
  truths: Truth[];
  /** The predictions of each id that has any. */
  predictions: Map<string, Prediction[]>;
  layout: "folders" | "files" | "table";
  /** Whether ids are the digits in names. */
  isByDigits?: boolean;
  /** For people: where each side was found, and what they were paired by. */
  origins: { truths: string; predictions: string; key: string };
  /** What else was chosen, and what was passed over. */
  notes: string[];
  /** What a reader of the figures should know. */
  caveats: string[];
  /** The files of the predictions' table, and the columns that were read. */
  table?: { files: string[]; columns: string[] };
}
