// The entry point of lib/inputs: turns options into a list of samples. Later steps never look at the layout.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { listNames } from "../base/text.ts";
import { isCodeName } from "../render/code-names.ts";
import { compareIds } from "../run/identity.ts";
import { type GroundTruths, readTruths } from "./ground-truths.ts";
import { NoMatchError } from "./choose-key.ts";
import { pageBeside } from "./listing.ts";
import { pairFiles } from "./pair-files.ts";
import { pairTable } from "./pair-table.ts";
import { type InputOptions, isCodeSource, type ListedSample, type Paired, type Prediction } from "./sample.ts";
import { findTable, isDataFile, isTableFile, isTableName } from "./table-files.ts";
import { parseWindow } from "./window.ts";

export interface Inputs extends Pick<Paired, "layout" | "isByDigits" | "caveats" | "table"> {
  /** The samples, sorted by id. */
  samples: ListedSample[];
  /** The files of the ground truths' table. */
  dataSet?: string[];
  /** One line that says what was read and what was ignored. */
  description: string;
}

/**
 * Lists each ground truth with each of its predictions. Throws a ValidationError if nothing pairs up, or if the inputs
 * are ambiguous; the message names the option that resolves it.
 */
export async function readSamples(options: InputOptions): Promise<Inputs> {
  const truths = await readTruths(options);
  const paired = await pairSides(truths, options);
  const samples = paired.truths.toSorted((a, b) => compareIds(a.id, b.id)).flatMap((truth) =>
    (paired.predictions.get(truth.id) ?? [{ source: null }]).map((prediction, repeat): ListedSample => {
      // The data set's fields win, so that all runs on it have the same groups and windows.
      const fields = prediction.fields ? { ...prediction.fields, ...truth.fields } : truth.fields;
      const { source } = prediction;
      const hasCode = isCodeSource(truth.path) || isCodeSource(source);
      return {
        id: truth.id,
        ...repeat > 0 && { repeat },
        gt: truth.path,
        gtPage: truth.page,
        pred: source,
        folder: prediction.folder,
        window: fields && hasCode ? parseWindow(fields, truth.id) : undefined,
        fields,
        error: truth.error ?? prediction.error,
      };
    })
  );
  if (options.needsPages) requirePages(samples);
  const { layout, isByDigits, caveats, table } = paired;
  const dataSet = "table" in truths ? truths.table.files : undefined;
  return { samples, description: describe(paired, samples), layout, isByDigits, caveats, table, dataSet };
}

async function pairSides(truths: GroundTruths, options: InputOptions): Promise<Paired> {
  const { predDir, predName, predColumn, split } = options;
  if (isTableFile(predDir) || predColumn !== undefined) {
    if (predName !== undefined) {
      throw new ValidationError(`--pred_name ${predName}: this flag is for folders, but the predictions are a table`);
    }
    const table = findTable(predDir, split) ?? findTable(predDir, split, isReplyFile);
    if (!table) throw new ValidationError(`--pred-column ${predColumn}: no table found at ${predDir}`);
    return await pairTable(truths, table, options);
  }

  // Try the folder's files first. Only if none is a prediction, look for the shards of a table.
  let files: Paired | NoMatchError;
  try {
    files = await pairFiles(truths, options);
    if ([...files.predictions.values()].flat().some(exists)) return files;
  } catch (error) {
    if (!(error instanceof NoMatchError)) throw error;
    files = error;
  }
  const table = predName === undefined ? findTable(predDir, split, isDataFile) : undefined;
  if (table) return await pairTable(truths, table, options);
  if (files instanceof Error) throw files;
  return files;
}

function exists({ source }: Prediction): boolean {
  return source !== null && (typeof source !== "string" || existsSync(source));
}

function isReplyFile(name: string): boolean {
  return isTableName(name) && !name.endsWith(".json");
}

/** Throws a ValidationError for samples that lack HTML on either side. */
export function requirePages(samples: readonly ListedSample[]): void {
  const refuse = (paths: string[], hint: string) => {
    if (paths.length === 0) return;
    const names = listNames([...new Set(paths)], 3);
    throw new ValidationError(`Design2Code's metrics need HTML on both sides, and there is none for ${names}. ${hint}`);
  };
  const lacksPage = ({ gt, gtPage = pageBeside(gt), pred, error }: ListedSample) =>
    !error && !isCodeName(gt) && (!gtPage || typeof pred === "string" && resolve(pred) === resolve(gtPage));
  refuse(
    samples.filter(lacksPage).map(({ gt }) => gt),
    "Put each page beside its image, such as 2.html beside 2.png, or in a column. Keep the predictions in another folder",
  );
  refuse(
    samples.flatMap(({ pred }) => typeof pred === "string" && !isCodeName(pred) && existsSync(pred) ? pred : []),
    "Name the code with --pred_name or --pred-column",
  );
}

function describe({ truths, predictions, origins, notes }: Paired, samples: ListedSample[]): string {
  const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const sizes = [...predictions.values()].map((candidates) => candidates.filter(exists).length)
    .filter((size) => size > 0).sort((a, b) => a - b);
  const most = sizes.at(-1) ?? 0;
  const range = sizes[0] < most ? `${sizes[0]} to ${most}` : most;
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const truthText = `${count(truths.length, "ground truth")} (${origins.truths})`;
  const perId = most > 1 ? `, ${range} for each id` : "";
  const predictionText = `${count(total, "prediction")} (${origins.predictions}${perId})`;
  const windowFields = (["viewport", "scale"] as const).filter((name) => samples.some(({ window }) => window?.[name]));
  const windowNote = windowFields.length > 0 ? [`Rendering with each sample's "${windowFields.join('" and "')}"`] : [];
  return [`${truthText}, ${predictionText}, paired by ${origins.key}`, ...notes, ...windowNote].join(". ");
}
