import { ValidationError } from "../../base/errors.ts";
import { messageKinds, type Protocol } from "./protocol.ts";
import { V0_9 } from "./v0_9/protocol.ts";
import { V0_9_1 } from "./v0_9_1/protocol.ts";
import { V1_0 } from "./v1_0/protocol.ts";

/** Oldest first. */
export const PROTOCOLS: Protocol[] = [V0_9, V0_9_1, V1_0];

export const DEFAULT_PROTOCOL = V0_9;

/** The versions' names, for error messages. */
export const PROTOCOL_NAMES = PROTOCOLS.map(({ name }) => name).join(", ");

/** The kinds of message of every version. */
export const MESSAGE_KINDS = PROTOCOLS.flatMap(messageKinds).map(([kind]) => kind);

/** Finds the version that a text such as `1.0`, `v1.0`, `v1_0` or `1` names. */
export function findProtocol(text: string): Protocol | undefined {
  const plain = (name: string) => name.trim().replace(/^v/i, "").replaceAll("_", ".").replace(/(\.0)+$/, "");
  return PROTOCOLS.find(({ name }) => plain(name) === plain(text));
}

/** Returns the version that `--protocol` names, or undefined without the flag. Throws for an unknown version. */
export function requiredProtocol(text: string | undefined): Protocol | undefined {
  if (text === undefined) return undefined;
  const protocol = PROTOCOLS.find(({ name }) => name === text) ?? findProtocol(text);
  if (protocol) return protocol;
  throw new ValidationError(`--protocol ${text}: choose one of ${PROTOCOL_NAMES}`);
}
