import { openNetworks } from "../lib/nets/open.ts";
import { loadTensors } from "../lib/nets/weights/load-tensors.ts";
import { WEIGHTS } from "./cli.ts";

const FILES = { vgg16: "model.safetensors", craft: "craft_mlt_25k.pth", english_g2: "english_g2.pth" };

export function realTensors(name) {
  return Promise.resolve(loadTensors({ name, path: `${WEIGHTS}/${FILES[name]}` }));
}

export function realNetworks() {
  return openNetworks({ load: realTensors, threads: 1 });
}
