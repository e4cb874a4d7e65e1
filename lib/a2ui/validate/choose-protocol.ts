import type { Diagnostics } from "../diagnostics.ts";
import { member, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { findProtocol, PROTOCOL_NAMES, PROTOCOLS } from "../versions/protocols.ts";

/** The kinds of message that only v0.8 has. */
export const V0_8_KINDS = ["beginRendering", "surfaceUpdate", "dataModelUpdate"];

/**
 * Decides which version of A2UI some messages are.
 *
 * - `protocol` is the `required` version, or else the oldest that accepts all their `version` values and catalogs. It is
 *   undefined if no message has a valid `version`.
 * - `checkAs` is the version to validate against. Without a valid `version`, it is the one that the messages seem to
 *   mean. It is undefined for an unsupported version or a mix of versions, which is then the reply's only error.
 */
export function chooseProtocol(
  messages: unknown[],
  required: Protocol | undefined,
  diagnostics: Diagnostics,
): { protocol?: Protocol; checkAs?: Protocol } {
  let candidates = required ? [required] : PROTOCOLS;
  let isNamed = required !== undefined;
  for (const [index, message] of messages.entries()) {
    const version = member(message, "version");
    const accepting = candidates.filter(({ versions }) => versions.includes(version as string));
    if (accepting.length > 0) {
      candidates = accepting;
      isNamed = true;
      continue;
    }
    const error = versionError(message, version, candidates[0], required);
    if (!error) continue;
    diagnostics.error({ message_index: index, pointer: version === undefined ? "" : "/version" }, ...error);
    return { protocol: isNamed ? candidates[0] : undefined };
  }
  const hasCatalogs = ({ catalogs }: Protocol) =>
    messages.every((message) => {
      const id = member(member(message, "createSurface"), "catalogId");
      return !OFFICIAL_IDS.has(id) || catalogs.some(({ catalogId }) => catalogId === id);
    });
  const best = candidates.find(hasCatalogs) ?? candidates[0];
  if (isNamed) return { protocol: best, checkAs: best };
  const written = member(messages[0], "version");
  const intended = ["string", "number"].includes(typeof written) ? findProtocol(String(written)) : undefined;
  return { checkAs: intended ?? best };
}

const OFFICIAL_IDS = new Set<unknown>(PROTOCOLS.flatMap(({ catalogs }) => catalogs.map(({ catalogId }) => catalogId)));

/** Returns the error for a message of another version. A merely malformed `version` is left for the schema to report. */
function versionError(
  message: unknown,
  version: unknown,
  expected: Protocol,
  required?: Protocol,
): [code: string, message: string] | undefined {
  if (version === "v0.8" || version === "0.8" || V0_8_KINDS.some((kind) => member(message, kind) !== undefined)) {
    return ["unsupported_version", `this is A2UI v0.8, which is not supported. The versions are ${PROTOCOL_NAMES}`];
  }
  const respelled = PROTOCOLS.find(({ otherSnapshots }) => otherSnapshots?.includes(version as string));
  if (respelled && (required ?? respelled) === respelled) {
    return [
      "unsupported_version",
      `${quote(version)} is the spelling of another snapshot of A2UI ${respelled.name}. ` +
      `The one that is checked, ${respelled.snapshot}, has "${respelled.versions[0]}"`,
    ];
  }
  const other = respelled ?? PROTOCOLS.find(({ versions }) => versions.includes(version as string));
  if (!other) {
    const isUnknown = typeof version === "string" && /^v?\d+(\.\d+)*(-[\w.]+)?$/i.test(version) &&
      !findProtocol(version);
    if (!isUnknown) return undefined;
    const hint = required ? `Write "${required.versions[0]}"` : `The versions are ${PROTOCOL_NAMES}`;
    return ["unsupported_version", `${quote(version)} is not a supported version of A2UI. ${hint}`];
  }
  const conflict = required ? `${required.name} is required` : `earlier ones are ${expected.name}`;
  return ["wrong_version", `this message is A2UI ${other.name}, but ${conflict}: write "${expected.versions[0]}"`];
}
