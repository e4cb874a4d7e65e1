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
  readonly #custom: Catalog[];

  constructor(protocol: Protocol, custom: Catalog | Catalog[] = []) {
    this.#protocol = protocol;
    this.#custom = [custom].flat();
    this.all = [
      ...this.#custom.flatMap((catalog) => catalog.forProtocol(protocol) ?? []),
      ...officialCatalogs(protocol),
    ];
  }

  /** Returns the catalog with an id, or else an error that points at the property `key`. */
  byId(id: unknown, key = "catalogId"): Catalog | SchemaError[] {
    const catalog = this.all.find((known) => known.id === id);
    if (catalog) return catalog;
    const error = (code: string, message: string) => [{ pointer: `/${key}`, code, message }];
    if (typeof id !== "string") return error("bad_value", `expected a string, not ${quote(id)}`);
    const foreign = [...this.#custom, ...PROTOCOLS.flatMap(officialCatalogs)].find((other) => other.id === id);
    const unknown = `is not a known catalog, such as "${this.all[0].id}"`;
    const why = foreign ? `is for A2UI ${foreign.protocol.name}, and ${unknown}` : unknown;
    return error("unknown_catalog", this.#protocol.misspelling(id) ?? `${quote(id)} ${why}`);
  }

  /** Returns a component's catalog. If the surface's catalog is unknown, the errors are empty: it was reported already. */
  ofComponent(component: unknown, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    return this.#lookUp(component, this.#protocol.componentKeys.catalogId, surfaceCatalog);
  }

  ofCall(call: unknown, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    return this.#lookUp(call, "catalogId", surfaceCatalog);
  }

  /** Returns a lookup of any call's catalog, if the version lets calls name one. System functions ("@…") are in all. */
  ofCalls(surfaceCatalog: Surface["catalog"]): CatalogOfCall | undefined {
    const { mixesCatalogs, keys } = this.#protocol;
    if (!mixesCatalogs) return undefined;
    const isSystem = (name: unknown) => typeof name === "string" && name.startsWith("@");
    return (call) => isSystem(call[keys.call]) ? this.all[0] : this.ofCall(call, surfaceCatalog);
  }

  #lookUp(item: unknown, key: string, surfaceCatalog: Surface["catalog"]): Catalog | SchemaError[] {
    const id = this.#protocol.mixesCatalogs && isObject(item) ? item[key] : undefined;
    if (id !== undefined) return this.byId(id, key);
    return surfaceCatalog === undefined ? this.all[0] : surfaceCatalog ?? NO_ERRORS;
  }
}
