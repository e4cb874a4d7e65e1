// Lists ground truths that are files: flat images or pages, or a folder for each sample.
import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, listNames } from "../base/text.ts";
import { languageFromName, stemOf } from "../render/code-names.ts";
import { compareIds } from "../run/identity.ts";
import { describeListing, listFolder, type Listing, listNote, PLACEHOLDER, sampleId } from "./listing.ts";
import type { Truth } from "./sample.ts";

const IMAGE_IN_FOLDER = "image.png";
/** Files that are never ground truths, even if a date or a count in the name looks like an id. */
const SIDECAR = /\.(jsonl?|[ct]sv|parquet|txt|md|log|xlsx|ya?ml|zip|tar|gz)$/i;
const MAX_PAGES_SEARCHED = 50;

/** A folder's ground truths under one way of assigning ids. */
export interface TruthFiles {
  /** The ground truths, sorted by id. */
  truths: Truth[];
  /** Warnings about skipped files that look like ground truths. */
  caveats: string[];
  /** Notes on which files were chosen. */
  notes: string[];
}

/** A folder's ground truths under both ways of assigning ids. A way that does not work holds its error. */
export interface TruthFolder {
  path: string;
  /** With the first run of four or more digits as the id. */
  digits: TruthFiles | ValidationError;
  /** With the file's stem or the folder's name as the id. */
  names: TruthFiles | ValidationError;
  /** Whether the ground truths are directly in the folder, rather than in subfolders. */
  isFlat: boolean;
  /** Whether two ground truths have the same digits. */
  hasDuplicates: boolean;
}

export class DuplicateIdError extends ValidationError {
  constructor(id: string, first: string, second: string, hint = "rename or remove one") {
    super(`both ${first} and ${second} have the id ${id}: ${hint}`);
  }
}

export function listTruthFiles(path: string): TruthFolder {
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
  const truths: Truth[] = [];
  const ignored: string[] = [];
  for (const name of listing.images) {
    const id = sampleId(name);
    if (id) truths.push({ id, path: join(gtDir, name) });
    else ignored.push(name);
  }
  for (const name of listing.folders) {
    const id = sampleId(name);
    const images = imagesIn(join(gtDir, name));
    if (id && images.length > 0) truths.push(...images.map((path) => ({ id, path })));
    else if (id || images.length > 0) ignored.push(`${name}/`);
  }
  const ids = new Set(truths.map(({ id }) => id));
  ignored.push(...listing.others.filter((name) => sampleId(name) && !ids.has(sampleId(name)!) && !SIDECAR.test(name)));
  const expected = `an image with an id of four or more digits, as in gt_0001.png or image_0001/${IMAGE_IN_FOLDER}`;
  const caveats = ignored.length > 0 ? [`Skipped ${listNames(ignored)}: a ground truth must be ${expected}`] : [];
  return { truths: checkAndSort(truths, gtDir, listing), caveats, notes: [] };
}

function byNames(gtDir: string, listing: Listing): TruthFiles {
  const pages = listing.others.filter(languageFromName);
  const pageStems = new Set(pages.map(stemOf));
  const withoutPage = listing.images.filter((name) => !pageStems.has(stemOf(name)));
  const text = withoutPage.length > 0
    ? pages.slice(0, MAX_PAGES_SEARCHED).map((name) => readOrEmpty(join(gtDir, name))).join()
    : "";
  const shown = new Set([...text.matchAll(/[^\s"'()=/]{1,200}\.(?:png|jpe?g|gif|webp)/gi)].map(([name]) => name));
  const assets = withoutPage.filter((name) => name === PLACEHOLDER || shown.has(name));
  const images = listing.images.filter((name) => !assets.includes(name));
  const imageStems = new Set(images.map(stemOf));
  const truths: Truth[] = [...images, ...pages.filter((name) => !imageStems.has(stemOf(name)))]
    .map((name) => ({ id: stemOf(name), path: join(gtDir, name) }));
  const ignored = listing.others.filter((name) =>
    /^\.(heic|svg|pdf|psd)$/i.test(extname(name)) && !imageStems.has(stemOf(name)) && !text.includes(name)
  );
  const unusedImages: string[] = [];
  for (const id of listing.folders) {
    const inside = imagesIn(join(gtDir, id));
    const inFolder = inside.length > 0
      ? inside.map((path) => ({ id, path }))
      : withoutUsualImage(id, join(gtDir, id), unusedImages);
    truths.push(...inFolder);
    if (inFolder.length === 0 && /\d/.test(id) && !imageStems.has(id) && !pageStems.has(id)) ignored.push(`${id}/`);
  }
  const withBoth = [...pageStems].filter((stem) => imageStems.has(stem)).length +
    truths.filter(({ page }) => page).length;
  const expected = `an image, a page, or a folder with ${IMAGE_IN_FOLDER}`;
  const caveats = ignored.length > 0 ? [`Skipped ${listNames(ignored)}: a ground truth must be ${expected}`] : [];
  const notes = [
    ...withBoth > 0 ? [`Using the image of ${counted(withBoth, "ground truth")} with both an image and code`] : [],
    ...listNote(`Using the page where there is no ${IMAGE_IN_FOLDER}, and ignoring`, unusedImages, 5),
    ...listNote("Ignored images that the ground-truth pages display", assets),
  ];
  return { truths: checkAndSort(truths, gtDir, listing), caveats, notes };
}

function checkAndSort(truths: Truth[], gtDir: string, listing: Listing): Truth[] {
  if (truths.length === 0) {
    throw new ValidationError(
      `no ground truth in ${gtDir}: it holds ${describeListing(listing)}. Expected images or pages, ` +
        `folders such as image_0001/${IMAGE_IN_FOLDER}, or a table in parquet, JSONL or CSV`,
    );
  }
  for (const [id, [first, second]] of groupBy(truths, ({ id }) => id)) {
    if (second) throw new DuplicateIdError(id, first.path, second.path);
  }
  return truths.sort((a, b) => compareIds(a.id, b.id));
}

function imagesIn(folder: string): string[] {
  const usual = join(folder, IMAGE_IN_FOLDER);
  if (existsSync(usual)) return [usual];
  try {
    return listFolder(folder, "folder").images.filter((name) => /^image\.\w+$/i.test(name)).map((n) => join(folder, n));
  } catch {
    // Keep an unreadable folder as a sample, so that its error is reported under its id.
    return [usual];
  }
}

/**
 * Finds the ground truth in a folder without `image.png`. That is the only image that is neither an asset of the page
 * nor a prediction, or else the page. If the page is used, the remaining images are added to `unusedImages`.
 */
function withoutUsualImage(id: string, folder: string, unusedImages: string[]): Truth[] {
  const { images, others } = listFolder(folder, "folder");
  const pageNames = others.includes("index.html") ? ["index.html"] : others.filter(languageFromName);
  const pages = pageNames.map((name) => join(folder, name));
  const text = images.length > 0 ? pages.map(readOrEmpty).join() : "";
  const screenshots = images.filter((name) =>
    name !== PLACEHOLDER && !text.includes(name) && !/^(output|pred)/i.test(name)
  );
  if (screenshots.length === 1 && (pages.length > 0 || /^(screenshot|gt)\./i.test(screenshots[0]))) {
    return [{ id, path: join(folder, screenshots[0]), page: pages.length === 1 ? pages[0] : undefined }];
  }
  if (pages.length > 0) unusedImages.push(...screenshots.map((name) => `${id}/${name}`));
  return pages.map((path) => ({ id, path }));
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
