// Runs linux-arm64 programs under qemu-user, with no binfmt handler in the kernel.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { scratch } from "./cli.ts";
import { put } from "./parity-folder.ts";

const QEMU = process.env.QEMU || "qemu-aarch64";
const LIBRARIES = "/usr/aarch64-linux-gnu/lib";
/** The core of AWS's Graviton 2 and Ampere's Altra, as QEMU names it and as /proc/cpuinfo describes it. */
const CORE = "neoverse-n1";
const CORE_INFO =
  "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1";

export function requireEmulator() {
  const missing = ["ld-linux-aarch64.so.1", "libstdc++.so.6"].map((name) => join(LIBRARIES, name))
    .filter((path) => !existsSync(path));
  if (spawnSync(QEMU, ["--version"]).status !== 0) missing.unshift(QEMU);
  if (missing.length === 0) return;
  throw new Error(
    `The Arm tests CANNOT RUN without ${missing.join(", ")}. On Debian or Ubuntu, run:\n` +
      "  apt-get install --no-install-recommends qemu-user libc6-arm64-cross libstdc++6-arm64-cross",
  );
}

/** Returns the path of a script that runs an Arm build of Bun or uieval. It lasts until the running test ends. */
export function emulated(program) {
  const root = scratch();
  const [script, preload] = [join(root, "run"), join(root, "preload.js")];
  // QEMU looks for each file under `root` first. QEMU 7.2 would otherwise show the host's /proc/cpuinfo, and ONNX Runtime
  // crashes while loading if that lists no Arm core.
  symlinkSync(LIBRARIES, join(root, "lib"));
  put(join(root, "proc/cpuinfo"), cpus().map((_, i) => `processor\t: ${i}\n${CORE_INFO}\n\n`).join(""));
  // uieval starts its workers by running `process.execPath`, which the kernel can do only through this script.
  put(preload, `process.execPath = ${JSON.stringify(script)};`);
  const env = `BUN_OPTIONS='--preload=${preload}' DO_NOT_TRACK=1`;
  put(script, `#!/bin/sh\nulimit -c 0\n${env} exec '${QEMU}' -cpu ${CORE} -L '${root}' '${program}' "$@"\n`);
  chmodSync(script, 0o755);
  return script;
}
