import { UievalError } from "../../../lib/base/errors.ts";
import type { Engine } from "../../../lib/nets/layers.ts";
import type { Networks } from "../../../lib/nets/networks.ts";
import { openNetworks, readWeights } from "../../../lib/nets/open.ts";
import { findWeights } from "../../../lib/nets/weights/find-weights.ts";

/** Opens the networks in this process. They get one thread, so that none is left spinning while other work is timed. */
export async function localNetworks(engine?: Engine): Promise<Networks> {
  const where = { weights: ".cache/weights", offline: true };
  const { files, missing } = await findWeights(["vgg16", "craft", "english_g2"], where);
  if (missing.length > 0) throw new UievalError("the weights are missing: run `make test-setup`");
  return openNetworks({ load: readWeights(files), threads: 1, engine });
}
