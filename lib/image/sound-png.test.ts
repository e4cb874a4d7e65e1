import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { testFile } from "../../testing/images.ts";
import { decodeImage } from "./decode.ts";
import { isSoundPng } from "./sound-png.ts";

function chunk(type, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type, "latin1"), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** A PNG of 3x4 pixels. `edit` may change the bytes of each stage, and the later stages' checksums are still right. */
function png(edit = (_stage, bytes) => bytes) {
  const header = edit("header", Buffer.of(0, 0, 0, 3, 0, 0, 0, 4, 8, 2, 0, 0, 0));
  const rows = edit("rows", Buffer.from(Array.from({ length: 40 }, (_, i) => i % 10 === 0 ? i / 10 + 1 : 6 * i)));
  const stream = edit("stream", deflateSync(rows));
  const chunks = [
    chunk("IHDR", header),
    chunk("pHYs", edit("optional chunk", Buffer.alloc(9, 1))),
    chunk("IDAT", stream.subarray(0, 9)),
    chunk(edit("type", Buffer.from("IDAT")).toString("latin1"), stream.subarray(9)),
    chunk("IEND", Buffer.alloc(0)),
  ];
  return edit("file", Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...chunks]));
}

test("ordinary PNGs are sound", async () => {
  expect(await isSoundPng(png())).toBe(true);
  for (const name of ["parity/gt/gt_0001.png", "formats/alpha.png", "formats/gray.png", "formats/icc-profile.png"]) {
    expect(await isSoundPng(testFile(name).bytes), name).toBe(true);
  }
});

test("a PNG that is called sound always decodes, even if it was damaged before its checksums were made", async () => {
  const stages = fc.constantFrom("header", "rows", "stream", "optional chunk", "type", "file");
  const edits = fc.array(fc.tuple(fc.nat(200), fc.oneof(fc.nat(8), fc.nat(255))), { maxLength: 2 });
  const growth = fc.oneof(fc.constant(0), fc.integer({ min: -12, max: 12 }));
  const verdicts = new Set();
  await fc.assert(
    fc.asyncProperty(stages, edits, growth, async (damagedStage, edits, growth) => {
      const bytes = png((stage, whole) => {
        if (stage !== damagedStage) return whole;
        for (const [at, value] of edits) whole[at % whole.length] = value;
        return Buffer.concat([whole], Math.max(0, whole.length + growth));
      });
      const isSound = await isSoundPng(bytes);
      verdicts.add(isSound);
      if (isSound) await decodeImage({ name: "a.png", bytes });
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(verdicts.size).toBe(2);
});
