import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { assignFolders } from "../bench/outputs/sample-folders.ts";
import { readSamples } from "./samples.ts";

/** Pairs a folder that holds these files, and gives a line a sample. */
async function pair(files, { predName, dir = scratch(), predDir = join(dir, "pred") } = {}) {
  for (const file of files) put(join(dir, file), "");
  const inputs = await readSamples({ gtDir: join(dir, "gt"), predDir, predName });
  const lines = assignFolders(inputs, predDir)
    .map(({ id, gt, pred, sampleDir }) => `${id} ${relative(dir, gt)} ${relative(dir, pred ?? sampleDir)}`);
  return { lines, warnings: inputs.caveats };
}

test("an id is the first run of four or more digits, taken whole, in flat files or folders", async () => {
  expect(
    await pair([
      "gt/v2_10000_2024.JPG",
      "gt/gt_1000.png",
      "gt/image_0007/image.png",
      "gt/image_0007/mask.png",
      "pred/gpt4_1000/output.png",
      "pred/10000/output.png",
      "pred/fill_0007/output.png",
    ]),
  ).toEqual({
    lines: [
      "0007 gt/image_0007/image.png pred/fill_0007",
      "1000 gt/gt_1000.png pred/gpt4_1000/output.png",
      "10000 gt/v2_10000_2024.JPG pred/10000/output.png",
    ],
    warnings: [],
  });
});

test("hidden files and non-images are ignored silently, but a skipped image or prediction is named", async () => {
  const litter = ["gt/._gt_0001.png", "gt/.gt_0002.png", "gt/gt_0001.json", "pred/._image_0001", "pred/.0001/a.png"];
  expect(
    await pair([
      ...litter,
      "gt/gt_0001.png",
      "gt/gt_12.png",
      "gt/gt_0003.heic",
      "gt/more/image.png",
      "pred/image_0001/output.png",
      "pred/image_0009/output.png",
    ]),
  )
    .toEqual({
      lines: ["0001 gt/gt_0001.png pred/image_0001/output.png"],
      warnings: [
        expect.stringContaining("Skipped gt_12.png, more/, gt_0003.heic:"),
        expect.stringContaining("has no ground truth: image_0009"),
      ],
    });
});

test("a link counts as what it leads to, and a ground truth's broken link stays a sample", async () => {
  const dir = scratch();
  for (const file of ["elsewhere/output.png", "gt/README", "pred/README"]) put(join(dir, file), "");
  symlinkSync(join(dir, "elsewhere"), join(dir, "pred/image_0001"));
  symlinkSync(join(dir, "nowhere"), join(dir, "gt/gt_0001.png"));
  expect((await pair([], { dir })).lines).toEqual(["0001 gt/gt_0001.png pred/image_0001/output.png"]);
});

