/** Unsigned LEB128, the variable-length integer of both protobuf and WebAssembly. */
export function varint(value: number): number[] {
  return value < 128 ? [value] : [value & 127 | 128, ...varint(value >>> 7)];
}
