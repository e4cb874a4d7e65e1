import { expect, test } from "bun:test";
import { Canvas } from "./canvas.ts";
import { Font, loadFonts } from "./font.ts";

await loadFonts();

const font = new Font("regular", 20);

function inkOf(text, face = font) {
  const canvas = new Canvas({ width: 60, height: 40 });
  face.draw(canvas, text, [10, 20], 0xffffff);
  return canvas.data.join();
}

test.each(["regular", "bold", "mono"])(
  "the %s face has a distinct glyph for every character that OCR and the formulas use",
  (name) => {
    const face = new Font(name, 20);
    const ascii = Array.from({ length: 94 }, (_, i) => String.fromCharCode(33 + i));
    const characters = [...ascii, ..."€×−–·…°²Σμσ", " ", "\u{e000}"];
    expect(new Set(characters.map((character) => inkOf(character, face))).size).toBe(characters.length);
  },
);

test("a letter with an accent is made of its parts", () => {
  const lit = (text) => inkOf(text).split(",").map((colour) => colour !== "0");
  const [plain, accented] = [lit("e"), lit("é")];
  expect(plain.every((on, i) => !on || accented[i])).toBe(true);
  expect(accented).not.toEqual(plain);
});

test("widths match the font's metrics, with kerning", () => {
  const inUnits = new Font("regular", 2048);
  expect(inUnits.width("0")).toBe(1303);
  expect(inUnits.width("AV")).toBeLessThan(inUnits.width("A") + inUnits.width("V"));
});

test("text is cut short or wrapped only as far as it must be", () => {
  expect(font.fit("short", 200)).toBe("short");
  expect(font.fit("0123456789", font.width("0123…") + 1)).toBe("0123…");
  expect(font.wrap("one two three", font.width("one two"))).toEqual(["one two", "three"]);
});
