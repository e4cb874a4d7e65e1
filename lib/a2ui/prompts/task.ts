import { ValidationError } from "../../base/errors.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { describeDiagnostic, Diagnostics } from "../diagnostics.ts";
import { extractMessages } from "../extract/extract-messages.ts";
import { member, pointerKeys } from "../json.ts";
import { validateMessages, type ValidateOptions, type Validation } from "../validate/validate-reply.ts";
import { MESSAGE_KINDS } from "../versions/protocols.ts";
import type { Prompt } from "./prompt.ts";

/** A prompt, with the request that is sent for it and the options for validating its replies. */
export interface Task {
  prompt: Prompt;
  /** The user's last turn, followed by the list of existing surfaces. */
  request: string;
  validation: ValidateOptions;
}

/**
 * Builds a prompt's task. It replays the A2UI messages in the assistant's earlier turns, so that a reply is checked and
 * rendered on top of them. An invalid turn has no effect, because a client would have refused it.
 */
export function createTask(prompt: Prompt, rules: ValidateOptions, reporter: Reporter = SILENT): Task {
  const validation = { ...rules, surfaces: prompt.surfaces, earlier: [] as unknown[] };
  const isMessage = (value: unknown) => MESSAGE_KINDS.some((kind) => member(value, kind) !== undefined);
  let liveIds = prompt.surfaces;
  for (const { role, text } of prompt.history ?? []) {
    const messages = role === "user" ? [] : extractMessages(text).messages.filter(isMessage);
    if (messages.length === 0) continue;
    // A surface that the prompt lists and an earlier turn also creates is not a duplicate.
    const created = createdSurfaceIds(messages);
    const surfaces = validation.surfaces.filter((id) => !created.includes(id));
    const options = { ...validation, surfaces, strict: false };
    const played = validateMessages({ messages, diagnostics: new Diagnostics() }, options);
    const [error] = played.errors;
    const turn = `an earlier turn of the prompt ${prompt.name}`;
    if (error?.code.endsWith("_version")) {
      throw new ValidationError(`${turn} does not fit --protocol: ${error.message}`);
    }
    if (error) {
      reporter.log("warn", `${turn} is invalid, so its messages have no effect: ${describeDiagnostic(error)}`);
    } else {
      Object.assign(validation, { surfaces, earlier: [...validation.earlier, ...messages] });
      liveIds = played.surfaces.map(({ id }) => id);
    }
  }
  const existing = `\n\nThese surfaces already exist: ${liveIds.map((id) => JSON.stringify(id)).join(", ")}.`;
  return { prompt, request: prompt.prompt + (liveIds.length > 0 ? existing : ""), validation };
}

function createdSurfaceIds(messages: unknown[]): unknown[] {
  return messages.map((message) => member(member(message, "createSurface"), "surfaceId"));
}

/**
 * Returns a hint for the prompt's author if a reply addresses a surface that the request mentions and nothing creates.
 * The prompt probably means that the surface already exists.
 */
export function undeclaredSurfaceHint({ prompt }: Task, { errors, messages }: Validation): string | undefined {
  const created = createdSurfaceIds(messages);
  const id = errors
    .filter(({ code }) => code === "unknown_surface")
    .map(({ message_index, pointer }) => String(pointerKeys(pointer).reduce(member, messages[message_index ?? 0])))
    .find((id) => !created.includes(id) && !prompt.surfaces.includes(id) && prompt.prompt.includes(id));
  if (id === undefined) return undefined;
  const quoted = JSON.stringify(id);
  return `if the prompt ${prompt.name} means that the surface ${quoted} exists already, give it "surfaces": [${quoted}]`;
}
