import type { Sample } from "../../samples/sample.ts";
import type { Gaps } from "../gaps.ts";
import type { Provenance } from "./provenance.ts";

/** A sample, with what a report shows of it where that is known. */
export interface BenchSample extends Sample {
  notes?: string[];
  gt_image?: string | null;
  pred_image?: string | null;
  gt_sha256?: string | null;
  pred_sha256?: string | null;
}

/** The samples of one `bench` run, in any order, from memory, a prediction folder or the store. */
export interface BenchRun {
  /** What tables call it: the prediction folder's name. */
  name: string;
  provenance: Provenance;
  samples: readonly BenchSample[];
  /** What it has yet to do, if anything. */
  gaps?: Gaps;
  /** What was found amiss as it was read, which goes beside its figures. */
  caveats?: string[];
}
