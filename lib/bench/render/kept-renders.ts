// A render as it is kept for the next run: a `.json`, with its `.png` beside it.
import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { writeAtomic } from "../../base/files.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { sha256 } from "../../base/sha256.ts";
import { NOTE_CODES } from "../../metrics/metric.ts";
import { ERROR_CODES } from "../../render/errors.ts";
import type { PageRendering } from "./pages.ts";
import { REGION_KINDS } from "../../render/artwork.ts";

const n = z.number();

const keptRender = z.object({
  /** The hash of the code and of all the settings. */
  key: z.string(),
  /** Of the picture; null if there is none. */
  sha256: z.string().nullable(),
  error: z.string().optional(),
  error_code: z.enum(ERROR_CODES).optional(),
  /** The limit that a timeout passed. */
  timeout: z.number().optional(),
  warnings: z.array(z.string()),
  console: z.array(z.string()),
  unsupported: z.array(z.string()).default([]),
  files: z.record(z.string(), z.string().nullable()),
  /** For the metrics that read pages. */
  blocks: z.array(z.object({ text: z.string(), box: z.tuple([n, n, n, n]), colour: z.tuple([n, n, n]) })).optional(),
  notes: z.array(z.enum(NOTE_CODES)).optional(),
  /** For the reward. */
  artwork: z.object({
    regions: z.array(z.object({ kind: z.enum(REGION_KINDS), left: n, top: n, right: n, bottom: n })),
    withoutText: z.string().transform((text): Uint8Array => Buffer.from(text, "base64")),
  }).optional(),
});

export type Kept = z.infer<typeof keptRender> & { png?: Uint8Array };

/** @param timeout the seconds that it had */
export function toKeep(key: string, rendering: PageRendering, timeout: number): Kept {
  const { warnings, console, unsupported, files, blocks, notes } = rendering;
  if (rendering.error === undefined) {
    const { png, artwork } = rendering;
    return { key, sha256: sha256(png), png, warnings, console, unsupported, files, blocks, notes, artwork };
  }
  const { error, error_code } = rendering;
  return {
    key,
    sha256: null,
    error,
    error_code,
    timeout: error_code === "timeout" ? timeout : undefined,
    warnings,
    console,
    unsupported,
    files,
  };
}

/** Undefined unless it is there, and whole. `base` is its path less the extension. */
export async function readKept(base: string): Promise<Kept | undefined> {
  const item = parseJsonItem(base, await readFile(`${base}.json`, "utf8").catch(() => ""), keptRender);
  if (item.error !== undefined) return;
  if (item.value.sha256 === null) return item.value;
  const png = await readFile(`${base}.png`).catch(() => undefined);
  return png && sha256(png) === item.value.sha256 ? { ...item.value, png } : undefined;
}

export async function writeKept(base: string, { png, artwork, ...about }: Kept): Promise<void> {
  if (png) await writeAtomic(`${base}.png`, png);
  await writeAtomic(
    `${base}.json`,
    JSON.stringify({
      ...about,
      artwork: artwork && { ...artwork, withoutText: Buffer.from(artwork.withoutText).toString("base64") },
    }) + "\n",
  );
}
