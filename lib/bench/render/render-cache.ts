// Saves renders for later runs, each as a `.json` file with a `.png` beside it.
import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { writeAtomic } from "../../base/files.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { sha256 } from "../../base/sha256.ts";
import { VERSION } from "../../base/version.ts";
import { type Failure, isFailure, PAGE_BUGS, type View } from "../../metrics/design2code/page.ts";
import type { PageRendering } from "../../metrics/design2code/render-page.ts";
import { REGION_KINDS } from "../../render/artwork.ts";
import { ERROR_CODES } from "../../render/errors.ts";

const number = z.number();
const base64 = z.string().transform((text): Uint8Array => Buffer.from(text, "base64"));
const blocks = z.array(
  z.object({
    text: z.string(),
    box: z.tuple([number, number, number, number]),
    colour: z.tuple([number, number, number]),
  }),
);

/** In the JSON file, `png` is empty if it equals the `.png` file. */
const view = z.object({ png: base64, blocks }).or(z.object({ error: z.string(), error_code: z.enum(ERROR_CODES) }));

const cachedRender = z.object({
  /** The hash of the code and of all the settings. */
  key: z.string(),
  /** The hash of the image, or null if rendering failed. */
  sha256: z.string().nullable(),
  error: z.string().optional(),
  error_code: z.enum(ERROR_CODES).optional(),
  /** Whether the image shows the whole page. */
  is_page: z.boolean().optional(),
  /** The time limit, in seconds, if the render may have failed because of it. */
  timeout: number.optional(),
  warnings: z.array(z.string()),
  console: z.array(z.string()),
  unsupported: z.array(z.string()).default([]),
  files: z.record(z.string(), z.string().nullable()),
  /** The page as Design2Code's metrics read it, and the version of uieval that extracted it. */
  page: z.object({ seen: view, reference: view, bugs: z.array(z.enum(PAGE_BUGS)) }).optional(),
  page_version: z.string().optional(),
  /** The page's image regions and a render without text, for the reward. */
  artwork: z.object({
    regions: z.array(
      z.object({ kind: z.enum(REGION_KINDS), left: number, top: number, right: number, bottom: number }),
    ),
    withoutText: base64,
  }).optional(),
});

export type CachedRender = z.infer<typeof cachedRender> & { png?: Uint8Array };

/** @param timeout the render's time limit, in seconds */
export function toCachedRender(
  key: string,
  rendering: PageRendering,
  timeout: number,
  hasViews: boolean,
): CachedRender {
  const { warnings, console, unsupported, files, page } = rendering;
  const common = { key, warnings, console, unsupported, files, page, page_version: hasViews ? VERSION : undefined };
  if (rendering.error !== undefined) {
    const { error, error_code } = rendering;
    return { ...common, sha256: null, error, error_code, timeout: error_code === "timeout" ? timeout : undefined };
  }
  const { png, artwork, isPage: is_page } = rendering;
  // `unloaded` means that a render imitating Design2Code's script failed, perhaps by timing out.
  const limit = page?.bugs.includes("unloaded") && { timeout };
  return { ...common, sha256: sha256(png), png, is_page, artwork, ...limit };
}

/** Reads the render at `base`, a path without extension. Returns undefined if it is missing or damaged. */
export async function readCachedRender(base: string): Promise<CachedRender | undefined> {
  const item = parseJsonItem(base, await readFile(`${base}.json`, "utf8").catch(() => ""), cachedRender);
  if (item.error !== undefined) return;
  const { page, sha256: hash } = item.value;
  if (hash === null) return item.value;
  const png = await readFile(`${base}.png`).catch(() => undefined);
  if (!png || sha256(png) !== hash) return;
  for (const view of page ? [page.seen, page.reference] : []) if (!isFailure(view) && !view.png.length) view.png = png;
  return { ...item.value, png };
}

export async function writeCachedRender(base: string, { png, artwork, page, ...about }: CachedRender): Promise<void> {
  if (png) await writeAtomic(`${base}.png`, png);
  const asText = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");
  const packed = (view: View | Failure) =>
    isFailure(view) ? view : { ...view, png: png && Buffer.compare(view.png, png) === 0 ? "" : asText(view.png) };
  const json = JSON.stringify({
    ...about,
    page: page && { ...page, seen: packed(page.seen), reference: packed(page.reference) },
    artwork: artwork && { ...artwork, withoutText: asText(artwork.withoutText) },
  });
  await writeAtomic(`${base}.json`, json + "\n");
}
