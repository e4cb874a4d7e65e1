import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Font as Face, Glyph, Path } from "opentype.js";
import { lazy } from "../../base/lazy.ts";
import { shippedDir } from "../../packaging/shipped-dir.ts";
import type { Point } from "../raster.ts";
import type { Canvas, Colour } from "./canvas.ts";
import { type Coverage, rasteriseShape, type Shape } from "./coverage.ts";

const FILES = { regular: "DejaVuSans.ttf", bold: "DejaVuSans-Bold.ttf", mono: "DejaVuSansMono.ttf" };
/** The number of horizontal positions within a pixel at which a glyph can start. */
const PHASES = 4;
/** The height of DejaVu's capitals and digits, in ems. */
const CAP_HEIGHT = 0.73;
/** The number of line segments that approximate one curve. This is enough for text as large as a heading. */
const CURVE_STEPS = 6;
const ALIGN = { left: 0, centre: 0.5, right: 1 };

const faces = new Map<string, Face>();

/** Parses the bundled fonts, once. Await this before using a {@link Font}. Commands that draw nothing skip its cost. */
export const loadFonts: () => Promise<void> = lazy(async () => {
  const opentype = await import("opentype.js");
  // The bundler picks the package's ES module, which has no default export. Node picks its CommonJS build.
  const { parse } = opentype.default ?? opentype;
  for (const [name, file] of Object.entries(FILES)) {
    const bytes = new Uint8Array(readFileSync(join(shippedDir("fonts"), file)));
    faces.set(name, parse(bytes.buffer, { lowMemory: true }));
  }
});

/**
 * A bundled typeface at one size. Glyph outlines are rasterised here and cached, so text is never parsed as markup, and
 * the host's fonts and settings cannot change it.
 */
export class Font {
  readonly size: number;
  readonly #faceName: string;
  readonly #rasterised = new Map<number, Coverage>();

  constructor(face: keyof typeof FILES, size: number) {
    this.#faceName = face;
    this.size = size;
  }

  get capHeight(): number {
    return Math.round(this.size * CAP_HEIGHT);
  }

  width(text: string): number {
    return Math.ceil(this.#layOut(text).width);
  }

  /** Shortens the text with an ellipsis if it is wider than `width`. */
  fit(text: string, width: number): string {
    const { glyphs, width: fullWidth } = this.#layOut(text);
    if (fullWidth <= width) return text;
    const room = width - this.width("…");
    return `${[...text].slice(0, Math.max(0, glyphs.findLastIndex(({ x }) => x <= room))).join("")}…`;
  }

  /** Breaks the text at spaces into lines no wider than `width`. */
  wrap(text: string, width: number): string[] {
    const lines: string[] = [];
    for (const word of text.split(" ")) {
      if (lines.length > 0 && this.width(`${lines.at(-1)} ${word}`) <= width) lines[lines.length - 1] += ` ${word}`;
      else lines.push(this.fit(word, width));
    }
    return lines;
  }

  /** Draws one line of text, with its capitals centred vertically on `y`. */
  draw(canvas: Canvas, text: string, [x, y]: Point, colour: Colour, align: keyof typeof ALIGN = "left"): void {
    const { glyphs, width } = this.#layOut(text);
    const left = Math.round(x - width * ALIGN[align]);
    const baseline = Math.round(y + this.capHeight / 2);
    for (const { glyph, x } of glyphs) {
      const step = Math.round(x * PHASES);
      canvas.stamp(this.#rasterise(glyph, step % PHASES), [left + Math.floor(step / PHASES), baseline], colour);
    }
  }

  /** Positions the glyphs along a line, with pair kerning. A character that the font lacks becomes an empty box. */
  #layOut(text: string) {
    const face = faces.get(this.#faceName);
    if (!face) throw new TypeError("await loadFonts() before using a font");
    const glyphs = Array.from(text, (character) => ({ glyph: face.charToGlyph(character), x: 0 }));
    let width = 0;
    glyphs.forEach((placed, i) => {
      placed.x = width;
      const kerning = face.kerningPairs[`${placed.glyph.index},${glyphs[i + 1]?.glyph.index}`] ?? 0;
      width += (placed.glyph.advanceWidth! + kerning) / face.unitsPerEm * this.size;
    });
    return { glyphs, width };
  }

  #rasterise(glyph: Glyph, phase: number): Coverage {
    const key = glyph.index * PHASES + phase;
    if (!this.#rasterised.has(key)) {
      // Capitals are stretched to a whole number of pixels, so that their top edges are as sharp as the baseline.
      const scale = ([x, y]: Point): Point => [x * this.size + phase / PHASES, y * this.capHeight / CAP_HEIGHT];
      this.#rasterised.set(key, rasteriseShape(flatten(glyph.getPath(0, 0, 1)).map((polygon) => polygon.map(scale))));
    }
    return this.#rasterised.get(key)!;
  }
}

/** Converts a TrueType outline, which has only lines and quadratic curves, to polygons. */
function flatten({ commands }: Path): Shape {
  const polygons: Shape = [];
  for (const command of commands) {
    if (command.type === "M") polygons.push([[command.x, command.y]]);
    if (command.type === "L") polygons.at(-1)!.push([command.x, command.y]);
    if (command.type !== "Q") continue;
    const [startX, startY] = polygons.at(-1)!.at(-1)!;
    for (let step = 1; step <= CURVE_STEPS; step++) {
      const t = step / CURVE_STEPS;
      const blend = (start: number, control: number, end: number) =>
        (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t ** 2 * end;
      polygons.at(-1)!.push([blend(startX, command.x1, command.x), blend(startY, command.y1, command.y)]);
    }
  }
  return polygons;
}
