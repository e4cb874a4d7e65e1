import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { EVALUATION_FOLDER, sampleId } from "../../inputs/listing.ts";
import type { ExtraFields } from "../../metrics/metric.ts";
import { ALL_METRICS, type MetricName } from "../../metrics/metrics.ts";
import { compareText } from "../../metrics/text.ts";
import type { Word } from "../../ocr/read-text.ts";
import { itemName } from "../../run/gaps.ts";
import { isStale } from "../fingerprint.ts";
import { EvaluationFolder, picturePath } from "../outputs/evaluation-folder.ts";
import { readSampleFile, readSampleIndex, SAMPLE_FILES } from "../outputs/sample-files.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";

/** What a sample's evaluation files hold besides its scores. */
export interface Evidence extends ExtraFields {
  /** The path of each metric's picture. */
  pictures: Map<MetricName, string>;
  /** The words that OCR read in only one of the images, and the number that it read in both. */
  words?: { missed: string[]; added: string[]; shared: number };
  /** For each metric that could not be computed, the reason. */
  refused?: Partial<Record<string, string>>;
}

const wordList = z.array(z.custom<Word>((word) => Array.isArray(word) && typeof word[1] === "string"));
const ocrFile = z.object({ gt: wordList, pred: wordList });

/**
 * Returns a function that reads a sample's evidence from its folder. A later run may have replaced those files, so they
 * are used only if their images and scores are still this run's.
 */
export function evidenceReader(run: LoadedBench): (sample: BenchItem) => Evidence {
  const root = run.evalDir ?? run.runRecords.at(-1)?.settings.eval_dir;
  const folders = typeof root === "string" ? unlessUnreadable(() => listSampleFolders(root)) : undefined;
  return (sample) => {
    for (const { sampleDir } of folders?.get(itemName(sample)) ?? []) {
      const folder = new EvaluationFolder(sampleDir);
      const { meta, scores } = folder.read();
      const unhashed = { gt_sha256: null, pred_sha256: null };
      const { gt_sha256 = null, pred_sha256 = null, profile, renders } = sample;
      if (!scores || isStale(meta ?? unhashed, { gt_sha256, pred_sha256, profile, renders })) continue;
      const pathTo = (name: string) => join(sampleDir, EVALUATION_FOLDER, name);
      const pictures = ALL_METRICS
        .filter(({ name }) => typeof scores[name] === "number" && scores[name] === sample.scores?.[name])
        .filter(({ name }) => folder.files.has(picturePath(name)))
        .map(({ name }) => [name, pathTo(picturePath(name))] as const);
      const ocr = unlessUnreadable(() => readSampleFile(pathTo(SAMPLE_FILES.ocr), ocrFile));
      const text = ocr && compareText(ocr.gt, ocr.pred, meta?.profile ?? "reference");
      const words = text ? { missed: text.onlyGt, added: text.onlyPred, shared: text.shared.length } : undefined;
      const { reward_parts, unmatched_texts, refused }: Partial<Evidence> = meta ?? {};
      return { pictures: new Map(pictures), words, reward_parts, unmatched_texts, refused };
    }
    return { pictures: new Map() };
  };
}

/** Maps each sample's name to the folders that may hold its files. */
function listSampleFolders(root: string): Map<string, { sampleDir: string }[]> {
  const { ids = [], places } = readSampleIndex(root) ?? {};
  const folders = places?.map(({ repeat, home: folder }, i) => ({ name: itemName({ id: ids[i], repeat }), folder })) ??
    readdirSync(root).map((folder) => ({ name: sampleId(folder) ?? folder, folder }));
  return groupBy(folders.map(({ name, folder }) => ({ name, sampleDir: join(root, folder) })), ({ name }) => name);
}

/** The scores are valid without these files, so a missing or damaged one is not an error. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ValidationError || (error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}
