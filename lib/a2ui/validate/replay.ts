import { Catalog } from "../catalog/catalog.ts";
import type { SchemaError } from "../catalog/explain-errors.ts";
import { below, type Diagnostics, type Place } from "../diagnostics.ts";
import { isObject, type JsonObject, member, pointerKeys, pointerStep, quote } from "../json.ts";
import { messageKinds, type Protocol } from "../versions/protocol.ts";
import { PROTOCOLS } from "../versions/protocols.ts";
import { warnIfBlank } from "./blank-surface.ts";
import { checkSurface } from "./check-surface.ts";
import { pointerProblem } from "./data-model.ts";
import { checkNesting } from "./depth-limits.ts";
import { KnownCatalogs } from "./known-catalogs.ts";
import { readComponent } from "./read-component.ts";
import { checkLiterals, withSpelling } from "./spelling.ts";
import { emptySurface, type Surface } from "./surface.ts";
import type { ValidateOptions } from "./validate-reply.ts";

const KINDS_BY_PROTOCOL = new Map(PROTOCOLS.map((protocol) => [protocol, messageKinds(protocol)]));

/**
 * Applies messages as a client would, checking each against its schema and the messages before it. The readable part
 * of a faulty message still takes effect, so that one mistake gives one error.
 */
export class Replay {
  readonly #surfaces = new Map<string, Surface>();
  readonly #protocol: Protocol;
  readonly #catalogs: KnownCatalogs;
  readonly #strict: boolean;
  #diagnostics!: Diagnostics;
  /** Whether part of the reply was unreadable. Missing things are then not reported, as they may be in that part. */
  #hasUnreadPart = false;

  constructor(protocol: Protocol, { surfaces = [], catalog, strict = false }: ValidateOptions) {
    this.#protocol = protocol;
    this.#catalogs = new KnownCatalogs(protocol, catalog);
    this.#strict = strict;
    for (const id of surfaces) this.#surfaces.set(id, emptySurface(id, protocol, this.#catalogs.all[0], "earlier"));
  }

  /** Applies messages in order. Messages from earlier turns take a negative `firstIndex`, so that they end at -1. */
  play(messages: unknown[], diagnostics: Diagnostics, firstIndex = 0): void {
    this.#diagnostics = diagnostics;
    this.#hasUnreadPart = diagnostics.errors.length > 0;
    for (let i = 0; i < messages.length && !diagnostics.full; i++) {
      this.#play(messages[i], { message_index: firstIndex + i, pointer: "" });
    }
  }

