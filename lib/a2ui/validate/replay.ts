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

const KINDS = new Map(PROTOCOLS.map((protocol) => [protocol, messageKinds(protocol)]));

/**
 * Plays messages as a client would, checking each against its schema and the stream so far. What can be read of a
 * faulty message still takes effect, so that one mistake gives one error.
 */
export class Replay {
  readonly #live = new Map<string, Surface>();
  readonly #protocol: Protocol;
  readonly #catalogs: KnownCatalogs;
  readonly #strict: boolean;
  #diagnostics!: Diagnostics;
  /** Whether some of the reply could not be read. What then seems to be missing may have been in that part. */
  #lossy = false;

  constructor(protocol: Protocol, { surfaces = [], catalog, strict = false }: ValidateOptions) {
    [this.#protocol, this.#catalogs, this.#strict] = [protocol, new KnownCatalogs(protocol, catalog), strict];
    for (const id of surfaces) this.#live.set(id, emptySurface(id, protocol, this.#catalogs.all[0], "earlier"));
  }

  /** Messages from before the reply count up to -1. */
  play(messages: unknown[], diagnostics: Diagnostics, firstIndex = 0): void {
    [this.#diagnostics, this.#lossy] = [diagnostics, diagnostics.errors.length > 0];
    for (let i = 0; i < messages.length && !diagnostics.full; i++) {
      this.#play(messages[i], { message_index: firstIndex + i, pointer: "" });
    }
  }

  /** Ends the stream, and gives the surfaces that are live. */
  finish(): Surface[] {
    for (const surface of this.#live.values()) {
      const scopes = this.#close(surface);
      const isSound = surface.origin === "created" && this.#diagnostics.errors.length === 0;
      if (isSound) warnIfBlank(surface, scopes, this.#diagnostics);
    }
    return [...this.#live.values()];
  }

  #play(message: unknown, whole: Place): void {
    const known = KINDS.get(this.#protocol)!;
    const kinds = isObject(message) ? known.filter(([kind]) => message[kind] !== undefined) : [];
    if (kinds.length !== 1) {
      this.#lossy = true;
      const names = (list: string[][], joint: string) => list.map(([kind]) => kind).join(joint);
      const found = isObject(message) ? `it has ${names(kinds, " and ") || "none"}` : `this is ${quote(message)}`;
      const problem = `a message has exactly one of ${names(known, ", ")}; ${found}`;
      return this.#diagnostics.error(whole, "bad_message", problem);
    }
    const [kind, definition] = kinds[0];
    const body = (message as JsonObject)[kind];
    const place = below(whole, `/${kind}`);
    const { surfaceId: id, callFunction: agentCall }: JsonObject = isObject(body) ? body : {};
    let surface: Surface | undefined;
    if (isObject(body) && typeof id === "string") {
      surface = kind === "createSurface" ? this.#create(id, body, place) : this.#find(id, place);
      surface.messages.push(message);
    }
    const catalog = surface?.catalog ?? this.#catalogs.all[0];
    const ofCalls = agentCall ? this.#agentCall(agentCall, catalog, below(place, "/callFunction")) : undefined;
    this.#report(whole, message, catalog.checkEnvelope(definition, message, ofCalls));
    if (this.#strict) checkNesting(message, whole, this.#protocol, this.#diagnostics);

    this.#lossy ||= !surface && !kind.includes("Function");
    if (!surface || !isObject(body)) return;
    const isInline = kind === "createSurface" && this.#protocol.hasInlineContent;
    if (isInline && isObject(body.dataModel)) surface.data.set([], body.dataModel);
    if (isInline || kind === "updateComponents") this.#updateComponents(surface, body, place);
    if (kind === "updateDataModel") this.#updateData(surface, body, place);
    if (kind === "deleteSurface") {
      this.#close(surface);
      this.#live.delete(surface.id);
    }
  }

  #close(surface: Surface) {
    const complete = surface.origin === "created" && !this.#lossy && surface.catalog !== null;
    return checkSurface(surface, this.#diagnostics, { complete, strict: this.#strict });
  }

  #create(id: string, { catalogId }: JsonObject, place: Place): Surface {
    const existing = this.#live.get(id);
    if (existing && existing.origin !== "missing") {
      this.#diagnostics.error(below(place, "/surfaceId"), "duplicate_surface", `surface ${quote(id)} already exists`);
      return existing;
    }
    const named = typeof catalogId === "string" ? this.#catalogs.named(catalogId) : [];
    if (!(named instanceof Catalog)) this.#report(place, undefined, named);
    const needsNone = catalogId === undefined && this.#protocol.mixesCatalogs;
    const catalog = named instanceof Catalog ? named : needsNone ? undefined : null;
    const surface = existing ?? emptySurface(id, this.#protocol, catalog, "created");
    this.#live.set(id, surface);
    return surface;
  }

  #find(id: string, place: Place): Surface {
    let surface = this.#live.get(id);
    if (!surface) {
      const message = `surface ${quote(id)} has not been created, or has been deleted`;
      if (!this.#lossy) this.#diagnostics.error(below(place, "/surfaceId"), "unknown_surface", message);
      this.#live.set(id, surface = emptySurface(id, this.#protocol, this.#catalogs.all[0], "missing"));
    }
    return surface;
  }

  /** Checks that an agent may make a call. The calls in its arguments are of its catalog, unless they name their own. */
  #agentCall(call: unknown, surfaceCatalog: Catalog, place: Place) {
    const named = this.#catalogs.ofCall(call, surfaceCatalog);
    if (!(named instanceof Catalog) || !isObject(call)) return this.#catalogs.ofCalls(null);
    this.#checkCaller("agent", call, named, place);
    this.#checkAgentArguments(call.args, named, below(place, "/args"));
    return this.#catalogs.ofCalls(named);
  }

  /** The calls within an agent's call are the agent's too. */
  #checkAgentArguments(value: unknown, catalog: Catalog, place: Place): void {
    if (typeof value !== "object" || value === null) return;
    if (isObject(value) && this.#protocol.keys.call in value) {
      const own = this.#catalogs.ofCall(value, catalog);
      if (own instanceof Catalog) this.#checkCaller("agent", value, own, place);
    }
    for (const [key, inner] of Object.entries(value)) {
      this.#checkAgentArguments(inner, catalog, below(place, pointerStep(key)));
    }
  }

  /** The message is well formed, and the protocol has a renderer answer it with an error: so a warning, unless strict. */
  #checkCaller(caller: "agent" | "renderer", call: JsonObject, { schema }: Catalog, place: Place): void {
    const name = String(call[this.#protocol.keys.call]);
    const definition = member(schema.functions, name);
    if (!definition || this.#protocol.mayCall?.(definition, caller) !== false) return;
    const message = `a renderer will refuse this: the catalog does not let the ${caller} call ${quote(name)}`;
    this.#diagnostics[this.#strict ? "error" : "warn"](place, "unallowed_caller", message);
  }

  #updateComponents(surface: Surface, { components }: JsonObject, list: Place): void {
    if (!Array.isArray(components)) return;
    const catalogOf = this.#catalogs.ofCalls(surface.catalog);
    const items = below(list, "/components/");
    let checked: Set<JsonObject> | undefined;
    const ofCalls = catalogOf && ((call: JsonObject) => ((checked ??= new Set()).add(call), catalogOf(call)));
    for (let i = 0; i < components.length && !this.#diagnostics.full; i++) {
      const json = components[i];
      const place = below(items, `${i}`);
      const catalog = this.#catalogs.ofComponent(json, surface.catalog);
      const errors = catalog instanceof Catalog ? catalog.checkComponent(json, ofCalls) : catalog;
      this.#report(place, json, errors);
      if (!(catalog instanceof Catalog)) this.#lossy ||= surface.catalog !== null;
      else if (!isObject(json) || typeof json.id !== "string") this.#lossy = true;
      else if (surface.components.get(json.id)?.place.message_index === place.message_index) {
        const message = `the id ${quote(json.id)} is used twice in one list`;
        this.#diagnostics.error(below(place, "/id"), "duplicate_id", message);
      } else {
        const component = readComponent(json.id, json, place, catalog);
        surface.components.set(json.id, component);
        if (errors.length > 0 || !this.#protocol.reservesKeys) continue;
        checkLiterals(component, this.#diagnostics);
        for (const { json, pointer } of component.calls) {
          // The schemas do not reach the calls that stand in plain data.
          if (!checked?.has(json)) this.#report(below(place, pointer), json, catalog.checkCall(json, ofCalls));
          const own = catalogOf?.(json);
          if (own instanceof Catalog) this.#checkCaller("renderer", json, own, below(place, pointer));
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
    if (errors.length === 0) return;
    for (const error of errors) {
      this.#diagnostics.error(below(place, error.pointer), error.code, withSpelling(error, checked, this.#protocol));
    }
  }
}
