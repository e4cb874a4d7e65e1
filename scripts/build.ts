/// <reference types="bun" />
// Builds dist/uieval for the current platform.
import process from "node:process";
import { shipFiles } from "./build/ship-files.ts";

await Bun.build({
  entrypoints: ["cmd/main.ts"],
  format: "esm",
  minify: true,
  bytecode: true,
  splitting: true,
  plugins: [shipFiles([`${process.platform}-${process.arch}`], { withSharp: true })],
  // Start-up code runs once, so `jitPolicy` delays compiling it. `endStartUp` restores the usual policy.
  compile: { outfile: "dist/uieval", autoloadDotenv: false, autoloadBunfig: false, jitPolicy: 100 },
});