  /** Runs the final checks, and returns the surfaces that have not been deleted. */
  finish(): Surface[] {
    for (const surface of this.#surfaces.values()) {
      const scopes = this.#close(surface);
      const isNewAndValid = surface.origin === "created" && this.#diagnostics.errors.length === 0;
      if (isNewAndValid) warnIfBlank(surface, scopes, this.#diagnostics);
    }
    return [...this.#surfaces.values()];
  }

  #play(message: unknown, messagePlace: Place): void {
    const allKinds = KINDS_BY_PROTOCOL.get(this.#protocol)!;
    const kinds = isObject(message) ? allKinds.filter(([kind]) => message[kind] !== undefined) : [];
    if (kinds.length !== 1) {
      this.#hasUnreadPart = true;
      const names = (list: string[][], separator: string) => list.map(([kind]) => kind).join(separator);
      const actual = isObject(message) ? `it has ${names(kinds, " and ") || "none"}` : `this is ${quote(message)}`;
      const problem = `a message has exactly one of ${names(allKinds, ", ")}; ${actual}`;
      return this.#diagnostics.error(messagePlace, "bad_message", problem);
    }
    const [kind, definition] = kinds[0];
    const body = (message as JsonObject)[kind];
    const place = below(messagePlace, `/${kind}`);
    const { surfaceId: id, callFunction: agentCall }: JsonObject = isObject(body) ? body : {};
    let surface: Surface | undefined;
    if (isObject(body) && typeof id === "string") {
      surface = kind === "createSurface" ? this.#create(id, body, place) : this.#find(id, place);
      surface.messages.push(message);
    }
    const catalog = surface?.catalog ?? this.#catalogs.all[0];
    const ofCalls = agentCall ? this.#checkAgentCall(agentCall, catalog, below(place, "/callFunction")) : undefined;
    this.#report(messagePlace, message, catalog.checkEnvelope(definition, message, ofCalls));
    if (this.#strict) checkNesting(message, messagePlace, this.#protocol, this.#diagnostics);

    this.#hasUnreadPart ||= !surface && !kind.includes("Function");
    if (!surface || !isObject(body)) return;
    const isInline = kind === "createSurface" && this.#protocol.hasInlineContent;
    if (isInline && isObject(body.dataModel)) surface.data.set([], body.dataModel);
    if (isInline || kind === "updateComponents") this.#updateComponents(surface, body, place);
    if (kind === "updateDataModel") this.#updateData(surface, body, place);
    if (kind === "deleteSurface") {
      this.#close(surface);
      this.#surfaces.delete(surface.id);
    }
  }

  #close(surface: Surface) {
    const complete = surface.origin === "created" && !this.#hasUnreadPart && surface.catalog !== null;
    return checkSurface(surface, this.#diagnostics, { complete, strict: this.#strict });
  }

  #create(id: string, { catalogId }: JsonObject, place: Place): Surface {
    const existing = this.#surfaces.get(id);
    if (existing && existing.origin !== "missing") {
      this.#diagnostics.error(below(place, "/surfaceId"), "duplicate_surface", `surface ${quote(id)} already exists`);
      return existing;
    }
    let catalog: Surface["catalog"] = catalogId === undefined && this.#protocol.mixesCatalogs ? undefined : null;
    const named = typeof catalogId === "string" ? this.#catalogs.byId(catalogId) : [];
    if (named instanceof Catalog) catalog = named;
    else this.#report(place, undefined, named);
    const surface = existing ?? emptySurface(id, this.#protocol, catalog, "created");
    this.#surfaces.set(id, surface);
    return surface;
  }

  #find(id: string, place: Place): Surface {
    let surface = this.#surfaces.get(id);
    if (!surface) {
      const message = `surface ${quote(id)} has not been created, or has been deleted`;
      if (!this.#hasUnreadPart) this.#diagnostics.error(below(place, "/surfaceId"), "unknown_surface", message);
      surface = emptySurface(id, this.#protocol, this.#catalogs.all[0], "missing");
      this.#surfaces.set(id, surface);
    }
    return surface;
  }

  /** Checks that the agent may make a call. Returns the catalog lookup for the calls nested in its arguments. */
  #checkAgentCall(call: unknown, surfaceCatalog: Catalog, place: Place) {
    const named = this.#catalogs.ofCall(call, surfaceCatalog);
    if (!(named instanceof Catalog) || !isObject(call)) return this.#catalogs.ofCalls(null);
    this.#checkCaller("agent", call, named, place);
    this.#checkAgentArguments(call.args, named, below(place, "/args"));
    return this.#catalogs.ofCalls(named);
  }

  /** Checks the calls nested in an agent's call, which the agent must be allowed to make too. */
  #checkAgentArguments(value: unknown, catalog: Catalog, place: Place): void {
    if (typeof value !== "object" || value === null) return;
    if (isObject(value) && this.#protocol.keys.call in value) {
      const callCatalog = this.#catalogs.ofCall(value, catalog);
      if (callCatalog instanceof Catalog) this.#checkCaller("agent", value, callCatalog, place);
    }
    for (const [key, inner] of Object.entries(value)) {
      this.#checkAgentArguments(inner, catalog, below(place, pointerStep(key)));
    }
  }

  /** Checks `allowedCallers`. A violation is well formed but refused by renderers, so it is a warning unless strict. */
  #checkCaller(caller: "agent" | "renderer", call: JsonObject, { schema }: Catalog, place: Place): void {
    const name = String(call[this.#protocol.keys.call]);
    const definition = member(schema.functions, name);
    if (!definition || this.#protocol.mayCall?.(definition, caller) !== false) return;
    const message = `a renderer will refuse this: the catalog does not let the ${caller} call ${quote(name)}`;
    this.#diagnostics[this.#strict ? "error" : "warn"](place, "unallowed_caller", message);
  }

  #updateComponents(surface: Surface, { components }: JsonObject, bodyPlace: Place): void {
    if (!Array.isArray(components)) return;
    const catalogOf = this.#catalogs.ofCalls(surface.catalog);
    // The schemas look up the catalog of each call that they check, which shows which calls they reached.
    const checkedCalls = new Set<JsonObject>();
    const ofCalls = catalogOf && ((call: JsonObject) => {
      checkedCalls.add(call);
      return catalogOf(call);
    });
    for (let i = 0; i < components.length && !this.#diagnostics.full; i++) {
      const json = components[i];
      const place = below(bodyPlace, `/components/${i}`);
      const catalog = this.#catalogs.ofComponent(json, surface.catalog);
      const errors = catalog instanceof Catalog ? catalog.checkComponent(json, ofCalls) : catalog;
      this.#report(place, json, errors);
      if (!(catalog instanceof Catalog)) this.#hasUnreadPart ||= surface.catalog !== null;
      else if (!isObject(json) || typeof json.id !== "string") this.#hasUnreadPart = true;
      else if (surface.components.get(json.id)?.place.message_index === place.message_index) {
        const message = `the id ${quote(json.id)} is used twice in one list`;
        this.#diagnostics.error(below(place, "/id"), "duplicate_id", message);
      } else {
        const component = readComponent(json.id, json, place, catalog);
        surface.components.set(json.id, component);
        if (errors.length > 0 || !this.#protocol.reservesKeys) continue;
        checkLiterals(component, this.#diagnostics);
        for (const { json, pointer } of component.calls) {
          // The schemas do not reach calls that are inside plain data.
          if (!checkedCalls.has(json)) this.#report(below(place, pointer), json, catalog.checkCall(json, ofCalls));
          const callCatalog = catalogOf?.(json);
          if (callCatalog instanceof Catalog) this.#checkCaller("renderer", json, callCatalog, below(place, pointer));
        }
      }
    }
  }

  #updateData({ data }: Surface, { path = "/", value }: JsonObject, place: Place): void {
    if (typeof path !== "string") return;
    const problem = pointerProblem(path, { relative: false }) ?? data.writeProblem(pointerKeys(path));
    if (problem) this.#diagnostics.error(below(place, "/path"), "bad_path", problem);
    else data.set(pointerKeys(path), value);
  }

  #report(place: Place, checked: unknown, errors: SchemaError[]): void {
    for (const error of errors) {
      this.#diagnostics.error(below(place, error.pointer), error.code, withSpelling(error, checked, this.#protocol));
    }
  }
}
