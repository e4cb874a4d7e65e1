import process from "node:process";
import { VERSION } from "../base/version.ts";
import { WEIGHT_NAMES } from "../nets/weights/catalog.ts";
import { PROVIDERS } from "../providers/provider-names.ts";
import { checkAccelerator, checkBrowser, checkCache, checkCpu, checkImages, checkKey, checkWeights } from "./checks.ts";
import { type Finding, finding, ok } from "./finding.ts";

export interface DiagnoseOptions {
  /** A folder of weights, to look in first. */
  weights?: string;
  /** The browser to try, instead of the one on PATH. */
  browser?: string;
  env?: NodeJS.ProcessEnv;
}

/** What works on this machine, and how to mend what doesn't. It makes no request, and no finding holds a key. */
export function diagnose({ weights, browser, env = process.env }: DiagnoseOptions = {}): Promise<Finding[]> {
  const keyed = PROVIDERS.filter((provider) => provider !== "openai-compatible");
  return Promise.all([
    finding("uieval", () => ok(`${VERSION} on ${runtime()}, ${process.platform}-${process.arch}`)),
    finding("cache", () => checkCache(env)),
    finding("images", checkImages),
    ...WEIGHT_NAMES.map((name) => finding(`weights: ${name}`, () => checkWeights(name, weights, env))),
    finding("CPU", checkCpu),
    finding("GPU: CUDA", () => checkAccelerator({ kind: "cuda", index: 0 }, env)),
    finding("GPU: WebGPU", () => checkAccelerator({ kind: "webgpu" }, env)),
    finding("browser", () => checkBrowser(browser, env)),
    ...keyed.map((provider) => finding(`key: ${provider}`, () => checkKey(provider, env))),
  ]);
}

function runtime(): string {
  const { bun, deno, node } = process.versions;
  return bun ? `Bun ${bun}` : deno ? `Deno ${deno}` : `Node ${node}`;
}
