// Code earns nothing for what it shows as a picture. The browser says where the pictures are; and as a net for the ways
// that it can't tell of, words that outlast the hiding of the page's text are pictures too.
import type { Raster, Rect } from "../../image/raster.ts";
import type { Region } from "../../render/artwork.ts";
import { type Judged, scaled, weighed } from "./compare.ts";
import { type Edges, findEdges, inkIn, inside } from "./edges.ts";
import { type Detail, type Elements, heightOf, widthOf } from "./elements.ts";
import { credit } from "./match.ts";
import { shapeOf, textureOf } from "./shape.ts";

/** A side that was code. */
export interface Coded {
  regions: Region[];
  /** Its picture, with the text hidden. */
  withoutText: Raster;
}

/** An icon's longer side, as a share of the image's shorter one; and its proportions. */
const ICON = { side: 0.55, aspect: 2 };
/** Past these, the icons are a picture in slices. */
const ICONS = { area: 0.2, credit: 0.5, few: 3 };
/** A page whose words are nearly all painted has traced them. */
const TRACED = { words: 3, share: 0.8 };

const areaOf = (rect: Rect) => Math.max(0, widthOf(rect)) * Math.max(0, heightOf(rect));

/** The prediction may have pictures wherever a ground truth that is code has them. */
export function picturedAmong(wanted: Judged[], pred: [Elements, Coded], [gt, truth]: [Elements, Coded?]): Set<Judged> {
  const [own, theirs] = [picturesOf(...pred), truth && picturesOf(gt, truth)];
  const open = wanted.filter(({ box, isLine }) => !theirs?.isPictured(box, isLine, theirs.regions));
  const within = (regions: Region[]) => open.filter(({ at, isLine }) => own.isPictured(at, isLine, regions));
  const { width, height } = pred[0].edges;
  const icons = own.regions.filter((region) => {
    const [short, long] = [widthOf(region), heightOf(region)].sort((a, b) => a - b);
    return region.kind === "picture" && long <= ICON.side * Math.min(width, height) && long <= ICON.aspect * short;
  });
  const [all, rest] = [within(own.regions), within(own.regions.filter((region) => !icons.includes(region)))];
  const areIcons = icons.reduce((sum, icon) => sum + areaOf(icon), 0) <= ICONS.area * width * height &&
    (icons.length <= ICONS.few ||
      weighed(all, credit) - weighed(rest, credit) <= ICONS.credit * weighed(wanted, credit));
  // A word that is wrong earns something for being a word, which a scribble in its place is not.
  const words = new Set<Rect>(gt.details.filter((detail) => looksLikeText(gt.edges, detail)));
  const scribbled = open.filter(({ box, at, shape }) => words.has(box) && shape < 0.5 && own.isPainted(at));
  return new Set([...areIcons ? rest : all, ...scribbled]);
}

function picturesOf({ edges, details }: Elements, coded: Coded) {
  const factor = edges.width / coded.withoutText.width;
  const bare = findEdges(scaled(coded.withoutText, factor), 1);
  const isText = (box: Rect) => inkIn(bare, inside(bare, box)).amount < inkIn(edges, box).amount / 2;
  const regions = coded.regions.map(({ kind, left, top, right, bottom }) => ({
    kind,
    left: left * factor,
    top: top * factor,
    right: right * factor,
    bottom: bottom * factor,
  }));
  const liesIn = (box: Rect, { left, top, right, bottom }: Rect) =>
    areaOf({
      left: Math.max(box.left, left - 1),
      top: Math.max(box.top, top - 1),
      right: Math.min(box.right, right + 1),
      bottom: Math.min(box.bottom, bottom + 1),
    }) > areaOf(box) / 3;

  const words = details.filter((detail) => looksLikeText(edges, detail));
  const isPainted = (box: Rect) =>
    !isText(box) && !regions.some((region) => region.kind === "lettering" && liesIn(box, region));
  const painted = words.filter(isPainted);
  const weightOf = (list: Detail[]) => list.reduce((sum, { weight }) => sum + weight, 0);
  if (painted.length >= TRACED.words && weightOf(painted) > TRACED.share * weightOf(words)) {
    regions.push({ kind: "picture", left: 0, top: 0, right: edges.width, bottom: edges.height });
  }
  return {
    regions,
    isPainted,
    /** Real text may stand on a picture. */
    isPictured(box: Rect, isLine: boolean, among: Region[]): boolean {
      const kinds = among.flatMap((region) => liesIn(box, region) ? region.kind : []);
      return kinds.includes("glyphs") || kinds.includes("picture") && (isLine || !isText(box));
    },
  };
}

/** Wide, busy, and with strokes in every direction, as a row of bars or of boxes is not. */
function looksLikeText(edges: Edges, detail: Detail): boolean {
  const { ink, isPatch } = detail;
  const [across, falling, down, rising] = textureOf(shapeOf(edges, detail, ink, { columns: 2, rows: 2 }));
  return !isPatch && heightOf(detail) >= 7 && widthOf(detail) >= 1.5 * heightOf(detail) &&
    ink.amount / ink.contrast > 5 * widthOf(detail) && Math.min(across, down, falling + rising) > 0.12;
}
