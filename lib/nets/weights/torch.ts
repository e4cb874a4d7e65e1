import type { Tensors } from "../networks.ts";
import { bytesAt, type ByteSource, floatsAt, viewAt } from "./byte-source.ts";
import { expect, type PickleScope, unpickle } from "./unpickle.ts";
import { zipEntries } from "./zip.ts";

/** A tensor as the pickle describes it: a range of elements in a storage that is elsewhere in the file. */
class TensorView {
  storage: Storage;
  offset: number;
  shape: number[];
  strides: number[];

  constructor(storage: unknown, offset: unknown, shape: unknown, strides: unknown) {
    this.storage = expect(Storage, storage);
    this.offset = Number(offset);
    this.shape = expect(Array, shape).map(Number);
    this.strides = expect(Array, strides).map(Number);
  }
}

class Storage {
  /** The byte offset of the elements. It is set after the pickle has been read. */
  start = NaN;
  length = 0;
  elementSize: number;

  constructor(elementSize: number) {
    this.elementSize = elementSize;
  }
}

const FLOAT_SIZE = 4;
const MAX_PICKLE_BYTES = 1 << 20;
const rebuildTensor = (...[storage, offset, shape, strides]: unknown[]) =>
  new TensorView(storage, offset, shape, strides);
const GLOBALS = new Map<string, unknown>([
  ["collections.OrderedDict", (items: [unknown, unknown][] = []) => new Map(items)],
  ["torch._utils._rebuild_tensor", rebuildTensor],
  ["torch._utils._rebuild_tensor_v2", rebuildTensor],
  ["torch._utils._rebuild_parameter", (tensor: unknown) => tensor],
  ["torch.nn.parameter.Parameter", (tensor: unknown) => tensor],
  ["torch.FloatStorage", FLOAT_SIZE],
  ["torch.LongStorage", 8],
]);

/** Reads PyTorch's legacy format: five pickles, and then each storage, preceded by its element count. */
export function readTorchLegacy(source: ByteSource, isNeeded: (name: string) => boolean): Tensors {
  const head = bytesAt(source, 0, Math.min(source.length, MAX_PICKLE_BYTES));
  const { scope, storages } = torchScope();
  let at = 0;
  const [_magic, _version, _system, stateDict, keys] = Array.from({ length: 5 }, () => {
    const { value, end } = unpickle(head, at, scope);
    at = end;
    return value;
  });
  for (const key of expect(Array, keys)) {
    const storage = expect(Storage, storages.get(key));
    storage.start = at + 8;
    storage.length = Number(viewAt(source, at, 8).getBigUint64(0, true)) * storage.elementSize;
    at = storage.start + storage.length;
  }
  return readTensors(source, stateDict, isNeeded);
}

/** Reads PyTorch's zip format: one pickle, and an uncompressed member for each storage. */
export function readTorchZip(source: ByteSource, isNeeded: (name: string) => boolean): Tensors {
  const entries = new Map([...zipEntries(source)].map(([name, entry]) => [name.replace(/^[^/]*\//, ""), entry]));
  const member = (name: string) => {
    const entry = entries.get(name);
    if (!entry || entry.deflated) throw new Error(`it is a zip archive, but has no uncompressed ${name}`);
    return { start: entry.start, length: entry.length };
  };
  const { scope, storages } = torchScope();
  const { start, length } = member("data.pkl");
  const { value } = unpickle(bytesAt(source, start, Math.min(length, MAX_PICKLE_BYTES)), 0, scope);
  for (const [key, storage] of storages) Object.assign(storage, member(`data/${key}`));
  return readTensors(source, value, isNeeded);
}

function torchScope(): { scope: PickleScope; storages: Map<unknown, Storage> } {
  const storages = new Map<unknown, Storage>();
  const persistent = (id: unknown) => {
    const [_tag, elementSize, key] = expect(Array, id);
    if (!storages.has(key)) storages.set(key, new Storage(Number(elementSize)));
    return storages.get(key);
  };
  return { scope: { globals: GLOBALS, persistent }, storages };
}

function readTensors(source: ByteSource, stateDict: unknown, isNeeded: (name: string) => boolean): Tensors {
  const tensors: Tensors = new Map();
  for (const [key, value] of expect(Map, stateDict)) {
    const name = String(key).replace(/^module\./, "");
    const { storage, offset, shape, strides } = expect(TensorView, value);
    if (storage.elementSize !== FLOAT_SIZE || !isNeeded(name)) continue;
    const count = shape.reduceRight((stride, side, axis) => {
      if (side > 1 && strides[axis] !== stride) throw new Error(`${name} is not contiguous`);
      return stride * side;
    }, 1);
    if (offset < 0 || (offset + count) * FLOAT_SIZE > storage.length) throw new Error(`${name} overruns its storage`);
    tensors.set(name, { shape, data: floatsAt(source, storage.start + offset * FLOAT_SIZE, count) });
  }
  return tensors;
}
