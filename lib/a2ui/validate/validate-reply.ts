import type { Catalog } from "../catalog/catalog.ts";
import { Diagnostics } from "../diagnostics.ts";
import { type Extraction, extractMessages } from "../extract/extract-messages.ts";
import type { Diagnostic } from "../record.ts";
import { requiredProtocol } from "../versions/protocols.ts";
import { chooseProtocol } from "./choose-protocol.ts";
import { Replay } from "./replay.ts";
import type { Surface } from "./surface.ts";

export interface Validation {
  /** The messages that were found, valid or not. */
  messages: unknown[];
  /** The version that was required, or else that of the messages; null if they name none that is supported. */
  protocol: string | null;
  valid: boolean;
  errors: Diagnostic[];
  warnings: Diagnostic[];
  /** The surfaces that are live when the reply ends. */
  surfaces: Surface[];
}

export interface ValidateOptions {
  /** The ids of surfaces that exist before the reply, with content that is not known. */
  surfaces?: string[];
  /** Valid messages that were sent before the reply. It may build on their surfaces. */
  earlier?: unknown[];
  /** A user's catalogs. Surfaces may name them beside the official ones, and those that already exist use the first. */
  catalog?: Catalog | Catalog[];
  /** The version that the messages must be of, such as `1.0`. By default, they say. */
  protocol?: string;
  /** Adds the SDK's rules: no orphans, and limits on the depth of calls, of the tree and of JSON. */
  strict?: boolean;
}

/**
 * Extracts a reply's A2UI messages, and checks them against their version's schemas and the stream's rules.
 *
 * @throws {ValidationError} Only for a `protocol` that is not known.
 */
export function validateReply(reply: string, options: ValidateOptions = {}): Validation {
  return validateMessages(extractMessages(reply), options);
}

/** The same, for messages that are already parsed. */
export function validateMessages({ messages, diagnostics }: Extraction, options: ValidateOptions = {}): Validation {
  const { protocol, against } = chooseProtocol(messages, requiredProtocol(options.protocol), diagnostics);
  let surfaces: Surface[] = [];
  if (against) {
    const replay = new Replay(against, options);
    if (options.earlier) replay.play(options.earlier, new Diagnostics(), -options.earlier.length);
    replay.play(messages, diagnostics);
    surfaces = replay.finish();
  }
  const { errors, warnings } = diagnostics;
  return { messages, protocol: protocol?.name ?? null, valid: errors.length === 0, errors, warnings, surfaces };
}
