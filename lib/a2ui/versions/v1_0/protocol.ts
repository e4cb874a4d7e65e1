import envelope from "../../../../node_modules/@a2ui/web_core-0.18/src/v1_0/schemas/agent_to_renderer.json" with {
  type: "json",
};
import basic from "../../../../node_modules/@a2ui/web_core-0.18/src/v1_0/schemas/catalogs/basic/catalog.json" with {
  type: "json",
};
import common from "../../../../node_modules/@a2ui/web_core-0.18/src/v1_0/schemas/common_types.json" with {
  type: "json",
};
import { COMPONENT_KEYS, type Protocol } from "../protocol.ts";
import prompts from "./prompts.json" with { type: "json" };
import { checkSurface, mayCall } from "./rules.ts";

const SNAPSHOT = "@a2ui/web_core 0.18.0";

const earlier = (current: string) =>
  `the spelling of v0.9 and of earlier snapshots of 1.0; ${SNAPSHOT} has "${current}"`;
const later = (current: string) => `the spelling of later snapshots of 1.0; ${SNAPSHOT} has ${current}`;

const SPELLINGS = new Map([
  ["path", earlier("@path")],
  ["call", earlier("@call")],
  ["@child", later("a child's id by itself")],
  ["@functionCall", later('"functionCall"')],
  ["https://a2ui.org/catalogs/basic/v1/catalog.json", later(`"${basic.catalogId}"`)],
]);

/** Adds the shared properties to a definition and forbids all others, as the envelope does, unless it lists none. */
function closedSchema(sharedType: string, definition: unknown, nameKey: string): unknown[] {
  const allOf = [{ $ref: `common#/$defs/${sharedType}` }, definition, { properties: { [nameKey]: true } }];
  return [{ allOf, unevaluatedProperties: !/"(properties|\$ref)":/.test(JSON.stringify(definition)) }];
}

/** A2UI 1.0 is a release candidate that still changes. This is the version in `SNAPSHOT`. */
export const V1_0: Protocol = {
  name: "1.0",
  versions: ["1.0"],
  snapshot: SNAPSHOT,
  envelope: { file: "agent_to_renderer.json", schema: envelope },
  common,
  catalogs: [basic],
  keys: { path: "@path", call: "@call" },
  componentKeys: { catalogId: "@catalogId", metadata: "@metadata", accessibility: "@accessibility", checks: "@checks" },
  nestingLimits: { json: 51 },
  hasInlineContent: true,
  mixesCatalogs: true,
  reservesKeys: true,
  otherSnapshots: ["v1.0"],
  misspelling: (word) => SPELLINGS.has(word) ? `"${word}" is ${SPELLINGS.get(word)}` : undefined,
  componentMisspelling: (key) =>
    COMPONENT_KEYS.some((name) => name === key) ? `"${key}" is ${earlier(`@${key}`)}` : undefined,
  dispatch({ envelope, common }) {
    envelope.$defs.Component = true;
    common.$defs.FunctionCall = {
      type: "object",
      required: ["@call"],
      properties: { "@call": true, args: true, catalogId: true },
      dispatch: true,
    };
    return {
      component: (definition) => closedSchema("ComponentCommon", definition, "component"),
      function: (definition) => closedSchema("FunctionCommon", definition, "@call"),
      systemFunctions: { "@index": common.$defs.IndexSystemFunction },
    };
  },
  checkSurface,
  mayCall,
  rules: [
    'A binding is {"@path": ...} and a call is {"@call": ...}, but a template is {"componentId": ..., "path": ...}. ' +
    'A component may have "@checks", "@accessibility", "@catalogId" and "@metadata", but the catalogId of a call or a ' +
    'surface has no "@". Any other key that starts with "@" is reserved. The function @index works only inside a template.',
    "A component's id has only letters, digits and underscores, and does not start with a digit.",
    "Where the catalog lists allowedParents or allowedChildren, keep to them. The parent of the root is Surface.",
    "Call a function only as its allowedCallers say. Without them, only components may call it.",
  ],
  prompts: { extra: prompts, omitted: ["themedSurface"] },
  renderer: { page: "v1_0", version: "1.0", catalogId: basic.catalogId },
};
