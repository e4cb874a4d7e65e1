import { accessSync, constants, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile, sweepDrafts } from "../base/files.ts";
import { safeName } from "../base/safe-name.ts";
import { WHITE_PAGE, whitePage } from "./capture.ts";
import { stemOf } from "./code-names.ts";
import type { ErrorCode } from "./errors.ts";
import { foreignFileError, refuseForeignFiles } from "./own-images.ts";
import { FailedCandidates, notedFilesIn, removeNoted, writeRender } from "./render-notes.ts";
import type { Rendering } from "./renderer.ts";
import type { PresetName } from "./settings.ts";

/** One line of `render`'s output. Under `design2code`, a failed item has both an error and a white image. */
export interface RenderLine {
  id: string | null;
  image?: string;
  width?: number;
  height?: number;
  /** The libraries that the page requested and uieval lacks, if any. */
  unsupported?: string[];
  warnings?: string[];
  error?: string;
  /** Absent if the code is not at fault, as when the browser fails. */
  error_code?: ErrorCode;
}

/** The output folder of `render`, which holds a PNG for each item, named after its id. */
export class OutputFolder {
  readonly #path: string;
  readonly #preset: PresetName;
  readonly #taken = new Set<string>();
  readonly #earlierFiles: Map<string | undefined, string[]>;
  readonly #failed = new FailedCandidates();

  /**
   * Creates the folder. Throws a ValidationError if it is not writable, or if the image for one of `ids` would
   * overwrite a file that uieval did not write.
   */
  static async open(path: string, ids: readonly string[], preset: PresetName = "auto"): Promise<OutputFolder> {
    try {
      mkdirSync(path, { recursive: true });
      accessSync(path, constants.W_OK);
    } catch (cause) {
      const message = `cannot write in ${path}: ${reasonOf(cause)}. Choose another folder with --out`;
      throw new ValidationError(message, { cause });
    }
    const taken = new Set<string>();
    refuseForeignFiles(path, ids.map((id) => claimFileName(id, taken)));
    await sweepDrafts(path);
    return new OutputFolder(path, preset);
  }

  private constructor(path: string, preset: PresetName) {
    this.#path = path;
    this.#preset = preset;
    this.#earlierFiles = notedFilesIn(path);
  }

  /**
   * Reserves the path for an item's image. Deletes the further images and the failures that an earlier run left for its
   * id, which `bench` would take for candidates.
   */
  claim(id: string): string {
    for (const path of this.#earlierFiles.get(safeName(id)) ?? []) {
      if (!this.#taken.has(basename(path).toLowerCase())) removeNoted(path);
    }
    this.#earlierFiles.delete(safeName(id));
    const file = claimFileName(id, this.#taken);
    this.#failed.expect([stemOf(file)]);
    return join(this.#path, file);
  }

  /** Records the candidates that failed. Call it when the run ends. */
  close(): Promise<void> {
    return this.#failed.save();
  }

  /** Writes an item's image. For a failed item, deletes any earlier image, which would be mistaken for its render. */
  async put(id: string, image: string, rendering: Rendering | { error: string }): Promise<RenderLine> {
    const refusal = foreignFileError(image);
    if (refusal) return { id, error: refusal };
    const item = safeName(id);
    const origin = { item, kind: stemOf(image) === item ? undefined : "repeat" as const };
    if (rendering.error === undefined) {
      const { png, width, height, warnings, unsupported } = rendering;
      await writeRender(image, png, origin);
      return { id, image, width, height, warnings, ...unsupported.length > 0 && { unsupported } };
    }
    const code = "error_code" in rendering ? rendering.error_code : undefined;
    const failure = { error: rendering.error, error_code: code };
    if (this.#preset !== "design2code" || !code) {
      await removeFile(image);
      // A failure without a code is the browser's, not the model's.
      if (code) this.#failed.add(image, { ...origin, error: rendering.error });
      return { id, ...failure };
    }
    await writeRender(image, await whitePage(), origin);
    return { id, image, ...WHITE_PAGE, warnings: ["the image is Design2Code's blank page"], ...failure };
  }
}

/** Returns a file name that is not `taken`, and adds it. A repeated id, in any letter case, gets `-2`, `-3` and so on. */
function claimFileName(id: string, taken: Set<string>): string {
  let file = `${safeName(id)}.png`;
  for (let n = 2; taken.has(file.toLowerCase()); n++) file = `${safeName(id)}-${n}.png`;
  taken.add(file.toLowerCase());
  return file;
}
