import type { ErrorObject } from "ajv";
import { isObject, pointerStep, quote } from "../json.ts";

/** A schema violation. `pointer` is a JSON Pointer relative to the value that was checked. */
export interface SchemaError {
  pointer: string;
  code: string;
  message: string;
}

export interface Explainer {
  /** Returns Ajv's errors for a value against one part of a schema. */
  errorsOf(schema: unknown, value: unknown): ErrorObject[];
  resolve(ref: string): unknown;
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  integer: "a whole number",
  null: "null",
  object: "an object",
};
const MAX_CHOICES = 8;
const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });

/**
 * Turns Ajv's verbose errors into one short diagnostic for each mistake. Ajv reports a failed union as the errors of
 * every branch, followed by an error for the union. This keeps only the errors of the branch that the value was meant
 * to match. If no single branch stands out, it lists the allowed forms.
 */
export function explainErrors(errors: ErrorObject[], explainer: Explainer): SchemaError[] {
  const groups: SchemaError[][] = [];
  for (let i = errors.length - 1; i >= 0; i--) {
    const error = errors[i];
    let diagnostics: SchemaError[];
    if (error.keyword === "oneOf" || error.keyword === "anyOf") {
      const branches = (error.schema as unknown[]).map((branch) => explainer.errorsOf(branch, error.data));
      const tried = branches.slice(0, error.params.passingSchemas?.[1]);
      i -= tried.reduce((count, branch) => count + branch.length, 0);
      diagnostics = explainUnion(error, branches, explainer);
    } else diagnostics = explainKeyword(error);
    groups.push(diagnostics.map((diagnostic) => ({ ...diagnostic, pointer: error.instancePath + diagnostic.pointer })));
  }
  // A value of the wrong type may break other rules too, but is one mistake.
  const keyOf = ({ pointer, code, message }: SchemaError) => `${pointer}\n${code === "bad_value" ? "" : message}`;
  return [...new Map(groups.reverse().flat().map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
}

function explainUnion(error: ErrorObject, branches: ErrorObject[][], explainer: Explainer): SchemaError[] {
  if (error.params.passingSchemas) return [{ pointer: "", code: "bad_value", message: "fits more than one form" }];
  const hasOtherShape = ({ instancePath, keyword, propertyName }: ErrorObject) =>
    instancePath === "" && propertyName === undefined && ["type", "required", "not"].includes(keyword);
  const likelyBranches = branches.filter((errors) => !errors.some(hasOtherShape));
  if (likelyBranches.length === 1) return explainErrors(likelyBranches[0], explainer);
  const forms = EITHER.format(new Set((error.schema as unknown[]).map((branch) => describeForm(branch, explainer))));
  return [{ pointer: "", code: "bad_value", message: `expected ${forms}, not ${describeShape(error.data)}` }];
}

function explainKeyword({ keyword, params, data, message, propertyName }: ErrorObject): SchemaError[] {
  // Ajv reports a bad property name twice. Only the second error, whose keyword is `propertyNames`, is kept.
  if (propertyName !== undefined) return [];
  const badValue = (message: string) => [{ pointer: "", code: "bad_value", message }];
  const expected = (form: string) => badValue(`expected ${form}, not ${quote(data)}`);
  switch (keyword) {
    case "dispatch":
      return params.diagnostics;
    case "if":
      return [];
    case "required":
      return [{ pointer: "", code: "missing_property", message: `${quote(params.missingProperty)} is missing` }];
    case "additionalProperties":
    case "unevaluatedProperties":
    case "propertyNames": {
      const name = params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
      return [{ pointer: pointerStep(name), code: "unknown_property", message: `${quote(name)} is not allowed here` }];
    }
    case "type":
      return expected(typeName(params.type));
    case "const":
      return expected(quote(params.allowedValue));
    case "enum": {
      const choices: string[] = params.allowedValues.map(quote);
      return expected(choices.length > MAX_CHOICES ? `one of ${choices.length} listed values` : EITHER.format(choices));
    }
    case "format":
      return expected(`a ${params.format}`);
    default:
      return badValue(message ?? `breaks the rule ${keyword}`);
  }
}

/** Describes what a branch of a union accepts, in a word or two: `a string`, `{path}`, `a date`. */
function describeForm(schema: unknown, explainer: Explainer): string {
  if (!isObject(schema)) return "another form";
  if (typeof schema.$ref === "string") return describeForm(explainer.resolve(schema.$ref), explainer);
  if (Array.isArray(schema.required)) return `{${schema.required.join(", ")}}`;
  if (schema.format) return `a ${schema.format}`;
  if (schema.type) return typeName(schema.type);
  if ("const" in schema) return quote(schema.const);
  return describeForm([schema.allOf, schema.oneOf, schema.anyOf].find(Array.isArray)?.[0], explainer);
}

function typeName(type: unknown): string {
  return EITHER.format([type].flat().map((name) => TYPE_NAMES[String(name)] ?? `a ${name}`));
}

function describeShape(value: unknown): string {
  return isObject(value) ? `{${Object.keys(value).slice(0, MAX_CHOICES).join(", ").slice(0, 80)}}` : quote(value);
}
