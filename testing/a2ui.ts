import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseLines, ROOT, scratch, TESTDATA } from "./cli.ts";

export const BASIC_ID = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json";
export const BASIC_1_ID = BASIC_ID.replace("v0_9", "v1_0");
export const SCHEMAS = join(ROOT, "node_modules/@a2ui/web_core/src/v0_9/schemas");
export const SCHEMAS_1 = join(ROOT, "node_modules/@a2ui/web_core-0.18/src/v1_0/schemas");

/** Model-labelled replies: `{name, reply, messages, valid, why}`. */
export const LABELLED_REPLIES = parseLines(readFileSync(join(TESTDATA, "a2ui/replies.jsonl"), "utf8"));
/** For each built-in prompt, a reply that does what it asks: `{name, reply, surfaces?}`. */
export const PASSING_REPLIES = parseLines(readFileSync(join(TESTDATA, "a2ui/passing-replies.jsonl"), "utf8"));

/** Reads the examples of the official package as `{name, messages}`. */
export function officialExamples(catalogs = ["basic", "minimal"], schemas = SCHEMAS) {
  return catalogs.flatMap((catalog) => {
    const folder = join(schemas, "catalogs", catalog, "examples");
    return readdirSync(folder).sort().map((name) => ({
      name: name.replace(".json", ""),
      messages: JSON.parse(readFileSync(join(folder, name), "utf8")).messages,
    }));
  });
}

const message = (kind, body) => ({ version: "v0.9", [kind]: { surfaceId: "main", ...body } });

export const create = (body = {}) => message("createSurface", { catalogId: BASIC_ID, ...body });
export const update = (components, body = {}) => message("updateComponents", { components, ...body });
export const setData = (body) => message("updateDataModel", body);
export const remove = (body = {}) => message("deleteSurface", body);
export const text = (id, words = "Hi") => ({ id, component: "Text", text: words });
export const column = (id, children) => ({ id, component: "Column", children });

/** Wraps messages in a JSON code fence, as a model would. */
export function fenced(...messages) {
  return "```json\n" + messages.map((json) => JSON.stringify(json)).join("\n") + "\n```";
}

/** Returns a reply that creates a surface and fills it. */
export function surfaceOf(...components) {
  return fenced(create(), update(components));
}

/** Returns a checkbox whose value is `depth` calls of `not` around `leaf`. */
export function nestedCalls(depth, leaf = true) {
  let value = leaf;
  for (let i = 0; i < depth; i++) value = { call: "not", args: { value } };
  return { id: "root", component: "CheckBox", label: "On", value };
}

/** Converts v0.9 messages, or a part of one, to the spelling of v1.0. */
export function asV1(value) {
  if (Array.isArray(value)) return value.map(asV1);
  if (typeof value !== "object" || value === null) return { "v0.9": "1.0", [BASIC_ID]: BASIC_1_ID }[value] ?? value;
  if (value.updateDataModel) return { version: "1.0", updateDataModel: { value: null, ...value.updateDataModel } };
  const isKept = ([key, inner]) => key !== "returnType" && !(key === "variant" && /^h\d$/.test(inner));
  const gainsAt = (key) =>
    key === "call" || key === "path" && !value.componentId ||
    value.component && ["checks", "accessibility"].includes(key);
  const respell = (key) => gainsAt(key) ? `@${key}` : key;
  return Object.fromEntries(Object.entries(value).filter(isKept).map(([key, inner]) => [respell(key), asV1(inner)]));
}

/** Returns a v1.0 reply that creates and fills a surface in one message. */
export function inlineSurface(components, body = {}) {
  return fenced({ version: "1.0", createSurface: { surfaceId: "main", catalogId: BASIC_1_ID, components, ...body } });
}

export function catalogFile(content) {
  const path = join(scratch(), "catalog.json");
  writeFileSync(path, JSON.stringify(content));
  return path;
}
