import { type Catalog, officialCatalogs } from "../catalog/catalog.ts";
import { MAX_TREE_DEPTH } from "../validate/depth-limits.ts";
import { messageKinds, type Protocol } from "../versions/protocol.ts";

/** States every rule that the validator adds to the schemas, so that no model fails for a rule it could not know. */
function defaultRules([{ id, protocol }, ...others]: Catalog[]): string {
  const kinds = messageKinds(protocol).map(([kind]) => kind);
  const choice = protocol.mixesCatalogs ? "A component or a call from another" : "A surface that needs another";
  const extraRules = [
    ...protocol.rules,
    ...others.length > 0 ? [`${choice} of the catalogs above gives that one's catalogId.`] : [],
  ];
  return `You build user interfaces by writing A2UI v${protocol.name} messages, which must validate against the schemas above.

- Answer with the messages as JSON in a markdown code block labelled json: one list of them, or one object after another. Write strict JSON, without comments.
- Every message has "version": "${protocol.versions[0]}" and exactly one of ${kinds.slice(0, -1).join(", ")} and ${
    kinds.at(-1)
  }.
- Create a surface before you address it, with the catalogId "${id}". Unless the request names the surface, call it "main". Never create one that the request says already exists.
- Components form a flat list, and name their children by id. Ids are unique within a message; sending an id again in a later message replaces that component.
- A surface that you create and fill has a component with the id "root". Every child must be defined by the end of your answer, and nothing may contain itself. Leave no component unused.
- Only a direct child of a Row or Column may have a weight.
- Data paths are JSON Pointers that start with "/". Inside a template, a path without the leading "/" is relative to the list's item. The items of a list are addressed by number, and nothing can be set inside a string, a number or a boolean.
- Use the ids, paths, event names and wording that the request gives, exactly. Send the data that the interface is to start with.${
    extraRules.map((rule) => `\n- ${rule}`).join("")
  }`;
}

/** Returns the rule that `--strict` appends to the default rules. */
export function strictRule({ nestingLimits: { calls } }: Protocol): string {
  const callLimit = calls ? `calls at most ${calls} deep, counting an action's functionCall as one more, and ` : "";
  return `\n- Nest ${callLimit}components and JSON at most ${MAX_TREE_DEPTH} deep. ` +
    "A component that a later message leaves without a parent is an error.";
}

/**
 * Builds the system prompt that all of a run's requests share. The catalogs must be of one version. The schemas come
 * first, once each and minified, so that providers can cache them.
 */
export function systemPrompt(catalogs: Catalog[], rules = defaultRules(catalogs)): string {
  const [{ protocol, schema }, ...others] = catalogs;
  const [basic] = officialCatalogs(protocol);
  const needsBasic = !catalogs.some(({ id, schema }) => [id, schema.$id].includes(basic.id)) &&
    catalogs.some(({ schema }) => JSON.stringify(schema).includes(`"$ref":"${basic.id}#`));
  const schemas = [
    [protocol.envelope.file, protocol.envelope.schema],
    ["common_types.json", protocol.common],
    ["catalog.json", schema],
    ...[...others, ...needsBasic ? [basic] : []].map(({ id, schema }) => [id, schema]),
  ];
  return [...schemas.map(([name, schema]) => `${name}:\n${JSON.stringify(schema)}`), rules].join("\n\n");
}
