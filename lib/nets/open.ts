import { lazy } from "../base/lazy.ts";
import { cpuBackend } from "./cpu/backend.ts";
import { multiplier } from "./cpu/multiply.ts";
import { checkGpu } from "./gpu/check-gpu.ts";
import { craftNetwork } from "./models/craft.ts";
import { lpipsNetwork } from "./models/lpips.ts";
import { openRecogniser } from "./models/recogniser.ts";
import type { Device, NetImage, Networks, Tensors } from "./networks.ts";
import { graphBackend } from "./onnx/backend.ts";
import { sessionsOn } from "./onnx/session.ts";
import { openClip } from "./models/clip.ts";
import type { WeightName } from "./weights/catalog.ts";

export interface NetworkOptions {
  load(name: WeightName): Promise<Tensors>;
  device: Device;
  /** The number of threads that ONNX Runtime uses on the CPU. */
  threads: number;
}

/** Opens the networks on a device. Overlapping calls are queued. Throws a ValidationError if a GPU cannot be used. */
export async function openNetworks({ load, device, threads }: NetworkOptions): Promise<Networks> {
  const multiply = multiplier(threads);
  const openSession = sessionsOn(device, threads);
  if (device.kind !== "cpu") await checkGpu(device, openSession);
  const backend = device.kind === "cpu" ? cpuBackend(multiply) : graphBackend(openSession);
  const lpips = lazy(async () => backend(lpipsNetwork(await load("vgg16"))));
  const craft = lazy(async () => backend(await craftNetwork(await load("craft"), multiply)));
  const recognise = lazy(async () => openRecogniser(await load("english_g2"), backend, openSession));
  const embed = lazy(async () => openClip(await load("clip"), openSession));

  let queueTail: Promise<unknown> = Promise.resolve();
  const enqueue = <T>(call: () => Promise<T>) => {
    const result = queueTail.then(call, call);
    queueTail = result;
    return result;
  };
  return {
    lpips: (image, others) =>
      enqueue(async () => {
        // A graph takes a fixed number of inputs, and a second graph would need a second copy of the weights.
        const batches = device.kind === "cpu" ? [others] : others.map((other) => [other]);
        const maps: NetImage[] = [];
        for (const batch of batches) maps.push(...await (await lpips()).run([image, ...batch]));
        const mapsPerImage = maps.length / others.length;
        return others.map((_, i) => maps.slice(i * mapsPerImage, (i + 1) * mapsPerImage));
      }),
    detect: (image) => enqueue(async () => (await (await craft()).run([image]))[0]),
    recognise: (crops) => enqueue(async () => (await recognise())(crops)),
    embed: (image) => enqueue(async () => (await embed())(image)),
  };
}
