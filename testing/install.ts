// Every way to install uieval, tried outside the checkout. Too slow for `make test`: `make test-install` runs it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { VERSION } from "../lib/base/version.ts";
import { ROOT, scratch } from "./cli.ts";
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
