import { loadFonts } from "../../image/paint/font.ts";
import { type NoteCode, NOTES } from "../metric.ts";
import { PAGE_BUGS } from "../design2code/page.ts";
import { ALL_METRICS, type MetricName } from "../metrics.ts";
import type { Scored } from "../scorer.ts";
import { drawPage } from "./page.ts";
import { createScene } from "./scene.ts";
import { dimensions } from "./values.ts";

/** These bugs are in image decoding, so they apply to every metric that reads the image files. */
const DECODING_NOTES: NoteCode[] = ["transparent", "oriented"];

/** Draws a PNG for each scored metric that explains its score. The pair must have been scored with `details`. */
export async function drawPictures({ scores, notes, details }: Scored): Promise<Map<MetricName, Uint8Array>> {
  if (!details) throw new TypeError("pictures need a pair that was scored with `details: true`");
  await loadFonts();
  const scene = createScene(details);
  const opening = details.profile === "reference" ? "A bug that this profile keeps" : "A bug that this profile fixes";
  const pictures = new Map<MetricName, Uint8Array>();
  for (const metric of ALL_METRICS) {
    const comparison = details.comparisons[metric.name];
    const score = scores[metric.name];
    if (!comparison || typeof score !== "number") continue;
    const figure = metric.figure(comparison, scene);
    const size = figure.comparedAt ?? `compared at ${dimensions(details.gt)}`;
    const context = (metric.standsAlone ? [size] : [metric.group, size, `${details.profile} profile`]).join("  ·  ");
    const relevant: readonly NoteCode[] = metric.readsPages ? PAGE_BUGS : DECODING_NOTES;
    const codes = metric.standsAlone ? [] : notes.filter((code) => relevant.includes(code));
    const sentences = codes.map((code) => `${opening}: ${NOTES[code]}.`);
    pictures.set(metric.name, await drawPage(figure, { metric, score, context, notes: sentences }));
  }
  return pictures;
}
