import { Option } from "commander";

/** The flags that say how to read a table. The library's options have the same names. */
export interface TableFlags {
  gtColumn?: string;
  predColumn?: string;
  idColumn?: string;
  split?: string;
}

export function gtColumnOption(): Option {
  return new Option("--gt-column <name>", "the ground-truth column; IMAGE,HTML also names the column of their HTML");
}

export function predColumnOption(): Option {
  return new Option("--pred-column <name>", "the column of the model's replies");
}

export function idColumnOption(): Option {
  return new Option("--id-column <name>", "the id column, as NAME or GT_NAME:PRED_NAME; @row numbers rows from 0");
}

export function splitOption(): Option {
  return new Option("--split <name>", "use only this split of a data set");
}
