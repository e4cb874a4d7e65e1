// `make test-clip`: the scores that need CLIP's 605 MB, against those that OpenAI's code gave.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { uieval, WEIGHTS } from "./cli.ts";
import { RECORDED, recordedPages, sampleFile } from "./design2code.ts";

test("CLIP and clip are the reference's", async () => {
  const cwd = recordedPages();
  const flags = ["--metrics", "design2code,clip", "--profile", "reference", "--weights", WEIGHTS, "--offline"];
  expect(await uieval(["bench", "--gt_dir", "gt", "--pred_dir", "pred", ...flags], { cwd })).toMatchObject({ code: 0 });
  for (const { id, CLIP, clip } of RECORDED) {
    const { Design2Code, PerceptualScore } = sampleFile(cwd, id);
    expect(Math.abs(Design2Code.CLIP - CLIP)).toBeLessThanOrEqual(0.005);
    if (clip !== undefined) expect(Math.abs(PerceptualScore.clip - clip)).toBeLessThanOrEqual(0.001);
  }
  expect(readdirSync(join(cwd, "pred/same/evaluation/viz"))).toEqual(
    expect.arrayContaining(["clip.png", "CLIP-inpainted.png"]),
  );
}, 300_000);
