// Packs the executable, the manual, the Slurm scripts and the licences into dist/release/uieval-VERSION-PLATFORM.tar.gz,
// with its checksum. The argument names the platform, which is otherwise this machine's.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { sha256 } from "../lib/base/sha256.ts";
import { VERSION } from "../lib/base/version.ts";
import { chosenPlatform, executablePath } from "./build/platforms.ts";
import { thirdPartyLicenses } from "./build/third-party-licenses.ts";

const OUT = "dist/release";
const platform = chosenPlatform();
const name = `uieval-${VERSION}-${platform}`;
const staged = join(OUT, name);

rmSync(staged, { recursive: true, force: true });
cpSync(executablePath(platform), join(staged, "uieval"));
for (const path of ["LICENSE", "README.md", "CHANGELOG.md", "docs", "examples", "scripts/slurm"]) {
  cpSync(path, join(staged, path), { recursive: true, filter: (file) => !file.endsWith(".ts") });
}
writeFileSync(join(staged, "THIRD-PARTY-LICENSES.txt"), thirdPartyLicenses(platform));

const archive = `${name}.tar.gz`;
// Without the variable, macOS adds a `._*` file for each one.
execFileSync("tar", ["-czf", archive, name], { cwd: OUT, env: { ...process.env, COPYFILE_DISABLE: "1" } });
rmSync(staged, { recursive: true });
writeFileSync(join(OUT, `${archive}.sha256`), `${sha256(readFileSync(join(OUT, archive)))}  ${archive}\n`);
console.log(join(OUT, archive));
