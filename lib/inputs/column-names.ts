// Guesses a column's purpose from its name. A name never decides between two columns whose contents both fit.
import { ValidationError } from "../base/errors.ts";

/** Normalises a column name: `extra_info.sampleId` and `Sample ID` both give `sample_id`. */
export function plainName(column: string): string {
  return column.split(".").at(-1)!.replace(/([a-z])([A-Z])/g, "$1_$2").trim().toLowerCase().replace(/[\s-]+/g, "_");
}

function named(pattern: RegExp): (column: string) => boolean {
  return (column) => pattern.test(plainName(column));
}

export const isRowNumberName = named(
  /^(row|index|idx|doc_id|__index_level_0__|unnamed:_0|(row|line|sample|data|dataset|example)_(index|idx|number|no)|row_id|row_in_file)$/,
);

/** Matches the index that pandas adds on saving, which may mean nothing. */
export const isPandasIndex = named(/^(__index_level_0__|unnamed:_0)$/);

export const isIdName = named(/(^|_)(id|uid|uuid|key|name|filename|stem)$|^(file|path|sample|page|task|qid|pid)$/);

export const isModelName = named(/^model(_name|_id|_path|_name_or_path)?$/);

/** Matches the column of the steps that `check` runs. */
export const isStepsName = named(/^steps$/);

/** Matches a column of model output. */
export const isReplyName = named(
  /(^|_)(repl(y|ies)|responses?|resps|completions?|outputs?|predict(ed|ions?)?|preds?|generat(ed|ions?)|choices|candidates)(_(text|code|html|image|path|file))?$/,
);

/** Matches a column of code, which may come from the model or from the data set. */
export const isCodeColumnName = named(/^(code|html|text|content)$/);

export function isPromptName(column: string): boolean {
  return /(^|_)(prompts?|instructions?|questions?|quer(y|ies)|inputs?|system|arguments)(_|$)/.test(plainName(column)) ||
    /^arguments\./.test(column);
}

/** Matches a column of expected answers, or one that was copied from the data set's row. */
export function isReferenceName(column: string): boolean {
  const isAnswer = named(/(^|_)(labels?|targets?|gts?|gold|ground_?truth|ref|references?|expected|solution)(_|$)/);
  return isAnswer(column) || /^(doc|extra_info|reward_model)\./.test(column);
}

export function quoted(columns: readonly { name: string }[]): string {
  return columns.map(({ name }) => JSON.stringify(name)).join(", ");
}

export function ambiguousColumns(path: string, purpose: string, columns: readonly { name: string }[], flag: string) {
  return new ValidationError(
    `${path} has several columns that could be ${purpose} (${quoted(columns)}): choose one with ${flag}`,
  );
}
