// Ground truths that are files: flat images or pages, or folders that each hold one.
import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import { holdsOf, stemOf } from "../render/code-names.ts";
import { compareIds } from "../run/identity.ts";
import { describeListing, listFolder, type Listing, PLACEHOLDER, sampleId } from "./listing.ts";
import type { Truth } from "./sample.ts";

const IMAGE_IN_FOLDER = "image.png";
/** Files that lie among ground truths and are none, though a date or a count in their names looks like an id. */
const SIDECAR = /\.(jsonl?|[ct]sv|parquet|txt|md|log|xlsx|ya?ml|zip|tar|gz)$/i;
const PAGES_TO_SEARCH = 50;

/** A folder's ground truths, under one way of giving them ids. */
export interface TruthFiles {
  /** In the order of their ids. */
  truths: Truth[];
  /** What looks like a ground truth, and is left out. */
  caveats: string[];
  /** What was chosen where there was a choice. */
  notes: string[];
}

/** The two ways to name a folder's ground truths. Each gives the error that rules it out, if one does. */
export interface Namings {
  path: string;
  /** By the first run of four or more digits. */
  digits: TruthFiles | ValidationError;
  /** By a file's stem or a folder's name. */
  names: TruthFiles | ValidationError;
  /** Whether they are files, and not folders that each hold one. */
  isFlat: boolean;
  /** Whether two of them have the same digits. */
  hasDuplicates: boolean;
}

export class DuplicateIdError extends ValidationError {
  constructor(id: string, first: string, second: string, hint = "rename or remove one") {
    super(`both ${first} and ${second} have the id ${id}: ${hint}`);
  }
}

export function listTruthFiles(path: string): Namings {
  const listing = listFolder(path, "--gt_dir");
  const [digits, names] = [byDigits, byNames].map((find) => {
    try {
      return find(path, listing);
    } catch (error) {
      if (error instanceof ValidationError) return error;
      throw error;
    }
  });
  const isFlat = !(names instanceof Error) &&
    names.truths.every((truth) => !truth.path.startsWith(join(path, truth.id, "/")));
  return { path, digits, names, isFlat, hasDuplicates: digits instanceof DuplicateIdError };
}

function byDigits(gtDir: string, listing: Listing): TruthFiles {
  const found: Truth[] = [];
  const ignored: string[] = [];
  for (const name of listing.images) {
    const id = sampleId(name);
    if (id) found.push({ id, path: join(gtDir, name) });
    else ignored.push(name);
  }
  for (const name of listing.folders) {
    const id = sampleId(name);
    const images = imagesIn(join(gtDir, name));
    if (id && images.length > 0) found.push(...images.map((path) => ({ id, path })));
    else if (id || images.length > 0) ignored.push(`${name}/`);
  }
  const ids = new Set(found.map(({ id }) => id));
  ignored.push(...listing.others.filter((name) => sampleId(name) && !ids.has(sampleId(name)!) && !SIDECAR.test(name)));
  const expected = `an image with an id of four or more digits, as in gt_0001.png or image_0001/${IMAGE_IN_FOLDER}`;
  const caveats = ignored.length > 0 ? [`No figure counts ${nameSome(ignored)}: a ground truth is ${expected}`] : [];
  return { truths: ordered(found, gtDir, listing), caveats, notes: [] };
}

