import { existsSync } from "node:fs";
import { join } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sweepDrafts, writeAtomic } from "../../base/files.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { describeDiagnostic } from "../diagnostics.ts";
import type { NamedReply } from "../read-replies.ts";
import { safeName } from "../../base/safe-name.ts";
import { type ValidateOptions, validateReply } from "../validate/validate-reply.ts";
import { DEFAULT_PROTOCOL, requiredProtocol } from "../versions/protocols.ts";
import { picturesOf, RenderError } from "./pictures.ts";
import type { RenderOptions } from "./renderer.ts";

/** What became of one picture. */
export type Rendered = { name: string; path: string; error?: string };

export interface RenderRepliesOptions extends RenderOptions, Pick<ValidateOptions, "catalog" | "protocol" | "strict"> {
  /** Gives each picture this name, in a folder that is named for its reply: the layout of `bench`'s predictions. */
  predName?: string;
  signal?: AbortSignal;
}

/**
 * Writes the PNGs of valid replies to the folder `out`, yielding each as it is done or has failed. A reply that is
 * invalid, or leaves nothing to show, gets a notice.
 */
export async function* renderReplies(
  replies: NamedReply[],
  out: string,
  options: RenderRepliesOptions = {},
): AsyncGenerator<Rendered> {
  const { reporter = SILENT, signal, predName, catalog, protocol, strict } = options;
  if (predName !== undefined && !/^[^/\\]+\.png$/.test(predName)) {
    throw new ValidationError(`--pred-name ${predName}: expected the name of a PNG file, like output.png`);
  }
  const fileOf = (stem: string, suffix = ".png") =>
    predName ? join(stem, predName.slice(0, -4) + suffix) : stem + suffix;
  await sweepDrafts(out);
  const validate = ({ reply, surfaces }: NamedReply) => validateReply(reply, { surfaces, catalog, protocol, strict });
  const first = requiredProtocol(replies.slice(0, 1).map(validate)[0]?.protocol ?? undefined) ?? DEFAULT_PROTOCOL;
  // The browser's driver and the page are large, and most users of the library never draw.
  const renderer = await (await import("./renderer.ts")).Renderer.open(options, first);
  const progress = reporter.progress("Rendering", replies.length);
  // A file system may not tell cases apart, and one reply's name may be another's with a surface's id added.
  const owners = new Map(replies.toReversed().map((reply) => [fileOf(safeName(reply.name)).toLowerCase(), reply]));
  try {
    for (const reply of replies) {
      const { name } = reply;
      const { valid, errors, surfaces } = validate(reply);
      const pictures = valid ? picturesOf(surfaces) : [];
      if (pictures.length === 0) {
        const why = valid ? "it leaves no surface with a root" : `it is invalid: ${describeDiagnostic(errors[0])}`;
        noticeSkipped(name, why, join(out, fileOf(safeName(name))), reporter);
      }
      for (const { surface, suffix } of pictures) {
        let file = fileOf(safeName(name), suffix);
        for (let n = 2; (owners.get(file.toLowerCase()) ?? reply) !== reply; n++) {
          file = fileOf(`${safeName(name)}-${n}`, suffix);
        }
        owners.set(file.toLowerCase(), reply);
        const path = join(out, file);
        try {
          const { png, notices } = await renderer.render(surface, signal);
          await writeAtomic(path, png);
          for (const { message } of notices) reporter.log("warn", `${name}: ${message}`);
          yield { name, path };
        } catch (error) {
          if (!(error instanceof RenderError)) throw error;
          yield { name, path, error: error.message };
        }
      }
      progress.advance();
    }
  } finally {
    progress.finish();
    await renderer.close();
  }
}

function noticeSkipped(name: string, why: string, path: string, reporter: Reporter): void {
  reporter.log("warn", `${name} is not rendered, as ${why}`);
  if (existsSync(path)) reporter.log("warn", `${path} is left from before, and does not show this reply`);
}
