/// <reference types="bun" />
await Bun.build({
  entrypoints: ["cmd/main.ts"],
  format: "esm",
  minify: true,
  splitting: true,
  compile: { outfile: "dist/uieval", autoloadDotenv: false, autoloadBunfig: false },
});
