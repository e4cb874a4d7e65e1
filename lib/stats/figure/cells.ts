import type { Size } from "../../image/raster.ts";
import type { Leaderboard } from "../compare/leaderboard.ts";
import { withBest } from "../compare/tables.ts";
import { fixed } from "../formats/numbers.ts";
import type { Kind, SampleImages } from "../kind.ts";
import { paperNumbers } from "../latex/scores.ts";
import type { Chosen } from "./choose-samples.ts";
import type { Cell } from "./grid.ts";
import { type Picture, readPicture } from "./images.ts";

/**
 * One sample's ground truth, and then each run's prediction with its scores.
 *
 * @param most the pixels that a picture may take
 */
export async function cellsOf(
  kind: Kind,
  standings: Leaderboard,
  sample: Chosen,
  most: Size,
  options: { decimals?: number },
): Promise<Cell[]> {
  const images = standings.systems.map(({ run }, s) => {
    const place = sample.places[s];
    return place === undefined ? { failure: "Not in this run" } : kind.figure!.images(run, run.items[place], options);
  });
  const cells: Cell[] = [{ picture: await groundTruth(images, most), captions: [] }];
  for (const [s, { failure, prediction }] of images.entries()) {
    cells.push({
      picture: failure ?? await readPicture(prediction, most),
      hasFailed: failure !== undefined,
      captions: captions(kind, standings, sample, s, options.decimals),
    });
  }
  return cells;
}

/** From the first run that can still show it. */
async function groundTruth(images: SampleImages[], most: Size): Promise<Picture | string> {
  const sources = images.flatMap(({ truth }) => truth ?? []);
  let picture = await readPicture(sources[0], most);
  for (const source of sources.slice(1)) if (typeof picture === "string") picture = await readPicture(source, most);
  return picture;
}

/** A line for each score, in bold where it is the sample's best. A missing prediction's is what the mode gives it. */
function captions(
  kind: Kind,
  { systems, measures }: Leaderboard,
  { places }: Chosen,
  system: number,
  decimals?: number,
): Cell["captions"] {
  if (places[system] === undefined) return [];
  const status = kind.status(systems[system].run.items[places[system]]);
  if (status === "failed") return [{ text: "Not evaluated", isWarning: true }];
  return measures.map((measure) => {
    const { scale, places: digits } = paperNumbers(measure, decimals);
    const values = places.map((place, s) => place === undefined ? null : measure.values[s][place]);
    const figures = values.map((value) => value === null ? null : { value, text: fixed(value * scale, digits) });
    const [own, isWarning] = [withBest(figures, measure.better)[system], status === "missing"];
    const title = (measure.paper?.title ?? measure.name) + (measure.better === "lower" ? "↓" : "");
    return { text: `${title} ${own?.text ?? "–"}`, isBest: own?.best && !isWarning, isWarning };
  });
}
