import type { CatalogSchema, SchemaSet } from "../catalog/schema-set.ts";
import type { Diagnostics } from "../diagnostics.ts";
import type { JsonObject } from "../json.ts";
import type { DataPath } from "../validate/data-model.ts";
import type { Component } from "../validate/read-component.ts";
import type { Surface } from "../validate/surface.ts";

export const COMPONENT_KEYS = ["catalogId", "metadata", "accessibility", "checks"] as const;

/** All that differs between the versions of A2UI. */
export interface Protocol {
  /** As `--protocol` takes it. */
  name: string;
  /** What a message's `version` may be. Models are told the first. */
  versions: string[];
  /** The release that the schemas come from. */
  snapshot: string;
  /** The schema of a message, and the name that it is published under. */
  envelope: { file: string; schema: { oneOf: { $ref: string }[]; $defs: JsonObject } };
  common: object;
  /** The official catalogs, the basic one first. */
  catalogs: CatalogSchema[];
  /** The keys that make an object a binding, and a call. */
  keys: { path: string; call: string };
  /** How it spells the keys that components of every catalog share. */
  componentKeys: Record<typeof COMPONENT_KEYS[number], string>;
  /** How deep its SDK lets calls nest, and JSON, in which a message is level 1. `--strict` adds these limits. */
  nestingLimits: { calls?: number; json: number };
  /** Whether `createSurface` may hold components and data. */
  hasInlineContent?: boolean;
  /** Whether a component or a call may name a catalog of its own, so that a surface needs none. */
  mixesCatalogs?: boolean;
  /** Whether keys that start with "@" are the protocol's wherever they stand, so that calls are known without a schema. */
  reservesKeys?: boolean;
  /** What messages of its other snapshots have as their `version`. */
  otherSnapshots?: string[];
  /** For a key or a catalog id of another version or snapshot, a phrase that says so. */
  misspelling(word: string): string | undefined;
  /** The same for a key of a component itself, which its schema has refused. */
  componentMisspelling(key: string, component: JsonObject): string | undefined;
  /** Takes the choice among components and functions out of `schemas`, so that it can be made by name. */
  dispatch(schemas: SchemaSet): Dispatch;
  /** Its own rules for a finished surface. `scopes` has the components that the root holds. */
  checkSurface?(surface: Surface, scopes: Map<Component, DataPath>, diagnostics: Diagnostics, strict: boolean): void;
  /** Whether a function, by its definition in a catalog, may be called from there. Default: it may. */
  mayCall?(definition: unknown, caller: "agent" | "renderer"): boolean;
  /** What models are told beside the rules of every version, a line each. */
  rules: string[];
  /** Built-in prompts to add or replace, and the names of those to leave out. */
  prompts?: { own: unknown[]; without: string[] };
  /** The folder whose `page.ts` draws its surfaces, and the `version` and basic catalog that the renderer there takes. */
  renderer: { page: string; version: string; catalogId: string };
}

export interface Dispatch {
  /** What a component must match, one after another, given the schema that its catalog has for its name. */
  component(own: unknown): unknown[];
  /** The same for a call. */
  function(own: unknown): unknown[];
  /** The functions that belong to no catalog. */
  systemFunctions?: JsonObject;
}

/** The kinds of message, each with the name of its schema's definition. */
export function messageKinds({ envelope: { schema } }: Protocol): [kind: string, definition: string][] {
  return schema.oneOf.map(({ $ref }) => {
    const definition = $ref.replace(/.*\//, "");
    const { required } = schema.$defs[definition] as { required: string[] };
    return [required.find((key) => key !== "version")!, definition];
  });
}
