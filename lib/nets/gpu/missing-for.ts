import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { homeDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import type { Device } from "../networks.ts";
import { absentProviderFiles, cudaUnsupported } from "./cuda-provider.ts";

const CUDA_13 = ["libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13", "libcurand.so.10"];
const OLDEST_DRIVER = 580;
const DRIVER_VERSION_FILE = "/proc/driver/nvidia/version";

/**
 * What this machine lacks to run the networks on a kind of device, each with its remedy. If nothing is lacking, opening
 * a session can still fail, as when the GPU is too old or taken.
 */
export function missingFor(kind: Device["kind"], env: NodeJS.ProcessEnv = process.env): string[] {
  return kind === "cuda" ? missingForCuda(env) : kind === "webgpu" ? missingForWebGpu(env) : [];
}

/** Refuses a device that this machine lacks something for, naming everything that is missing. */
export function requireDevice({ kind }: Device, env: NodeJS.ProcessEnv = process.env): void {
  const missing = missingFor(kind, env);
  if (missing.length === 0) return;
  const lines = [`--${kind} cannot be used here. Missing:`, ...missing].join("\n  ");
  throw new ValidationError(`${lines}\nLeave out --${kind} to score on the CPU.`);
}

function missingForCuda(env: NodeJS.ProcessEnv): string[] {
  const unsupported = cudaUnsupported();
  if (unsupported) return [unsupported];
  const absent = (libraries: string[]) => libraries.filter((library) => !loads(library, env));
  const onPath = "install it, or add its folder to LD_LIBRARY_PATH";
  const parts: [what: string, absent: string[], remedy: string][] = [
    ["ONNX Runtime's CUDA provider", absentProviderFiles(), "run `uieval models pull --cuda`"],
    ["CUDA 13", absent(CUDA_13), onPath],
    ["cuDNN 9", absent(["libcudnn.so.9"]), onPath],
    ["the NVIDIA driver", absent(["libcuda.so.1"]), `install release ${OLDEST_DRIVER} or later, or use a GPU node`],
  ];
  const missing = parts.filter(([, files]) => files.length > 0)
    .map(([what, files, remedy]) => `${what} (${files.join(", ")}): ${remedy}`);
  const release = driverRelease();
  // Only CUDA can tell whether a compatibility package makes up for an older driver, so that alone is not refused.
  if (release < OLDEST_DRIVER && missing.length > 0) {
    missing.push(
      `an NVIDIA driver for CUDA 13: this is release ${release}; install ${OLDEST_DRIVER} or later, or cuda-compat`,
    );
  }
  return missing;
}

/** NaN if there is no driver. */
function driverRelease(): number {
  if (!existsSync(DRIVER_VERSION_FILE)) return NaN;
  return Number(/ (\d{3,})\.\d+/.exec(readFileSync(DRIVER_VERSION_FILE, "utf8"))?.[1]);
}

function missingForWebGpu(env: NodeJS.ProcessEnv): string[] {
  // Elsewhere WebGPU runs on the system's own Metal.
  if (process.platform !== "linux") return [];
  return [
    ...loads("libvulkan.so.1", env) ? [] : ["the Vulkan loader (libvulkan.so.1): install it, as Debian's libvulkan1"],
    ...hasVulkanDriver(env) ? [] : ["a Vulkan driver: install your GPU's, or name its manifest in VK_DRIVER_FILES"],
  ];
}

/** Looks for a driver's manifest where the Vulkan loader does. */
function hasVulkanDriver(env: NodeJS.ProcessEnv): boolean {
  const named = env.VK_DRIVER_FILES || env.VK_ICD_FILENAMES;
  if (named) return named.split(":").some((path) => existsSync(path));
  const home = homeDir(env);
  const roots = [
    env.XDG_CONFIG_HOME || join(home, ".config"),
    env.XDG_CONFIG_DIRS || "/etc/xdg",
    "/etc",
    env.XDG_DATA_HOME || join(home, ".local/share"),
    env.XDG_DATA_DIRS || "/usr/local/share:/usr/share",
  ].flatMap((list) => list.split(":"));
  return !!env.VK_ADD_DRIVER_FILES ||
    roots.map((root) => join(root, "vulkan/icd.d")).some((dir) => existsSync(dir) && readdirSync(dir).length > 0);
}

/** Asks the system's loader itself, in a process of its own, so that its whole search order applies. */
function loads(library: string, env: NodeJS.ProcessEnv): boolean {
  const { status, stderr } = spawnSync("/bin/sh", ["-c", ":"], {
    env: { LD_LIBRARY_PATH: env.LD_LIBRARY_PATH ?? "", LD_PRELOAD: library },
    encoding: "utf8",
  });
  return status === 0 && !stderr.includes("LD_PRELOAD");
}

/** The device files of NVIDIA's driver, WSL, Mali and Adreno. Every other GPU has a render node. */
const DEVICE_FILES = ["nvidiactl", "dxg", "mali0", "kgsl-3d0"];

/**
 * What to tell someone whose WebGPU works on a machine with no GPU: Mesa comes with a driver that emulates one, and
 * ONNX Runtime does not say which it took.
 */
export function softwareNotice({ kind }: Device, dev = "/dev"): string | undefined {
  if (kind !== "webgpu" || process.platform !== "linux") return;
  const dri = join(dev, "dri");
  if (existsSync(dri) && readdirSync(dri).some((name) => name.startsWith("renderD"))) return;
  if (DEVICE_FILES.some((name) => existsSync(join(dev, name)))) return;
  return "this machine shows no GPU, so --webgpu runs on a software driver, which is far slower than leaving it out";
}
