import { reasonOf, UievalError } from "../../base/errors.ts";
import type { Tensors } from "../tensors.ts";
import { withFile } from "./byte-source.ts";
import type { WeightFile } from "./find-weights.ts";
import { readCheckpoint } from "./read-checkpoint.ts";
import { FEATURES } from "./vgg16.ts";

/** Reads the tensors of a file that `findWeights` has verified. Each has a buffer of its own. */
export function loadTensors({ name, path }: WeightFile): Tensors {
  try {
    return withFile(path, (source) => readCheckpoint(source, name === "vgg16" ? FEATURES : ""));
  } catch (cause) {
    throw new UievalError(`cannot read the weights ${path}: ${reasonOf(cause)}`, { cause });
  }
}
