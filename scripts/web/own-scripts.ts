/// <reference types="bun" />
// Bundles `lib/render/page/`: the scripts that run in each page, and the compilers.
import { readFileSync } from "node:fs";
import { bundle, type Files } from "./bundle.ts";

/** Stubs Node's modules. Tailwind's compiler uses them to read one file, and for hashes that only its caches need. */
const WITHOUT_NODE: Bun.BunPlugin = {
  name: "without-node",
  setup(build) {
    const preflight = readFileSync("node_modules/tailwindcss/lib/css/preflight.css", "utf8");
    const stubs: Record<string, string> = {
      fs: `{ readFileSync: () => ${JSON.stringify(preflight)} }`,
      path: "{ join() {} }",
      crypto: "{}",
      url: "{}",
    };
    build.onResolve({ filter: /^(fs|path|crypto|url)$/ }, ({ path }) => ({ path, namespace: "stub" }));
    build.onLoad(
      { filter: /^/, namespace: "stub" },
      ({ path }) => ({ contents: `module.exports = ${stubs[path]}`, loader: "js" }),
    );
  },
};

/** The style sheets that CSS written for Tailwind 4 may import. */
const TAILWIND_4_SHEETS = Object.fromEntries(
  Object.entries({
    "tailwindcss": "tailwindcss-4/index.css",
    "tailwindcss/theme": "tailwindcss-4/theme.css",
    "tailwindcss/preflight": "tailwindcss-4/preflight.css",
    "tailwindcss/utilities": "tailwindcss-4/utilities.css",
    "tw-animate-css": "tw-animate-css/dist/tw-animate.css",
  }).map(([name, path]) => [name, readFileSync(`node_modules/${path}`, "utf8")]),
);

export async function ownScripts(): Promise<Files> {
  const bundlePageScript = (entry: string) =>
    bundle({
      entrypoints: [`lib/render/page/${entry}`],
      format: "iife",
      plugins: [WITHOUT_NODE],
      define: { "__dirname": '""', STYLE_SHEETS: JSON.stringify(TAILWIND_4_SHEETS) },
    }).then((script) => `{ const process = { env: {}, argv: [] }; ${script}\n}`);
  return {
    "page.js": await bundlePageScript("main.ts"),
    "tailwind.js": await bundlePageScript("tailwind.ts"),
    "text.js": await bundlePageScript("text.ts"),
    "compiler.js": await bundlePageScript("compiler/main.ts"),
    "compiler-tailwind4.js": await bundlePageScript("compiler/tailwind4.ts"),
    "compiler-vue.js": await bundlePageScript("compiler/vue.ts"),
  };
}
