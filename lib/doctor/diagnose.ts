import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { cacheDir } from "../base/cache-dir.ts";
import { reasonOf } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { metricsNeeding } from "../metrics/select.ts";
import { checkGpu, keepsFloat32 } from "../nets/gpu/check-gpu.ts";
import { missingFor, softwareNotice } from "../nets/gpu/missing-for.ts";
import type { Device } from "../nets/networks.ts";
import { sessionsOn } from "../nets/onnx/session.ts";
import { WEIGHT_NAMES, type WeightName } from "../nets/weights/catalog.ts";
import { findWeights } from "../nets/weights/find-weights.ts";
import { hasKey, keyInstructions, loadEnvironment, resolveEndpoint } from "../providers/endpoint.ts";
import { sourceOf } from "../providers/environment.ts";
import { CLOUD_PROVIDERS, cloudOf, HOSTED_PROVIDERS, type ProviderName, PROVIDERS } from "../providers/providers.ts";
import { findBrowsers, installAdvice } from "../render/find-browser.ts";
import { Launcher } from "../render/launch/launcher.ts";
import { Renderer } from "../render/renderer.ts";
import { DEFAULT_FONTS } from "../render/settings.ts";

export interface DiagnoseOptions {
  /** A folder of weights, to look in first. */
  weights?: string;
  /** The browser to try, instead of the one on PATH. */
  browser?: string;
  env?: NodeJS.ProcessEnv;
}

/** What works on this machine, and how to fix what doesn't. It makes no request, and no finding holds a key. */
export function diagnose({ weights, browser, env = process.env }: DiagnoseOptions = {}): Promise<Finding[]> {
  return Promise.all([
    finding("uieval", () => ok(`${VERSION} on ${runtime()}, ${process.platform}-${process.arch}`)),
    finding("cache", () => checkCache(env)),
    finding("images", checkImages),
    ...WEIGHT_NAMES.map((name) => finding(`weights: ${name}`, () => checkWeights(name, weights, env))),
    finding("CPU", checkCpu),
    finding("GPU: CUDA", () => checkAccelerator({ kind: "cuda", index: 0 }, env)),
    finding("GPU: WebGPU", () => checkAccelerator({ kind: "webgpu" }, env)),
    finding("browser", () => checkBrowser(browser, env)),
    ...[...HOSTED_PROVIDERS, ...CLOUD_PROVIDERS].map((provider) =>
      finding(`key: ${provider}`, () => checkKey(provider, env))
    ),
  ]);
}

function runtime(): string {
  const { bun, deno, node } = process.versions;
  return bun ? `Bun ${bun}` : deno ? `Deno ${deno}` : `Node ${node}`;
}

/** `missing`: some feature needs what this machine lacks. `broken`: what is there, or was asked for, does not work. */
export type Status = "ok" | "missing" | "broken";

export interface Finding {
  check: string;
  status: Status;
  /** What was found or, one line for each problem, how to fix it. */
  detail: string;
}

type Outcome = Omit<Finding, "check">;

const ok = (detail: string): Outcome => ({ status: "ok", detail });
const missing = (...lines: string[]): Outcome => ({ status: "missing", detail: lines.join("\n") });

/** Runs one check. Whatever it throws makes it `broken`, so that the other checks still run. */
async function finding(check: string, run: () => Promise<Outcome> | Outcome): Promise<Finding> {
  try {
    return { check, ...await run() };
  } catch (error) {
    return { check, status: "broken", detail: reasonOf(error).trim() };
  }
}

const CONVOLVED = "ran a test convolution in float32";

async function checkCache(env: NodeJS.ProcessEnv): Promise<Outcome> {
  const dir = cacheDir(env);
  try {
    await mkdir(dir, { recursive: true });
    const probe = await mkdtemp(join(dir, ".probe-"));
    await writeFile(join(probe, "file"), "x").finally(() => rm(probe, { recursive: true }));
    return ok(dir);
  } catch (error) {
    return missing(`cannot write to ${dir}: ${reasonOf(error)}. Set UIEVAL_CACHE to a writable folder`);
  }
}

async function checkImages(): Promise<Outcome> {
  const { default: sharp } = await import("sharp");
  await sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } }).png().toBuffer();
  return ok(`libvips ${sharp.versions.vips}`);
}

async function checkWeights(name: WeightName, weights?: string, env?: NodeJS.ProcessEnv): Promise<Outcome> {
  const file = (await findWeights([name], { weights, env, offline: true })).files[name];
  if (file) return ok(file.path);
  return missing(`for ${metricsNeeding(name).join(" and ")}: fetched on first use, or by \`uieval models pull\``);
}

async function checkCpu(): Promise<Outcome> {
  if (!await keepsFloat32(sessionsOn({ kind: "cpu" }, 1))) throw new Error("a test convolution gave the wrong sums");
  return ok(CONVOLVED);
}

/** Goes as far as a convolution. A GPU that will not run it counts as missing, as most machines have none. */
async function checkAccelerator(device: Device, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const lacking = missingFor(device.kind, env);
  if (lacking.length > 0) return missing(...lacking);
  try {
    await checkGpu(device, sessionsOn(device, 1));
  } catch (error) {
    return missing(reasonOf(error));
  }
  const notice = softwareNotice(device);
  return ok(notice ? `${CONVOLVED}\n${notice}` : CONVOLVED);
}

/** Goes as far as a picture. */
async function checkBrowser(named: string | undefined, env: NodeJS.ProcessEnv): Promise<Outcome> {
  if (named === undefined && !env.UIEVAL_BROWSER && findBrowsers(env).length === 0) {
    return missing(`rendering needs Chromium or Chrome. ${installAdvice(env)}`);
  }
  const launcher = new Launcher({ browser: named, fonts: DEFAULT_FONTS, env });
  await (await launcher.start()).kill();
  const { path: browser, isolation, warning } = launcher.choice!;
  const renderer = await Renderer.open({ browser, env });
  const { error } = await renderer.render({ code: "<p>a</p>" }).finally(() => renderer.close());
  if (error !== undefined) throw new Error(`${browser} could not draw a test page: ${error}`);
  const found = `${browser} (${renderer.settings.browser})`;
  if (warning) return ok(`${found}\nwarning: ${warning}`);
  return ok(`${found}, in its sandbox${isolation.isNobody ? ", as the user nobody" : ""}`);
}

/** Says where a key is, never what it is, and does not try it. */
async function checkKey(provider: ProviderName, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const environment = await loadEnvironment(env);
  try {
    if (!hasKey(provider, environment)) return missing(keyInstructions(provider));
    const { keySource, baseUrl } = resolveEndpoint(provider, environment);
    return ok(`${keySource ? sourceOf(keySource) : PROVIDERS[provider].signsInWith?.(environment)}, for ${baseUrl}`);
  } catch (error) {
    // A cloud's variables are often set for other programs, so settings that we can't use are not a fault.
    if (cloudOf(provider)) return missing(reasonOf(error));
    throw error;
  }
}
