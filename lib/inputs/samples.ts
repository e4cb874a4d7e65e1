// Turns flags into a list of samples. Nothing after this step looks at a layout.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { nameSome } from "../base/text.ts";
import { isCodeName } from "../render/code-names.ts";
import { compareIds } from "../run/identity.ts";
import { type GroundTruths, readTruths } from "./ground-truths.ts";
import { NoMatchError } from "./choose-key.ts";
import { pageBeside } from "./listing.ts";
import { pairFiles } from "./pair-files.ts";
import { pairTable } from "./pair-table.ts";
import type { InputOptions, ListedSample, Paired } from "./sample.ts";
import { findTable, isDataFile, isTableFile, isTableName } from "./table-files.ts";
import { windowOf } from "./window.ts";

export interface Inputs extends Pick<Paired, "layout" | "isByDigits" | "caveats" | "table"> {
  /** In the order of their ids. */
  samples: ListedSample[];
  /** The files of the ground truths' table. */
  dataSet?: string[];
  /** One line on what was read, and what was passed over. */
  description: string;
}

/**
 * Lists each ground truth with each of its predictions. Throws a ValidationError that names the cause, and the option
 * that settles it, if nothing pairs up or if the inputs can be read in more than one way.
 */
export async function readSamples(options: InputOptions): Promise<Inputs> {
  const truths = await readTruths(options);
  const paired = await pairSides(truths, options);
  const samples = paired.truths.toSorted((a, b) => compareIds(a.id, b.id)).flatMap((truth) =>
    (paired.predictions.get(truth.id) ?? [{ source: null }]).map((prediction, repeat): ListedSample => {
      // The data set's fields win, so that all runs on it have the same groups and windows.
      const fields = prediction.fields ? { ...prediction.fields, ...truth.fields } : truth.fields;
      const { source } = prediction;
      const hasCode = [truth.path, source].some((side) => side && (typeof side !== "string" || isCodeName(side)));
      return {
        id: truth.id,
        ...repeat > 0 && { repeat },
        gt: truth.path,
        gtPage: truth.page,
        pred: source,
        folder: prediction.folder,
        window: fields && hasCode ? windowOf(fields, truth.id) : undefined,
        fields,
        error: truth.error ?? prediction.error,
      };
    })
  );
  if (options.needsPages) requirePages(samples);
  const { layout, isByDigits, caveats, table } = paired;
  return {
    samples,
    description: describe(paired, samples),
    layout,
    isByDigits,
    caveats,
    table,
    dataSet: "table" in truths ? truths.table.files : undefined,
  };
}

async function pairSides(truths: GroundTruths, options: InputOptions): Promise<Paired> {
  const { predDir, predName, predColumn, split } = options;
  if (isTableFile(predDir) || predColumn !== undefined) {
    if (predName !== undefined) {
      throw new ValidationError(`--pred_name ${predName}: the predictions are a table, which holds no files`);
    }
    const table = findTable(predDir, split) ?? findTable(predDir, split, isReplyFile);
    if (!table) throw new ValidationError(`--pred-column ${predColumn}: ${predDir} is not a table, and holds none`);
    return await pairTable(truths, table, options);
  }

  // A folder's files are its predictions. Only if it has none may it be a table in shards.
  let files: Paired | NoMatchError;
  try {
    files = await pairFiles(truths, options);
    const exists = (source: unknown) => typeof source === "string" && existsSync(source);
    if ([...files.predictions.values()].some((own) => own.some(({ source }) => exists(source)))) return files;
  } catch (error) {
    if (!(error instanceof NoMatchError)) throw error;
    files = error;
  }
  const table = predName === undefined ? findTable(predDir, split, isDataFile) : undefined;
  if (table) return await pairTable(truths, table, options);
  if (files instanceof Error) throw files;
  return files;
}

function isReplyFile(name: string): boolean {
  return isTableName(name) && !name.endsWith(".json");
}

function requirePages(samples: readonly ListedSample[]): void {
  const refuse = (paths: string[], hint: string) => {
    if (paths.length === 0) return;
    throw new ValidationError(
      `Design2Code's metrics need HTML on both sides, and there is none for ${
        nameSome([...new Set(paths)], 3)
      }. ${hint}`,
    );
  };
  const lacksPage = ({ gt, gtPage = pageBeside(gt), pred, error }: ListedSample) =>
    !error && !isCodeName(gt) && (!gtPage || typeof pred === "string" && resolve(pred) === resolve(gtPage));
  refuse(
    samples.filter(lacksPage).map(({ gt }) => gt),
    "Put each page beside its image, as 2.html beside 2.png, or in a column, and keep the predictions elsewhere",
  );
  refuse(
    samples.flatMap(({ pred }) => typeof pred === "string" && !isCodeName(pred) && existsSync(pred) ? pred : []),
    "Name the code with --pred_name or --pred-column",
  );
}

function describe({ truths, predictions, origins, notes }: Paired, samples: ListedSample[]): string {
  const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const isThere = (source: unknown) => source !== null && (typeof source !== "string" || existsSync(source));
  const sizes = [...predictions.values()].map((own) => own.filter(({ source }) => isThere(source)).length)
    .filter((size) => size > 0).sort((a, b) => a - b);
  const [fewest, most = 0] = [sizes[0], sizes.at(-1)];
  const each = most > 1 ? `, ${fewest < most ? `${fewest} to ${most}` : most} for each id` : "";
  const windowFields = (["viewport", "scale"] as const).filter((name) => samples.some(({ window }) => window?.[name]))
    .map((name) => `"${name}"`);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return [
    `${count(truths.length, "ground truth")} (${origins.truths}), ${
      count(total, "prediction")
    } (${origins.predictions}${each}), paired by ${origins.key}`,
    ...notes,
    ...windowFields.length > 0 ? [`Each sample's window follows its ${windowFields.join(" and ")}`] : [],
  ].join(". ");
}
