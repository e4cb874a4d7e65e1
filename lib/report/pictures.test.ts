import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import sharp from "sharp";
import { scratch, TESTDATA } from "../../testing/cli.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { times } from "../../testing/runs.ts";
import { seededRandom } from "../stats/math/random.ts";
import { linkTo } from "./picture-file.ts";
import { Pictures } from "./pictures.ts";

const bytesOf = ({ data }) => Buffer.from(data?.split(",")[1] ?? "", "base64");

test("pictures keep to their budget: whole where they fit, else reduced and linked, else only linked", async () => {
  const [dir, random] = [scratch(), seededRandom(1)];
  const noise = (await encoded(painted(200, 100, () => times(3, () => random() * 256)))).bytes;
  const small = readFileSync(join(TESTDATA, "parity/gt/gt_0030.png"));
  const pictures = new Pictures();
  pictures.show({ path: put(join(dir, "small.png"), small) }, "");
  for (let i = 0; i < 40; i++) {
    pictures.show({ path: put(join(dir, `a #${i}.png`), noise) }, "", { featured: i === 39 });
  }
  const encode = (options) => pictures.encode({ embed: 0.04, path: join(dir, "out/r.html"), ...options });
  const all = await encode();
  expect(all.reduce((sum, one) => sum + bytesOf(one).length, 0)).toBeWithin(15_000, 40_001);
  expect([all[1], all[39], all[40]]).toEqual([
    { data: expect.stringMatching(/^data:image\/webp/), size: [200, 100], link: "../a%20%230.png" },
    { link: "../a%20%2338.png" },
    expect.objectContaining({ size: [200, 100] }),
  ]);
  const [plain, featured] = await Promise.all([all[1], all[40]].map((one) => sharp(bytesOf(one)).metadata()));
  expect(featured.width).toBeGreaterThan(1.5 * plain.width);
  expect((await encode({ path: undefined }))[39]).toEqual({ absent: "Left out to keep this file small" });
  expect((await encode({ embed: 3 })).slice(0, 2).map(bytesOf)).toEqual([small, Buffer.from(noise)]);
});

test("what a browser can't show is converted, and what is no image says so", async () => {
  const pictures = new Pictures();
  const svg = put(join(scratch(), "a.png"), "not an image");
  for (const name of ["plain.tiff", "plain.bmp"]) pictures.show({ path: join(TESTDATA, "formats", name) }, "");
  for (const path of [svg, join(TESTDATA, "gone.png"), TESTDATA]) pictures.show({ path }, "");
  const all = await pictures.encode({ path: join(TESTDATA, "r.html") });
  expect(all.map(({ data, link, absent }) => [data?.slice(0, 15) ?? absent, link]))
    .toEqual([
      ...times(2, () => ["data:image/webp", undefined]),
      ...times(3, () => ["Image not available", undefined]),
    ]);
});

test("a link is relative, and can't be taken for an address", () => {
  expect(linkTo("/a/b/http:x?.png", "/a/b/r.html")).toBe("http%3Ax%3F.png");
  expect(linkTo("/data/x.png", "/tmp/r.html")).toBe("../data/x.png");
});
