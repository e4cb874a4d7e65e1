import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { picture, rendered, widget } from "../../testing/render.ts";

const CASES = parseLines(readFileSync(join(TESTDATA, "render/wrapped-replies.jsonl"), "utf8"));

test("wrapped replies, projects and SVGs render the same from a table row as from a file", async () => {
  const cwd = scratch();
  const rows = await rendered(Object.fromEntries(CASES.map(({ id, code }) => [id, code])), [], { cwd });
  for (const { code: _, ...expected } of CASES) expect(rows[expected.id]).toMatchObject({ ...expected, warnings: [] });

  for (const [i, { id, code }] of CASES.entries()) put(join(cwd, `files/${id}.${["html", "jsx", "md"][i % 3]}`), code);
  expect((await uieval(["render", "files", "--out", "from-files", "--workers", 1], { cwd })).code).toBe(0);
  for (const { id } of CASES) {
    expect([id, (await picture(join(cwd, `from-files/${id}.png`))).bytes]).toEqual([id, rows[id].bytes]);
  }
});

async function renderRows(cwd, ...rows) {
  const input = rows.map(([id, code = widget()]) => JSON.stringify({ id, code })).join("\n");
  await uieval(["render", "-", "--out", "out", "--workers", 1], { cwd, input });
  return readdirSync(join(cwd, "out")).filter((name) => name.endsWith(".png")).sort();
}

test("a later run removes an id's outdated repeats, and keeps the image of an id that is named like one", async () => {
  const cwd = scratch();
  const first = await renderRows(cwd, ["a"], ["a"], ["a"], ["b"], ["b-2"]);
  expect(first).toEqual(["a-2.png", "a-3.png", "a.png", "b-2.png", "b.png"]);
  expect(await renderRows(cwd, ["a"], ["b"])).toEqual(["a.png", "b-2.png", "b.png"]);
});

test("a candidate that fails counts as missing when bench scores the images, until a later run replaces it", async () => {
  const [cwd, refusal] = [scratch(), "Sorry, I can't do that."];
  await renderRows(cwd, ["a"]);
  for (const id of ["a", "b", "c"]) cpSync(join(cwd, "out/a.png"), join(cwd, `gt/${id}.png`));
  const bench = async (...flags) => {
    const args = ["bench", "--gt_dir", "gt", "--pred_dir", "out", "--minimal", "--json", ...flags];
    const { scored, missing, modes } = JSON.parse((await uieval(args, { cwd })).stdout);
    return { scored, missing, ssim: modes.zero.ssim };
  };
  await renderRows(cwd, ["a"], ["a", refusal], ["b", refusal], ["b"], ["c_0"], ["c_1", refusal]);
  expect(await bench("--metrics", "ssim")).toEqual({ scored: 3, missing: 3, ssim: 0.5 });
  expect(await bench("--skip_eval")).toEqual({ scored: 3, missing: 3, ssim: 0.5 });

  await renderRows(cwd, ["a"], ["b"], ["c_1"]);
  expect(await bench("--metrics", "ssim")).toEqual({ scored: 4, missing: 0, ssim: 1 });
});

test("a repeat has the same bytes as the first image, and is scored for its own id even if it has another's name", async () => {
  const [cwd, red] = [scratch(), widget("", "background:red")];
  await renderRows(cwd, ["home"], ["home-2", red]);
  cpSync(join(cwd, "out"), join(cwd, "gt"), { recursive: true });
  await renderRows(cwd, ["home"], ["home"], ["home-2", red]);
  expect(readFileSync(join(cwd, "out/home-2.png")).equals(readFileSync(join(cwd, "out/home.png")))).toBe(true);
  const args = ["bench", "--gt_dir", "gt", "--pred_dir", "out", "--metrics", "ssim", "--minimal", "--json"];
  expect(JSON.parse((await uieval(args, { cwd })).stdout)).toMatchObject({ scored: 3, modes: { zero: { ssim: 1 } } });
});

test("a file that has replaced a repeat or a failure's note is not removed", async () => {
  const cwd = scratch();
  await renderRows(cwd, ["a"], ["a"], ["a", "Sorry."]);
  expect(JSON.parse(readFileSync(join(cwd, "out/a-3.failed"), "utf8"))).toMatchObject({
    item: "a",
    error: expect.any(String),
  });
  for (const name of ["a-2.png", "a-3.failed"]) put(join(cwd, "out", name), "mine");
  await renderRows(cwd, ["a"]);
  expect(readdirSync(join(cwd, "out")).sort()).toEqual(["a-2.png", "a-3.failed", "a.png"]);
});
