import type { AnySchema, ErrorObject, SchemaValidateFunction, ValidateFunction } from "ajv";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { asStartUp } from "../../packaging/end-start-up.ts";
import { isObject, type JsonObject, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { type Explainer, explainErrors, type SchemaError } from "./explain-errors.ts";
import { type CatalogSchema, resolveRef, type SchemaSet, schemaSet } from "./schema-set.ts";

/** Returns the errors of a call. The function may belong to another catalog. */
export type CheckCall = (call: JsonObject) => SchemaError[];

export const NO_ERRORS: SchemaError[] = [];
const HAS_ID = { required: ["id"], properties: { id: { type: "string" } } };

/**
 * Checks values against a catalog's schemas, compiling each schema on first use. The published schemas try every
 * component and function in turn, which takes up to ten times longer with each level of nested calls. This class
 * instead looks up the one schema that can match by the component's or function's name.
 */
export class SchemaChecker implements Explainer {
  readonly #schemas: SchemaSet;
  readonly #ajv: Ajv2020;
  readonly #callKey: string;
  readonly #schemasByName: Record<"component" | "function", Map<unknown, unknown[]>>;
  readonly #validators = new Map<unknown, ValidateFunction>();
  #checkCall: CheckCall = () => NO_ERRORS;

  /** Without `allErrors`, a check stops at the first error. */
  constructor(catalog: CatalogSchema, protocol: Protocol, { allErrors }: { allErrors: boolean }) {
    const { schemas, dispatch } = schemaSet(catalog, protocol);
    this.#schemas = schemas;
    this.#callKey = protocol.keys.call;
    const byName = (definitions: unknown, toSchemas: (definition: unknown) => unknown[]) =>
      Object.entries(definitions ?? {}).map(([name, definition]) => [name, toSchemas(definition)] as const);
    this.#schemasByName = {
      component: new Map(byName(schemas.catalog.components, dispatch.component)),
      function: new Map([
        ...byName(schemas.catalog.functions, dispatch.function),
        ...byName(dispatch.systemFunctions, (definition) => [definition]),
      ]),
    };

    // The custom keyword `dispatch` marks where a schema expects a call.
    const validate: SchemaValidateFunction = (_, call: JsonObject) => {
      const diagnostics = call[this.#callKey] === undefined ? NO_ERRORS : this.#checkCall(call);
      validate.errors = diagnostics.length > 0 ? [{ keyword: "dispatch", params: { diagnostics } }] : undefined;
      return diagnostics.length === 0;
    };
    this.#ajv = new Ajv2020({
      allErrors,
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

  /** Checks a message, apart from its components, against a definition such as `CreateSurfaceMessage`. */
  envelope(definition: string, message: unknown, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    return this.#check(this.#schemas.envelope.$defs[definition], message);
  }

  component(component: unknown, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    if (!isObject(component)) {
      return [{ pointer: "", code: "bad_value", message: `expected a component, not ${quote(component)}` }];
    }
    const diagnostics = this.#checkByName("component", "component", component);
    // A custom schema may not require an id, but every component needs one.
    return diagnostics.length > 0 || typeof component.id === "string" ? diagnostics : this.#check(HAS_ID, component);
  }

  call(call: JsonObject, checkCall: CheckCall): SchemaError[] {
    this.#checkCall = checkCall;
    return this.#checkByName("function", this.#callKey, call);
  }

  /** Throws if a component, a function or the theme has a schema that does not compile. */
  compileAll(): void {
    const { component, function: functions } = this.#schemasByName;
    const theme = this.#schemas.catalog.$defs.theme ?? true;
    for (const schema of [...component.values(), ...functions.values(), theme].flat()) {
      this.#validator(schema);
    }
  }

  errorsOf(schema: unknown, value: unknown): ErrorObject[] {
    const validate = this.#validator(schema);
    return validate(value) ? [] : validate.errors ?? [];
  }

  resolve(ref: string): unknown {
    return resolveRef(this.#schemas, ref);
  }

  #validator(schema: unknown): ValidateFunction {
    let validate = this.#validators.get(schema);
    if (!validate) {
      validate = asStartUp(() => this.#ajv.compile(schema as AnySchema));
      this.#validators.set(schema, validate);
    }
    return validate;
  }

  #checkByName(kind: "component" | "function", key: string, value: JsonObject): SchemaError[] {
    const name = value[key];
    if (name === undefined) return [{ pointer: "", code: "missing_property", message: `"${key}" is missing` }];
    const schemas = this.#schemasByName[kind].get(name);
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
    const errors = this.errorsOf(schema, value);
    return errors.length === 0 ? NO_ERRORS : explainErrors(errors, this);
  }
}
