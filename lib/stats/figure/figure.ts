import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Reporter } from "../../base/reporter.ts";
import { counted, nameSome } from "../../base/text.ts";
import type { MetricOptions } from "../choose-metrics.ts";
import { leaderboardOf, profileNotes } from "../compare/leaderboard.ts";
import type { FigureFormat } from "../formats/names.ts";
import { type Kind, kindOf, type LoadedRun, type Measure } from "../kind.ts";
import { cellsOf } from "./cells.ts";
import { chooseSamples, type Chosen, type SampleOptions } from "./choose-samples.ts";
import { cellSize, DEFAULT_DPI, type Grid, gridHtml, type GridOptions, INCH } from "./grid.ts";
import { printPage } from "./print.ts";

export interface DrawOptions extends SampleOptions, GridOptions, MetricOptions {
  /** A heading for each run, in place of its name. */
  titles?: readonly string[];
  /** A column for each sample and a row for each run. */
  transpose?: boolean;
  decimals?: number;
  browser?: string;
  reporter?: Reporter;
  signal?: AbortSignal;
}

export interface DrawnFigure {
  bytes: Uint8Array;
  /** The samples that it shows, in order. */
  ids: string[];
  /** The images that should be in it and could not be shown. Each is marked in its place. */
  errors: string[];
  caveats: string[];
  /** For its caption: on how many of each run's samples the profiles differ. */
  notes: string[];
}

const MAX_METRICS = 4;
/** Of all the pictures together. */
const MAX_PIXELS = 100e6;

/** A grid of some samples' ground truths and each run's predictions, with their scores. It needs Chromium or Chrome. */
export async function drawFigure(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  format: FigureFormat,
  options: DrawOptions = {},
): Promise<DrawnFigure> {
  const { titles = runs.map(({ name }) => name), transpose, dpi = DEFAULT_DPI } = options;
  if (runs.length === 0) throw new ValidationError("name at least one run");
  const kind = kindOf(kinds, runs[0]);
  if (!kind.figure) {
    const drawn = kinds.filter(({ figure }) => figure).map(({ name }) => name).join(" or ");
    throw new ValidationError(`${runs[0].name} is a run of ${kind.name}, and a figure shows those of ${drawn}`);
  }
  if (titles.length !== runs.length) {
    throw new ValidationError(`--title was given ${counted(titles.length, "time")} for ${counted(runs.length, "run")}`);
  }
  const all = leaderboardOf(kinds, runs, options);
  const measures = shownMeasures(all.measures, options.metrics === undefined ? kind.figure.metrics : undefined);
  const standings = { ...all, measures };
  const samples = chooseSamples(standings, options);
  const isMixed = samples.some(({ reason }) => reason !== "random");
  const ofSamples = samples.map(({ id, reason }) => ({ title: shortId(id), detail: isMixed ? reason : undefined }));
  const ofRuns = ["Ground truth", ...titles].map((title) => ({ title }));
  const [across, down] = transpose ? [ofSamples, ofRuns] : [ofRuns, ofSamples];
  const cell = cellSize(across.length, down, measures.length, options);
  const pixels = { width: cell.width * dpi / INCH, height: cell.height * dpi / INCH };
  if (across.length * down.length * pixels.width * pixels.height > MAX_PIXELS) {
    throw new ValidationError(`the images could take over ${MAX_PIXELS / 1e6} megapixels: lower --dpi or --width`);
  }

  const grid: Grid = { columns: ofRuns, rows: [] };
  for (const [i, sample] of samples.entries()) {
    options.signal?.throwIfAborted();
    grid.rows.push({ ...ofSamples[i], cells: await cellsOf(kind, standings, sample, pixels, options) });
  }
  const html = await gridHtml(transpose ? transposed(grid) : grid, cell, options);
  return {
    bytes: await printPage(html, format, { ...options, dpi }),
    ids: samples.map(({ id }) => id),
    errors: unshown(grid, samples, runs),
    notes: profileNotes(all),
    caveats: runs.slice(1).flatMap((run) =>
      (kind.unlike?.(runs[0], run) ?? []).map((how) => `${runs[0].name} and ${run.name} ${how}`)
    ),
  };
}

/** @param usual if no metrics were named: those to take the first of */
function shownMeasures(measures: Measure[], usual?: readonly string[]): Measure[] {
  const own = measures.filter(({ isShare }) => !isShare);
  const rate = measures.find(({ isShare, isRequired }) => isShare && !isRequired);
  if (rate && !usual) throw new ValidationError(`--metrics: ${rate.name} is no score of one sample`);
  if (own.length === 0) throw new ValidationError("these runs have no scores to show");
  if (usual) {
    const everywhere = own.filter(({ values }) => values.every((one) => one.some((value) => value !== null)));
    return [usual.flatMap((name) => everywhere.filter((one) => one.name === name))[0] ?? everywhere[0] ?? own[0]];
  }
  if (own.length <= MAX_METRICS) return own;
  throw new ValidationError(`--metrics names ${own.length}, and a figure shows at most ${MAX_METRICS} under a picture`);
}

/** A long id, such as a hash or a path, by its two ends. */
function shortId(id: string): string {
  const chars = [...id];
  return chars.length > 24 ? `${chars.slice(0, 11).join("")}…${chars.slice(-12).join("")}` : id;
}

/** A message for each column and each reason that an image of it is absent. */
function unshown({ rows }: Grid, samples: Chosen[], runs: readonly LoadedRun[]): string[] {
  return ["the ground truth", ...runs.map(({ name }) => name)].flatMap((whose, c) => {
    const absent = [...rows.keys()].filter((r) =>
      typeof rows[r].cells[c].picture === "string" && !rows[r].cells[c].hasFailed
    );
    return [...groupBy(absent, (r) => rows[r].cells[c].picture as string)].map(([why, own]) =>
      `${whose}: ${why.toLowerCase()} for ${nameSome(own.map((r) => samples[r].id))}` +
      (c === 0 ? ". If the ground truths are elsewhere, pass --gt_dir" : "")
    );
  });
}

function transposed({ columns, rows }: Grid): Grid {
  return {
    columns: rows,
    rows: columns.map((heading, c) => ({ ...heading, cells: rows.map(({ cells }) => cells[c]) })),
  };
}
