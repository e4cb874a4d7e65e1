import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Reporter } from "../../base/reporter.ts";
import { counted, listNames } from "../../base/text.ts";
import type { Size } from "../../image/raster.ts";
import { buildLeaderboard, type Leaderboard, type LeaderboardOptions, profileNotes } from "../compare/leaderboard.ts";
import { withBest } from "../compare/tables.ts";
import type { FigureFormat } from "../formats/names.ts";
import { fixed } from "../formats/numbers.ts";
import type { NumberCell } from "../formats/table.ts";
import { type FolderPaths, type Kind, kindOf, type LoadedRun, type Measure, type SampleImages } from "../kind.ts";
import { paperNumbers } from "../latex/runs.ts";
import { hasAnyValue } from "../per-id.ts";
import { chooseSamples, type ChosenSample, type SampleOptions } from "./choose-samples.ts";
import { cellSize, DEFAULT_DPI, type Grid, type GridCell, gridHtml, type GridOptions, INCH } from "./grid.ts";
import { readFigureImage } from "./images.ts";
import { printPage } from "./print.ts";

export interface DrawOptions
  extends SampleOptions, GridOptions, FolderPaths, Pick<LeaderboardOptions, "metrics" | "mode" | "labels"> {
  /** A heading for each run, in the order of the runs. It overrides `labels`. */
  titles?: readonly string[];
  /** Use a column for each sample and a row for each run. @default false */
  transpose?: boolean;
  decimals?: number;
  browser?: string;
  reporter?: Reporter;
  signal?: AbortSignal;
}

/** The result of `figure`. */
export interface DrawnFigure {
  /** The PNG or PDF file. */
  bytes: Uint8Array;
  /** The samples shown, in order. */
  ids: string[];
  /** Messages about images that could not be shown. Each is also marked in the figure. */
  errors: string[];
  caveats: string[];
  /** Sentences for the caption, on how many of each run's samples the profiles score differently. */
  notes: string[];
}

const MAX_METRICS = 4;
const MAX_TOTAL_PIXELS = 100e6;

export async function drawFigure(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  format: FigureFormat,
  options: DrawOptions = {},
): Promise<DrawnFigure> {
  const { transpose, dpi = DEFAULT_DPI } = options;
  if (runs.length === 0) throw new ValidationError("name at least one run");
  const kind = kindOf(kinds, runs[0]);
  if (!kind.figure) {
    const drawn = kinds.filter(({ figure }) => figure).map(({ name }) => name).join(" or ");
    throw new ValidationError(`${runs[0].name} is a run of ${kind.name}, and a figure shows those of ${drawn}`);
  }
  const whole = buildLeaderboard(kinds, runs, options);
  const { titles = whole.systems.map(({ name }) => name) } = options;
  if (titles.length !== runs.length) {
    throw new ValidationError(`--title was given ${counted(titles.length, "time")} for ${counted(runs.length, "run")}`);
  }
  const measures = shownMeasures(whole.measures, options.metrics === undefined ? kind.figure.metrics : undefined);
  const board = { ...whole, measures };
  const samples = chooseSamples(board, options);
  const showsReasons = samples.some(({ reason }) => reason !== "random");
  const sampleHeadings = samples.map(({ id, reason }) => ({
    title: shortId(id),
    detail: showsReasons ? reason : undefined,
  }));
  const runHeadings = ["Ground truth", ...titles].map((title) => ({ title }));
  const [across, down] = transpose ? [sampleHeadings, runHeadings] : [runHeadings, sampleHeadings];
  const cell = cellSize(across.length, down, measures.length, options);
  const pixels = { width: cell.width * dpi / INCH, height: cell.height * dpi / INCH };
  if (across.length * down.length * pixels.width * pixels.height > MAX_TOTAL_PIXELS) {
    throw new ValidationError(`the images could exceed ${MAX_TOTAL_PIXELS / 1e6} megapixels: lower --dpi or --width`);
  }

  const grid: Grid = { columns: runHeadings, rows: [] };
  for (const [i, sample] of samples.entries()) {
    options.signal?.throwIfAborted();
    grid.rows.push({ ...sampleHeadings[i], cells: await sampleCells(kind, board, sample, pixels, options) });
  }
  const html = await gridHtml(transpose ? transposeGrid(grid) : grid, cell, options);
  return {
    bytes: await printPage(html, format, { ...options, dpi }),
    ids: samples.map(({ id }) => id),
    errors: missingImageErrors(grid, samples, runs),
    notes: profileNotes(whole),
    caveats: runs.slice(1).flatMap((run) =>
      (kind.unlike?.(runs[0], run) ?? []).map((how) => `${runs[0].name} and ${run.name} ${how}`)
    ),
  };
}

