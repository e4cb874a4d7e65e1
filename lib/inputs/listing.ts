import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { counted, nameSome } from "../base/text.ts";

const IMAGE_NAME = /\.(png|jpe?g|jfif|webp|gif|tiff?|bmp|avif)$/i;

/** The names in a folder, sorted, without the hidden ones. A link counts as what it points to. */
export interface Listing {
  folders: string[];
  images: string[];
  others: string[];
}

/** Lists a folder, or throws a ValidationError that calls it by `label`, such as its flag. */
export function listFolder(path: string, label: string): Listing {
  const listing: Listing = { folders: [], images: [], others: [] };
  try {
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.name.startsWith(".")) continue;
      const isFolder = entry.isDirectory() || (!entry.isFile() && leadsToFolder(join(path, entry.name)));
      listing[isFolder ? "folders" : IMAGE_NAME.test(entry.name) ? "images" : "others"].push(entry.name);
    }
  } catch (cause) {
    throw new ValidationError(`cannot read ${label} ${path}: ${reasonOf(cause)}`, { cause });
  }
  for (const names of Object.values(listing)) names.sort();
  return listing;
}

/** Says what a folder holds, for a message: `2 folders (a, b) and 1 image (c.png)`. */
export function describeListing({ folders, images, others }: Listing): string {
  const parts = Object.entries({ folder: folders, image: images, "other file": others })
    .filter(([, names]) => names.length > 0)
    .map(([noun, names]) => `${counted(names.length, noun)} (${nameSome(names)})`);
  return parts.join(" and ") || "nothing";
}

function leadsToFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
