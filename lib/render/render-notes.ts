// The notes beside renders, which say what a folder's images can't. Without them, `bench` would leave out a candidate
// that failed, and neither it nor a later run could tell an item's further images from those of other items.
// They are separate files because the same code must always give the same PNG.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { removeFile, writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { hashOfFile, sha256 } from "../base/sha256.ts";
import { FAILED, stemOf, withoutCandidate } from "./code-names.ts";

/** The hidden note of a further image. */
const HIDDEN_NOTE = /^\.(.+\.png)\.uieval$/s;

const note = z.object({
  by: z.literal("uieval"),
  /** The `safeName` of the item's id. */
  item: z.string(),
  /** Absent for the item's first image. A `surface` is a further surface of an A2UI reply. */
  kind: z.enum(["repeat", "surface"]).optional(),
  /** For a further image, its hash. */
  sha256: z.string().optional(),
});

/** The item that a render belongs to, and how. */
export type Origin = Pick<z.infer<typeof note>, "item" | "kind">;

/** Returns the origin of a further image or of a `.failed` note, and undefined for any other file. */
export function originOf(path: string): Origin | undefined {
  const found = readNote(notePath(path));
  return path.endsWith(FAILED) || found && found.sha256 === hashOfFile(path) ? found : undefined;
}

/** Writes an image and, if it is a further one, its note. */
export async function writeRender(image: string, png: Uint8Array, origin: Origin): Promise<void> {
  if (origin.kind) await writeNote(notePath(image), { ...origin, sha256: sha256(png) });
  else await removeFile(notePath(image));
  await writeAtomic(image, png);
}

/** Lists a folder's further images and `.failed` notes by their item. An image may since have been removed or replaced. */
export function notedFilesIn(folder: string): Map<string | undefined, string[]> {
  const names = readdirSync(folder).flatMap((name) => name.endsWith(FAILED) ? name : HIDDEN_NOTE.exec(name)?.[1] ?? []);
  return groupBy(names.map((name) => join(folder, name)), (path) => readNote(notePath(path))?.item);
}

/** Removes one of {@link notedFilesIn}'s files, unless it has been replaced, and its note. */
export function removeNoted(path: string): void {
  if (originOf(path)) rmSync(path, { force: true });
  if (readNote(notePath(path))) rmSync(notePath(path), { force: true });
}

/** Collects a run's failures, and writes a note for each that could be one of several candidates. */
export class FailedCandidates {
  /** The names that end in a number, with and without it. */
  readonly #candidateNames = new Set<string>();
  readonly #failures = new Map<string, Origin & { error: string; names: string[] }>();

  /** Takes the names by which `bench` could pair an image that the run is to render: its stem, and any sample folder. */
  expect(names: string[]): void {
    for (const name of names.filter((name) => /(^|\D)\d{1,3}$/.test(name) || withoutCandidate(name) !== name)) {
      this.#candidateNames.add(name).add(withoutCandidate(name));
    }
  }

  add(image: string, failure: Origin & { error: string }, names = [stemOf(image)]): void {
    this.#failures.set(image, { ...failure, names });
  }

  /** Writes the notes. Only at the end of a run is it known whether an unnumbered item has other candidates. */
  async save(): Promise<void> {
    for (const [image, { names, ...failure }] of this.#failures) {
      if (names.some((name) => this.#candidateNames.has(name))) {
        await writeNote(image.replace(/\.png$/, FAILED), failure);
      }
    }
  }
}

function notePath(path: string): string {
  return path.endsWith(FAILED) ? path : join(dirname(path), `.${basename(path)}.uieval`);
}

function readNote(path: string): z.infer<typeof note> | undefined {
  try {
    return note.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return undefined; // There is no note, or the file is not uieval's.
  }
}

function writeNote(path: string, content: Origin & { sha256?: string; error?: string }): Promise<void> {
  if (existsSync(path) && !readNote(path)) {
    throw new ValidationError(`will not replace ${path}, which uieval did not make`);
  }
  return writeAtomic(path, JSON.stringify({ by: "uieval", ...content }) + "\n");
}
