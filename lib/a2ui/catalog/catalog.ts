import { asStartUp } from "../../packaging/end-start-up.ts";
import { type JsonObject, member } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { PROTOCOLS } from "../versions/protocols.ts";
import type { SchemaError } from "./explain-errors.ts";
import { findLayouts, type Layout } from "./find-slots.ts";
import { type CheckCall, SchemaChecker } from "./schema-checker.ts";
import type { CatalogSchema } from "./schema-set.ts";

/** Ajv takes quadratic time to list all errors, so only the first is reported for a value with longer JSON than this. */
const MAX_EXPLAINED_LENGTH = 50_000;

/** Returns the catalog that defines a call's function, or the errors that explain why none does. */
export type CatalogOfCall = (call: JsonObject) => Catalog | SchemaError[];

type Check = (checker: SchemaChecker, checkCall: CheckCall) => SchemaError[];

/**
 * The components and functions that a surface may use under one version of A2UI. `readCatalog` creates one from a file.
 * Its schemas are compiled on first use.
 */
export class Catalog {
  readonly schema: CatalogSchema;
  readonly protocol: Protocol;
  /** All the versions that the catalog is written for. */
  readonly protocols: Protocol[];
  /** Whether components have the official `weight` property, which only a child of a Row or Column may set. */
  readonly hasWeight: boolean;
  readonly isOfficial: boolean;
  readonly #checkers = new Map<boolean, SchemaChecker>();
  readonly #byProtocol = new Map<Protocol, Catalog>();
  #layouts?: Map<unknown, Layout>;

  constructor(schema: CatalogSchema, protocol: Protocol, protocols = [protocol]) {
    this.schema = schema;
    this.protocol = protocol;
    this.protocols = protocols;
    this.isOfficial = protocol.catalogs.includes(schema);
    this.hasWeight = [["CatalogComponentCommon", "properties", "weight"], ["Weight"]].some((keys) =>
      keys.reduce(member, schema.$defs) !== undefined
    );
  }

  get id(): string {
    return this.schema.catalogId;
  }

  /** Returns this catalog for another version of A2UI, or undefined if it is not written for that version. */
  forProtocol(protocol: Protocol): Catalog | undefined {
    if (protocol === this.protocol) return this;
    if (this.protocols.includes(protocol) && !this.#byProtocol.has(protocol)) {
      this.#byProtocol.set(protocol, new Catalog(this.schema, protocol, this.protocols));
    }
    return this.#byProtocol.get(protocol);
  }

  /** Checks a message, apart from its components, against a definition such as `CreateSurfaceMessage`. */
  checkEnvelope(definition: string, message: unknown, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(message, catalogOf, (checker, calls) => checker.envelope(definition, message, calls));
  }

  /** Checks a component. Without `catalogOf`, the functions that it calls are looked up in this catalog. */
  checkComponent(component: unknown, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(component, catalogOf, (checker, calls) => checker.component(component, calls));
  }

  checkCall(call: JsonObject, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(call, catalogOf, (_, calls) => calls(call));
  }

  /** Returns where a type of component holds its references, or undefined if the catalog has no such component. */
  layoutOf(componentName: unknown): Layout | undefined {
    this.#layouts ??= findLayouts(this.schema, this.protocol, { searchUntyped: !this.isOfficial });
    return this.#layouts.get(componentName);
  }

  /** Compiles all of the catalog's schemas now, and throws if one is invalid. */
  compile(): void {
    this.#checker({ allErrors: true }).compileAll();
  }

  #check(value: unknown, catalogOf: CatalogOfCall | undefined, check: Check): SchemaError[] {
    const allErrors = (JSON.stringify(value)?.length ?? 0) <= MAX_EXPLAINED_LENGTH;
    // A schema may reach a call through several branches at each level, so without a cache the time is exponential.
    let errorsByCall: Map<JsonObject, SchemaError[]> | undefined;
    const checkCall: CheckCall = (call) => {
      errorsByCall ??= new Map();
      let errors = errorsByCall.get(call);
      if (errors) return errors;
      const catalog = catalogOf?.(call) ?? this;
      errors = catalog instanceof Catalog ? catalog.#checker({ allErrors }).call(call, checkCall) : catalog;
      errorsByCall.set(call, errors);
      return errors;
    };
    return check(this.#checker({ allErrors }), checkCall);
  }

  #checker({ allErrors }: { allErrors: boolean }): SchemaChecker {
    if (!this.#checkers.has(allErrors)) {
      this.#checkers.set(allErrors, asStartUp(() => new SchemaChecker(this.schema, this.protocol, { allErrors })));
    }
    return this.#checkers.get(allErrors)!;
  }
}

const OFFICIAL = new Map(PROTOCOLS.map((protocol) => [
  protocol,
  protocol.catalogs.map((schema) => new Catalog(schema, protocol)),
]));

/** Returns a version's official catalogs, the basic catalog first. */
export function officialCatalogs(protocol: Protocol): Catalog[] {
  return OFFICIAL.get(protocol)!;
}
