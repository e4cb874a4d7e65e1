// Each step against values that were recorded from the Python libraries and the reference.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { TESTDATA } from "../../../testing/cli.ts";
import { sha256 } from "../../base/sha256.ts";
import { inpaint } from "../../image/inpaint.ts";
import { rectAt } from "../../image/paint/canvas.ts";
import { resizeLanczos } from "../../image/resize-bytes.ts";
import { openClip } from "../../nets/models/clip.ts";
import { sessionsOn } from "../../nets/onnx/session.ts";
import { clipCrop, clipInput } from "../clip.ts";
import { Assignment } from "./assignment.ts";
import { colourDifference } from "./colour-difference.ts";
import { parse, serialise } from "./markup.ts";
import { matchBlocks } from "./match.ts";
import { MAX_UNTAGGED, prepare } from "./prepare.ts";
import { recolour } from "./recolour.ts";
import { Similarity } from "./similarity.ts";

const RECORDED = JSON.parse(readFileSync(join(TESTDATA, "design2code/kernels.json"), "utf8"));
const hash = (data) => sha256(data).slice(0, 16);
const blocks = (texts) => texts.map((text) => ({ text, box: [0, 0, 1, 1], colour: [0, 0, 0] }));
const texts = (list) => list.map(({ text }) => text);
const sum = (values) => values.reduce((a, b) => a + b, 0);

function picture(width, height) {
  const data = new Uint8Array(width * height * 3).map((_, i) => {
    const [c, x, y] = [i % 3, Math.floor(i / 3) % width, Math.floor(i / 3 / width)];
    return x * x * (c + 1) + y * 7 * c + (Math.floor(x / 9) + Math.floor(y / 5)) % 2 * 90;
  });
  return { width, height, data };
}

test("similarity is difflib's", () => {
  const similarity = new Similarity();
  const ratio = (a, b) => similarity.against(b).ratio(a);
  expect(RECORDED.ratios.map(([a, b]) => [a, b, ratio(similarity.encode(a), similarity.encode(b))])).toEqual(
    RECORDED.ratios,
  );
});

test("ties in an assignment are broken as in SciPy", () => {
  const solve = (rows) =>
    [...new Assignment(rows.map((row) => Float64Array.from(row)), rows[0].length).columnOf].slice(0, rows.length);
  expect(RECORDED.assignments.map(([rows]) => [rows, solve(rows)])).toEqual(RECORDED.assignments);
});

