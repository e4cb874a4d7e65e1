import { accessSync, constants, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../base/files.ts";
import { safeName } from "../base/safe-name.ts";
import { WHITE_PAGE, whitePage } from "./capture.ts";
import type { ErrorCode } from "./errors.ts";
import { foreignFileError, refuseForeignFiles } from "./own-images.ts";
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
    const dryRun = new OutputFolder(path, preset);
    refuseForeignFiles(path, ids.map((id) => basename(dryRun.claim(id))));
    await sweepDrafts(path);
    return new OutputFolder(path, preset);
  }

  private constructor(path: string, preset: PresetName) {
    this.#path = path;
    this.#preset = preset;
  }

  /** Reserves the path for an item's image. A repeated id, in any letter case, gets the suffix `-2`, `-3` and so on. */
  claim(id: string): string {
    let name = safeName(id);
    for (let n = 2; this.#taken.has(name.toLowerCase()); n++) name = `${safeName(id)}-${n}`;
    this.#taken.add(name.toLowerCase());
    return join(this.#path, `${name}.png`);
  }

  /** Writes an item's image. For a failed item, deletes any earlier image, which would be mistaken for its render. */
  async put(id: string, image: string, rendering: Rendering | { error: string }): Promise<RenderLine> {
    const refusal = foreignFileError(image);
    if (refusal) return { id, error: refusal };
    if (rendering.error === undefined) {
      const { png, width, height, warnings, unsupported } = rendering;
      await writeAtomic(image, png);
      return { id, image, width, height, warnings, ...unsupported.length > 0 && { unsupported } };
    }
    const code = "error_code" in rendering ? rendering.error_code : undefined;
    const failure = { error: rendering.error, error_code: code };
    if (this.#preset !== "design2code" || !code) {
      await removeFile(image);
      return { id, ...failure };
    }
    await writeAtomic(image, await whitePage());
    return { id, image, ...WHITE_PAGE, warnings: ["the image is Design2Code's blank page"], ...failure };
  }
}
