import { type JsonObject, member } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { PROTOCOLS } from "../versions/protocols.ts";
import type { SchemaError } from "./explain-errors.ts";
import { type Layout, layoutsOf } from "./find-slots.ts";
import { type CheckCall, type Detail, NO_ERRORS, SchemaChecker } from "./schema-checker.ts";
import type { CatalogSchema } from "./schema-set.ts";

/** Ajv takes quadratic time to list all errors, so a value with more JSON than this is told only its first. */
const MAX_EXPLAINED_LENGTH = 50_000;

/** The catalog that has a call's function, or why there is none. */
export type CatalogOfCall = (call: JsonObject) => Catalog | SchemaError[];

type Check = (checker: SchemaChecker, checkCall: CheckCall) => SchemaError[];

/** The components and functions that a surface may use, under one version. Costs nothing until it is used. */
export class Catalog {
  readonly schema: CatalogSchema;
  readonly protocol: Protocol;
  /** The versions that it is written for. */
  readonly protocols: Protocol[];
  /** Whether it has the official catalogs' `weight`, which only a child of a Row or Column may carry. */
  readonly hasWeight: boolean;
  readonly isOfficial: boolean;
  readonly #checkers: Partial<Record<Detail, SchemaChecker>> = {};
  readonly #others = new Map<Protocol, Catalog>();
  #layouts?: Map<unknown, Layout>;

  constructor(schema: CatalogSchema, protocol: Protocol, protocols = [protocol]) {
    [this.schema, this.protocol, this.protocols] = [schema, protocol, protocols];
    this.isOfficial = protocol.catalogs.includes(schema);
    this.hasWeight = [["CatalogComponentCommon", "properties", "weight"], ["Weight"]].some((keys) =>
      keys.reduce(member, schema.$defs) !== undefined
    );
  }

  get id(): string {
    return this.schema.catalogId;
  }

  /** The same catalog under another version; none if it is not written for that. */
  under(protocol: Protocol): Catalog | undefined {
    if (protocol === this.protocol) return this;
    if (this.protocols.includes(protocol) && !this.#others.has(protocol)) {
      this.#others.set(protocol, new Catalog(this.schema, protocol, this.protocols));
    }
    return this.#others.get(protocol);
  }

  /** The errors of a message, against a definition such as `CreateSurfaceMessage`, but for those of its components. */
  checkEnvelope(definition: string, message: unknown, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(message, catalogOf, (checker, calls) => checker.envelope(definition, message, calls));
  }

  /** Without `catalogOf`, its functions are this catalog's. */
  checkComponent(component: unknown, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(component, catalogOf, (checker, calls) => checker.component(component, calls));
  }

  checkCall(call: JsonObject, catalogOf?: CatalogOfCall): SchemaError[] {
    return this.#check(call, catalogOf, (_, calls) => calls(call));
  }

  /** None for a name that the catalog lacks. */
  layoutOf(componentName: unknown): Layout | undefined {
    return (this.#layouts ??= layoutsOf(this.schema, this.protocol, { guess: !this.isOfficial })).get(componentName);
  }

  /** Throws if one of its schemas cannot be compiled. */
  compile(): void {
    this.#checker("all").compileAll();
  }

  #check(value: unknown, catalogOf: CatalogOfCall | undefined, check: Check): SchemaError[] {
    if (this.#run("quick", catalogOf, check).length === 0) return NO_ERRORS;
    return this.#run(JSON.stringify(value).length > MAX_EXPLAINED_LENGTH ? "first" : "all", catalogOf, check);
  }

  /** Each call is checked once, though a schema may reach it by several branches at each level. */
  #run(detail: Detail, catalogOf: CatalogOfCall | undefined, check: Check): SchemaError[] {
    let checked: Map<JsonObject, SchemaError[]> | undefined;
    const checkCall: CheckCall = (call) => {
      let errors = checked?.get(call);
      if (errors) return errors;
      const catalog = catalogOf?.(call) ?? this;
      errors = catalog instanceof Catalog ? catalog.#checker(detail).call(call, checkCall) : catalog;
      (checked ??= new Map()).set(call, errors);
      return errors;
    };
    return check(this.#checker(detail), checkCall);
  }

  #checker(detail: Detail): SchemaChecker {
    return this.#checkers[detail] ??= new SchemaChecker(this.schema, this.protocol, detail);
  }
}

const OFFICIAL = new Map(PROTOCOLS.map((protocol) => [
  protocol,
  protocol.catalogs.map((schema) => new Catalog(schema, protocol)),
]));

/** A version's own catalogs, the basic one first. */
export function officialCatalogs(protocol: Protocol): Catalog[] {
  return OFFICIAL.get(protocol)!;
}
