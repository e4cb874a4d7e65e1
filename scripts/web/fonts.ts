import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { facesOf, FONTS } from "../../lib/render/shipped-fonts.ts";

/** The fonts tried, in order, for characters that a page's fonts lack. DejaVu supplies symbols and Hebrew. */
const FALLBACKS = [
  "Arimo",
  "Noto Sans Arabic",
  "Noto Sans Devanagari",
  "Noto Sans Thai",
  "DejaVu Sans",
  "Noto Sans SC",
  "Noto Sans KR",
  "Noto Color Emoji",
];

/** Returns the font files, and the Fontconfig file that hides all other fonts. */
export function fontFiles(): Record<string, string | Uint8Array> {
  const faces = FONTS.flatMap((font) =>
    facesOf(font).map(({ weight, isItalic, file }) => {
      const root = `node_modules/@expo-google-fonts/${font.family.toLowerCase().replaceAll(" ", "-")}`;
      const style = readdirSync(root).find((name) =>
        name.startsWith(`${weight}`) && name.endsWith("_Italic") === isItalic
      )!;
      const source = readdirSync(join(root, style)).find((name) => name.endsWith(".ttf"))!;
      return [`fonts/${file}`, withoutSvg(readFileSync(join(root, style, source)))];
    })
  );
  return {
    ...Object.fromEntries(faces),
    "fonts/DejaVuSans.ttf": readFileSync("node_modules/dejavu-fonts-ttf/ttf/DejaVuSans.ttf"),
    "fonts/fonts.conf": fontconfig(),
  };
}

function fontconfig(): string {
  const setting = (name: string, value: string) => `<edit name="${name}" mode="assign">${value}</edit>`;
  const aliases = FONTS.flatMap(({ family, replaces: standsFor = [] }) =>
    standsFor.map((name) =>
      `<match><test name="family" qual="any"><string>${name}</string></test>` +
      `<edit name="family" mode="assign" binding="strong"><string>${family}</string></edit></match>`
    )
  );
  return `<?xml version="1.0"?>
<fontconfig>
<dir prefix="relative">.</dir>
<cachedir prefix="xdg">fontconfig</cachedir>
${aliases.join("\n")}
<match><edit name="family" mode="append_last">${
    FALLBACKS.map((name) => `<string>${name}</string>`).join("")
  }</edit></match>
<match target="font">${setting("antialias", "<bool>true</bool>")}${setting("hinting", "<bool>false</bool>")}${
    setting("rgba", "<const>none</const>")
  }</match>
</fontconfig>
`;
}

/** Removes a font's SVG table, which Chromium does not read. It is four fifths of the emoji font. */
function withoutSvg(font: Buffer): Buffer {
  const entries = Array.from(
    { length: font.readUInt16BE(4) },
    (_, i) => Buffer.from(font.subarray(12 + 16 * i, 28 + 16 * i)),
  );
  const kept = entries.filter((entry) => entry.toString("latin1", 0, 4) !== "SVG ");
  if (kept.length === entries.length) return font;
  const header = Buffer.from(font.subarray(0, 12));
  const levels = Math.floor(Math.log2(kept.length));
  [kept.length, 16 * 2 ** levels, levels, 16 * (kept.length - 2 ** levels)].forEach((value, i) =>
    header.writeUInt16BE(value, 4 + 2 * i)
  );
  let offset = 12 + 16 * kept.length;
  const tables = kept.map((entry) => {
    const [start, length] = [entry.readUInt32BE(8), entry.readUInt32BE(12)];
    const table = Buffer.concat([font.subarray(start, start + length)], Math.ceil(length / 4) * 4);
    entry.writeUInt32BE(offset, 8);
    offset += table.length;
    return table;
  });
  return Buffer.concat([header, ...kept, ...tables]);
}
