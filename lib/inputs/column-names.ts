// What a column's name says of it. A name never chooses between two columns whose contents both fit.

/** `extra_info.sampleId` and `Sample ID` both give `sample_id`. */
export function plainName(column: string): string {
  return column.split(".").at(-1)!.replace(/([a-z])([A-Z])/g, "$1_$2").trim().toLowerCase().replace(/[\s-]+/g, "_");
}

function named(pattern: RegExp): (column: string) => boolean {
  return (column) => pattern.test(plainName(column));
}

/** It counts a data set's rows. */
export const isRowNumberName = named(
  /^(row|index|idx|doc_id|__index_level_0__|unnamed:_0|(row|line|sample|data|dataset|example)_(index|idx|number|no)|row_id|row_in_file)$/,
);

/** pandas adds it on saving, whether or not it means anything. */
export const isPandasIndex = named(/^(__index_level_0__|unnamed:_0)$/);

export const isIdName = named(/(^|_)(id|uid|uuid|key|name|filename|stem)$|^(file|path|sample|page|task|qid|pid)$/);

export const isModelName = named(/^model(_name|_id|_path|_name_or_path)?$/);

/** It holds what a model wrote. */
export const isReplyName = named(
  /(^|_)(repl(y|ies)|responses?|resps|completions?|outputs?|predict(ed|ions?)?|preds?|generat(ed|ions?)|choices|candidates)(_(text|code|html|image|path|file))?$/,
);

/** It holds code, which may be a model's or the data set's. */
export const isCodeColumnName = named(/^(code|html|text|content)$/);

/** It holds what a model was asked. */
export function isPromptName(column: string): boolean {
  return /(^|_)(prompts?|instructions?|questions?|quer(y|ies)|inputs?|system|arguments)(_|$)/.test(plainName(column)) ||
    /^arguments\./.test(column);
}

/** It holds the answer that was wanted, or more of the data set's row. */
export function isReferenceName(column: string): boolean {
  return /(^|_)(labels?|targets?|gts?|gold|ground_?truth|ref|references?|expected|solution)(_|$)/.test(
    plainName(column),
  ) ||
    /^(doc|extra_info|reward_model)\./.test(column);
}

export function quoted(columns: readonly { name: string }[]): string {
  return columns.map(({ name }) => JSON.stringify(name)).join(", ");
}
