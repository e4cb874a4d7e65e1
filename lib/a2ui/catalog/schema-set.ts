import { type JsonObject, member, pointerKeys } from "../json.ts";
import type { Dispatch, Protocol } from "../versions/protocol.ts";

/** A catalog's JSON: the schemas of its components and functions, by name. */
export interface CatalogSchema {
  catalogId: string;
  $id?: string;
  components: JsonObject;
  functions?: JsonObject;
  $defs?: JsonObject;
}

/**
 * Private copies of the schema documents that validate messages for one catalog. Every `$ref` in them is absolute,
 * such as `common#/$defs/Action`, so any part can be compiled or followed by itself.
 */
export type SchemaSet = Record<"envelope" | "common" | "catalog" | "basic", JsonObject & { $defs: JsonObject }>;

/** Copies a catalog's schema documents, and prepares them for looking up components and functions by name. */
export function schemaSet(catalog: CatalogSchema, protocol: Protocol): { schemas: SchemaSet; dispatch: Dispatch } {
  const [basic] = protocol.catalogs;
  const documentName = (file: string): string => {
    if (file === catalog.$id || file === catalog.catalogId || file === "catalog.json") return "catalog";
    if (protocol.catalogs.some(({ $id, catalogId }) => $id === basic.$id && catalogId === file)) return "basic";
    return file.endsWith("common_types.json") ? "common" : file;
  };
  const copy = (name: string, document: object) => {
    const absolute = (ref: string) => {
      // The SDKs write catalogs that refer to the common types by local `$ref`s, without defining them.
      const [, type] = /^#\/\$defs\/(\w+)$/.exec(ref) ?? [];
      const isDefinedIn = (schema: object) => Boolean(member(member(schema, "$defs"), type));
      if (type && !isDefinedIn(document) && isDefinedIn(protocol.common)) return `common${ref}`;
      return ref.replace(/^[^#]*/, (file) => file === "" ? name : documentName(file));
    };
    return JSON.parse(
      JSON.stringify({ $defs: {}, ...document, $id: name, $schema: undefined }),
      (key, value) => key === "$ref" && typeof value === "string" ? absolute(value) : value,
    );
  };
  const schemas = {
    envelope: copy("envelope", protocol.envelope.schema),
    common: copy("common", protocol.common),
    catalog: copy("catalog", catalog),
    basic: copy("basic", basic),
  };
  return { schemas, dispatch: protocol.dispatch(schemas) };
}

/** Returns the schema that an absolute `$ref` names, or undefined. */
export function resolveRef(schemas: SchemaSet, ref: string): unknown {
  const [document, pointer = ""] = ref.split("#");
  return pointerKeys(decodeURIComponent(pointer)).reduce(member, member(schemas, document));
}
