import { below, type Diagnostics } from "../diagnostics.ts";
import { member, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { findProtocol, PROTOCOL_NAMES, PROTOCOLS } from "../versions/protocols.ts";

/** The kinds of message that only v0.8 has. */
export const V0_8_KINDS = ["beginRendering", "surfaceUpdate", "dataModelUpdate"];

/**
 * The messages' `protocol`: the `required` one, or else the oldest that has all their `version`s and the catalogs that they
 * name. If they are of another version or of several, that is their one error, and there is nothing to check them
 * `against`. Messages with no right `version` have no protocol, and are checked against the one that they seem to mean.
 */
export function chooseProtocol(
  messages: unknown[],
  required: Protocol | undefined,
  diagnostics: Diagnostics,
): { protocol?: Protocol; against?: Protocol } {
  let fitting = required ? [required] : PROTOCOLS;
  let isNamed = required !== undefined;
  for (let index = 0; index < messages.length; index++) {
    const [message, version] = [messages[index], member(messages[index], "version")];
    const own = fitting.filter(({ versions }) => versions.includes(version as string));
    if (own.length > 0) {
      [fitting, isNamed] = [own, true];
      continue;
    }
    const refusal = refuse(message, version, fitting[0], required);
    if (!refusal) continue;
    const place = { message_index: index, pointer: "" };
    diagnostics.error(version === undefined ? place : below(place, "/version"), ...refusal);
    return { protocol: isNamed ? fitting[0] : undefined };
  }
  const hasCatalogs = ({ catalogs }: Protocol) =>
    messages.every((message) => {
      const id = member(member(message, "createSurface"), "catalogId");
      return !OFFICIAL_IDS.has(id) || catalogs.some(({ catalogId }) => catalogId === id);
    });
  const fittest = fitting.length > 1 && fitting.find(hasCatalogs) || fitting[0];
  if (isNamed) return { protocol: fittest, against: fittest };
  const typed = member(messages[0], "version");
  return { against: ["string", "number"].includes(typeof typed) && findProtocol(String(typed)) || fittest };
}

const OFFICIAL_IDS = new Set<unknown>(PROTOCOLS.flatMap(({ catalogs }) => catalogs.map(({ catalogId }) => catalogId)));

/** The error of a message that belongs to another version; none if its `version` is just wrong, as its schema will say. */
function refuse(
  message: unknown,
  version: unknown,
  expected: Protocol,
  required?: Protocol,
): [code: string, message: string] | undefined {
  if (version === "v0.8" || version === "0.8" || V0_8_KINDS.some((kind) => member(message, kind) !== undefined)) {
    return ["unsupported_version", `this is A2UI v0.8, which is not supported. The versions are ${PROTOCOL_NAMES}`];
  }
  const moved = PROTOCOLS.find(({ otherSnapshots }) => otherSnapshots?.includes(version as string));
  if (moved && (required ?? moved) === moved) {
    return [
      "unsupported_version",
      `${quote(version)} is the spelling of another snapshot of A2UI ${moved.name}. ` +
      `The one that is checked, ${moved.snapshot}, has "${moved.versions[0]}"`,
    ];
  }
  const other = moved ?? PROTOCOLS.find(({ versions }) => versions.includes(version as string));
  if (!other) {
    const isUnknown = typeof version === "string" && /^v?\d+(\.\d+)*(-[\w.]+)?$/i.test(version) &&
      !findProtocol(version);
    if (!isUnknown) return undefined;
    const hint = required ? `Write "${required.versions[0]}"` : `The versions are ${PROTOCOL_NAMES}`;
    return ["unsupported_version", `${quote(version)} is not a supported version of A2UI. ${hint}`];
  }
  const wanted = required ? `${required.name} is required` : `earlier ones are ${expected.name}`;
  return ["wrong_version", `this message is A2UI ${other.name}, but ${wanted}: write "${expected.versions[0]}"`];
}
