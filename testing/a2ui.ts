import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseLines, ROOT, TESTDATA } from "./cli.ts";

export const BASIC_ID = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json";
export const SCHEMAS = join(ROOT, "node_modules/@a2ui/web_core/src/v0_9/schemas");

/** Model-labelled replies: `{name, reply, messages, valid, why}`. */
export const LABELLED_REPLIES = parseLines(readFileSync(join(TESTDATA, "a2ui/replies.jsonl"), "utf8"));
/** For each built-in prompt, a reply that does what it asks: `{name, reply, surfaces?}`. */
export const PASSING_REPLIES = parseLines(readFileSync(join(TESTDATA, "a2ui/passing-replies.jsonl"), "utf8"));

/** The examples of the official package: `{name, messages}`. */
export function officialExamples(catalogs = ["basic", "minimal"]) {
  return catalogs.flatMap((catalog) => {
    const folder = join(SCHEMAS, "catalogs", catalog, "examples");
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

/** Messages as a model would send them. */
export function fenced(...messages) {
  return "```json\n" + messages.map((each) => JSON.stringify(each)).join("\n") + "\n```";
}

/** A reply that creates a surface and fills it. */
export function surfaceOf(...components) {
  return fenced(create(), update(components));
}

/** A checkbox whose value is `depth` calls of `not` around `leaf`. */
export function nestedCalls(depth, leaf = true) {
  let value = leaf;
  for (let i = 0; i < depth; i++) value = { call: "not", args: { value } };
  return { id: "root", component: "CheckBox", label: "On", value };
}
