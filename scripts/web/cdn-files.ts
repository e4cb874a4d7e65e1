/// <reference types="bun" />
// Collects the style sheets, icon fonts and scripts that `lib/render/cdn.ts` serves by special rules.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Files } from "./bundle.ts";

/** Maps each shipped folder to the files in `node_modules` that are copied into it. */
const CDN: Record<string, string[]> = {
  "tailwind-2": ["tailwindcss-2/dist/tailwind.min.css"],
  "tailwind-4": ["@tailwindcss/browser/dist/index.global.js"],
  "babel": ["@babel/standalone/babel.min.js"],
  "chart": ["chart.js/dist/chart.umd.min.js"],
  "lucide": ["lucide/dist/umd/lucide.min.js"],
  "bootstrap-4": ["bootstrap-4/dist/css/bootstrap.min.css"],
  "bootstrap-5": ["bootstrap/dist/css/bootstrap.min.css", "bootstrap/dist/js/bootstrap.bundle.min.js"],
  "bootstrap-icons": ["bootstrap-icons/font/bootstrap-icons.min.css", "bootstrap-icons/font/fonts/*.woff2"],
  "font-awesome-4": ["font-awesome/css/font-awesome.min.css", "font-awesome/fonts/*.woff2"],
  "font-awesome-5": ["fontawesome-5/css/all.min.css", "fontawesome-5/webfonts/*.woff2"],
  "font-awesome-6": [
    "@fortawesome/fontawesome-free/css/{all,v4-shims}.min.css",
    "@fortawesome/fontawesome-free/webfonts/*.woff2",
    "@fortawesome/fontawesome-free/js/all.min.js",
  ],
  "material": ["material-icons/iconfont/*.woff2", "@fontsource/material-symbols-*/files/*-400-normal.woff2"],
};

export function cdnFiles(): Files {
  return Object.fromEntries(
    Object.entries(CDN).flatMap(([folder, patterns]) =>
      patterns.flatMap((pattern) => {
        const paths = [...new Bun.Glob(pattern).scanSync("node_modules")].sort();
        if (paths.length === 0) throw new Error(`node_modules has no ${pattern}`);
        return paths.map((path) => [`cdn/${folder}/${basename(path)}`, readFileSync(`node_modules/${path}`)]);
      })
    ),
  );
}
