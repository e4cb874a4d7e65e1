import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { TESTDATA } from "../../testing/cli.ts";
import { encoded, noise, painted, testFile } from "../../testing/images.ts";
import { sha256 } from "../base/sha256.ts";
import { decodeImage, findDamage, ImageError } from "./decode.ts";

const FORMATS = JSON.parse(testFile("formats/expected.json").bytes.toString());

test.each(Object.keys(FORMATS))("%s decodes to the bytes that Pillow gives", async (name) => {
  const { width, height, data } = await decodeImage(testFile(`formats/${name}`));
  expect(FORMATS[name]).toMatchObject({ width, height, rgb_sha256: sha256(data) });
});

test("16-bit grey keeps its high byte, where the reference clips it to white", async () => {
  const grey = painted(4, 1, (x) => Array(3).fill([0x00ff, 0x01ff, 0x8080, 0xfeff][x]), Uint16Array);
  const file = await encoded(grey, (image) => image.toColourspace("grey16").png());
  expect([...(await decodeImage(file)).data].filter((_, i) => i % 3 === 0)).toEqual([0x00, 0x01, 0x80, 0xfe]);
});

test("transparency counts only where it hides a colour other than white", async () => {
  const over = async (colour) => await decodeImage(await encoded(painted(1, 1, () => colour)));
  expect(await over([255, 255, 255, 0])).toMatchObject({ transparent: false });
  expect(await over([9, 9, 9, 255])).toMatchObject({ transparent: false });
  expect(await over([9, 9, 9, 128])).toMatchObject({ transparent: true, data: Uint8Array.of(9, 9, 9) });
});

test("a file that is not a whole image is refused with the reason", async () => {
  const png = await encoded(noise(64, 64, 1));
  const jpeg = await encoded(noise(64, 64, 1), (image) => image.jpeg());
  const cases = [
    [new Uint8Array(0), "the file is empty"],
    [Buffer.from("<html>Rate limited</html>"), "not a PNG, JPEG"],
    [Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'), "not a PNG, JPEG"],
    [png.bytes.subarray(0, 4000), "damaged image"],
    [jpeg.bytes.subarray(0, 1500), "damaged image"],
  ];
  for (const [bytes, reason] of cases) {
    const error = await decodeImage({ name: "output.png", bytes }).catch((error) => error);
    expect(error).toMatchObject({ kind: "unreadable", message: expect.stringContaining(`output.png: ${reason}`) });
  }
});

test("an image over the pixel limit is refused by its header", async () => {
  const { bytes } = await encoded(noise(1, 1, 1));
  bytes.writeUInt32BE(30_000, 16);
  bytes.writeUInt32BE(20_000, 20);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  const error = await decodeImage({ name: "bomb.png", bytes }).catch((error) => error);
  expect(error).toMatchObject({ kind: "too_large", message: expect.stringContaining("30000x20000 is over the limit") });
});

test("an image over the width limit is refused", async () => {
  const error = await decodeImage(await encoded(noise(65_537, 1, 1))).catch((error) => error);
  expect(error).toMatchObject({ kind: "too_large", message: expect.stringContaining("65536 pixels a row") });
});

test.each(readdirSync(join(TESTDATA, "formats-refused")))(
  "%s is refused by name, unless it is decoded as viewed",
  async (name) => {
    const file = testFile(`formats-refused/${name}`);
    await expect(decodeImage(file)).rejects.toThrow(new RegExp(`${name}: .*as in Pillow: save it as PNG`));
    expect((await decodeImage(file, { asViewed: true })).data.length).toBeGreaterThan(0);
  },
);

test("a BMP with any bytes changed or cut off is decoded whole, or refused", async () => {
  const files = Object.keys(FORMATS).filter((name) => name.endsWith(".bmp")).map((name) =>
    testFile(`formats/${name}`).bytes
  );
  const edits = fc.array(fc.tuple(fc.nat(70), fc.nat(255)), { maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...files), edits, fc.nat(200), async (whole, edits, cut) => {
      const bytes = Uint8Array.from(whole.subarray(0, whole.length - cut));
      for (const [at, value] of edits) bytes[at] = value;
      const outcome = await decodeImage({ name: "a.bmp", bytes }).catch((error) => error);
      return outcome instanceof ImageError || outcome.data.length === 3 * outcome.width * outcome.height;
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each(["gray.png", "baseline.jpg", "lossy.webp", "transparent.gif", "plain.bmp"])(
  "damage at the end of %s is found",
  async (name) => {
    const { bytes } = testFile(`formats/${name}`);
    expect(await findDamage({ name, bytes })).toBeUndefined();
    expect(await findDamage({ name, bytes: bytes.subarray(0, -60) })).toStartWith(`${name}: damaged image`);
  },
);
