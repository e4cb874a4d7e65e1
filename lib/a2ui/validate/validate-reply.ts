import type { Catalog } from "../catalog/catalog.ts";
import { Diagnostics } from "../diagnostics.ts";
import { type Extraction, extractMessages } from "../extract/extract-messages.ts";
import type { Diagnostic } from "../record.ts";
import { requiredProtocol } from "../versions/protocols.ts";
import { chooseProtocol } from "./choose-protocol.ts";
import { Replay } from "./replay.ts";
import type { Surface } from "./surface.ts";

/** The result of {@link validateReply}. */
export interface Validation {
  /** The messages that were found, valid or not. */
  messages: unknown[];
  /** The version that was required, or else the messages' version. Null if they name no supported version. */
  protocol: string | null;
  /** Whether there are no errors. Warnings do not make a reply invalid. */
  valid: boolean;
  /** The first 100 errors. */
  errors: Diagnostic[];
  /** The first 100 warnings. */
  warnings: Diagnostic[];
  /** The surfaces that exist when the reply ends. */
  surfaces: Surface[];
}

/** The options of {@link validateReply}. */
export interface ValidateOptions {
  /** The ids of surfaces that exist before the reply, with unknown content. @default [] */
  surfaces?: string[];
  /** Valid messages from earlier turns, whose surfaces the reply may build on. @default [] */
  earlier?: unknown[];
  /** Custom catalogs, which surfaces may name as well as the official ones. Those in `surfaces` use the first. */
  catalog?: Catalog | Catalog[];
  /** The version that the messages must have, such as `"1.0"`. @default detected from the messages */
  protocol?: string;
  /** Adds the SDK's rules: no orphans, and limits on the depth of calls, of the tree and of JSON. @default false */
  strict?: boolean;
}

/**
 * Extracts the A2UI messages from a model's reply, and checks them against their version's schemas and the protocol's
 * rules for surfaces, trees and data. A bad reply gives errors in the result, and never an exception.
 *
 * @throws {ValidationError} If `protocol` is not a known version.
 * @example
 * ```ts
 * import { validateReply } from "uieval";
 *
 * const reply = '{"version": "v0.9", "deleteSurface": {"surfaceId": "main"}}';
 * validateReply(reply).errors[0].code; // "unknown_surface"
 * validateReply(reply, { surfaces: ["main"] }).valid; // true
 * ```
 */
export function validateReply(reply: string, options: ValidateOptions = {}): Validation {
  return validateMessages(extractMessages(reply), options);
}

/** Like {@link validateReply}, for messages that are already extracted. */
export function validateMessages({ messages, diagnostics }: Extraction, options: ValidateOptions = {}): Validation {
  const { protocol, checkAs } = chooseProtocol(messages, requiredProtocol(options.protocol), diagnostics);
  let surfaces: Surface[] = [];
  if (checkAs) {
    const replay = new Replay(checkAs, options);
    if (options.earlier) replay.play(options.earlier, new Diagnostics(), -options.earlier.length);
    replay.play(messages, diagnostics);
    surfaces = replay.finish();
  }
  const { errors, warnings } = diagnostics;
  return { messages, protocol: protocol?.name ?? null, valid: errors.length === 0, errors, warnings, surfaces };
}
