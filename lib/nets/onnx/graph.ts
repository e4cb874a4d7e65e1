import { Buffer } from "node:buffer";
import type { Tensor } from "../networks.ts";
import { varint } from "../../base/wasm.ts";

type Attribute = number | number[] | string;
/** Encoded protobuf fields. They are kept in pieces so that weights are copied only once. */
type Fields = Uint8Array[];

const FLOAT = 1;
const INT64 = 7;
const BOOL = 9;
const IR_VERSION = 8;
const OPSET = 17;

/** Builds an ONNX model of float32 tensors. The methods return the names of the values that they add. */
export class Graph {
  readonly inputs: string[] = [];
  readonly outputs: string[] = [];
  readonly #flags = new Set<string>();
  /** The nodes and constants of the graph, or of the branch that is being built. */
  #fields: Fields = [];
  #values = 0;

  input(): string {
    const name = this.#name();
    this.inputs.push(name);
    return name;
  }

  /** Adds an input that is true or false. */
  flag(): string {
    const name = this.input();
    this.#flags.add(name);
    return name;
  }

  output(name: string): void {
    this.outputs.push(name);
  }

  constant({ shape, data }: Tensor): string {
    return this.#initializer(shape, FLOAT, data);
  }

  floats(values: number[]): string {
    return this.constant({ shape: [values.length], data: Float32Array.from(values) });
  }

  integers(values: number[]): string {
    return this.#initializer([values.length], INT64, BigInt64Array.from(values, BigInt));
  }

  /** Adds an operator and returns its first output. Pass "" for an omitted input. */
  node(op: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    const name = this.#name();
    const settings = Object.entries(attributes).map(([key, value]) => message(5, text(1, key), ...attribute(value)));
    this.#addNode(op, inputs, [name], settings);
    return name;
  }

  /** Adds two branches, of which `flag` selects the one that runs. Each callback adds a branch's nodes. */
  either(flag: string, ifTrue: () => string[], ifFalse: () => string[]): string[] {
    const outer = this.#fields;
    let outputs: string[] = [];
    const branches = Object.entries({ then_branch: ifTrue, else_branch: ifFalse }).map(([key, build]) => {
      this.#fields = [];
      outputs = build();
      const branch = message(6, this.#fields, text(2, this.#name()), ...outputs.map((name) => this.#declare(12, name)));
      return message(5, text(1, key), branch, integer(20, 5));
    });
    this.#fields = outer;
    const results = outputs.map(() => this.#name());
    this.#addNode("If", [flag], results, branches);
    return results;
  }

  /** Encodes the ModelProto. The numbers are the field numbers in onnx.proto. */
  encode(): Uint8Array {
    const inputs = this.inputs.map((name) => this.#declare(11, name));
    const outputs = this.outputs.map((name) => this.#declare(12, name));
    const graph = message(7, this.#fields, text(2, "uieval"), ...inputs, ...outputs);
    return Buffer.concat([...integer(1, IR_VERSION), ...graph, ...message(8, integer(2, OPSET))]);
  }

  #addNode(op: string, inputs: string[], outputs: string[], settings: Fields[]): void {
    const ends = [...inputs.map((name) => text(1, name)), ...outputs.map((name) => text(2, name))];
    this.#append(message(1, ...ends, text(3, outputs[0]), text(4, op), ...settings));
  }

  #append(fields: Fields): void {
    // A branch can have more pieces than a call may have arguments.
    for (const piece of fields) this.#fields.push(piece);
  }

  #declare(field: number, name: string): Fields {
    const type = this.#flags.has(name) ? BOOL : FLOAT;
    return message(field, text(1, name), message(2, message(1, integer(1, type))));
  }

  #initializer(shape: number[], type: number, { buffer, byteOffset, byteLength }: ArrayBufferView): string {
    const name = this.#name();
    const raw = message(9, [new Uint8Array(buffer, byteOffset, byteLength)]);
    this.#append(message(5, ...shape.map((size) => integer(1, size)), integer(2, type), text(8, name), raw));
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
