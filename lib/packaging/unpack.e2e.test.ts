import { chmodSync, mkdirSync, readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { scratch, uieval } from "../../testing/cli.ts";

/** Returns the executable's results for the two checks that load native code. */
async function natives(env) {
  const { stdout } = await uieval(["doctor", "--json", "--browser", "/none"], { env });
  return JSON.parse(stdout).filter(({ check }) => ["images", "CPU"].includes(check));
}
const OK = [{ status: "ok" }, { status: "ok" }];
const filesIn = (dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, name));

function blockedCache() {
  const path = join(scratch(), "file");
  writeFileSync(path, "");
  return path;
}

test("processes that start together on an empty cache all load the libraries, and leave no draft", async () => {
  const env = { UIEVAL_CACHE: scratch(), TMPDIR: scratch() };
  for (const run of await Promise.all([1, 2, 3, 4].map(() => natives(env)))) expect(run).toMatchObject(OK);
  expect(filesIn(env.UIEVAL_CACHE).filter((path) => path.endsWith(".tmp"))).toEqual([]);
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});

test("a truncated library is replaced, and a folder that cannot run it is skipped", async () => {
  const env = { UIEVAL_CACHE: scratch(), TMPDIR: scratch() };
  await natives(env);
  const [vips, ort] = [/libvips-cpp/, /libonnxruntime/].map((name) =>
    filesIn(env.UIEVAL_CACHE).find((p) => name.test(p))
  );
  truncateSync(vips, 1000);
  chmodSync(ort, 0o644);
  expect(await natives(env)).toMatchObject(OK);
  expect(statSync(vips).size).toBeGreaterThan(1000);
  expect(filesIn(env.TMPDIR).some((path) => /libonnxruntime/.test(path))).toBe(true);
});

test("a cache that can't be written falls back to the temporary folder", async () => {
  expect(await natives({ UIEVAL_CACHE: blockedCache(), TMPDIR: scratch() })).toMatchObject(OK);
});

test("code is not loaded from a temporary folder that others can write to", async () => {
  const env = { UIEVAL_CACHE: blockedCache(), TMPDIR: scratch() };
  const shared = join(env.TMPDIR, `uieval-${process.getuid()}`);
  mkdirSync(shared);
  chmodSync(shared, 0o777);
  for (const { detail } of await natives(env)) expect(detail).toMatch(/other users can write.*Set UIEVAL_CACHE/);
});
