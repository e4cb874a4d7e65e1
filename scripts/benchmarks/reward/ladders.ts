// Ladders: for each design, copies that are damaged by degrees. A reward should keep them in order.
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";
import { groupBy } from "../../../lib/base/group-by.ts";
import type { Renderer } from "../../../lib/render/renderer.ts";
import { DAMAGES, withEdit } from "./damage.ts";
import type { Widget } from "./widgets.ts";

/** A line of `bench --pairs`. A rung has either a tier, or a chain and a step. */
export interface Rung {
  id: string;
  gt: string;
  pred: string;
  widget: string;
  kind: string;
  tier?: number;
  chain?: string;
  step?: number;
}

/** Writes the images and `pairs.jsonl`. A damage that changes nothing, as on a page without text, is left out. */
export async function writeLadders(
  dir: string,
  designs: (Widget & { folder?: string })[],
  renderer: Renderer,
): Promise<Rung[]> {
  const rungs: Rung[] = [];
  for (const [i, { name, html, folder }] of designs.entries()) {
    const draw = async (code: string) => {
      const rendering = await renderer.render({ code, folder, holds: "html" });
      if (rendering.error !== undefined) throw new Error(`${name}: ${rendering.error}`);
      return rendering;
    };
    await mkdir(join(dir, name), { recursive: true });
    const { png, width, height } = await draw(html);
    const gt = `${name}/identical.png`;
    for (const { edit, filter, ...rank } of DAMAGES) {
      const bytes = edit
        ? (await draw(withEdit(html, edit))).png
        : filter
        ? await (await filter(sharp(png).removeAlpha(), width, height)).png().toBuffer()
        : png;
      if (edit && Buffer.compare(bytes, png) === 0) continue;
      const pred = `${name}/${rank.kind}.png`;
      writeFileSync(join(dir, pred), bytes);
      rungs.push({ id: `${name}/${rank.kind}`, gt, pred, widget: name, ...rank });
    }
    const other = `${designs[(i + 1) % designs.length].name}/identical.png`;
    rungs.push({ id: `${name}/another-design`, gt, pred: other, widget: name, kind: "another-design", tier: 3 });
  }
  writeFileSync(join(dir, "pairs.jsonl"), rungs.map((rung) => `${JSON.stringify(rung)}\n`).join(""));
  return rungs;
}

/** Returns each comparison that a ladder requires: the rung that should be higher, the other, and whether it is. */
export function orderOf(rungs: Rung[], scoreOf: (id: string) => number) {
  type Order = { above: Rung; below: Rung; holds: boolean };
  const [tiers, steps]: Order[][] = [[], []];
  for (const ladder of groupBy(rungs, ({ widget }) => widget).values()) {
    for (const above of ladder) {
      for (const below of ladder) {
        const gap = scoreOf(above.id) - scoreOf(below.id);
        if (above.tier! < below.tier!) tiers.push({ above, below, holds: gap > 0 || gap === 0 && below.tier === 1 });
        const isNext = above.chain
          ? above.chain === below.chain && above.step! + 1 === below.step
          : above.tier === 0 && below.step === 1;
        if (isNext) steps.push({ above, below, holds: gap >= 0 });
      }
    }
  }
  return { tiers, steps };
}