function byNames(gtDir: string, listing: Listing): TruthFiles {
  const pages = listing.others.filter(holdsOf);
  const pageStems = new Set(pages.map(stemOf));
  const loose = listing.images.filter((name) => !pageStems.has(stemOf(name)));
  const text = loose.length > 0 ? pages.slice(0, PAGES_TO_SEARCH).map((name) => textOf(join(gtDir, name))).join() : "";
  const shown = new Set([...text.matchAll(/[^\s"'()=/]{1,200}\.(?:png|jpe?g|gif|webp)/gi)].map(([name]) => name));
  const assets = loose.filter((name) => name === PLACEHOLDER || shown.has(name));
  const images = listing.images.filter((name) => !assets.includes(name));
  const imageStems = new Set(images.map(stemOf));
  const found: Truth[] = [...images, ...pages.filter((name) => !imageStems.has(stemOf(name)))]
    .map((name) => ({ id: stemOf(name), path: join(gtDir, name) }));
  const ignored = listing.others.filter((name) =>
    /^\.(heic|svg|pdf|psd)$/i.test(extname(name)) && !imageStems.has(stemOf(name)) && !text.includes(name)
  );
  const passedOver: string[] = [];
  for (const id of listing.folders) {
    const inside = imagesIn(join(gtDir, id));
    const own = inside.length > 0
      ? inside.map((path) => ({ id, path }))
      : withoutUsualImage(id, join(gtDir, id), passedOver);
    found.push(...own);
    if (own.length === 0 && /\d/.test(id) && !imageStems.has(id) && !pageStems.has(id)) ignored.push(`${id}/`);
  }
  const both = [...pageStems].filter((stem) => imageStems.has(stem)).length + found.filter(({ page }) => page).length;
  return {
    truths: ordered(found, gtDir, listing),
    caveats: ignored.length > 0
      ? [
        `No figure counts ${
          nameSome(ignored)
        }: a ground truth is an image or a page, or a folder with ${IMAGE_IN_FOLDER}`,
      ]
      : [],
    notes: [
      ...both > 0 ? [`Using the image of ${counted(both, "ground truth")} with both an image and code`] : [],
      ...passedOver.length > 0
        ? [`Using the page, as no image is named ${IMAGE_IN_FOLDER}, and not ${nameSome(passedOver, 5)}`]
        : [],
      ...assets.length > 0 ? [`Not a ground truth, but a picture that the pages show: ${nameSome(assets)}`] : [],
    ],
  };
}

function ordered(found: Truth[], gtDir: string, listing: Listing): Truth[] {
  if (found.length === 0) {
    throw new ValidationError(
      `no ground truth in ${gtDir}: it holds ${describeListing(listing)}. Expected images or pages, ` +
        `folders such as image_0001/${IMAGE_IN_FOLDER}, or a table in parquet, JSONL or CSV`,
    );
  }
  for (const [id, [first, twin]] of groupBy(found, ({ id }) => id)) {
    if (twin) throw new DuplicateIdError(id, first.path, twin.path);
  }
  return found.sort((a, b) => compareIds(a.id, b.id));
}

function imagesIn(folder: string): string[] {
  const usual = join(folder, IMAGE_IN_FOLDER);
  if (existsSync(usual)) return [usual];
  try {
    return listFolder(folder, "folder").images.filter((name) => /^image\.\w+$/i.test(name)).map((n) => join(folder, n));
  } catch {
    // A folder that can't be listed stays a sample, which then fails by name.
    return [usual];
  }
}

/**
 * The ground truth of a folder that has no `image.png`: its only image that is neither shown by its page nor a
 * prediction, or else the page. Several such images are added to `passedOver`.
 */
function withoutUsualImage(id: string, folder: string, passedOver: string[]): Truth[] {
  const { images, others } = listFolder(folder, "folder");
  const pages = (others.includes("index.html") ? ["index.html"] : others.filter(holdsOf)).map((name) =>
    join(folder, name)
  );
  const text = images.length > 0 ? pages.map(textOf).join() : "";
  const shots = images.filter((name) => name !== PLACEHOLDER && !text.includes(name) && !/^(output|pred)/i.test(name));
  if (shots.length === 1 && (pages.length > 0 || /^(screenshot|gt)\./i.test(shots[0]))) {
    return [{ id, path: join(folder, shots[0]), page: pages.length === 1 ? pages[0] : undefined }];
  }
  if (pages.length > 0) passedOver.push(...shots.map((name) => `${id}/${name}`));
  return pages.map((path) => ({ id, path }));
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
