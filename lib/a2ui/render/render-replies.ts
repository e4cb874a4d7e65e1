import { basename, join } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { removeFile, sweepDrafts } from "../../base/files.ts";
import { SILENT } from "../../base/reporter.ts";
import { isFolder, listFolder } from "../../inputs/listing.ts";
import { stemOf } from "../../render/code-names.ts";
import { foreignFileError, refuseForeignFiles } from "../../render/own-images.ts";
import { FailedCandidates, notedFilesIn, type Origin, removeNoted, writeRender } from "../../render/render-notes.ts";
import { describeDiagnostic } from "../diagnostics.ts";
import type { NamedReply } from "../read-replies.ts";
import { safeName } from "../../base/safe-name.ts";
import type { Surface } from "../validate/surface.ts";
import { type ValidateOptions, validateReply } from "../validate/validate-reply.ts";
import { DEFAULT_PROTOCOL, requiredProtocol } from "../versions/protocols.ts";
import { renderableSurfaces, RenderError } from "./renderable.ts";
import type { Renderer, RenderOptions } from "./renderer.ts";

/** The result of rendering one surface: the reply's name, the PNG's path and, if no PNG was written, the error. */
export type Rendered = { name: string; path: string; error?: string };

/** The options of {@link renderReplies}. */
export interface RenderRepliesOptions extends RenderOptions, Pick<ValidateOptions, "catalog" | "protocol" | "strict"> {
  /** Writes `<name>/<predName>` instead of `<name>.png`. It must end in `.png`. */
  predName?: string;
  /** Stops the rendering when it aborts. */
  signal?: AbortSignal;
}

/**
 * Renders valid replies as PNGs in the folder `out`, and yields each surface's result as it finishes. A reply that is
 * invalid or has nothing to show is skipped, with a warning to `reporter`, and loses any earlier image, which would be
 * taken for its render. Needs Chromium or Chrome.
 *
 * @throws {ValidationError} For a bad `predName`, an unknown `protocol`, or a file in the way that uieval did not make.
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { renderReplies } from "uieval";
 *
 * const replies = [{ name: "card", reply: readFileSync("reply.md", "utf8") }];
 * const [{ path, error }] = await Array.fromAsync(renderReplies(replies, "renders"));
 * ```
 */
export async function* renderReplies(
  replies: NamedReply[],
  out: string,
  options: RenderRepliesOptions = {},
): AsyncGenerator<Rendered> {
  const { reporter = SILENT, predName, catalog, protocol, strict } = options;
  if (predName !== undefined && !/^[^/\\]+\.png$/.test(predName)) {
    throw new ValidationError(`--pred-name ${predName}: expected the name of a PNG file, like output.png`);
  }
  const fileName = (stem: string, suffix = ".png") =>
    predName ? join(stem, predName.slice(0, -4) + suffix) : stem + suffix;
  const mainFile = ({ name }: NamedReply) => fileName(safeName(name));
  refuseForeignFiles(out, replies.map(mainFile));
  await sweepDrafts(out);
  const validate = ({ reply, surfaces }: NamedReply) => validateReply(reply, { surfaces, catalog, protocol, strict });
  const firstVersion = replies.length > 0 ? validate(replies[0]).protocol : null;
  // The browser's driver and the page are large, and most users of the library never render.
  const { Renderer } = await import("./renderer.ts");
  const renderer = await Renderer.open(options, requiredProtocol(firstVersion ?? undefined) ?? DEFAULT_PROTOCOL);
  const progress = reporter.progress("Rendering", replies.length);
  // File names can clash: a file system may ignore case, and a reply's name may equal another's name plus a surface id.
  const owners = new Map(replies.toReversed().map((reply) => [mainFile(reply).toLowerCase(), reply]));
  const failed = new FailedCandidates();
  try {
    removeEarlierFiles(out, new Set(replies.map(({ name }) => safeName(name))), predName);
    for (const reply of replies) {
      const { name } = reply;
      const item = safeName(name);
      const pairedBy = [item, stemOf(mainFile(reply))];
      const fail = (error: string) => failed.add(join(out, mainFile(reply)), { item, error }, pairedBy);
      failed.expect(pairedBy);
      const { valid, errors, surfaces } = validate(reply);
      const renderable = valid ? renderableSurfaces(surfaces) : [];
      if (renderable.length === 0) {
        const why = valid ? "it leaves no surface with a root" : `it is invalid: ${describeDiagnostic(errors[0])}`;
        reporter.log("warn", `${name} is not rendered, as ${why}`);
        if (owners.get(mainFile(reply).toLowerCase()) === reply) await removeFile(join(out, mainFile(reply)));
        fail(why);
      }
      for (const { surface, suffix } of renderable) {
        let file = fileName(item, suffix);
        for (let n = 2; (owners.get(file.toLowerCase()) ?? reply) !== reply; n++) {
          file = fileName(`${item}-${n}`, suffix);
        }
        owners.set(file.toLowerCase(), reply);
        const isFirst = file === mainFile(reply);
        const origin: Origin = isFirst ? { item } : { item, kind: suffix === ".png" ? "repeat" : "surface" };
        const rendered = await renderSurface(renderer, surface, { name, path: join(out, file), origin }, options);
        if (isFirst && rendered.error !== undefined) fail(rendered.error);
        yield rendered;
      }
      progress.advance();
    }
  } finally {
    progress.finish();
    await renderer.close();
    await failed.save();
  }
}

/** Removes the further images and the failures that an earlier run left for these items. */
function removeEarlierFiles(out: string, items: ReadonlySet<string>, predName?: string): void {
  if (!isFolder(out)) return;
  const isOfItem = (name: string) => items.has(name) || items.has(name.replace(/-\d+$/, ""));
  const folders = predName ? listFolder(out, "--out").folders.filter(isOfItem).map((name) => join(out, name)) : [out];
  // With `predName`, a folder may also hold another model's images.
  const isOfRun = (path: string) => !predName || basename(path).startsWith(`${stemOf(predName)}.`);
  for (const [item, paths] of folders.flatMap((folder) => [...notedFilesIn(folder)])) {
    if (item !== undefined && items.has(item)) paths.filter(isOfRun).forEach(removeNoted);
  }
}

async function renderSurface(
  renderer: Renderer,
  surface: Surface,
  { name, path, origin }: Rendered & { origin: Origin },
  { reporter = SILENT, signal }: RenderRepliesOptions,
): Promise<Rendered> {
  const refusal = foreignFileError(path);
  if (refusal) return { name, path, error: refusal };
  try {
    const { png, notices } = await renderer.render(surface, signal);
    await writeRender(path, png, origin);
    for (const { message } of notices) reporter.log("warn", `${name}: ${message}`);
    return { name, path };
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    await removeFile(path);
    return { name, path, error: error.message };
  }
}
