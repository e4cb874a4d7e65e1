/// <reference types="bun" />
import { embed } from "./build/embed.ts";

await Bun.build({
  entrypoints: ["cmd/main.ts"],
  format: "esm",
  minify: true,
  splitting: true,
  plugins: [embed],
  compile: { outfile: "dist/uieval", autoloadDotenv: false, autoloadBunfig: false },
});
