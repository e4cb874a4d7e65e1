// Decides where a run over folders or tables keeps its files.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import { safeName } from "../../base/safe-name.ts";
import { EVALUATION_FOLDER, FILL_PREFIX, listFolder, sampleId } from "../../inputs/listing.ts";
import type { ListedSample } from "../../inputs/sample.ts";
import type { Inputs } from "../../inputs/samples.ts";
import { isTableFile } from "../../inputs/table-files.ts";
import { stemOf } from "../../render/code-names.ts";

/** A reply from a table is copied to this file in its sample's folder, for reports and later runs to read. */
export const REPLY_FILE = join(EVALUATION_FOLDER, "reply.txt");

const CANDIDATES = join(EVALUATION_FOLDER, "candidates");

export function defaultRunName(predDir: string): string {
  return isTableFile(predDir) ? stemOf(predDir) : basename(resolve(predDir));
}

/** Returns the default folder for per-sample files: the prediction folder, or `NAME.scores` beside a table. */
export function defaultEvalDir(predDir: string): string {
  return isTableFile(predDir) ? join(dirname(predDir), `${stemOf(predDir)}.scores`) : predDir;
}

export interface PlacedSample extends ListedSample {
  /** The parent folder of the sample's `evaluation/`. */
  sampleDir: string;
  /** Other folders with this id. Their scores date from before the prediction was added or removed. */
  formerDirs: string[];
  /** Whether no later candidate has this id. */
  isLast: boolean;
}

/** Assigns each sample a folder in `evalDir`. */
export function assignFolders({ samples, layout, isByDigits }: Inputs, evalDir: string): PlacedSample[] {
  const inFolders = layout === "folders";
  const present = existsSync(evalDir) ? listFolder(evalDir, "--eval_dir").folders : [];
  const byId = groupBy(present, (name) => isByDigits && inFolders ? sampleId(name) : name.replace(/^fill_/, ""));
  let name = "";
  return samples.map((sample, i) => {
    const { id, repeat, folder } = sample;
    const isLast = !samples[i + 1]?.repeat;
    // Further candidates come right after their id's first, and are stored inside its folder.
    if (repeat) {
      const sampleDir = join(evalDir, name, CANDIDATES, `${repeat}`);
      return { ...sample, sampleDir, formerDirs: [], isLast };
    }
    name = folder ?? (inFolders ? FILL_PREFIX : "") + safeName(id);
    const others = (byId.get(safeName(id)) ?? []).filter((other) => other !== name);
    return {
      ...sample,
      sampleDir: join(evalDir, name),
      formerDirs: others.map((other) => join(evalDir, other)),
      isLast,
    };
  });
}

/** Returns the folders whose scores a sample outdates: its `formerDirs`, and those of candidates that no longer exist. */
export function* outdatedDirs({ sampleDir, formerDirs, repeat = 0, isLast }: PlacedSample): Generator<string> {
  yield* formerDirs;
  const candidates = repeat ? dirname(sampleDir) : join(sampleDir, CANDIDATES);
  for (let n = repeat + 1; isLast && existsSync(join(candidates, `${n}`)); n++) yield join(candidates, `${n}`);
}
