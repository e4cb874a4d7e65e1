// Every way to install uieval, tried outside the checkout. Too slow for `make test`: `make test-install` runs it.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { VERSION } from "../lib/base/version.ts";
import { ROOT, scratch, TESTDATA } from "./cli.ts";
import { run } from "./run.ts";
import { libraryTest, smokeTest } from "./smoke.ts";

/** Installs a package in a new project, with none of the settings that this checkout gives npm. */
async function npmProject(spec) {
  const project = scratch();
  writeFileSync(join(project, "package.json"), '{"type": "module", "private": true}');
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(MAKE|.*onnxruntime)/i.test(name)));
  await run(["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", spec], project, env);
  return project;
}

test("the release archive matches its checksum, and its executable works alone", async () => {
  const [dir, name] = [scratch(), `uieval-${VERSION}-${process.platform}-${process.arch}`];
  await run(["shasum", "-a", "256", "-c", `${name}.tar.gz.sha256`], join(ROOT, "dist/release"));
  await run(["tar", "-xzf", join(ROOT, `dist/release/${name}.tar.gz`), "--strip-components=1"], dir);
  const licences = readFileSync(join(dir, "THIRD-PARTY-LICENSES.txt"), "utf8");
  for (const part of ["\nsharp ", "\nonnxruntime-node ", "\nlit ", "LPIPS", "Bitstream"]) {
    expect(licences).toContain(part);
  }
  await smokeTest([join(dir, "uieval")]);
});

test("the packed tarball gives a command and a typed library", async () => {
  const dir = scratch();
  await run(["npm", "pack", "--silent", "--pack-destination", dir], ROOT);
  const project = await npmProject(join(dir, `uieval-${VERSION}.tgz`));
  await smokeTest([join(project, "node_modules/.bin/uieval")]);
  await libraryTest(project);
});

test("the git URL of HEAD gives a command and a typed library", async () => {
  const commit = (await run(["git", "rev-parse", "HEAD"], ROOT)).trim();
  const project = await npmProject(`git+file://${ROOT}#${commit}`);
  await smokeTest([join(project, "node_modules/.bin/uieval")]);
  await libraryTest(project);
});

test("the Python package installs with pip, and scores a reply with the executable that is on the PATH", async () => {
  const dir = scratch();
  cpSync(join(ROOT, "python"), join(dir, "source"), { recursive: true });
  cpSync(join(ROOT, "dist/uieval"), join(dir, "bin/uieval"));
  cpSync(join(TESTDATA, "demo"), dir, { recursive: true });
  await run(["python3", "-m", "pip", "install", "--quiet", "--target", "packages", "./source"], dir);
  const script = `import uieval
with uieval.Client() as client:
    print(uieval.__version__, client.reward("gt.png", uieval.Code(open("reply.md").read())))`;
  const env = { PATH: `${join(dir, "bin")}:${process.env.PATH}`, HOME: dir, PYTHONPATH: "packages" };
  const [version, reward] = (await run(["python3", "-c", script], dir, env)).split(" ");
  expect(version).toBe(VERSION);
  expect(Number(reward)).toBeWithin(0.65, 0.75);
});
