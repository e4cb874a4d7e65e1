/// <reference types="bun" />
// Builds dist/uieval for this machine, or dist/PLATFORM/uieval for the platform that the argument names.
import { START_UP_JIT_POLICY } from "../lib/packaging/end-start-up.ts";
import { chosenPlatform, executablePath, HOST, nativePackageDir } from "./build/platforms.ts";
import { shipFiles } from "./build/ship-files.ts";

const platform = chosenPlatform();
// Given only a target, Bun would download that platform's runtime itself, without checking the lock file's hash.
const runtime = platform === HOST ? {} : {
  target: `bun-${platform}` as Bun.Build.CompileTarget,
  executablePath: `${nativePackageDir(`@oven/bun-${platform.replace("arm64", "aarch64")}`)}/bin/bun`,
};

await Bun.build({
  entrypoints: ["cmd/main.ts"],
  format: "esm",
  minify: true,
  bytecode: true,
  splitting: true,
  plugins: [shipFiles([platform], { withSharp: true })],
  // Start-up code runs once, so `jitPolicy` delays compiling it. `endStartUp` restores the usual policy.
  compile: {
    ...runtime,
    outfile: executablePath(platform),
    autoloadDotenv: false,
    autoloadBunfig: false,
    jitPolicy: START_UP_JIT_POLICY,
  },
});
