import { reasonOf, ValidationError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { cpuBackend } from "./cpu/backend.ts";
import { multiplier, type Multiply } from "./cpu/multiply.ts";
import type { Engine } from "./layers.ts";
import { openClip } from "./models/clip.ts";
import { craftNetwork } from "./models/craft.ts";
import { lpipsNetwork } from "./models/lpips.ts";
import { openRecogniser } from "./models/recogniser.ts";
import { type NetImage, NETWORK_WEIGHTS, type Networks, type Tensors } from "./networks.ts";
import { sessionsOn } from "./onnx/session.ts";
import type { WeightName } from "./weights/catalog.ts";
import type { WeightFiles } from "./weights/find-weights.ts";
import { loadTensors } from "./weights/load-tensors.ts";

export interface NetworkOptions {
  load(name: WeightName): Promise<Tensors>;
  /** The number of threads that ONNX Runtime uses on the CPU. */
  threads: number;
  /** What runs the networks. By default, the CPU. */
  engine?: Engine;
}

/** Opens the networks in this thread. Overlapping calls are queued. */
export function openNetworks({ load, threads, ...options }: NetworkOptions): Networks {
  const multiply = multiplier(threads);
  const engine = options.engine ?? cpuEngine(multiply, threads);
  const lpips = lazy(async () => engine.backend("lpips")(lpipsNetwork(await load(NETWORK_WEIGHTS.lpips))));
  const craft = lazy(async () =>
    engine.backend("detect")(await craftNetwork(await load(NETWORK_WEIGHTS.detect), multiply))
  );
  const recognise = lazy(async () => openRecogniser(await load(NETWORK_WEIGHTS.recognise), engine));
  const embed = lazy(async () => openClip(await load(NETWORK_WEIGHTS.embed), engine.openSession));

  let queueTail: Promise<unknown> = Promise.resolve();
  const enqueue = <T>(call: () => Promise<T>) => {
    const result = queueTail.then(call, call);
    queueTail = result;
    return result;
  };
  return {
    lpips: (image, others) =>
      enqueue(async () => {
        const batches = engine.isGpu ? others.map((other) => [other]) : [others];
        const maps: NetImage[] = [];
        for (const batch of batches) maps.push(...await (await lpips())([image, ...batch]));
        const mapsPerImage = maps.length / others.length;
        return others.map((_, i) => maps.slice(i * mapsPerImage, (i + 1) * mapsPerImage));
      }),
    detect: (image) => enqueue(async () => (await (await craft())([image]))[0]),
    recognise: (crops) => enqueue(async () => (await recognise())(crops)),
    embed: (image) => enqueue(async () => (await embed())(image)),
  };
}

function cpuEngine(multiply: Multiply, threads: number): Engine {
  const backend = cpuBackend(multiply);
  return { isGpu: false, backend: () => backend, openSession: sessionsOn({ kind: "cpu" }, threads) };
}

/** Returns a `load` that reads these files. */
export function readWeights(files: WeightFiles): NetworkOptions["load"] {
  // deno-lint-ignore require-await
  return async (name) => {
    try {
      return loadTensors(files[name]!);
    } catch (cause) {
      // Every sample would fail in the same way, so throw the error that stops the run.
      throw new ValidationError(reasonOf(cause), { cause });
    }
  };
}
