import type { CatalogSchema, SchemaSet } from "../catalog/schema-set.ts";
import type { Diagnostics } from "../diagnostics.ts";
import type { JsonObject } from "../json.ts";
import type { DataPath } from "../validate/data-model.ts";
import type { Component } from "../validate/read-component.ts";
import type { Surface } from "../validate/surface.ts";

export const COMPONENT_KEYS = ["catalogId", "metadata", "accessibility", "checks"] as const;

/** Everything that differs between the versions of A2UI. */
export interface Protocol {
  /** The version's name, as `--protocol` takes it. */
  name: string;
  /** The allowed values of a message's `version`. Models are told to write the first. */
  versions: string[];
  /** The package release that the schemas come from. */
  snapshot: string;
  /** The schema of a message, and the name that it is published under. */
  envelope: { file: string; schema: { oneOf: { $ref: string }[]; $defs: JsonObject } };
  /** The schema of the common types. */
  common: object;
  /** The official catalogs, the basic one first. */
  catalogs: CatalogSchema[];
  /** The keys that mark an object as a binding and as a call. */
  keys: { path: string; call: string };
  /** This version's spelling of the keys that components of every catalog share. */
  componentKeys: Record<typeof COMPONENT_KEYS[number], string>;
  /** The SDK's limits on nested calls and nested JSON, where a message is level 1. `--strict` enforces them. */
  nestingLimits: { calls?: number; json: number };
  /** Whether `createSurface` may hold components and data. */
  hasInlineContent?: boolean;
  /** Whether a component or a call may name its catalog, so that the surface need not. */
  mixesCatalogs?: boolean;
  /** Whether keys that start with "@" are reserved everywhere, so that calls can be recognised without a schema. */
  reservesKeys?: boolean;
  /** The values of `version` that other snapshots of this version use. */
  otherSnapshots?: string[];
  /** Returns a hint if a key or a catalog id belongs to another version or snapshot. */
  misspelling(word: string): string | undefined;
  /** Returns such a hint for a top-level key of a component, which the component's schema has refused. */
  componentMisspelling(key: string, component: JsonObject): string | undefined;
  /** Edits `schemas` to remove the unions of all components and all functions, which a lookup by name replaces. */
  dispatch(schemas: SchemaSet): Dispatch;
  /** Checks this version's extra rules on a finished surface. `scopes` has the components reachable from the root. */
  checkSurface?(surface: Surface, scopes: Map<Component, DataPath>, diagnostics: Diagnostics, strict: boolean): void;
  /** Whether `caller` may call the function with this definition. If absent, every call is allowed. */
  mayCall?(definition: unknown, caller: "agent" | "renderer"): boolean;
  /** This version's extra rules for the system prompt, one line each. */
  rules: string[];
  /** Built-in prompts to add or replace, and the names of those to leave out. */
  prompts?: { extra: unknown[]; omitted: string[] };
  /** The folder whose `page.ts` renders this version, and the `version` and basic catalog id that its renderer expects. */
  renderer: { page: string; version: string; catalogId: string };
}

export interface Dispatch {
  /** Returns the schemas that a component must match, in order, given its definition in the catalog. */
  component(definition: unknown): unknown[];
  /** Returns the schemas that a call must match, in order, given its function's definition. */
  function(definition: unknown): unknown[];
  /** The functions that belong to no catalog. */
  systemFunctions?: JsonObject;
}

/** Lists the kinds of message, each with the name of its definition in the schema. */
export function messageKinds({ envelope: { schema } }: Protocol): [kind: string, definition: string][] {
  return schema.oneOf.map(({ $ref }) => {
    const definition = $ref.replace(/.*\//, "");
    const { required } = schema.$defs[definition] as { required: string[] };
    return [required.find((key) => key !== "version")!, definition];
  });
}