test("an assignment that is updated for a merge costs what a new one does", () => {
  const cost = fc.integer({ min: -8, max: 0 });
  const matrix = fc.tuple(fc.integer({ min: 2, max: 7 }), fc.nat(4)).chain(([n, more]) =>
    fc.array(fc.array(cost, { minLength: n + more, maxLength: n + more }), { minLength: n + 1, maxLength: n + 1 })
  );
  const least = (rows) => {
    const padded = rows.map((row) => Float64Array.from([...row, 0]));
    const { columnOf } = new Assignment(padded, padded[0].length);
    return sum(padded.map((row, i) => row[columnOf[i]]));
  };
  fc.assert(
    fc.property(matrix, ([line, ...rows]) => {
      const solved = new Assignment(rows.map((row) => Float64Array.from(row)), line.length).squared();
      for (let i = 0; i + 1 < rows.length; i++) {
        expect(sum(solved.withRowsMerged(i, Float64Array.from(line)))).toBe(least(rows.toSpliced(i, 2, line)));
      }
      for (let j = 0; j + 1 < line.length; j++) {
        const column = Float64Array.from(line.slice(0, rows.length));
        expect(sum(solved.withColumnsMerged(j, column))).toBe(
          least(rows.map((row, i) => row.toSpliced(j, 2, line[i]))),
        );
      }
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("blocks are merged and paired as the reference does", () => {
  const found = RECORDED.matchings.map(([a, b]) => {
    const { pred, gt, pairs } = matchBlocks(blocks(a), blocks(b));
    return [a, b, texts(pred), texts(gt), pairs.map((pair) => [pred.indexOf(pair.pred), gt.indexOf(pair.gt)])];
  });
  expect(found).toEqual(RECORDED.matchings);
});

test("the incremental method for long pages finds the same merges, on either side", () => {
  const words = Array.from({ length: 60 }, (_, i) => sha256(`${i}`).slice(0, 9 + i % 7));
  const joined = (from) =>
    words.flatMap((word, i) => i % 10 === from ? `${word} ${words[i + 1]}` : i % 10 === from + 1 ? [] : word);
  for (const [a, b] of [[joined(0), joined(5)], [joined(0).slice(20), words], [words, joined(3).slice(0, 30)]]) {
    const updated = matchBlocks(blocks(a), blocks(b), 0);
    expect(updated).toEqual(matchBlocks(blocks(a), blocks(b)));
    expect(updated.pairs.filter(({ similarity }) => similarity === 1)).toHaveLength(
      Math.min(updated.pred.length, updated.gt.length),
    );
  }
});

test("markup is read and written as Beautiful Soup does", () => {
  expect(
    RECORDED.markup.map(([html]) => [html, serialise(parse(html))]).filter(([, out], i) =>
      out !== RECORDED.markup[i][1]
    ),
  ).toEqual([]);
});

test("a prediction is cut where the reference cuts it", async () => {
  for (const [start, row, times, expected] of RECORDED.cuts) {
    expect(hash((await prepare(`<html><b>${start}</b>${row.repeat(times)}`)).html)).toBe(expected);
  }
});

test("pages past a limit are refused", async () => {
  await expect(prepare("x".repeat(MAX_UNTAGGED + 1))).rejects.toThrow("characters outside its tags");
  expect(() => parse("<div>".repeat(3000))).toThrow("nested");
  expect(recolour(`<body>${"<p>a</p>".repeat(4096)}`).texts.at(-1)).toEqual(["a", [10, 10, 10]]);
  expect(() => recolour("<p>a</p>".repeat(4097))).toThrow("over 4096 text elements");
});

test("colour differences are colormath's", () => {
  for (const [a, b, expected] of RECORDED.colours) expect(colourDifference(a, b)).toBeCloseTo(expected, 6);
});

test("inpainting is OpenCV's, and resizing Pillow's", () => {
  const boxes = [rectAt(0, 0, 14, 6), rectAt(20, 15, 25, 13), rectAt(40, 24, 10, 9), rectAt(52, 35, 20, 20)];
  expect(hash(inpaint(picture(60, 40), boxes).data)).toBe(RECORDED.inpainted);
  for (const [width, height, expected] of RECORDED.lanczos) {
    const side = Math.min(width, height);
    expect(hash(resizeLanczos(picture(width, height), { width: side, height: side }).data)).toBe(expected);
  }
  expect(RECORDED.crops.map(([width, height]) => [width, height, hash(clipCrop(picture(width, height)).data)])).toEqual(
    RECORDED.crops,
  );
});

test("a small CLIP image encoder, with made-up weights, gives what OpenAI's code gives", async () => {
  const { shapes, embedding } = RECORDED.seeded;
  const tensors = new Map(
    Object.entries(shapes).map(([name, shape], k) => {
      const offset = /ln_\w+\.weight/.test(name) ? 1 : 0;
      const data = new Float32Array(shape.reduce((a, b) => a * b)).map((_, i) =>
        ((i * i + k * 31) % 2003 / 2003 - 0.5) * 0.2 + offset
      );
      return [`visual.${name}`, { shape, data }];
    }),
  );
  const embed = await openClip(tensors, sessionsOn({ kind: "cpu" }, 1));
  const found = await embed(clipInput(clipCrop(picture(300, 457))));
  expect([...found]).toEqual(embedding.map((value) => expect.closeTo(value, 4)));
});
