import { z } from "zod";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { inputName, readText } from "../../base/input.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import type { Protocol } from "../versions/protocol.ts";
import { DEFAULT_PROTOCOL, findProtocol, PROTOCOLS } from "../versions/protocols.ts";
import { Catalog, officialCatalogs } from "./catalog.ts";
import type { CatalogSchema } from "./schema-set.ts";

const schemasByName = z.record(z.string(), z.looseObject({}), { error: "expected an object of schemas by name" });

const catalogFile = z.looseObject({
  catalogId: z.string().min(1).optional(),
  $id: z.string().min(1).optional(),
  components: schemasByName.optional(),
  functions: schemasByName.optional(),
  $defs: z.looseObject({}).optional(),
}).refine(({ components, functions, theme }) => components ?? functions ?? theme, {
  path: ["components"],
  error: "missing",
});

/**
 * Reads a custom catalog, which has the layout of the basic catalog and may refer to it. With no path, returns the
 * basic catalog of A2UI 0.9.
 *
 * @throws {ValidationError} If the file is not a catalog, or one of its schemas does not compile.
 * @example
 * ```ts
 * import { readCatalog, validateReply } from "uieval";
 *
 * const { errors } = validateReply("[]", { catalog: await readCatalog("catalog.json") });
 * ```
 */
export async function readCatalog(path?: string): Promise<Catalog> {
  return path === undefined ? officialCatalogs(DEFAULT_PROTOCOL)[0] : (await readCatalogs(path))[0];
}

/** Reads the catalogs that `--catalog` names. If `protocol` is given, they must be written for that version. */
export async function readCatalogs(paths: string | string[] = [], protocol?: Protocol): Promise<Catalog[]> {
  const catalogs: Catalog[] = [];
  for (const path of [paths].flat()) {
    const file = parseJsonItem(inputName(path), await readText(path), catalogFile);
    const refuse = (why: string, cause?: unknown) => new ValidationError(`${file.where} ${why}`, { cause });
    if (file.error !== undefined) throw refuse(`is not an A2UI catalog: ${file.error}`);
    const catalogId = file.value.catalogId ?? file.value.$id;
    if (!catalogId) throw refuse("has no catalogId, which surfaces need in order to name it");
    if (catalogs.some(({ id }) => id === catalogId)) throw refuse(`has the catalogId of another --catalog`);
    const schema = { ...file.value, catalogId, components: file.value.components ?? {} };
    const protocolVersion = file.value.protocolVersion?.toString();

    const protocols = detectProtocols(schema, protocolVersion);
    if (protocols.length === 0) throw refuse(`is for A2UI ${protocolVersion}, which is not supported`);
    if (protocol && !protocols.includes(protocol)) {
      throw refuse(`is for A2UI ${protocols[0].name}, not ${protocol.name}: pass --protocol ${protocols[0].name}`);
    }
    const catalog = new Catalog(schema, protocol ?? protocols[0], protocols);
    try {
      catalog.compile();
    } catch (cause) {
      throw refuse(`has a schema that cannot be used: ${reasonOf(cause)}`, cause);
    }
    catalogs.push(catalog);
  }
  return catalogs;
}

/** Detects a catalog's versions from its `protocolVersion`, else from its `$ref`s, else from how it spells a call. */
function detectProtocols(schema: CatalogSchema, declared?: string): Protocol[] {
  const version = declared ?? /"\$ref":"[^"]*\/specification\/(v[\d_]+)\//.exec(JSON.stringify(schema))?.[1];
  if (version !== undefined) return PROTOCOLS.filter(({ common }) => common === findProtocol(version)?.common);
  const functions = JSON.stringify(schema.functions ?? {});
  const sameSpelling = PROTOCOLS.filter(({ keys }) => functions.includes(`"${keys.call}":`));
  return sameSpelling.length > 0 ? sameSpelling : PROTOCOLS;
}
