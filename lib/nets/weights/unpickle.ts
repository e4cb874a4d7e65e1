import { bytesAt, viewAt } from "./byte-source.ts";

export interface PickleScope {
  /** The only globals that a pickle may use, keyed by `module.name`. It may call those that are functions. */
  globals: ReadonlyMap<string, unknown>;
  /** Resolves a persistent id. */
  persistent(id: unknown): unknown;
}

/**
 * Parses the pickle (protocol 2) at `start`, and returns its value and end. Only the opcodes of a state dict are
 * supported, and nothing outside `scope` is called. Dicts become maps, and tuples and lists become arrays.
 */
export function unpickle(bytes: Uint8Array, start: number, scope: PickleScope): { value: unknown; end: number } {
  const stack: unknown[] = [];
  const marks: number[] = [];
  const memo = new Map<number, unknown>();
  let at = start;

  const take = (length: number) => bytesAt(bytes, (at += length) - length, length);
  const unsigned = (length: number) => take(length).reduceRight((sum, byte) => sum * 256 + byte, 0);
  const text = (length: number) => new TextDecoder().decode(take(length));
  const line = () => text(bytes.indexOf(0x0a, at) + 1 - at).trimEnd();
  const marked = () => stack.splice(marks.pop() ?? 0);
  const append = (items: unknown[]) => items.forEach((item) => expect(Array, stack.at(-1)).push(item));
  const setItems = (items: unknown[]) => {
    for (let i = 0; i < items.length; i += 2) expect(Map, stack.at(-1)).set(items[i], items[i + 1]);
  };
  const global = (name: string) => {
    if (!scope.globals.has(name)) throw new Error(`its pickle names ${name}, which no state dict needs`);
    return scope.globals.get(name);
  };
  const call = ([callee, args]: unknown[]) => expect(Function, callee)(...expect(Array, args));

  const opcodes: Record<string, () => unknown> = {
    "\x80": () => take(1), // PROTO
    "(": () => marks.push(stack.length), // MARK
    "N": () => stack.push(null), // NONE
    "\x88": () => stack.push(true), // NEWTRUE
    "\x89": () => stack.push(false), // NEWFALSE
    "K": () => stack.push(unsigned(1)), // BININT1
    "M": () => stack.push(unsigned(2)), // BININT2
    "J": () => stack.push(viewAt(take(4), 0, 4).getInt32(0, true)), // BININT
    "\x8a": () => stack.push(unsigned(unsigned(1))), // LONG1: a magic number or a size, so never negative
    "U": () => stack.push(text(unsigned(1))), // SHORT_BINSTRING, from Python 2
    "X": () => stack.push(text(unsigned(4))), // BINUNICODE
    ")": () => stack.push([]), // EMPTY_TUPLE
    "\x85": () => stack.push(stack.splice(-1)), // TUPLE1
    "\x86": () => stack.push(stack.splice(-2)), // TUPLE2
    "\x87": () => stack.push(stack.splice(-3)), // TUPLE3
    "t": () => stack.push(marked()), // TUPLE
    "]": () => stack.push([]), // EMPTY_LIST
    "a": () => append([stack.pop()]), // APPEND
    "e": () => append(marked()), // APPENDS
    "}": () => stack.push(new Map()), // EMPTY_DICT
    "s": () => setItems(stack.splice(-2)), // SETITEM
    "u": () => setItems(marked()), // SETITEMS
    "q": () => memo.set(unsigned(1), stack.at(-1)), // BINPUT
    "r": () => memo.set(unsigned(4), stack.at(-1)), // LONG_BINPUT
    "h": () => stack.push(memo.get(unsigned(1))), // BINGET
    "j": () => stack.push(memo.get(unsigned(4))), // LONG_BINGET
    "c": () => stack.push(global(`${line()}.${line()}`)), // GLOBAL
    "R": () => stack.push(call(stack.splice(-2))), // REDUCE
    "Q": () => stack.push(scope.persistent(stack.pop())), // BINPERSID
    "b": () => stack.pop(), // BUILD: only ever the modules' version numbers
  };

  while (true) {
    const code = unsigned(1);
    const opcode = String.fromCharCode(code);
    if (opcode === ".") return { value: stack.pop(), end: at };
    if (!(opcode in opcodes)) {
      throw new Error(`its pickle has opcode 0x${code.toString(16)}, which no state dict needs`);
    }
    opcodes[opcode]();
  }
}

/** Narrows an unpickled value to the expected class, or throws. */
export function expect<T>(type: abstract new (...args: never[]) => T, value: unknown): T {
  if (value instanceof type) return value;
  throw new Error("its pickle is not a state dict");
}
