import { Option } from "commander";

/** The flags that say how to read a table. They are the library's options of the same names. */
export interface TableFlags {
  gtColumn?: string;
  predColumn?: string;
  idColumn?: string;
  split?: string;
}

export function gtColumnOption(): Option {
  return new Option("--gt-column <name>", "the column of the ground truths; IMAGE,HTML also names their pages'");
}

export function predColumnOption(): Option {
  return new Option("--pred-column <name>", "the column of the replies");
}

export function idColumnOption(): Option {
  return new Option("--id-column <name>", "the key, as NAME or GT_NAME:PRED_NAME; @row is a row's number from 0");
}

export function splitOption(): Option {
  return new Option("--split <name>", "one split of a data set");
}
