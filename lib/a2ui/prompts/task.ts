import { ValidationError } from "../../base/errors.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { describeDiagnostic, Diagnostics } from "../diagnostics.ts";
import { extractMessages } from "../extract/extract-messages.ts";
import { member, pointerKeys } from "../json.ts";
import { validateMessages, type ValidateOptions, type Validation } from "../validate/validate-reply.ts";
import { MESSAGE_KINDS } from "../versions/protocols.ts";
import type { Prompt } from "./prompt.ts";

/** A prompt as it is put to a model, and as replies to it are validated. */
export interface Task {
  prompt: Prompt;
  /** The user's last turn, with the surfaces that exist. */
  request: string;
  validation: ValidateOptions;
}

/**
 * Plays the A2UI messages in the assistant's earlier turns, so that a reply is checked and drawn on top of them. A turn
 * that is invalid has no effect, as a client would have refused it.
 */
export function taskOf(prompt: Prompt, rules: ValidateOptions, reporter: Reporter = SILENT): Task {
  const validation = { ...rules, surfaces: prompt.surfaces, earlier: [] as unknown[] };
  let live = prompt.surfaces;
  for (const { role, text } of prompt.history ?? []) {
    const messages = role === "user"
      ? []
      : extractMessages(text).messages.filter((message) =>
        MESSAGE_KINDS.some((kind) => member(message, kind) !== undefined)
      );
    if (messages.length === 0) continue;
    // A surface that the prompt lists and an earlier turn creates is one surface.
    const created = messages.map((message) => member(member(message, "createSurface"), "surfaceId"));
    const surfaces = validation.surfaces.filter((id) => !created.includes(id));
    const played = validateMessages({ messages, diagnostics: new Diagnostics() }, {
      ...validation,
      surfaces,
      strict: false,
    });
    const [error] = played.errors;
    const turn = `an earlier turn of the prompt ${prompt.name}`;
    if (error?.code.endsWith("_version")) {
      throw new ValidationError(`${turn} does not fit --protocol: ${error.message}`);
    }
    if (error) {
      reporter.log("warn", `${turn} is taken to have had no effect, as it is invalid: ${describeDiagnostic(error)}`);
    } else {
      Object.assign(validation, { surfaces, earlier: [...validation.earlier, ...messages] });
      live = played.surfaces.map(({ id }) => id);
    }
  }
  const existing = `\n\nThese surfaces already exist: ${live.map((id) => JSON.stringify(id)).join(", ")}.`;
  return { prompt, request: prompt.prompt + (live.length > 0 ? existing : ""), validation };
}

/**
 * A hint for a prompt's author, if the reply addresses a surface that the request names and nothing creates: the prompt
 * may mean that it exists already.
 */
export function undeclaredSurfaceHint({ prompt }: Task, { errors, messages }: Validation): string | undefined {
  const created = messages.map((message) => member(member(message, "createSurface"), "surfaceId"));
  const id = errors
    .filter(({ code }) => code === "unknown_surface")
    .map(({ message_index, pointer }) => String(pointerKeys(pointer).reduce(member, messages[message_index ?? 0])))
    .find((id) => !created.includes(id) && !prompt.surfaces.includes(id) && prompt.prompt.includes(id));
  if (id === undefined) return undefined;
  const quoted = JSON.stringify(id);
  return `if the prompt ${prompt.name} means that the surface ${quoted} exists already, give it "surfaces": [${quoted}]`;
}
