/// <reference types="bun" />
// Builds dist/uieval, for the machine that this runs on.
import process from "node:process";
import { shipFiles } from "./build/ship-files.ts";

await Bun.build({
  entrypoints: ["cmd/main.ts"],
  format: "esm",
  minify: true,
  bytecode: true,
  splitting: true,
  plugins: [shipFiles([`${process.platform}-${process.arch}`], { withSharp: true })],
  // Parsing the flags runs once, and is quicker interpreted than compiled. `endStartUp` restores the usual policy.
  compile: { outfile: "dist/uieval", autoloadDotenv: false, autoloadBunfig: false, jitPolicy: 100 },
});
