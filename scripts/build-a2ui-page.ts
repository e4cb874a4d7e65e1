/// <reference types="bun" />
// Builds the page that renders A2UI surfaces: an HTML document with embedded fonts, and a script for each version.
// They are saved as JSON, which every runtime and bundler can import.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import interRanges from "@fontsource/inter/unicode.json" with { type: "json" };
import { writeJson } from "../lib/base/files.ts";

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; " +
  "font-src data:; form-action 'none'; base-uri 'none'";

function fontFace(family: string, file: string, descriptors = ""): string {
  const data = readFileSync(fileURLToPath(import.meta.resolve(`@fontsource/${file}.woff2`))).toString("base64");
  return `@font-face { font-family: "${family}"; src: url(data:font/woff2;base64,${data}); ${descriptors} }`;
}

const textFonts = Object.entries(interRanges).flatMap(([script, range]) =>
  [400, 700].map((weight) =>
    fontFace(
      "Inter",
      `inter/files/inter-${script}-${weight}-normal`,
      `font-weight: ${weight}; unicode-range: ${range};`,
    )
  )
);
const iconFont = fontFace(
  "Material Symbols Outlined",
  "material-symbols-outlined/files/material-symbols-outlined-latin-400-normal",
);
// Models often use emoji, and few servers have a font for them. A colour font would be twenty times as large.
const emojiFont = fontFace("Noto Emoji", "noto-emoji/files/noto-emoji-emoji-400-normal");

const VERSIONS = "lib/a2ui/versions";
const scripts: Record<string, string> = {};
for (const entry of new Bun.Glob("*/page.ts").scanSync(VERSIONS)) {
  const { outputs } = await Bun.build({
    entrypoints: [`${VERSIONS}/${entry}`],
    target: "browser",
    format: "iife",
    minify: true,
    define: { "process.env.NODE_ENV": '"production"' },
    conditions: ["production"],
  });
  scripts[dirname(entry)] = (await outputs[0].text()).replace(/<(?=!--|\/script)/gi, "\\x3C");
}

const html = `<!doctype html>
<html lang="en" class="a2ui-light">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<style>
${[...textFonts, iconFont, emojiFont].join("\n")}
html { --a2ui-icon-font-family: "Material Symbols Outlined"; overflow: hidden; }
body { margin: 0; background: #fff; color: #333; font: 16px Inter, "Noto Emoji", sans-serif; }
main { display: flow-root; padding: 16px; }
</style>
<main></main>
`;

await writeJson("lib/a2ui/render/page.generated.json", { html, scripts });
