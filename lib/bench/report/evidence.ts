import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { EVALUATION_FOLDER, sampleId } from "../../inputs/listing.ts";
import type { ExtraFields } from "../../metrics/metric.ts";
import { isStale } from "../fingerprint.ts";
import { ALL_METRICS, extraFieldsOf, type MetricName } from "../../metrics/metrics.ts";
import { compareText } from "../../metrics/text.ts";
import type { Word } from "../../ocr/read-text.ts";
import { itemName } from "../../run/gaps.ts";
import { EvaluationFolder, picturePath } from "../outputs/evaluation-folder.ts";
import { readSampleFile, readSampleIndex, SAMPLE_FILES } from "../outputs/sample-files.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";

/** What a sample's evaluation files add to its scores. */
export interface Evidence extends ExtraFields {
  /** The path of each metric's picture. */
  pictures: Map<MetricName, string>;
  /** The words that OCR read in only one of the images. */
  words?: { missed: string[]; added: string[]; shared: number };
  refused?: Partial<Record<string, string>>;
}

const words = z.array(z.custom<Word>((word) => Array.isArray(word) && typeof word[1] === "string"));
const ocrFile = z.object({ gt: words, pred: words });

/**
 * Gives the evidence that lies in a run's sample folders. A later run may have replaced those files, so they count only
 * while they are of the same images and scores.
 */
export function evidenceIn(run: LoadedBench): (sample: BenchItem) => Evidence {
  const root = run.evalDir ?? run.runRecords.at(-1)?.settings.eval_dir;
  const homes = typeof root === "string" ? unlessUnreadable(() => homesIn(root)) : undefined;
  return (sample) => {
    for (const { home } of homes?.get(itemName(sample)) ?? []) {
      const folder = new EvaluationFolder(home);
      const { meta, scores } = folder.read();
      const unhashed = { gt_sha256: null, pred_sha256: null };
      const { gt_sha256 = null, pred_sha256 = null, profile, renders } = sample;
      if (!scores || isStale(meta ?? unhashed, { gt_sha256, pred_sha256, profile, renders })) continue;
      const pictured = ALL_METRICS.filter(({ name }) =>
        typeof scores[name] === "number" && scores[name] === sample.scores?.[name] &&
        folder.files.has(picturePath(name))
      );
      const inside = (name: string) => join(home, EVALUATION_FOLDER, name);
      const read = unlessUnreadable(() => readSampleFile(inside(SAMPLE_FILES.ocr), ocrFile));
      const text = read && compareText(read.gt, read.pred, meta?.profile ?? "reference");
      return {
        pictures: new Map(pictured.map(({ name }) => [name, inside(picturePath(name))])),
        words: text ? { missed: text.onlyGt, added: text.onlyPred, shared: text.shared.length } : undefined,
        ...extraFieldsOf(meta ?? {}),
        refused: meta?.refused,
      };
    }
    return { pictures: new Map() };
  };
}

/** The folders that may hold each sample's files, by its name. */
function homesIn(root: string): Map<string, { home: string }[]> {
  const { ids = [], places } = readSampleIndex(root) ?? {};
  const all = places?.map(({ repeat, home }, i) => ({ name: itemName({ id: ids[i], repeat }), home })) ??
    readdirSync(root).map((home) => ({ name: sampleId(home) ?? home, home }));
  return groupBy(all.map(({ name, home }) => ({ name, home: join(root, home) })), ({ name }) => name);
}

/** The scores stand without these files, so one that is gone or damaged is no error. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ValidationError || (error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}
