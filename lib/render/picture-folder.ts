import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../base/files.ts";
import { safeName } from "../base/safe-name.ts";
import { nameSome } from "../base/text.ts";
import { isOurPicture, WHITE_PAGE, whitePage } from "./capture.ts";
import type { ErrorCode } from "./errors.ts";
import type { Rendering } from "./renderer.ts";
import type { PresetName } from "./settings.ts";

/** What `render` prints of an item. Under `design2code`, a failure has both its error and a white picture. */
export interface RenderLine {
  id: string | null;
  image?: string;
  width?: number;
  height?: number;
  /** What the page asked for and we lack, if anything. */
  unsupported?: string[];
  warnings?: string[];
  error?: string;
  /** Absent if the failure is not the code's. */
  error_code?: ErrorCode;
}

/** The folder that `render` writes to: a picture for each item, named for its id. */
export class PictureFolder {
  readonly #path: string;
  readonly #preset: PresetName;
  readonly #taken = new Set<string>();

  /**
   * Throws a ValidationError if it can't be written, or if a picture that is not ours would be replaced.
   *
   * @param ids those of the items that are known ahead
   */
  static async open(path: string, ids: readonly string[], preset: PresetName = "auto"): Promise<PictureFolder> {
    try {
      mkdirSync(path, { recursive: true });
      accessSync(path, constants.W_OK);
    } catch (cause) {
      throw new ValidationError(`cannot write in ${path}: ${reasonOf(cause)}. Choose another folder with --out`, {
        cause,
      });
    }
    const rehearsal = new PictureFolder(path, preset);
    const theirs = ids.map((id) => rehearsal.claim(id)).filter((image) => whose(image) === "theirs").map((image) =>
      basename(image)
    );
    if (theirs.length > 0) {
      throw new ValidationError(
        `--out ${path}: that would replace ${nameSome(theirs, 5)}, which uieval did not make. Choose another folder`,
      );
    }
    await sweepDrafts(path);
    return new PictureFolder(path, preset);
  }

  private constructor(path: string, preset: PresetName) {
    [this.#path, this.#preset] = [path, preset];
  }

  /** The next item's path. An id that is repeated, in any letter case, is another item and gets a number. */
  claim(id: string): string {
    let name = safeName(id);
    for (let n = 2; this.#taken.has(name.toLowerCase()); n++) name = `${safeName(id)}-${n}`;
    this.#taken.add(name.toLowerCase());
    return join(this.#path, `${name}.png`);
  }

  /** Writes a picture. After a failure, an earlier run's is removed, as it would be taken for this code's. */
  async put(id: string, image: string, rendering: Rendering | { error: string }): Promise<RenderLine> {
    if (whose(image) === "theirs") return { id, error: `that would replace ${image}, which uieval did not make` };
    if (rendering.error === undefined) {
      const { png, width, height, warnings, unsupported } = rendering;
      await writeAtomic(image, png);
      return { id, image, width, height, warnings, ...unsupported.length > 0 && { unsupported } };
    }
    const failure = {
      error: rendering.error,
      error_code: "error_code" in rendering ? rendering.error_code : undefined,
    };
    if (this.#preset !== "design2code" || !failure.error_code) {
      await removeFile(image);
      return { id, ...failure };
    }
    await writeAtomic(image, await whitePage());
    return { id, image, ...WHITE_PAGE, warnings: ["the picture is Design2Code's blank"], ...failure };
  }
}

function whose(path: string): "ours" | "theirs" | undefined {
  try {
    return isOurPicture(readFileSync(path)) ? "ours" : "theirs";
  } catch (error) {
    return errorCode(error) === "ENOENT" ? undefined : "theirs";
  }
}
