import { z } from "zod";

/** The keywords that every provider accepts, and the keywords that only some accept. */
const KEYWORDS = ["type", "description", "enum", "items", "properties", "required", "additionalProperties"];
const BOUNDS = ["minimum", "maximum", "minItems", "maxItems"];

export const jsonSchema = z.record(z.string(), z.unknown());
export type JsonSchema = z.infer<typeof jsonSchema>;

export const ANTHROPIC_KEYWORDS = KEYWORDS;
export const OPENAI_KEYWORDS = [...KEYWORDS, ...BOUNDS];
export const GEMINI_KEYWORDS = [...KEYWORDS, ...BOUNDS, "propertyOrdering"];

/** Throws for a keyword that is not listed, and for an object that is open or has an optional field. */
export function checkSchema(schema: JsonSchema | undefined, keywords: string[]): JsonSchema | undefined {
  if (schema === undefined) return undefined;
  const unknown = Object.keys(schema).find((keyword) => !keywords.includes(keyword));
  if (unknown) throw new Error(`Invalid JSON schema: '${unknown}' is not permitted.`);
  const properties = jsonSchema.parse(schema.properties ?? {});
  const required = z.array(z.string()).parse(schema.required ?? []);
  const isClosed = schema.additionalProperties === false && Object.keys(properties).every((n) => required.includes(n));
  if (schema.type === "object" && !isClosed) throw new Error("Invalid JSON schema: an object must be closed.");
  for (const child of [...Object.values(properties), schema.items]) {
    checkSchema(jsonSchema.optional().parse(child), keywords);
  }
  return schema;
}
