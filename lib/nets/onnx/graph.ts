import { Buffer } from "node:buffer";
import type { Tensor } from "../networks.ts";
import { varint } from "../../base/wasm.ts";

type Attribute = number | number[] | string;
/** Encoded protobuf fields. They are kept in pieces so that weights are copied only once. */
type Fields = Uint8Array[];

const FLOAT = 1;
const INT64 = 7;
const IR_VERSION = 8;
const OPSET = 17;

/** Builds an ONNX model of float32 tensors. The methods return the names of the values that they add. */
export class Graph {
  readonly inputs: string[] = [];
  readonly outputs: string[] = [];
  readonly #fields: Fields = [];
  #values = 0;

  input(): string {
    const name = this.#name();
    this.inputs.push(name);
    return name;
  }

  output(name: string): void {
    this.outputs.push(name);
  }

  constant({ shape, data }: Tensor): string {
    return this.#initializer(shape, FLOAT, data);
  }

  integers(values: number[]): string {
    return this.#initializer([values.length], INT64, BigInt64Array.from(values, BigInt));
  }

  /** Adds an operator and returns its first output. Pass "" for an omitted input. */
  node(op: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    const name = this.#name();
    const settings = Object.entries(attributes).map(([key, value]) => message(5, text(1, key), ...attribute(value)));
    this.#fields.push(...message(1, ...inputs.map((input) => text(1, input)), text(2, name), text(4, op), ...settings));
    return name;
  }

  /** Encodes the ModelProto. The numbers are the field numbers in onnx.proto. */
  encode(): Uint8Array {
    const value = (field: number, name: string) =>
      message(field, text(1, name), message(2, message(1, integer(1, FLOAT))));
    const ends = [...this.inputs.map((name) => value(11, name)), ...this.outputs.map((name) => value(12, name))];
    const graph = message(7, this.#fields, text(2, "uieval"), ...ends);
    return Buffer.concat([...integer(1, IR_VERSION), ...graph, ...message(8, integer(2, OPSET))]);
  }

  #initializer(shape: number[], type: number, { buffer, byteOffset, byteLength }: ArrayBufferView): string {
    const name = this.#name();
    const raw = message(9, [new Uint8Array(buffer, byteOffset, byteLength)]);
    this.#fields.push(...message(5, ...shape.map((size) => integer(1, size)), integer(2, type), text(8, name), raw));
    return name;
  }

  #name(): string {
    return `v${this.#values++}`;
  }
}

/** Encodes an attribute's value and type. Integers must not be negative. */
function attribute(value: Attribute): Fields[] {
  if (typeof value === "number") return [integer(3, value), integer(20, 2)];
  if (typeof value === "string") return [text(4, value), integer(20, 3)];
  return [...value.map((item) => integer(8, item)), integer(20, 7)];
}

function integer(field: number, value: number): Fields {
  return [Uint8Array.of(...varint(field << 3), ...varint(value))];
}

function text(field: number, value: string): Fields {
  return message(field, [Buffer.from(value)]);
}

function message(field: number, ...content: Fields[]): Fields {
  const pieces = content.flat();
  const size = pieces.reduce((size, piece) => size + piece.length, 0);
  return [Uint8Array.of(...varint(field << 3 | 2), ...varint(size)), ...pieces];
}
