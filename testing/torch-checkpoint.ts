import { Buffer } from "node:buffer";
import { zip } from "./zip.ts";

const raw = (text) => Buffer.from(text, "latin1");
const int = (value) => Buffer.concat([raw("J"), Buffer.from(new Int32Array([value]).buffer)]);
const text = (value) => raw(`U${String.fromCharCode(value.length)}${value}`);
const tuple = (...items) => Buffer.concat([raw("("), ...items, raw("t")]);
const list = (items) => Buffer.concat([raw("]("), ...items, raw("e")]);
const call = (module, name, ...args) => Buffer.concat([raw(`c${module}\n${name}\n`), tuple(...args), raw("R")]);
const pickle = (value) => Buffer.concat([raw("\x80\x02"), value, raw(".")]);
const bytesOf = (data) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

/** Saves tensors as PyTorch does, in its `legacy` or `zip` form, with the pickle of its early Python 2 releases. */
export function torchCheckpoint(tensors, form) {
  const entries = [...tensors];
  const stateDict = pickle(call(
    "collections",
    "OrderedDict",
    list(entries.map(([name, { shape, data }], key) => {
      const id = tuple(text("storage"), raw("ctorch\nFloatStorage\n"), text(`${key}`), text("cpu"), int(data.length));
      const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
      const view = [Buffer.concat([id, raw("Q")]), int(0), tuple(...shape.map(int)), tuple(...strides.map(int))];
      return list([text(name), call("torch._utils", "_rebuild_tensor", ...view)]);
    })),
  ));
  if (form === "zip") {
    const storages = entries.map(([, { data }], key) => [`model/data/${key}`, bytesOf(data)]);
    return zip({ "model/data.pkl": stateDict, ...Object.fromEntries(storages) }, { deflate: false });
  }
  return Buffer.concat([
    pickle(raw("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")),
    pickle(int(1001)),
    pickle(raw("}")),
    stateDict,
    pickle(list(entries.map((_, key) => text(`${key}`)))),
    ...entries.flatMap(([, { data }]) => [bytesOf(new BigUint64Array([BigInt(data.length)])), bytesOf(data)]),
  ]);
}
