// The package's `exports` hide its schemas. Imported by path, they are embedded in every build.
import basic from "../../../../node_modules/@a2ui/web_core/src/v0_9/schemas/catalogs/basic/catalog.json" with {
  type: "json",
};
import minimal from "../../../../node_modules/@a2ui/web_core/src/v0_9/schemas/catalogs/minimal/catalog.json" with {
  type: "json",
};
import common from "../../../../node_modules/@a2ui/web_core/src/v0_9/schemas/common_types.json" with { type: "json" };
import envelope from "../../../../node_modules/@a2ui/web_core/src/v0_9/schemas/server_to_client.json" with {
  type: "json",
};
import { member } from "../../json.ts";
import { COMPONENT_KEYS, type Protocol } from "../protocol.ts";

const SNAPSHOT = "@a2ui/web_core 0.11.0";

export const V0_9: Protocol = {
  name: "0.9",
  versions: ["v0.9"],
  snapshot: SNAPSHOT,
  envelope: { file: "server_to_client.json", schema: envelope },
  common,
  catalogs: [basic, minimal],
  keys: { path: "path", call: "call" },
  componentKeys: { catalogId: "catalogId", metadata: "metadata", accessibility: "accessibility", checks: "checks" },
  nestingLimits: { calls: 5, json: 50 },
  componentMisspelling(key, { component }) {
    if (key === "listStyle" && component === "List") {
      return `later snapshots of 0.9 have it, such as @a2ui/web_core 0.18.0, but ${SNAPSHOT} is the one that is checked`;
    }
    return COMPONENT_KEYS.some((name) => key === `@${name}`) ? `"${key}" is A2UI 1.0's spelling` : undefined;
  },
  misspelling: (word) =>
    word === "@path" || word === "@call" ? `"${word}" is A2UI 1.0's spelling of "${word.slice(1)}"` : undefined,
  dispatch({ common, catalog }) {
    const anyCall = { properties: member(common.$defs.FunctionCall, "properties") };
    common.$defs.FunctionCall = {
      type: "object",
      required: ["call"],
      properties: { call: true, args: true, returnType: true },
      dispatch: true,
    };
    // A catalog that a client sends inline has a top-level theme, which is a schema or only a schema's properties.
    const { theme = {} } = catalog;
    catalog.$defs = {
      theme: member(theme, "type") === "object" ? theme : { properties: theme },
      ...catalog.$defs,
      anyComponent: true,
    };
    return { component: (definition) => [definition], function: (definition) => [definition, anyCall] };
  },
  rules: [],
  renderer: { page: "v0_9", version: "v0.9", catalogId: basic.catalogId },
};
