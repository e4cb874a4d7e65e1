import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

/**
 * Returns the folder of a set of bundled files that must be on a real disk: the fonts of the metrics' pictures, ONNX
 * Runtime's libraries, or the libraries and fonts for rendering pages (see `scripts/build-web.ts`).
 * This module serves a source checkout. Builds embed the files and replace it (see `scripts/build/`).
 */
export function shippedDir(name: "fonts" | "ort" | "web"): string {
  if (name === "web") return join(dirname(fileURLToPath(import.meta.url)), "../../dist/web");
  const root = (pkg: string) => dirname(createRequire(import.meta.url).resolve(`${pkg}/package.json`));
  return name === "fonts"
    ? join(root("dejavu-fonts-ttf"), "ttf")
    : join(root("onnxruntime-node"), "bin/napi-v6", process.platform, process.arch);
}
