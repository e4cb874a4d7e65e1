import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { cacheDir } from "../base/cache-dir.ts";
import { reasonOf } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { metricsNeeding } from "../metrics/select.ts";
import { keepsFloat32 } from "../nets/gpu/check-gpu.ts";
import { GpuProcess } from "../nets/gpu/gpu-process.ts";
import { missingFor, softwareNotice } from "../nets/gpu/missing-for.ts";
import type { Device } from "../nets/networks.ts";
import { sessionsOn } from "../nets/onnx/session.ts";
import { WEIGHT_NAMES, type WeightName } from "../nets/weights/catalog.ts";
import { findWeights } from "../nets/weights/find-weights.ts";
import { hasKey, keyInstructions, loadEnvironment, resolveEndpoint } from "../providers/endpoint.ts";
import { describeSource } from "../providers/environment.ts";
import { CLOUD_PROVIDERS, cloudOf, HOSTED_PROVIDERS, type ProviderName, PROVIDERS } from "../providers/providers.ts";
import { findBrowsers, installAdvice } from "../render/find-browser.ts";
import { Launcher } from "../render/launch/launcher.ts";
import { Renderer } from "../render/renderer.ts";
import { DEFAULT_FONTS } from "../render/settings.ts";

interface DiagnoseOptions {
  /** A folder to search for weights first. */
  weights?: string;
  /** The browser to test, instead of the one on PATH. */
  browser?: string;
}

/** Checks what works on this machine, and how to fix the rest. Makes no network request, and never reports a key. */
export function diagnose({ weights, browser }: DiagnoseOptions = {}): Promise<Finding[]> {
  const providers = [...HOSTED_PROVIDERS, ...CLOUD_PROVIDERS];
  return Promise.all([
    runCheck("uieval", () => ok(`${VERSION} on ${describeRuntime()}, ${process.platform}-${process.arch}`)),
    runCheck("cache", checkCache),
    runCheck("images", checkImages),
    ...WEIGHT_NAMES.map((name) => runCheck(`weights: ${name}`, () => checkWeights(name, weights))),
    runCheck("CPU", checkCpu),
    runCheck("GPU: CUDA", () => checkAccelerator({ kind: "cuda", index: 0 }, weights)),
    runCheck("GPU: WebGPU", () => checkAccelerator({ kind: "webgpu" }, weights)),
    runCheck("browser", () => checkBrowser(browser)),
    ...providers.map((provider) => runCheck(`key: ${provider}`, () => checkKey(provider))),
  ]);
}

function describeRuntime(): string {
  const { bun, deno, node } = process.versions;
  if (bun) return `Bun ${bun}`;
  return deno ? `Deno ${deno}` : `Node ${node}`;
}

export interface Finding {
  check: string;
  /** `missing`: an optional part is not installed. `broken`: a part that is installed or requested does not work. */
  status: "ok" | "missing" | "broken";
  /** What was found, or one line per problem that says how to fix it. */
  detail: string;
}

type CheckResult = Omit<Finding, "check">;

const ok = (detail: string): CheckResult => ({ status: "ok", detail });
const missing = (...lines: string[]): CheckResult => ({ status: "missing", detail: lines.join("\n") });

/** Runs one check. An exception is reported as `broken`, so that the other checks still run. */
async function runCheck(check: string, run: () => Promise<CheckResult> | CheckResult): Promise<Finding> {
  try {
    return { check, ...await run() };
  } catch (error) {
    return { check, status: "broken", detail: reasonOf(error).trim() };
  }
}

const CONVOLUTION_OK = "ran a test convolution in float32";

async function checkCache(): Promise<CheckResult> {
  const dir = cacheDir();
  try {
    await mkdir(dir, { recursive: true });
    const probe = await mkdtemp(join(dir, ".probe-"));
    await writeFile(join(probe, "file"), "x").finally(() => rm(probe, { recursive: true }));
    return ok(dir);
  } catch (error) {
    return missing(`cannot write to ${dir}: ${reasonOf(error)}. Set UIEVAL_CACHE to a writable folder`);
  }
}

async function checkImages(): Promise<CheckResult> {
  const { default: sharp } = await import("sharp");
  await sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } }).png().toBuffer();
  return ok(`libvips ${sharp.versions.vips}`);
}

async function checkWeights(name: WeightName, weights?: string): Promise<CheckResult> {
  const file = (await findWeights([name], { weights, offline: true })).files[name];
  if (file) return ok(file.path);
  return missing(`for ${metricsNeeding(name).join(" and ")}: downloaded on first use, or by \`uieval models pull\``);
}

async function checkCpu(): Promise<CheckResult> {
  if (!await keepsFloat32(sessionsOn({ kind: "cpu" }, 1))) throw new Error("a test convolution gave the wrong sums");
  return ok(CONVOLUTION_OK);
}

/** Runs `bench`'s check of the GPU. A failure counts as `missing`, because most machines have no GPU. */
async function checkAccelerator(device: Device, weights?: string): Promise<CheckResult> {
  const problems = missingFor(device.kind);
  if (problems.length > 0) return missing(...problems);
  const { files } = await findWeights(WEIGHT_NAMES, { weights, offline: true });
  try {
    await (await GpuProcess.start(device, files)).close();
  } catch (error) {
    return missing(reasonOf(error));
  }
  const names = Object.keys(files);
  const passed = names.length > 0 ? `matches the CPU on ${names.join(", ")}` : CONVOLUTION_OK;
  const notice = softwareNotice(device);
  return ok(notice ? `${passed}\n${notice}` : passed);
}

/** Launches the browser and renders a test page. */
async function checkBrowser(requested: string | undefined): Promise<CheckResult> {
  const { env } = process;
  if (requested === undefined && !env.UIEVAL_BROWSER && findBrowsers(env).length === 0) {
    return missing(`rendering needs Chromium or Chrome. ${installAdvice(env)}`);
  }
  const launcher = new Launcher({ browser: requested, fonts: DEFAULT_FONTS, env });
  await (await launcher.start()).kill();
  const { path: browser, isolation, warning } = launcher.choice!;
  const renderer = await Renderer.open({ browser, env });
  const { error } = await renderer.render({ code: "<p>a</p>" }).finally(() => renderer.close());
  if (error !== undefined) throw new Error(`${browser} could not draw a test page: ${error}`);
  const description = `${browser} (${renderer.settings.browser})`;
  if (warning) return ok(`${description}\nwarning: ${warning}`);
  return ok(`${description}, in its sandbox${isolation.isNobody ? ", as the user nobody" : ""}`);
}

/** Reports where a provider's key comes from. The key is neither shown nor sent. */
async function checkKey(provider: ProviderName): Promise<CheckResult> {
  const environment = await loadEnvironment(process.env);
  try {
    if (!hasKey(provider, environment)) return missing(keyInstructions(provider));
    const { keySource, baseUrl } = resolveEndpoint(provider, environment);
    return ok(
      `${keySource ? describeSource(keySource) : PROVIDERS[provider].signsInWith?.(environment)}, for ${baseUrl}`,
    );
  } catch (error) {
    // Cloud variables are often set for other programs, so settings that uieval cannot use are not an error.
    if (cloudOf(provider)) return missing(reasonOf(error));
    throw error;
  }
}
