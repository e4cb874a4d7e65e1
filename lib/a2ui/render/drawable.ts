import { truncate } from "../../base/text.ts";
import { type Catalog, officialCatalogs } from "../catalog/catalog.ts";
import { isObject, type JsonObject, member, pointerKeys } from "../json.ts";
import { type Component, readComponent } from "../validate/read-component.ts";
import type { Surface } from "../validate/surface.ts";

/**
 * Rebuilds a valid surface as messages that its version's renderer accepts. The renderer has only the official
 * components. A custom component is drawn as the official one of the same name if it fits that schema, and otherwise
 * as a labelled box. `standIns` lists the components that became boxes.
 */
export function drawableMessages(surface: Surface): { messages: unknown[]; standIns: string[] } {
  const { id: surfaceId, protocol, catalog, components } = surface;
  const [basic] = officialCatalogs(protocol);
  const standIns = new Set<string>();
  // The ids of a box's parts start with more underscores than any id of the surface, so they cannot clash.
  const underscores = [...components.keys()].reduce((max, id) => Math.max(max, /^_*/.exec(id)![0].length), 0);
  const prefix = "_".repeat(underscores + 1);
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

/** Strips a component down to what the basic catalog allows. Returns undefined if it is then invalid or loses a child. */
function asOfficial({ id, json, place, children }: Component, basic: Catalog): JsonObject | undefined {
  const simplified = withoutCustomCalls(json, basic) as JsonObject;
  const refusedKeys = new Set([
    basic.protocol.componentKeys.catalogId,
    ...basic.checkComponent(simplified).map(({ pointer }) => pointerKeys(pointer)[0]),
  ]);
  const stripped = Object.fromEntries(Object.entries(simplified).filter(([key]) => !refusedKeys.has(key)));
  const keepsChildren = readComponent(id, stripped, place, basic).children.length === children.length;
  return keepsChildren && basic.checkComponent(stripped).length === 0 ? stripped : undefined;
}

/** Replaces each call of a custom function with the text `name()`, and each action that is a call with a dummy event. */
function withoutCustomCalls(value: unknown, basic: Catalog): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutCustomCalls(item, basic));
  if (!isObject(value)) return value;
  if (isObject(value.functionCall)) return { event: { name: "none" } };
  const name = value[basic.protocol.keys.call];
  if (typeof name === "string" && !name.startsWith("@") && !member(basic.schema.functions, name)) return `${name}()`;
  const entries = Object.entries(value).filter(([key]) => name === undefined || key !== "catalogId");
  return Object.fromEntries(entries.map(([key, inner]) => [key, withoutCustomCalls(inner, basic)]));
}

const MAX_VALUE_LENGTH = 200;

/** Builds the box for a custom component: a card with its name, its properties' values and its children. */
function standIn({ id, json, children, catalog: { protocol } }: Component, prefix: string): JsonObject[] {
  const parts: JsonObject[] = [];
  const add = (part: JsonObject) => {
    const partId = `${prefix}${parts.length}_${id}`;
    parts.push({ id: partId, ...part });
    return partId;
  };
  const text = (words: unknown, variant = "body") => add({ component: "Text", text: words, variant });
  const holdsChildren = new Set(children.map(({ pointer }) => pointerKeys(pointer)[0]));
  const notShown = ["id", "component", "weight", ...Object.values(protocol.componentKeys)];
  const rows = Object.entries(json).filter(([key]) => !notShown.includes(key) && !holdsChildren.has(key)).map(
    ([key, value]) => {
      const path = member(value, protocol.keys.path);
      const literal = typeof value === "string" ? value : JSON.stringify(value);
      const shown = typeof path === "string" ? { [protocol.keys.path]: path } : truncate(literal, MAX_VALUE_LENGTH);
      return add({ component: "Row", align: "center", children: [text(key, "caption"), text(shown)] });
    },
  );
  const inner = children.map(({ id, template }) =>
    template === undefined ? id : add({ component: "Column", children: { componentId: id, path: template } })
  );
  const child = add({ component: "Column", children: [text(`**${json.component}**`), ...rows, ...inner] });
  return [{ id, component: "Card", child, ...typeof json.weight === "number" && { weight: json.weight } }, ...parts];
}
