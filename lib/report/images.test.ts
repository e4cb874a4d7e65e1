import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import sharp from "sharp";
import { scratch, TESTDATA } from "../../testing/cli.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { times } from "../../testing/runs.ts";
import { sha256 } from "../base/sha256.ts";
import { seededRandom } from "../stats/math/random.ts";
import { linkTo } from "./image-file.ts";
import { Images } from "./images.ts";

const bytesOf = ({ data }) => Buffer.from(data?.split(",")[1] ?? "", "base64");

test("images stay within the budget: unchanged if they fit, else reduced and linked, else only linked", async () => {
  const [dir, random] = [scratch(), seededRandom(1)];
  const noise = (await encoded(painted(200, 100, () => times(3, () => random() * 256)))).bytes;
  const small = readFileSync(join(TESTDATA, "parity/gt/gt_0030.png"));
  const images = new Images();
  images.add({ path: put(join(dir, "small.png"), small) }, "");
  for (let i = 0; i < 40; i++) {
    images.add({ path: put(join(dir, `a #${i}.png`), noise) }, "", { isFeatured: i === 39 });
  }
  const encode = (options) => images.encode({ embed: 0.04, path: join(dir, "out/r.html"), ...options });
  const all = await encode();
  expect(all.reduce((sum, image) => sum + bytesOf(image).length, 0)).toBeWithin(15_000, 40_001);
  expect([all[1], all[39], all[40]]).toEqual([
    { data: expect.stringMatching(/^data:image\/webp/), size: [200, 100], link: "../a%20%230.png" },
    { link: "../a%20%2338.png" },
    expect.objectContaining({ size: [200, 100] }),
  ]);
  const [plain, featured] = await Promise.all([all[1], all[40]].map((image) => sharp(bytesOf(image)).metadata()));
  expect(featured.width).toBeGreaterThan(1.5 * plain.width);
  expect((await encode({ path: undefined }))[39]).toEqual({ absent: "Left out to keep this file small" });
  expect((await encode({ embed: 3 })).slice(0, 2).map(bytesOf)).toEqual([small, Buffer.from(noise)]);
});

test("formats that browsers lack are converted, and a file that is not an image gets a reason", async () => {
  const images = new Images();
  const svg = put(join(scratch(), "a.png"), "not an image");
  for (const name of ["plain.tiff", "plain.bmp"]) images.add({ path: join(TESTDATA, "formats", name) }, "");
  for (const path of [svg, join(TESTDATA, "gone.png"), TESTDATA]) images.add({ path }, "");
  const all = await images.encode({ path: join(TESTDATA, "r.html") });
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

test("the budget that reduced images leave unused goes to the metrics' pictures, lowest rank first", async () => {
  const dir = scratch();
  const random = seededRandom(1);
  const noise = (await encoded(painted(100, 50, () => times(3, () => random() * 256)))).bytes;
  // A large file of a plain image, whose reduced copy is tiny.
  const plain = Buffer.concat([(await encoded(painted(100, 50, () => [9, 9, 9]))).bytes, Buffer.alloc(500_000)]);
  const images = new Images();
  images.add({ path: put(join(dir, "plain.png"), plain) }, "");
  const indexes = times(12, (i) => images.addPicture(put(join(dir, `${i}.png`), noise), 12 - i));
  const all = await images.encode({ embed: 10.5 * noise.length / 1e6, path: join(dir, "r.html") });
  expect(indexes.map((index) => "data" in all[index])).toEqual(times(12, (i) => i >= 2));
});

test("files that are shared under one name are one image, which comes from the first that is intact", async () => {
  const dir = scratch();
  const bytes = readFileSync(join(TESTDATA, "parity/gt/gt_0030.png"));
  const images = new Images();
  for (const path of [put(join(dir, "a.png"), "replaced"), put(join(dir, "b.png"), bytes)]) {
    images.add({ path, sha256: sha256(bytes) }, "", { sharedAs: "ground truth 1" });
  }
  expect((await images.encode({})).map(bytesOf)).toEqual([bytes]);
});
