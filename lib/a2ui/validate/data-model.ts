import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";
import { member, pointerKeys, quote } from "../json.ts";

/** The keys from the root of the data to a value. Null means each item of a list that a template repeats over. */
export type DataPath = (string | null)[];

const INDEX = /^(0|[1-9]\d*)$/;

/** Resolves a binding's path. A relative path starts from `scope`, the list item of the enclosing template. */
export function resolvePath(path: string, scope: DataPath): DataPath {
  const keys = path.startsWith("/") ? pointerKeys(path) : scope.concat(pointerKeys(path));
  return keys.slice(0, MAX_JSON_DEPTH);
}

/** Returns why a path is not a valid JSON Pointer, or undefined. `relative` allows a path without a leading slash. */
export function pointerProblem(path: string, { relative }: { relative: boolean }): string | undefined {
  if (/~(?![01])/.test(path)) return `in the path ${quote(path)}, "~" must be followed by 0 or 1`;
  if (path.split("/", MAX_JSON_DEPTH + 2).length > MAX_JSON_DEPTH + 1) {
    return `the path is deeper than the limit of ${MAX_JSON_DEPTH} levels`;
  }
  if (relative || path === "" || path.startsWith("/")) return undefined;
  return `the path ${quote(path)} must start with "/" outside a template`;
}

/** A surface's data after its `updateDataModel` messages. It copies on write, so the messages are never changed. */
export class DataModel {
  readonly #holder = { root: undefined as unknown };
  /** The objects and lists that have already been copied, and so may be changed in place. */
  readonly #owned = new Set<unknown>();
  readonly #partial: boolean;

  /** A `partial` model lacks the data sent before the reply, so it cannot assume that a numeric key indexes a list. */
  constructor({ partial }: { partial: boolean }) {
    this.#partial = partial;
  }

  get(keys: string[]): unknown {
    return keys.reduce(member, this.#holder.root);
  }

  /** Returns the values at a path, expanding each null key to every item of the list there. */
  getEach(path: DataPath): unknown[] {
    const step = (value: unknown, key: string | null) => {
      if (key !== null) return [member(value, key)];
      return Array.isArray(value) ? Object.values(value) : [];
    };
    return path.reduce((values, key) => values.flatMap((value) => step(value, key)), [this.#holder.root]);
  }

  /** Sets the value at `keys`; `undefined` removes it. As in clients, a missing parent of an index becomes a list. */
  set(keys: string[], value: unknown): void {
    let parent: object = this.#holder;
    let key = "root";
    for (const next of keys) {
      const makesList = !this.#partial && parent !== this.#holder && INDEX.test(next);
      const child = this.#writable(member(parent, key) ?? (makesList ? [] : {}));
      put(parent, key, child);
      parent = child;
      key = next;
    }
    put(parent, key, value);
  }

  /** Returns an error message if a path addresses a list by something other than an index. */
  listProblem(path: DataPath): string | undefined {
    let value = this.#holder.root;
    for (const key of path) {
      if (Array.isArray(value) && key !== null && !INDEX.test(key)) return `${quote(key)} is not an index of a list`;
      if ((value = member(value, key ?? "0")) === undefined) break;
    }
    return undefined;
  }

  /** Returns an error message if clients would refuse to set this path: it has a bad index, or goes inside a scalar. */
  writeProblem(keys: string[]): string | undefined {
    let value = this.#holder.root;
    for (const key of keys) {
      if (value === undefined || value === null) break;
      if (typeof value !== "object") return `${quote(key)} cannot be set inside ${quote(value)}`;
      value = member(value, key);
    }
    return this.listProblem(keys);
  }

  #writable(value: object): object {
    if (this.#owned.has(value)) return value;
    const copy = Array.isArray(value) ? [...value] : { ...value };
    this.#owned.add(copy);
    return copy;
  }
}

/** Sets a property. Plain assignment to the key `__proto__` would change the object's prototype instead. */
function put(parent: object, key: string, value: unknown): void {
  if (key !== "__proto__") (parent as Record<string, unknown>)[key] = value;
  else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
}
