import { type Catalog, type CatalogOfCall, officialCatalogs } from "../catalog/catalog.ts";
import type { SchemaError } from "../catalog/explain-errors.ts";
import { NO_ERRORS } from "../catalog/schema-checker.ts";
import { isObject, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { PROTOCOLS } from "../versions/protocols.ts";
import type { Surface } from "./surface.ts";

/** The catalogs that a reply of one version may name: the user's, and then the official ones. */
export class KnownCatalogs {
  readonly all: Catalog[];
  readonly #protocol: Protocol;
  readonly #given: Catalog[];

  constructor(protocol: Protocol, given: Catalog | Catalog[] = []) {
    [this.#protocol, this.#given] = [protocol, Array.isArray(given) ? given : [given]];
    const official = officialCatalogs(protocol);
    this.all = this.#given.length === 0
      ? official
      : [...this.#given.flatMap((catalog) => catalog.under(protocol) ?? []), ...official];
  }

  /** The catalog of a `catalogId`, or the error of the object that holds it under `key`. */
  named(id: unknown, key = "catalogId"): Catalog | SchemaError[] {
    const catalog = this.all.find((each) => each.id === id);
    if (catalog) return catalog;
    const error = (code: string, message: string) => [{ pointer: `/${key}`, code, message }];
    if (typeof id !== "string") return error("bad_value", `expected a string, not ${quote(id)}`);
    const foreign = [...this.#given, ...PROTOCOLS.flatMap(officialCatalogs)].find((each) => each.id === id);
    const unknown = `is not a known catalog, such as "${this.all[0].id}"`;
    const why = foreign ? `is for A2UI ${foreign.protocol.name}, and ${unknown}` : unknown;
    return error("unknown_catalog", this.#protocol.misspelling(id) ?? `${quote(id)} ${why}`);
  }

  /** The catalog of a component on a surface. An unknown one of the surface's has had its error. */
  ofComponent(component: unknown, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    return this.#of(component, this.#protocol.componentKeys.catalogId, surfaceCatalog);
  }

  ofCall(call: unknown, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    return this.#of(call, "catalogId", surfaceCatalog);
  }

  /** The same for any call. A system function, whose name starts with "@", is in every catalog. */
  ofCalls(surfaceCatalog: Surface["catalog"]): CatalogOfCall | undefined {
    const { mixesCatalogs, keys } = this.#protocol;
    if (!mixesCatalogs) return undefined;
    const isSystem = (name: unknown) => typeof name === "string" && name.startsWith("@");
    return (call) => isSystem(call[keys.call]) ? this.all[0] : this.ofCall(call, surfaceCatalog);
  }

  #of(item: unknown, key: string, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    const own = this.#protocol.mixesCatalogs && isObject(item) ? item[key] : undefined;
    if (own !== undefined) return this.named(own, key);
    return surfaceCatalog === undefined ? this.all[0] : surfaceCatalog ?? NO_ERRORS;
  }
}
