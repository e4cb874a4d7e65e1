import { readdirSync, readFileSync } from "node:fs";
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

test("a later run removes an id's outdated repeats, and keeps the image of an id that is named like one", async () => {
  const cwd = scratch();
  const render = async (...rows) => {
    const input = rows.map(([id, code = widget()]) => JSON.stringify({ id, code })).join("\n");
    const { stderr } = await uieval(["render", "-", "--out", ".", "--workers", 1], { cwd, input });
    return { stderr, files: readdirSync(cwd).sort() };
  };
  const first = await render(["a"], ["a"], ["a"], ["b"], ["b-2"]);
  expect(first.files).toEqual(["a-2.png", "a-3.png", "a.png", "b-2.png", "b.png"]);
  expect(first.stderr).not.toContain("failed candidate");

  const second = await render(["a"], ["b"], ["c"], ["c", "Sorry, I can't do that."]);
  expect(second.files).toEqual(["a.png", "b-2.png", "b.png", "c.png"]);
  expect(second.stderr).toContain("c: a failed candidate has no image, so `bench` cannot count it");
});
