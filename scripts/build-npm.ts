/// <reference types="bun" />
// Builds dist/npm: the command, the library with its types, and the benchmark's workers, for Node.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import manifest from "../package.json" with { type: "json" };
import { shipFiles } from "./build/ship-files.ts";
import { thirdPartyLicenses } from "./build/third-party-licenses.ts";

const OUT = "dist/npm";

rmSync(OUT, { recursive: true, force: true });

// ONNX Runtime is bundled instead of being a dependency. Its install script downloads CUDA libraries from NuGet, and
// would fail the whole install on a machine that can't reach NuGet.
await Bun.build({
  entrypoints: ["cmd/main.ts", "lib/mod.ts", "lib/bench/pool/bench-worker.ts", "lib/nets/gpu/gpu-worker.ts"],
  outdir: OUT,
  target: "node",
  splitting: true,
  minify: { keepNames: true },
  // Everything goes in one folder, because the workers and the assets are looked for beside the running module.
  naming: { entry: "[name].js", chunk: "chunk-[hash].js", asset: "[name]-[hash].[ext]" },
  external: Object.keys(manifest.dependencies),
  plugins: [shipFiles(["linux-x64", "linux-arm64", "darwin-arm64"], { withSharp: false })],
});

const flags = "--declaration --emitDeclarationOnly --strict --skipLibCheck --noCheck --allowImportingTsExtensions " +
  "--resolveJsonModule --module nodenext --target es2023 --types node --rootDir .";
execFileSync("node_modules/.bin/tsc", ["lib/mod.ts", ...flags.split(" "), "--outDir", `${OUT}/types`], {
  stdio: "inherit",
});

writeFileSync(`${OUT}/THIRD-PARTY-LICENSES.txt`, thirdPartyLicenses());
