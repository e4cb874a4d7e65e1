import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { picture, rendered } from "../../testing/render.ts";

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