/** Picks the scores to print under each image. Given `defaults`, it picks the first of them that every run has. */
function shownMeasures(measures: Measure[], defaults?: readonly string[]): Measure[] {
  const scores = measures.filter(({ isShare }) => !isShare);
  const rate = measures.find(({ isShare, isRequired }) => isShare && !isRequired);
  if (rate && !defaults) {
    throw new ValidationError(`--metrics: ${rate.name} is a rate for a whole run, so a sample has no value`);
  }
  if (scores.length === 0) throw new ValidationError("these runs have no scores to show");
  if (defaults) {
    const inAllRuns = scores.filter(({ values }) => values.every(hasAnyValue));
    return [
      defaults.flatMap((name) => inAllRuns.filter((score) => score.name === name))[0] ?? inAllRuns[0] ?? scores[0],
    ];
  }
  if (scores.length <= MAX_METRICS) return scores;
  throw new ValidationError(`--metrics names ${scores.length}, and a figure shows at most ${MAX_METRICS} scores`);
}

/** Shortens a long id, such as a hash or a path, to its two ends. */
function shortId(id: string): string {
  const chars = [...id];
  return chars.length > 24 ? `${chars.slice(0, 11).join("")}…${chars.slice(-12).join("")}` : id;
}

/** Returns a message for each column and each reason why its images could not be read. */
function missingImageErrors({ rows }: Grid, samples: ChosenSample[], runs: readonly LoadedRun[]): string[] {
  return ["the ground truth", ...runs.map(({ name }) => name)].flatMap((column, c) => {
    const cells = rows.map((row, r) => ({ ...row.cells[c], id: samples[r].id }));
    const unread = cells.filter(({ image, hasFailed }) => typeof image === "string" && !hasFailed);
    const hint = c === 0 ? ". If the ground truths are elsewhere, pass --gt_dir" : "";
    return [...groupBy(unread, ({ image }) => image as string)]
      .map(([reason, cells]) =>
        `${column}: ${reason.toLowerCase()} for ${listNames(cells.map(({ id }) => id))}${hint}`
      );
  });
}

function transposeGrid({ columns, rows }: Grid): Grid {
  const turned = columns.map((heading, c) => ({ ...heading, cells: rows.map(({ cells }) => cells[c]) }));
  return { columns: rows, rows: turned };
}

/** Builds one sample's cells: the ground truth, then each run's prediction and scores. Images fit within `maxSize`. */
async function sampleCells(kind: Kind, board: Leaderboard, sample: ChosenSample, maxSize: Size, options: DrawOptions) {
  const images = board.systems.map(({ run }, s): SampleImages => {
    const index = sample.places[s];
    return index === undefined ? { failure: "Not in this run" } : kind.figure!.images(run, run.items[index], options);
  });
  // Use the ground truth of the first run whose file is still readable.
  const truths = images.flatMap(({ truth }) => truth ?? []);
  let truth = await readFigureImage(truths[0], maxSize);
  for (const source of truths.slice(1)) if (typeof truth === "string") truth = await readFigureImage(source, maxSize);
  const cells: GridCell[] = [{ image: truth, captions: [] }];
  for (const [s, { failure, prediction }] of images.entries()) {
    const image = failure ?? await readFigureImage(prediction, maxSize);
    cells.push({ image, hasFailed: failure !== undefined, captions: captions(kind, board, sample, s, options) });
  }
  return cells;
}

/** Returns a line for each score, bold if it is the sample's best. A missing prediction shows the mode's value. */
function captions(kind: Kind, board: Leaderboard, { places }: ChosenSample, system: number, { decimals }: DrawOptions) {
  if (places[system] === undefined) return [];
  const status = kind.status(board.systems[system].run.items[places[system]]);
  if (status === "failed") return [{ text: "Not evaluated", isWarning: true }];
  return board.measures.map((measure) => {
    const { scale, places: digits } = paperNumbers(measure, decimals);
    const values = places.map((index, s) => index === undefined ? null : measure.values[s][index]);
    const cells = values.map((value) => value === null ? null : { value, text: fixed(value * scale, digits) });
    const cell = withBest<NumberCell>(cells, measure.better)[system];
    const isWarning = status === "missing";
    const title = (measure.paper?.title ?? measure.name) + (measure.better === "lower" ? "↓" : "");
    return { text: `${title} ${cell?.text ?? "–"}`, isBest: cell?.best && !isWarning, isWarning };
  });
}
