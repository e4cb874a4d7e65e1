import { createHash } from "node:crypto";
import { reasonOf, UievalError } from "../../base/errors.ts";
import type { Tensors } from "../networks.ts";
import { bytesAt, type ByteSource, floatsAt, viewAt, withFile } from "./byte-source.ts";
import type { WeightFile } from "./find-weights.ts";
import { readTorchLegacy, readTorchZip } from "./torch.ts";

/** Reads the tensors of a file that `findWeights` has verified. Each tensor has a separate buffer. */
export function loadTensors({ name, path }: WeightFile): Tensors {
  try {
    const prefixes: Record<string, string> = { vgg16: FEATURES, clip: "visual." };
    return withFile(path, (source) => readCheckpoint(source, prefixes[name]));
  } catch (cause) {
    throw new UievalError(`cannot read the weights ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** The file name of torchvision's copy of VGG16. */
export const TORCHVISION_FILE = "vgg16-397923af.pth";
/** The name prefix of VGG16's convolutions. The classifier, which is 90% of the full file, is never read. */
const FEATURES = "features.";

const CONVOLUTIONS = [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28];
const TENSORS_SHA256 = "40acdda7c6b05249f81637b2571671ce938507c5f986db17af374cf62a2f42a6";

/** Returns true if a checkpoint in any format holds the published VGG16 convolutions, by hashing their values. */
export function containsVgg16(path: string): boolean {
  try {
    const tensors = withFile(path, (source) => readCheckpoint(source, FEATURES));
    const hash = createHash("sha256");
    for (const name of CONVOLUTIONS.flatMap((n) => [`${FEATURES}${n}.weight`, `${FEATURES}${n}.bias`])) {
      hash.update(tensors.get(name)?.data ?? "");
    }
    return hash.digest("hex") === TENSORS_SHA256;
  } catch {
    return false;
  }
}

const ZIP_MAGIC = 0x504b0304;
const LEGACY_MAGIC = 0x80028a0a;

/**
 * Reads the float32 tensors whose names start with `prefix`, from a safetensors file (possibly truncated) or a PyTorch
 * state dict in either format. Other tensors are never read. The data may be views of `source`.
 */
export function readCheckpoint(source: ByteSource, prefix = ""): Tensors {
  const magic = viewAt(source, 0, 4).getUint32(0);
  const readers = { [ZIP_MAGIC]: readTorchZip, [LEGACY_MAGIC]: readTorchLegacy };
  const read = readers[magic as keyof typeof readers] ?? readSafetensors;
  return read(source, (name) => name.startsWith(prefix));
}

interface Entry {
  dtype?: string;
  shape: number[];
  data_offsets: [start: number, end: number];
}

const MAX_HEADER_BYTES = 4 << 20;

/** Reads the float32 tensors of a safetensors file. If the file is truncated, tensors past its end are omitted. */
function readSafetensors(source: ByteSource, isNeeded: (name: string) => boolean): Tensors {
  const headerLength = Number(viewAt(source, 0, 8).getBigUint64(0, true));
  if (headerLength > MAX_HEADER_BYTES) throw new Error("it is neither a safetensors file nor a PyTorch checkpoint");
  const header: Record<string, Entry> = JSON.parse(new TextDecoder().decode(bytesAt(source, 8, headerLength)));
  const base = 8 + headerLength;
  const tensors: Tensors = new Map();
  for (const [name, { dtype, shape, data_offsets: offsets }] of Object.entries(header)) {
    if (dtype !== "F32" || !isNeeded(name) || base + offsets[1] > source.length) continue;
    const count = shape.reduce((product, side) => product * side, 1);
    if (count * 4 !== offsets[1] - offsets[0]) throw new Error(`${name} does not fill its shape`);
    tensors.set(name, { shape, data: floatsAt(source, base + offsets[0], count) });
  }
  return tensors;
}
