import type { Sample } from "../../samples/sample.ts";
import type { Provenance } from "./provenance.ts";

/** A sample, with what a report shows of it where that is known. */
export interface BenchSample extends Sample {
  notes?: string[];
  gt_image?: string | null;
  pred_image?: string | null;
}

/** The samples of one `bench` run, in any order, from memory, a prediction folder or the store. */
export interface BenchRun {
  /** What tables call it: the prediction folder's name. */
  name: string;
  provenance: Provenance;
  samples: readonly BenchSample[];
}
