import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir } from "../base/cache-dir.ts";
import { reasonOf } from "../base/errors.ts";
import { findBrowser, INSTALL_BROWSER, requireBrowser } from "../browser/find-browser.ts";
import { launchBrowser } from "../browser/launch-browser.ts";
import { metricsNeeding } from "../metrics/weights-for.ts";
import { checkGpu } from "../nets/gpu/check-gpu.ts";
import { keepsFloat32 } from "../nets/gpu/keeps-float32.ts";
import { missingFor } from "../nets/gpu/missing-for.ts";
import { softwareNotice } from "../nets/gpu/software-notice.ts";
import type { Device } from "../nets/networks.ts";
import { sessionsOn } from "../nets/onnx/session.ts";
import type { WeightName } from "../nets/weights/catalog.ts";
import { findWeights } from "../nets/weights/find-weights.ts";
import { hasKey, resolveEndpoint, SOURCES } from "../providers/endpoint.ts";
import { loadEnvironment } from "../providers/environment.ts";
import type { ProviderName } from "../providers/provider-names.ts";
import { missing, ok, type Outcome } from "./finding.ts";

const CONVOLVED = "ran a test convolution in float32";

export async function checkCache(env: NodeJS.ProcessEnv): Promise<Outcome> {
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

export async function checkImages(): Promise<Outcome> {
  const { default: sharp } = await import("sharp");
  await sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } }).png().toBuffer();
  return ok(`libvips ${sharp.versions.vips}`);
}

export async function checkWeights(name: WeightName, weights?: string, env?: NodeJS.ProcessEnv): Promise<Outcome> {
  const file = (await findWeights([name], { weights, env, offline: true })).files[name];
  if (file) return ok(file.path);
  return missing(`for ${metricsNeeding(name).join(" and ")}: fetched on first use, or by \`uieval models pull\``);
}

export async function checkCpu(): Promise<Outcome> {
  if (!await keepsFloat32(sessionsOn({ kind: "cpu" }, 1))) throw new Error("a test convolution gave the wrong sums");
  return ok(CONVOLVED);
}

/** Goes as far as a convolution. A GPU that will not run it counts as missing, as most machines have none. */
export async function checkAccelerator(device: Device, env: NodeJS.ProcessEnv): Promise<Outcome> {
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

export async function checkBrowser(named: string | undefined, env: NodeJS.ProcessEnv): Promise<Outcome> {
  if (named === undefined && !findBrowser(env.PATH)) {
    return missing(`rendering A2UI needs Chromium or Chrome. ${INSTALL_BROWSER}`);
  }
  const path = requireBrowser(named, env.PATH);
  const browser = await launchBrowser(path);
  return ok(`${path} (${await browser.version().finally(() => browser.close())})`);
}

/** Says where a key is, never what it is, and does not try it. */
export async function checkKey(provider: ProviderName, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const environment = await loadEnvironment(env);
  const { keys } = SOURCES[provider];
  if (!hasKey(provider, environment)) return missing(`set ${keys[0]} in the environment or in ./.env`);
  const { key, baseUrl } = resolveEndpoint(provider, environment);
  const nameIn = (variables: NodeJS.ProcessEnv) => keys.find((name) => variables[name]?.trim() === key);
  const source = nameIn(env) ? `${nameIn(env)} from the environment` : `${nameIn(environment.dotenv)} from ./.env`;
  return ok(`${source}, for ${baseUrl}`);
}
