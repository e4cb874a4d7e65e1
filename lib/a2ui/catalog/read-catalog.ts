import { z } from "zod";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { inputName, readText } from "../../base/input.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { BASIC_CATALOG, Catalog } from "./catalog.ts";
import { SchemaChecker } from "./schema-checker.ts";
import { schemaSet } from "./schema-set.ts";

const schemasByName = z.record(z.string(), z.looseObject({}), { error: "expected an object of schemas by name" });

const catalogFile = z.looseObject({
  catalogId: z.string().min(1).optional(),
  $id: z.string().min(1).optional(),
  components: schemasByName,
  functions: schemasByName.optional(),
  $defs: z.looseObject({}).optional(),
});

/** A user's catalog, which is laid out like the basic one and may refer to it; with no path, the basic one. */
export async function readCatalog(path?: string): Promise<Catalog> {
  if (path === undefined) return BASIC_CATALOG;
  const file = parseJsonItem(inputName(path), await readText(path), catalogFile);
  if (file.error !== undefined) throw new ValidationError(`${file.where} is not an A2UI catalog: ${file.error}`);
  const catalogId = file.value.catalogId ?? file.value.$id;
  if (!catalogId) throw new ValidationError(`${file.where} has no catalogId, by which surfaces would name it`);
  const schema = { ...file.value, catalogId };
  try {
    new SchemaChecker(schemaSet(schema), { allErrors: false }).compileAll();
  } catch (cause) {
    throw new ValidationError(`${file.where} has a schema that cannot be used: ${reasonOf(cause)}`, { cause });
  }
  return new Catalog(schema);
}
