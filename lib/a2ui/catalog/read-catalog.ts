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

/** A user's catalog, which is laid out like the basic one and may refer to it; with no path, the basic one. */
export async function readCatalog(path?: string): Promise<Catalog> {
  return path === undefined ? officialCatalogs(DEFAULT_PROTOCOL)[0] : (await readCatalogs(path))[0];
}

/** The catalogs that `--catalog` names. With a `protocol`, they must be written for that version. */
export async function readCatalogs(paths: string | string[] = [], protocol?: Protocol): Promise<Catalog[]> {
  const catalogs: Catalog[] = [];
  for (const path of [paths].flat()) {
    const file = parseJsonItem(inputName(path), await readText(path), catalogFile);
    const refuse = (why: string, cause?: unknown) => new ValidationError(`${file.where} ${why}`, { cause });
    if (file.error !== undefined) throw refuse(`is not an A2UI catalog: ${file.error}`);
    const catalogId = file.value.catalogId ?? file.value.$id;
    if (!catalogId) throw refuse("has no catalogId, by which surfaces would name it");
    if (catalogs.some(({ id }) => id === catalogId)) throw refuse(`has the catalogId of another --catalog`);
    const schema = { ...file.value, catalogId, components: file.value.components ?? {} };
    const protocolVersion = file.value.protocolVersion?.toString();

    const protocols = protocolsOf(schema, protocolVersion);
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

/** The versions that a catalog is for: by what it declares, else by what it refers to, else by how it spells a call. */
function protocolsOf(schema: CatalogSchema, declared?: string): Protocol[] {
  const text = JSON.stringify(schema);
  const named = declared ?? /"\$ref":"[^"]*\/specification\/(v[\d_]+)\//.exec(text)?.[1];
  if (named !== undefined) return PROTOCOLS.filter(({ common }) => common === findProtocol(named)?.common);
  const functions = JSON.stringify(schema.functions ?? {});
  const spelled = PROTOCOLS.filter(({ keys }) => functions.includes(`"${keys.call}":`));
  return spelled.length > 0 ? spelled : PROTOCOLS;
}
