// Checks the source against the rules in docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "bun:test";
import { ROOT } from "./cli.ts";

/** A part may import from itself and from the rows above its own. */
const LAYERS = [
  ["base"],
  ["packaging"],
  ["image", "render", "providers"],
  ["nets", "ratelimit"],
  ["ocr"],
  ["metrics"],
  ["store"],
  ["run"],
  ["inputs", "calls"],
  ["stats"],
  ["report"],
  ["bench", "generate", "judge", "a2ui", "check", "doctor"],
  ["kinds.ts", "serve"],
  ["mod.ts", "cmd"],
];

const SOURCES = new Map(
  ["cmd", "lib"].flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((name) => join(top, name)))
    .filter((path) => path.endsWith(".ts") && !/[.-]test\.ts$/.test(path))
    .map((path) => [path, readFileSync(join(ROOT, path), "utf8").replace(/^#!.*/, "")]),
);

const target = (from, specifier) => specifier.startsWith(".") ? join(dirname(from), specifier) : specifier;

/** Every import of the project, types and `import()` included, as [file, what it imports]. */
const IMPORTS = [...SOURCES].flatMap(([path, source]) =>
  [...source.matchAll(/(?:^(?:import|export|\}) [^"\n]*from |^import |\bimport\(\s*)"([^"]+)"/gm)]
    .map(([, specifier]) => [path, target(path, specifier)])
);

/** Returns what a file imports statically, leaving out types and `import()`. */
function eagerImports(path) {
  return new Bun.Transpiler({ loader: "ts" }).scanImports(SOURCES.get(path) ?? "")
    .filter(({ kind }) => kind === "import-statement").map((entry) => target(path, entry.path));
}

/** Returns everything that loading a file also loads. That includes the file itself only if there is a cycle. */
function loadedWith(path) {
  const loaded = new Set(EAGER.get(path));
  for (const next of loaded) for (const further of EAGER.get(next) ?? []) loaded.add(further);
  return loaded;
}
const EAGER = new Map([...SOURCES.keys()].map((path) => [path, eagerImports(path)]));

test("imports point one way, from commands to features to foundations", () => {
  const part = (path) => path.split("/")[path.startsWith("lib/") ? 1 : 0];
  const layer = (path) => LAYERS.findIndex((parts) => parts.includes(part(path)));
  expect([...SOURCES.keys()].filter((path) => layer(path) < 0)).toEqual([]);
  const between = IMPORTS.filter(([from, to]) => to.endsWith(".ts") && part(from) !== part(to));
  expect(between.length).toBeGreaterThan(100);
  expect(between.filter(([from, to]) => layer(to) < 0 || layer(to) >= layer(from))).toEqual([]);
});

test("there are no import cycles", () => {
  expect([...SOURCES.keys()].filter((path) => loadedWith(path).has(path))).toEqual([]);
});

test("every file is imported, except the entry points", () => {
  const imported = new Set(IMPORTS.map(([, to]) => to));
  const list = readFileSync(join(ROOT, "scripts/web/library-list.ts"), "utf8");
  for (const [, name] of list.matchAll(/standIn\(\s*"([\w-]+)"/g)) imported.add(`lib/render/page/stand-ins/${name}.ts`);
  expect([...SOURCES.keys()].filter((path) => !imported.has(path)).sort())
    .toEqual([
      "cmd/main.ts",
      "lib/a2ui/versions/v0_9/page.ts",
      "lib/a2ui/versions/v1_0/page.ts",
      "lib/check/page/inspector.ts",
      "lib/check/page/main.ts",
      "lib/mod.ts",
      "lib/packaging/asset-unpacker.ts",
      ...["main.ts", "tailwind4.ts", "vue.ts"].map((name) => `lib/render/page/compiler/${name}`),
      ...["tailwind.ts", "text.ts"].map((name) => `lib/render/page/${name}`),
      "lib/report/client/main.ts",
    ]);
});

test.each([
  ["a provider's SDK", /^(openai|@anthropic-ai\/sdk|@google\/genai|google-auth-library)\b/, /^lib\/providers\//],
  ["ONNX Runtime", /^onnxruntime-node/, /^lib\/(nets|packaging)\//],
  ["the terminal's packages", /^(commander|cli-progress)$/, /^cmd\//],
])("only one part imports %s", (_, packages, allowedPaths) => {
  const importers = IMPORTS.filter(([, to]) => packages.test(to)).map(([from]) => from);
  expect(importers).not.toBeEmpty();
  expect(importers.filter((path) => !allowedPaths.test(path))).toEqual([]);
});

test("the library neither prints nor exits, and needs no Bun", () => {
  const forbidden = /(?<![#.\w])console\.\w+\(|\bprocess\.(exit|exitCode|stdout|stderr)\b|\bBun\.\w/;
  // An example in a doc comment may print.
  const withoutDocs = (source) => source.replace(/^\s*\* .*/gm, "");
  const offenders = [...SOURCES].filter(([path, source]) =>
    path.startsWith("lib/") && forbidden.test(withoutDocs(source))
  );
  // The workers run as separate processes.
  expect(offenders.map(([path]) => path).sort()).toEqual([
    "lib/bench/pool/bench-worker.ts",
    "lib/nets/gpu/gpu-worker.ts",
  ]);
});

test("doctor loads no native library before it checks it", () => {
  expect([...loadedWith("lib/doctor/diagnose.ts")].filter((name) => /^(sharp|onnxruntime)/.test(name))).toEqual([]);
});

test("--help loads no package but commander", () => {
  expect([...loadedWith("cmd/main.ts")].filter((name) => !/^node:|\.(ts|json)$/.test(name))).toEqual(["commander"]);
});
