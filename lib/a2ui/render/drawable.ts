import { clipped } from "../../base/text.ts";
import { type Catalog, officialCatalogs } from "../catalog/catalog.ts";
import { isObject, type JsonObject, member, pointerKeys } from "../json.ts";
import { type Component, readComponent } from "../validate/read-component.ts";
import type { Surface } from "../validate/surface.ts";

/**
 * The messages that make a valid surface as its version's renderer takes them. That has only the official components,
 * so a user's are drawn as those of the same name where they fit, and otherwise as boxes, whose names are `standIns`.
 */
export function drawableMessages(surface: Surface): { messages: unknown[]; standIns: string[] } {
  const { id: surfaceId, protocol, catalog, components } = surface;
  const [basic] = officialCatalogs(protocol);
  const standIns = new Set<string>();
  // No id of the surface's starts with this.
  const prefix = "_".repeat(
    1 + [...components.keys()].reduce((most, id) => Math.max(most, /^_*/.exec(id)![0].length), 0),
  );
  const drawn = [...components.values()].flatMap((component) => {
    const isOfficial = component.catalog.isOfficial && component.calls.every(({ json }) => !json.catalogId);
    const official = isOfficial && catalog?.isOfficial ? component.json : asOfficial(component, basic);
    if (!official) standIns.add(String(component.json.component));
    return official ?? standIn(component, prefix);
  });
  const bodies = (kind: string) => surface.messages.map((message) => member(message, kind)).filter(isObject);
  const [{ theme, dataModel } = {}] = bodies("createSurface");
  const { version, catalogId: basicId } = protocol.renderer;
  const catalogId = catalog?.isOfficial ? catalog.schema.$id : basicId;
  const messages = [
    { createSurface: { surfaceId, catalogId, dataModel, theme: catalog?.isOfficial ? theme : undefined } },
    ...bodies("updateDataModel").map((updateDataModel) => ({ updateDataModel })),
    { updateComponents: { surfaceId, components: drawn } },
  ];
  return { messages: messages.map((message) => ({ version, ...message })), standIns: [...standIns] };
}

/** A component without what the basic catalog has no place for; none if too little is left, or a child is lost. */
function asOfficial({ id, json, place, children }: Component, basic: Catalog): JsonObject | undefined {
  const own = withoutOwnCalls(json, basic) as JsonObject;
  const refused = new Set([
    basic.protocol.componentKeys.catalogId,
    ...basic.checkComponent(own).map(({ pointer }) => pointerKeys(pointer)[0]),
  ]);
  const kept = Object.fromEntries(Object.entries(own).filter(([key]) => !refused.has(key)));
  const isWhole = readComponent(id, kept, place, basic).children.length === children.length;
  return isWhole && basic.checkComponent(kept).length === 0 ? kept : undefined;
}

/** Shows a call of a function that the renderer lacks as its name. An action is never fired, so any will do. */
function withoutOwnCalls(value: unknown, basic: Catalog): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutOwnCalls(item, basic));
  if (!isObject(value)) return value;
  if (isObject(value.functionCall)) return { event: { name: "none" } };
  const name = value[basic.protocol.keys.call];
  if (typeof name === "string" && !name.startsWith("@") && !member(basic.schema.functions, name)) return `${name}()`;
  const entries = Object.entries(value).filter(([key]) => name === undefined || key !== "catalogId");
  return Object.fromEntries(entries.map(([key, inner]) => [key, withoutOwnCalls(inner, basic)]));
}

const LONGEST_VALUE = 200;

/** A card with a component's name, its properties with their bound values, and its children. */
function standIn({ id, json, children, catalog: { protocol } }: Component, prefix: string): JsonObject[] {
  const parts: JsonObject[] = [];
  const add = (part: JsonObject) => (parts.push({ id: `${prefix}${parts.length}_${id}`, ...part }), parts.at(-1)!.id);
  const text = (words: unknown, variant = "body") => add({ component: "Text", text: words, variant });
  const holdsChildren = new Set(children.map(({ pointer }) => pointerKeys(pointer)[0]));
  const notShown = ["id", "component", "weight", ...Object.values(protocol.componentKeys)];
  const rows = Object.entries(json).filter(([key]) => !notShown.includes(key) && !holdsChildren.has(key)).map(
    ([key, value]) => {
      const path = member(value, protocol.keys.path);
      const literal = typeof value === "string" ? value : JSON.stringify(value);
      const shown = typeof path === "string" ? { [protocol.keys.path]: path } : clipped(literal, LONGEST_VALUE);
      return add({ component: "Row", align: "center", children: [text(key, "caption"), text(shown)] });
    },
  );
  const inner = children.map(({ id, template }) =>
    template === undefined ? id : add({ component: "Column", children: { componentId: id, path: template } })
  );
  const child = add({ component: "Column", children: [text(`**${json.component}**`), ...rows, ...inner] });
  return [{ id, component: "Card", child, ...typeof json.weight === "number" && { weight: json.weight } }, ...parts];
}
