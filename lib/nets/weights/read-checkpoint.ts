import type { Tensors } from "../tensors.ts";
import { type ByteSource, viewAt } from "./byte-source.ts";
import { readSafetensors } from "./safetensors.ts";
import { readTorchLegacy, readTorchZip } from "./torch.ts";

const ZIP_MAGIC = 0x504b0304;
const LEGACY_MAGIC = 0x80028a0a;

/**
 * Reads the float32 tensors whose names start with `prefix`, from a safetensors file (or its first part) or from a
 * PyTorch state dict in either form. Other tensors are never read. The data may be views of `source`.
 */
export function readCheckpoint(source: ByteSource, prefix = ""): Tensors {
  const magic = viewAt(source, 0, 4).getUint32(0);
  const read = magic === ZIP_MAGIC ? readTorchZip : magic === LEGACY_MAGIC ? readTorchLegacy : readSafetensors;
  return read(source, (name) => name.startsWith(prefix));
}
