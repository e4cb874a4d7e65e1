import { setImmediate } from "node:timers/promises";
import { type NoteCode, NOTES } from "../metric.ts";
import { PAGE_BUGS } from "../design2code/page.ts";
import { ALL_METRICS, type MetricName } from "../metrics.ts";
import type { Scored } from "../scorer.ts";
import { drawPage } from "./page.ts";
import { sceneOf } from "./scene.ts";
import { dimensions } from "./values.ts";

/** These bugs come before any metric, so every picture tells of them. */
const DECODING_NOTES: NoteCode[] = ["transparent", "oriented"];

/** A PNG for each metric that has a score, showing how it came about. The pair must be scored with `details`. */
export async function drawPictures({ scores, notes, details }: Scored): Promise<Map<MetricName, Uint8Array>> {
  if (!details) throw new TypeError("pictures need a pair that was scored with `details: true`");
  const scene = sceneOf(details);
  const opening = details.profile === "reference" ? "A bug that this profile keeps" : "A bug that this profile fixes";
  const shown = (codes: readonly NoteCode[]) =>
    notes.filter((code) => codes.includes(code)).map((code) => `${opening}: ${NOTES[code]}.`);
  const pictures = new Map<MetricName, Uint8Array>();
  for (const metric of ALL_METRICS) {
    const [comparison, score] = [details.comparisons[metric.name], scores[metric.name]];
    if (!comparison || typeof score !== "number") continue;
    const figure = metric.figure(comparison, scene);
    const size = figure.comparedAt ?? `compared at ${dimensions(details.gt)}`;
    const context = (metric.standsAlone ? [size] : [metric.group, size, `${details.profile} profile`]).join("  ·  ");
    pictures.set(
      metric.name,
      drawPage(figure, {
        metric,
        score,
        context,
        notes: shown(metric.standsAlone ? [] : metric.readsPages ? PAGE_BUGS : DECODING_NOTES),
      }),
    );
    // Lets the thread answer its messages and signals.
    await setImmediate();
  }
  return pictures;
}