test.each([
  [["gt/a_0001.png", "gt/b_0001/image.png", "pred/0001/output.png"], /both .*a_0001.png and .*b_0001.image.png/],
  [["gt/0001.png", "pred/a_0001/output.png", "pred/b_0001/output.png"], /both .*a_0001 and .*b_0001 have the id 0001/],
  [["gt/0001.png", "pred/image_00001/output.png"], /\(ids 0001\)\n.*1 folder \(image_00001\)/],
  [["gt/a.png", "pred/b.png"], /1 image \(b.png\)\nName each prediction after its id/],
  [["gt/a.png", "pred/a.png", "pred/a.jpg"], /both .*a.jpg and .*a.png have the id a/],
  [["gt/a.png", "pred/a.html", "pred/a.jsx"], /both .*a.html and .*a.jsx have the id a: choose with --pred_name/],
  [["gt/0001.png", "pred/0001_pred.png", "pred/0001_gt.png"], /have the id 0001: choose with --pred_name '\*_/],
  [["gt/0001.png", "pred/0001.png", "pred/0001_diff.png"], /both .*0001.png and .*0001_diff.png have the id 0001/],
  [["gt/gt_0001.png", "pred/0001.png", "pred/0001_diff.png"], /both .*0001.png and .*0001_diff.png have the id 0001/],
  [["gt/2.png", "pred/2.html", "pred/2_v2.html"], /name candidates 2_0 and 2_1/],
  [["gt/a.png", "pred/a.html", "pred/a/output.png"], /both in folders .* and as flat files/],
  [["gt/notes.md", "pred/0001/output.png"], /no ground truth in .*1 other file \(notes.md\)/],
  [["gt/0001.png", "pred/0001/shots/last.png"], /holds shots.last.png. Name the prediction with --pred_name/],
])("%j is refused, saying what was found", (files, message) => {
  return expect(pair(files)).rejects.toThrow(message);
});

test.each(["/tmp/output.png", "../output.png", "a/../..", ""])("--pred_name '%s' is refused", (predName) => {
  return expect(pair(["gt/0001.png", "pred/0001/output.png"], { predName })).rejects.toThrow(
    "inside each sample's folder",
  );
});

test.each([
  ["short numbers beside long ones", ["gt/2.png", "gt/10582.png", "pred/10582/output.png"], [
    "2 gt/2.png pred/fill_2",
    "10582 gt/10582.png pred/10582/output.png",
  ]],
  ["hashes with the same digits", ["gt/a1234b.png", "gt/c1234d.png", "pred/c1234d.jsx"], [
    "a1234b gt/a1234b.png pred/a1234b",
    "c1234d gt/c1234d.png pred/c1234d.jsx",
  ]],
  ["names with dots and spaces", ["gt/my site.com.html", "pred/my site.com.md", "pred/README.md"], [
    "my site.com gt/my site.com.html pred/my site.com.md",
  ]],
  ["a name that looks like another's candidate", ["gt/a.png", "gt/a_1.png", "pred/a_1.png"], [
    "a gt/a.png pred/a",
    "a_1 gt/a_1.png pred/a_1.png",
  ]],
  ["flat files by their digits", ["gt/gt_0001.png", "pred/pred_0001.html"], [
    "0001 gt/gt_0001.png pred/pred_0001.html",
  ]],
  ["folders against flat files", ["gt/image_0001/image.png", "pred/image_0001.tsx"], [
    "0001 gt/image_0001/image.png pred/image_0001.tsx",
  ]],
  ["a prediction beside its prompt", [
    "gt/0001.png",
    "gt/0002.png",
    "pred/0001.png",
    "pred/0001_prompt.txt",
    "pred/0002_prompt.txt",
  ], [
    "0001 gt/0001.png pred/0001.png",
    "0002 gt/0002.png pred/0002",
  ]],
  [
    "candidates by their digits",
    ["gt/gt_0001.png", "pred/p_0001_0.html", "pred/p_0001_1.html", "pred/p_0001_log.txt"],
    [
      "0001 gt/gt_0001.png pred/p_0001_0.html",
      "0001 gt/gt_0001.png pred/p_0001_1.html",
    ],
  ],
  [
    "short numbers inside names",
    ["gt/2.png", "gt/104.png", "gt/10018.png", "pred/2_pred.html", "pred/10018_pred.html"],
    [
      "2 gt/2.png pred/2_pred.html",
      "104 gt/104.png pred/104",
      "10018 gt/10018.png pred/10018_pred.html",
    ],
  ],
  ["a folder's screenshot beside its page", ["gt/a/screenshot.png", "gt/a/index.html", "pred/a.png"], [
    "a gt/a/screenshot.png pred/a.png",
  ]],
  ["named folders", ["gt/login/index.html", "pred/login/output.png"], [
    "login gt/login/index.html pred/login/output.png",
  ]],
  ["flat files beside their scores", ["gt/1234.png", "pred/1234.html", "pred/1234/evaluation/meta.json"], [
    "1234 gt/1234.png pred/1234.html",
  ]],
])("pairs %s", async (_, files, lines) => expect(await pair(files)).toEqual({ lines, warnings: [] }));

test("files are paired by the text that * matches, so --pred_name can choose among files with one id", async () => {
  const files = ["gt/login.png", "pred/login_pred.png", "pred/login_gt.png"];
  expect((await pair(files, { predName: "*_pred.png" })).lines).toEqual(["login gt/login.png pred/login_pred.png"]);
});

test("a ground truth is never its own prediction, in one folder or through a link", async () => {
  const dir = scratch();
  const { lines } = await pair(["gt/1.png", "gt/2.png", "gt/3.png", "gt/1.html"], { dir, predDir: join(dir, "gt") });
  expect(lines).toEqual(["1 gt/1.png gt/1.html", "2 gt/2.png gt/2", "3 gt/3.png gt/3"]);
  put(join(dir, "pred/README"), "");
  symlinkSync(join(dir, "gt/2.png"), join(dir, "pred/2.png"));
  await expect(pair([], { dir })).rejects.toThrow("cannot be used as predictions");
});

test("other files in a folder that lacks its prediction are named", async () => {
  const files = ["gt/0001.png", "gt/0003.png", "pred/0001/output.png", "pred/0003/output.html"];
  expect((await pair(files)).warnings).toEqual([
    "1 folder without output.png counts as missing. Ignored other files there: 0003/output.html",
  ]);
});
