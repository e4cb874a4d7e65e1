/// <reference lib="dom" />
// Tracks two kinds of painting that a page's markup does not reveal: canvas drawing and embedded fonts.
import { after } from "./settle.ts";
import type { Painting } from "./protocol.ts";

/** A chart draws fewer shapes per frame than this, and a copy of a screenshot draws more. */
const MAX_STROKES = 2500;
/** A rectangle that is one or two pixels thick counts as this many shapes. */
const THIN_BOX_COST = 8;
const STROKES = [
  "rect",
  "fillRect",
  "strokeRect",
  "roundRect",
  "lineTo",
  "arc",
  "arcTo",
  "ellipse",
  "bezierCurveTo",
  "quadraticCurveTo",
  "fillText",
  "strokeText",
];

const strokes = new Map<CanvasRenderingContext2D | Path2D, number>();
let [copiesPixels, writesText, hasOwnFont] = [false, false, false];

export function watchPainting(): void {
  const contextPrototype = CanvasRenderingContext2D.prototype;
  const add = (to: CanvasRenderingContext2D | Path2D, count: number) => strokes.set(to, (strokes.get(to) ?? 0) + count);
  for (const name of STROKES) {
    const count = (to: CanvasRenderingContext2D | Path2D, _: unknown, ...[, , width, height]: unknown[]) =>
      add(
        to,
        /rect/i.test(name) && Math.min(Math.abs(Number(width)), Math.abs(Number(height))) <= 2 ? THIN_BOX_COST : 1,
      );
    for (const owner of [contextPrototype, Path2D.prototype]) if (name in owner) after(owner, name, count);
  }
  for (const name of ["fill", "stroke"]) {
    after(
      contextPrototype,
      name,
      (context: CanvasRenderingContext2D, _, path) => path instanceof Path2D && add(context, strokes.get(path) ?? 0),
    );
  }
  globalThis.Path2D = class extends Path2D {
    constructor(path?: Path2D | string) {
      super(path);
      add(this, typeof path === "string" ? path.length / 8 : strokes.get(path!) ?? 0);
    }
  };
  after(contextPrototype, "clearRect", (context: CanvasRenderingContext2D, _, ...[, , width, height]) => {
    // An animation clears the canvas before each frame, so restart the count.
    const { a, d } = context.getTransform();
    if (Number(width) * a * Number(height) * d >= 0.9 * context.canvas.width * context.canvas.height) {
      strokes.delete(context);
    } else add(context, THIN_BOX_COST);
  });
  for (const name of ["drawImage", "putImageData", "createPattern"]) {
    after(contextPrototype, name, () => copiesPixels = true);
  }
  after(contextPrototype, "fillText", () => writesText = true);
  after(HTMLCanvasElement.prototype, "transferControlToOffscreen", () => copiesPixels = true);
  after(HTMLCanvasElement.prototype, "getContext", (_, __, kind) => copiesPixels ||= kind !== "2d");

  globalThis.FontFace = class extends FontFace {
    constructor(...args: ConstructorParameters<typeof FontFace>) {
      super(...args);
      hasOwnFont ||= typeof args[1] !== "string";
    }
  };
  // The page's report-only security policy fires for any font that does not come from an https URL.
  addEventListener("securitypolicyviolation", ({ disposition }) => hasOwnFont ||= disposition === "report", true);
}

export function painting(): Painting {
  const isCrowded = [...strokes].some(([where, count]) => !(where instanceof Path2D) && count > MAX_STROKES);
  const loaded = hasOwnFont ? [...document.fonts].filter(({ status }) => status === "loaded") : [];
  return {
    copiesPixels: copiesPixels || isCrowded,
    writesText,
    ownFonts: loaded.map(({ family }) => family.replaceAll('"', "")).slice(0, 60),
  };
}
