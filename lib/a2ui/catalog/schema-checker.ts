import type { AnySchema, ErrorObject, SchemaValidateFunction, ValidateFunction } from "ajv";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { isObject, type JsonObject, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { type Explainer, explainErrors, type SchemaError } from "./explain-errors.ts";
import { QuickCheck } from "./quick-check.ts";
import { type CatalogSchema, resolveRef, type SchemaSet, schemaSet } from "./schema-set.ts";

/** How much is found out: only whether a value is sure to be good, or its first error, or all. */
export type Detail = "quick" | "first" | "all";

/** Gives the errors of a call, whose function may be another catalog's. */
export type CheckCall = (call: JsonObject) => SchemaError[];

export const NO_ERRORS: SchemaError[] = [];
const DOUBTFUL: SchemaError[] = [{ pointer: "", code: "bad_value", message: "may break its schema" }];
const HAS_ID = { required: ["id"], properties: { id: { type: "string" } } };

/**
 * Checks values against a catalog's schemas, each compiled on first use. The published schemas try every component
 * and function in turn, which costs up to ten times more with each level of nested calls. Here the name picks the one
 * schema that can match.
 */
export class SchemaChecker implements Explainer {
  readonly #schemas: SchemaSet;
  readonly #engine: Ajv2020 | QuickCheck;
  readonly #callKey: string;
  readonly #named: Record<"component" | "function", Map<unknown, unknown[]>>;
  readonly #compiled = new Map<unknown, ValidateFunction>();
  #checkCall: CheckCall = () => NO_ERRORS;

  constructor(catalog: CatalogSchema, protocol: Protocol, detail: Detail) {
    const { schemas, dispatch } = schemaSet(catalog, protocol);
    [this.#schemas, this.#callKey] = [schemas, protocol.keys.call];
    const byName = (group: unknown, whole: (own: unknown) => unknown[]) =>
      Object.entries(group ?? {}).map(([name, own]) => [name, whole(own)] as const);
    this.#named = {
      component: new Map(byName(schemas.catalog.components, dispatch.component)),
      function: new Map([
        ...byName(schemas.catalog.functions, dispatch.function),
        ...byName(dispatch.systemFunctions, (own) => [own]),
      ]),
    };

    const errorsOfCall = (call: JsonObject) => call[this.#callKey] === undefined ? NO_ERRORS : this.#checkCall(call);
    const validate: SchemaValidateFunction = (_, call: JsonObject) => {
      const diagnostics = errorsOfCall(call);
      validate.errors = diagnostics.length > 0 ? [{ keyword: "dispatch", params: { diagnostics } }] : undefined;
      return diagnostics.length === 0;
    };
    this.#engine = detail === "quick"
      ? new QuickCheck(schemas, (call) => errorsOfCall(call).length === 0)
      : new Ajv2020({
        allErrors: detail === "all",
        verbose: true,
        strict: false,
        meta: false,
        validateSchema: false,
        logger: false,
        code: { optimize: false },
        formats: fullFormats,
        keywords: [{ keyword: "dispatch", type: "object", validate }],
        schemas: Object.values(schemas),
      });
  }

  /** Checks a message against a definition such as `CreateSurfaceMessage`, all but the items of its `components`. */
  envelope(definition: string, message: unknown, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    return this.#check(this.#schemas.envelope.$defs[definition], message);
  }

  component(component: unknown, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    if (!isObject(component)) {
      return [{ pointer: "", code: "bad_value", message: `expected a component, not ${quote(component)}` }];
    }
    const diagnostics = this.#byName("component", "component", component);
    // A user's schema may leave the id unchecked, though no component can do without one.
    return diagnostics.length > 0 || typeof component.id === "string" ? diagnostics : this.#check(HAS_ID, component);
  }

  call(call: JsonObject, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    return this.#byName("function", this.#callKey, call);
  }

  /** Throws if a component, a function or the theme has a schema that does not compile. */
  compileAll(): void {
    const { component, function: functions } = this.#named;
    const theme = this.#schemas.catalog.$defs.theme ?? true;
    for (const schema of [...component.values(), ...functions.values(), theme].flat()) this.#validator(schema);
  }

  errorsOf(schema: unknown, value: unknown): ErrorObject[] {
    const validate = this.#validator(schema);
    return validate(value) ? [] : validate.errors ?? [];
  }

  resolve(ref: string): unknown {
    return resolveRef(this.#schemas, ref);
  }

  #byName(kind: "component" | "function", key: string, value: JsonObject): SchemaError[] {
    const name = value[key];
    if (name === undefined) return [{ pointer: "", code: "missing_property", message: `"${key}" is missing` }];
    const schemas = this.#named[kind].get(name);
    if (schemas === undefined) {
      const message = `${quote(name)} is not a ${kind} of the catalog`;
      return [{ pointer: `/${key}`, code: `unknown_${kind}`, message }];
    }
    for (const schema of schemas) {
      const errors = this.#check(schema, value);
      if (errors.length > 0) return errors;
    }
    return NO_ERRORS;
  }

  #check(schema: unknown, value: unknown): SchemaError[] {
    if (this.#engine instanceof QuickCheck) return this.#engine.passes(schema, value) ? NO_ERRORS : DOUBTFUL;
    const errors = this.errorsOf(schema, value);
    return errors.length === 0 ? NO_ERRORS : explainErrors(errors, this);
  }

  #validator(schema: unknown): ValidateFunction {
    let validate = this.#compiled.get(schema);
    if (!validate) this.#compiled.set(schema, validate = (this.#engine as Ajv2020).compile(schema as AnySchema));
    return validate;
  }
}
