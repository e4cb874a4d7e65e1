import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";

/** Folders in the layout that both tools read. */
export interface Dataset {
  gt: string;
  pred: string;
  /** The paths of each ground truth and its prediction. */
  pairs: string[][];
}

const scratch = mkdtempSync(join(tmpdir(), "uieval-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function emptyFolder(): string {
  return mkdtempSync(join(scratch, "run-"));
}

interface CopyOptions {
  predictions?: string;
  copies?: number;
  /** Copies only the pairs at these positions. */
  only?: number[];
}

/** A fresh copy of a folder, `copies` times over, so that no run finds another's scores. `name` may be relative to testdata. */
export function copyDataset(name: string, { predictions = "pred", copies = 1, only }: CopyOptions = {}): Dataset {
  const [from, to] = [resolve("testdata", name), emptyFolder()];
  const dataset: Dataset = { gt: join(to, "gt"), pred: join(to, "pred"), pairs: [] };
  const ids = readdirSync(join(from, "gt")).map((file) => file.match(/\d+/)![0]).sort().filter((_, i) =>
    only?.includes(i) ?? true
  );
  mkdirSync(dataset.gt);
  for (let i = 0; i < ids.length * copies; i++) {
    const [source, id] = [ids[i % ids.length], String(i + 1).padStart(4, "0")];
    const pair = [join(dataset.gt, `gt_${id}.png`), join(dataset.pred, `image_${id}/output.png`)];
    cpSync(join(from, `gt/gt_${source}.png`), pair[0]);
    cpSync(join(from, predictions, `image_${source}/output.png`), pair[1]);
    dataset.pairs.push(pair);
  }
  return dataset;
}
