/** The folder, inside a sample's, that holds its files. Older runs of the Python tool put them in the sample's own. */
export const EVALUATION_FOLDER = "evaluation";

/** The files of one sample. */
export const SAMPLE_FILES = {
  scores: "evaluation.json",
  black: "evaluation_black.json",
  white: "evaluation_white.json",
  ocr: "ocr.json",
  meta: "meta.json",
} as const;

export const DEFAULT_PRED_NAME = "output.png";

const FILL_PREFIX = "fill_";

/** The first run of four or more digits in a file's or folder's name, taken whole. Hidden names have no id. */
export function sampleId(name: string): string | null {
  return name.startsWith(".") ? null : /\d{4,}/.exec(name)?.[0] ?? null;
}

/** The folder for the fill scores of a sample that has no folder of its own. */
export function fillFolder(id: string): string {
  return FILL_PREFIX + id;
}

/** A fill folder never holds a prediction. */
export function isFillFolder(name: string): boolean {
  return name.startsWith(FILL_PREFIX);
}

/** Orders ids the same way in every locale: shorter first, so that digits sort as numbers. */
export function compareIds(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}
