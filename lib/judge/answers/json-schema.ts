import { ValidationError } from "../../base/errors.ts";
import type { SchemaLimits } from "../../providers/provider.ts";
import type { ReplySchema } from "../../providers/request.ts";
import type { ValueType } from "../../stats/values.ts";
import { type AnswerFormat, fieldKey } from "./format.ts";

type Field = [name: string, schema: object];

/** The keys that a rationale is read from. The second is used if the format has a field with the first name. */
const RATIONALE_NAMES = ["rationale", "reasoning"];

/**
 * Returns the JSON schema for a reply in this format, or for an untyped verdict. The rationale comes first, so that the
 * model can reason before it answers. Throws a ValidationError if the schema is too large for the provider.
 */
export function replySchema(format: AnswerFormat | undefined, limits: SchemaLimits): ReplySchema {
  const answers = format ? typedFields(format, limits) : plainFields(limits);
  const rationale = RATIONALE_NAMES.find((name) => answers.every(([taken]) => fieldKey(taken) !== name));
  const fields: Field[] = rationale ? [[rationale, { type: "string" }], ...answers] : answers;
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: fields.map(([name]) => name),
    additionalProperties: false,
  };
}

function plainFields(limits: SchemaLimits): Field[] {
  return [["answer", { type: "string" }], ["confidence", valueSchema({ kind: "number", min: 0, max: 1 }, limits)]];
}

function typedFields({ fields, stored }: AnswerFormat, limits: SchemaLimits): Field[] {
  const { enumValues = Infinity } = limits;
  const count = fields.reduce((sum, { type }) => sum + (type.kind === "number" ? 0 : type.options.length), 0);
  if (count > enumValues) {
    throw new ValidationError(
      `--structured: the rubric has ${count} choices and labels, over this provider's limit of ${enumValues}. ` +
        "Split the rubric, or remove --structured",
    );
  }
  return fields.map(({ name, type }) => [name ?? stored.field ?? "answer", valueSchema(type, limits)]);
}

function valueSchema(type: ValueType, { bounds }: SchemaLimits): object {
  if (type.kind === "number") {
    const { min, max } = type;
    return { type: "number", ...bounds ? { minimum: min, maximum: max } : { description: `From ${min} to ${max}.` } };
  }
  const option = { type: "string", enum: type.options };
  if (type.kind === "choice") return option;
  // No provider accepts `uniqueItems`, so repeated labels are removed when the reply is read.
  return { type: "array", items: option, ...bounds && { maxItems: type.options.length } };
}
