import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { counted, listNames } from "../base/text.ts";
import { isCodeName, stemOf } from "../render/code-names.ts";

/** The subfolder of a sample's folder that holds its scores. */
export const EVALUATION_FOLDER = "evaluation";

/** The prefix of a folder that holds only the fill scores of a missing prediction. */
export const FILL_PREFIX = "fill_";

/** The placeholder that Design2Code's pages show in place of every image. */
export const PLACEHOLDER = "rick.jpg";

export function isImageName(name: string): boolean {
  return /\.(png|jpe?g|jfif|webp|gif|tiff?|bmp|avif)$/i.test(name);
}

/** Returns the first run of four or more digits in a file or folder name. Hidden names have no id. */
export function sampleId(name: string): string | null {
  return name.startsWith(".") ? null : /\d{4,}/.exec(name)?.[0] ?? null;
}

/** The names in a folder, sorted, without the hidden ones. A link counts as what it points to. */
export interface Listing {
  folders: string[];
  images: string[];
  others: string[];
}

/** Lists a folder. Errors refer to the folder by `label`, such as the flag that named it. */
export function listFolder(path: string, label: string): Listing {
  const listing: Listing = { folders: [], images: [], others: [] };
  try {
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.name.startsWith(".")) continue;
      const isSubfolder = entry.isDirectory() || (!entry.isFile() && isFolder(join(path, entry.name)));
      if (isSubfolder) listing.folders.push(entry.name);
      else listing[isImageName(entry.name) ? "images" : "others"].push(entry.name);
    }
  } catch (cause) {
    throw new ValidationError(`cannot read ${label} ${path}: ${reasonOf(cause)}`, { cause });
  }
  for (const names of Object.values(listing)) names.sort();
  return listing;
}

/** Describes a listing, for a message: `2 folders (a, b) and 1 image (c.png)`. */
export function describeListing({ folders, images, others }: Listing): string {
  const parts = Object.entries({ folder: folders, image: images, "other file": others })
    .filter(([, names]) => names.length > 0)
    .map(([noun, names]) => `${counted(names.length, noun)} (${listNames(names)})`);
  return parts.join(" and ") || "nothing";
}

/** Returns `["TEXT: a, b and 3 more"]` to spread into a list of notes, or `[]` if there are no names. */
export function listNote(text: string, names: readonly string[], maxNames?: number): string[] {
  return names.length > 0 ? [`${text}: ${listNames(names, maxNames)}`] : [];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Finds the HTML of a ground-truth image: the page with the same stem, or the `index.html` beside an `image.png`. */
export function pageBeside(image: string): string | undefined {
  if (isCodeName(image)) return;
  const stem = stemOf(image);
  const names = [`${stem}.html`, `${stem}.htm`, ...stem === "image" ? ["index.html"] : []];
  return names.map((name) => join(dirname(image), name)).find(existsSync);
}
