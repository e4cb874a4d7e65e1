import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";

/**
 * The sets of files that must lie on a real disk: ONNX Runtime's libraries, and the fonts (`DejaVuSans.ttf`,
 * `DejaVuSans-Bold.ttf` and `DejaVuSansMono.ttf`).
 */
export type Shipped = "fonts" | "ort";

/**
 * The folder that holds a set of shipped files. This is the answer for a source tree; a build that carries the files
 * itself replaces this module (see `scripts/build/`).
 */
export function shippedDir(name: Shipped): string {
  const root = (pkg: string) => dirname(createRequire(import.meta.url).resolve(`${pkg}/package.json`));
  return name === "fonts"
    ? join(root("dejavu-fonts-ttf"), "ttf")
    : join(root("onnxruntime-node"), "bin/napi-v6", process.platform, process.arch);
}
