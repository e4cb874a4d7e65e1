import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";
import { member, pointerKeys, quote } from "../json.ts";

/** The keys from the root of the data to a value. Null stands for each item of a list that a template repeats over. */
export type DataPath = (string | null)[];

const INDEX = /^(0|[1-9]\d*)$/;

/** The place in the data that a binding names, within the `scope` of the templates around it. */
export function resolvePath(path: string, scope: DataPath): DataPath {
  const keys = path.startsWith("/") ? pointerKeys(path) : scope.concat(pointerKeys(path));
  return keys.length > MAX_JSON_DEPTH ? keys.slice(0, MAX_JSON_DEPTH) : keys;
}

/** Why a path is not a JSON Pointer, if it is not. It may be `relative` inside a template. */
export function pointerProblem(path: string, { relative }: { relative: boolean }): string | undefined {
  if (path.includes("~") && /~(?![01])/.test(path)) return `in the path ${quote(path)}, "~" must be followed by 0 or 1`;
  if (path.length > MAX_JSON_DEPTH && path.split("/", MAX_JSON_DEPTH + 2).length > MAX_JSON_DEPTH + 1) {
    return `the path is deeper than the limit of ${MAX_JSON_DEPTH} levels`;
  }
  if (relative || path === "" || path.startsWith("/")) return undefined;
  return `the path ${quote(path)} must start with "/" outside a template`;
}

/** A surface's data, as its `updateDataModel` messages leave it. The messages themselves are never changed. */
export class DataModel {
  readonly #holder = { root: undefined as unknown };
  /** The containers that are this model's own copies, and may be written to. */
  readonly #owned = new Set<unknown>();
  readonly #partial: boolean;

  /** A `partial` model lacks what was sent before the reply, so it cannot tell that a number indexes a list. */
  constructor({ partial }: { partial: boolean }) {
    this.#partial = partial;
  }

  get(keys: string[]): unknown {
    return keys.reduce(member, this.#holder.root);
  }

  /** The values at a path, for every item of the lists that it repeats over. */
  getEach(path: DataPath): unknown[] {
    const step = (value: unknown, key: string | null) =>
      key !== null ? [member(value, key)] : Array.isArray(value) ? Object.values(value) : [];
    return path.reduce((values, key) => values.flatMap((value) => step(value, key)), [this.#holder.root]);
  }

  /** Replaces or creates the value at `keys`; `undefined` removes it. As in clients, an index makes a list to hold it. */
  set(keys: string[], value: unknown): void {
    let [parent, key]: [object, string] = [this.#holder, "root"];
    for (const next of keys) {
      const makesList = !this.#partial && parent !== this.#holder && INDEX.test(next);
      const child = this.#writable(member(parent, key) ?? (makesList ? [] : {}));
      put(parent, key, child);
      [parent, key] = [child, next];
    }
    put(parent, key, value);
  }

  /** Why a path cannot be followed: it names a member of a list by something other than an index. */
  listProblem(path: DataPath): string | undefined {
    let value = this.#holder.root;
    for (const key of path) {
      if (Array.isArray(value) && key !== null && !INDEX.test(key)) return `${quote(key)} is not an index of a list`;
      if ((value = member(value, key ?? "0")) === undefined) break;
    }
    return undefined;
  }

  /** Why clients refuse to {@link set} a value here: the path cannot be followed, or leads into a plain value. */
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

/** Plain assignment would take the key `__proto__` for an order. */
function put(parent: object, key: string, value: unknown): void {
  if (key !== "__proto__") (parent as Record<string, unknown>)[key] = value;
  else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
}
