// Lines of `--pairs` as a training step has them: eight candidates for each ground truth.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { openRenderer } from "../../../lib/render/open.ts";
import { withEdit } from "../reward/damage.ts";
import { widget } from "../reward/widgets.ts";
import { copyDataset, emptyFolder } from "./dataset.ts";

const GROUP = 8;

/** Each ground truth of `testdata/speed` with its two predictions, each moved by 0 to 3 pixels. */
export async function imageCandidates(): Promise<{ gt: string; pred: string }[]> {
  const [sets, dir] = [
    ["pred", "pred2"].map((predictions) => copyDataset("speed", { predictions }).pairs),
    emptyFolder(),
  ];
  const lines = [];
  for (const [i, [gt]] of sets[0].entries()) {
    for (let k = 0; k < GROUP; k++) {
      const [source, pred, move] = [sharp(sets[k % 2][i][1]), join(dir, `${i}-${k}.png`), k >> 1];
      const { width, height } = await source.metadata();
      await source.extract({ left: 0, top: 0, width: width - move, height: height - move })
        .extend({ left: move, top: move, extendWith: "copy" }).toFile(pred);
      lines.push({ gt, pred });
    }
  }
  return lines;
}

/** Widgets of about that size, as HTML with ever more of the words wrong. */
export async function htmlCandidates(): Promise<{ gt: string; pred_code: string }[]> {
  const [renderer, dir] = [await openRenderer({ workers: 1 }), emptyFolder()];
  const lines = [];
  for (let seed = 0; seed < 8; seed++) {
    const [html, gt] = [`<style>.widget { zoom: 2.25 }</style>${widget(seed).html}`, join(dir, `${seed}.png`)];
    const rendering = await renderer.render({ code: html });
    if (rendering.error !== undefined) throw new Error(rendering.error);
    writeFileSync(gt, rendering.png);
    for (let k = 0; k < GROUP; k++) lines.push({ gt, pred_code: withEdit(html, ["rewrite", k / GROUP]) });
  }
  await renderer.close();
  return lines;
}
