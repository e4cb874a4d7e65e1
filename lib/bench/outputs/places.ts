// Where a run over folders keeps its files.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import { safeName } from "../../base/safe-name.ts";
import { EVALUATION_FOLDER, FILL_PREFIX, listFolder, sampleId } from "../../inputs/listing.ts";
import type { ListedSample } from "../../inputs/sample.ts";
import type { Inputs } from "../../inputs/samples.ts";
import { isTableFile } from "../../inputs/table-files.ts";
import { stemOf } from "../../render/code-names.ts";

/** A table's reply gets this file in its sample's folder, where reports and later runs find it. */
export const REPLY_FILE = join(EVALUATION_FOLDER, "reply.txt");

/** What a run of these predictions is called. */
export function nameOf(predDir: string): string {
  return isTableFile(predDir) ? stemOf(predDir) : basename(resolve(predDir));
}

/** Where a run's per-sample files go by default: among the predictions, or in a folder beside their table. */
export function defaultEvalDir(predDir: string): string {
  return isTableFile(predDir) ? join(dirname(predDir), `${stemOf(predDir)}.scores`) : predDir;
}

export interface PlacedSample extends ListedSample {
  /** The folder that gets `evaluation/`. */
  sampleDir: string;
  /** Other folders with this id, whose scores are from a time before a prediction came or went. */
  formerDirs: string[];
}

/** Gives each sample its folder in `evalDir`. */
export function placeSamples({ samples, layout, isByDigits }: Inputs, evalDir: string): PlacedSample[] {
  const inFolders = layout === "folders";
  const present = existsSync(evalDir) ? listFolder(evalDir, "--eval_dir").folders : [];
  const byId = groupBy(present, (name) => isByDigits && inFolders ? sampleId(name) : name.replace(/^fill_/, ""));
  let name = "";
  return samples.map((sample) => {
    const { id, repeat, folder } = sample;
    // An id's further candidates follow its first, and are kept inside that one's folder.
    if (repeat) {
      return {
        ...sample,
        sampleDir: join(evalDir, name, EVALUATION_FOLDER, "candidates", `${repeat}`),
        formerDirs: [],
      };
    }
    name = folder ?? (inFolders ? FILL_PREFIX : "") + safeName(id);
    const others = (byId.get(safeName(id)) ?? []).filter((other) => other !== name);
    return { ...sample, sampleDir: join(evalDir, name), formerDirs: others.map((other) => join(evalDir, other)) };
  });
}
