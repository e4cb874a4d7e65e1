// A render as it is kept for the next run: a `.json`, with its `.png` beside it.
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

const n = z.number();
const base64 = z.string().transform((text): Uint8Array => Buffer.from(text, "base64"));
const blocks = z.array(z.object({ text: z.string(), box: z.tuple([n, n, n, n]), colour: z.tuple([n, n, n]) }));

/** In the file, `png` is empty if it is the picture beside the file. */
const view = z.object({ png: base64, blocks }).or(z.object({ error: z.string(), error_code: z.enum(ERROR_CODES) }));

const keptRender = z.object({
  /** The hash of the code and of all the settings. */
  key: z.string(),
  /** Of the picture; null if there is none. */
  sha256: z.string().nullable(),
  error: z.string().optional(),
  error_code: z.enum(ERROR_CODES).optional(),
  /** Whether the picture is of the whole page. */
  is_page: z.boolean().optional(),
  /** The limit that a timeout passed. */
  timeout: n.optional(),
  warnings: z.array(z.string()),
  console: z.array(z.string()),
  unsupported: z.array(z.string()).default([]),
  files: z.record(z.string(), z.string().nullable()),
  /** For the metrics that read pages, with the version of uieval that looked for it. */
  page: z.object({ seen: view, reference: view, bugs: z.array(z.enum(PAGE_BUGS)) }).optional(),
  page_version: z.string().optional(),
  /** For the reward. */
  artwork: z.object({
    regions: z.array(z.object({ kind: z.enum(REGION_KINDS), left: n, top: n, right: n, bottom: n })),
    withoutText: base64,
  }).optional(),
});

export type Kept = z.infer<typeof keptRender> & { png?: Uint8Array };

/** @param timeout the seconds that it had */
export function toKeep(key: string, rendering: PageRendering, timeout: number, hasViews: boolean): Kept {
  const { warnings, console, unsupported, files, page } = rendering;
  const common = { key, warnings, console, unsupported, files, page, page_version: hasViews ? VERSION : undefined };
  if (rendering.error !== undefined) {
    const { error, error_code } = rendering;
    return { ...common, sha256: null, error, error_code, timeout: error_code === "timeout" ? timeout : undefined };
  }
  const { png, artwork, isPage: is_page } = rendering;
  // One of the reference's own renders failed, perhaps for want of time.
  const limit = page?.bugs.includes("unloaded") && { timeout };
  return { ...common, sha256: sha256(png), png, is_page, artwork, ...limit };
}

/** Undefined unless it is there, and whole. `base` is its path less the extension. */
export async function readKept(base: string): Promise<Kept | undefined> {
  const item = parseJsonItem(base, await readFile(`${base}.json`, "utf8").catch(() => ""), keptRender);
  if (item.error !== undefined) return;
  const { page, sha256: hash } = item.value;
  if (hash === null) return item.value;
  const png = await readFile(`${base}.png`).catch(() => undefined);
  if (!png || sha256(png) !== hash) return;
  for (const view of page ? [page.seen, page.reference] : []) if (!isFailure(view) && !view.png.length) view.png = png;
  return { ...item.value, png };
}

export async function writeKept(base: string, { png, artwork, page, ...about }: Kept): Promise<void> {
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
