import { join } from "node:path";
import { seededRandom } from "../lib/stats/math/random.ts";
import { shardName, takeShard, WHOLE_RUN } from "../lib/run/shard.ts";
import { METRICS } from "../lib/metrics/metrics.ts";
import { NO_GAPS } from "../lib/run/gaps.ts";
import { StoreWriter } from "../lib/store/writer.ts";

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** Builds a scored sample in which every metric is `share` of the way from its worst value to its best. */
export function sample(id, share, fields = {}) {
  const scores = Object.fromEntries(METRICS.map(({ name, best, worst }) => [name, worst + (best - worst) * share]));
  const images = { gt_image: `/gt/${id}.png`, pred_image: null, gt_sha256: null, pred_sha256: null };
  const rest = { reason: null, profile: "reference", fills: null, notes: [], ...images };
  return { kind: "bench", id, status: "scored", scores, ...rest, ...fields };
}

/** A sample without a prediction. */
export function missingSample(id) {
  const fills = { black: sample(id, 0.1).scores, white: sample(id, 0.2).scores };
  return sample(id, 0, { status: "missing", reason: "no prediction", scores: null, fills });
}

export function verdict(id, answer, label, fields = {}) {
  const flags = { refused: false, truncated: false, parse_mode: "json", error: null };
  const reply = { answer, confidence: 0.9, rationale: "", raw: "" };
  return { kind: "judge", id, model: "m", repeat: 0, ...reply, ...flags, meta: { label }, ...fields };
}

/** Builds a verdict on a scale of 0 to 100. The value "missing" stands for a sample that had no prediction to judge. */
export function judgeScore(id, value, fields = {}) {
  const error = value === "missing" ? { code: "prediction_missing", message: "no prediction" } : null;
  const typed = { value: error ? null : value, answer_format: { answer: "number:0..100" }, meta: {}, error };
  return verdict(id, `${value}`, undefined, { ...typed, ...fields });
}

export function reply(id, outcome, fields = {}) {
  return { kind: "a2ui", id, model: "m", repeat: 0, outcome, reasons: [], renders: [], ...fields };
}

export const FOLDER_SETTINGS = { profile: "reference", metrics: [], device: "cpu", weights: {}, gt_dir: "/gt" };

/**
 * Writes a run, or one shard of it, to the store in `dir`, where the binary finds it by default. `upTo` stops after that
 * many records, as a kill would. `follows` names the run that a judge was given with `--bench`.
 */
export function record(dir, run, records, options = {}) {
  const { shard = WHOLE_RUN, upTo = Infinity, follows } = options;
  const inShard = takeShard(records, shard);
  const of = records[0].kind;
  const items = inShard.map(({ id, model, repeat }) => ({ id, model, repeat }));
  // Readers order files by their timestamps, so wait for the next millisecond, as a new process would.
  for (const now = Date.now(); Date.now() === now;);
  const writer = new StoreWriter(storeIn(dir), run);
  const settings = options.settings ?? (of === "bench" ? FOLDER_SETTINGS : {});
  writer.append({ kind: "run", id: shardName(shard), of, version: "1.0.0", shard, items, settings, follows });
  for (const result of inShard.slice(0, upTo)) writer.append(result);
  writer.close();
  return dir;
}

export function storeIn(dir) {
  return join(dir, ".uieval/store");
}

/** Seeded standard normal numbers (Box and Muller). */
export function seededNormal(seed) {
  const random = seededRandom(seed);
  return () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Builds a finished run in memory. The items must already be ordered by model and id. */
export function runOf(name, items) {
  const provenance = { version: "1.0.0", profile: "reference", device: "cpu", weights: {} };
  return { kind: items[0].kind, name, items, gaps: NO_GAPS, updated: null, runRecords: [], provenance, conflict: null };
}
