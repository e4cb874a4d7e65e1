import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { homeDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import { readOrEmpty } from "../../base/processes.ts";
import type { Device } from "../networks.ts";
import { absentProviderFiles, cudaUnsupported } from "./cuda-provider.ts";

const CUDA_13 = ["libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13", "libcurand.so.10"];
const MIN_DRIVER_RELEASE = 580;

/**
 * Lists what this machine lacks to run the networks on a kind of device, with a fix for each item. Even if the list is
 * empty, opening a session can fail, for example because the GPU is too old or busy.
 */
export function missingFor(kind: Device["kind"], env: NodeJS.ProcessEnv = process.env): string[] {
  if (kind === "cuda") return missingForCuda(env);
  return kind === "webgpu" ? missingForWebGpu(env) : [];
}

/** Throws a ValidationError that lists everything missing, unless this machine can use the device. */
export function requireDevice({ kind }: Device, env: NodeJS.ProcessEnv = process.env): void {
  const missing = missingFor(kind, env);
  if (missing.length === 0) return;
  const lines = [`--${kind} cannot be used here. Missing:`, ...missing].join("\n  ");
  throw new ValidationError(`${lines}\n${howToUseCpu(kind)}`);
}

export function howToUseCpu(kind: Device["kind"]): string {
  return `Leave out --${kind} to score on the CPU.${kind === "cuda" ? " --device implies --cuda." : ""}`;
}

function missingForCuda(env: NodeJS.ProcessEnv): string[] {
  const unsupported = cudaUnsupported();
  if (unsupported) return [unsupported];
  const absent = (libraries: string[]) => libraries.filter((library) => !canLoad(library, env));
  const onPath = "install it, or add its folder to LD_LIBRARY_PATH";
  const parts: [what: string, absent: string[], remedy: string][] = [
    ["ONNX Runtime's CUDA provider", absentProviderFiles(), "run `uieval models pull --cuda`"],
    ["CUDA 13", absent(CUDA_13), onPath],
    ["cuDNN 9", absent(["libcudnn.so.9"]), onPath],
    [
      "the NVIDIA driver",
      absent(["libcuda.so.1"]),
      `install release ${MIN_DRIVER_RELEASE} or later, or use a GPU node`,
    ],
  ];
  const missing = parts.filter(([, files]) => files.length > 0)
    .map(([what, files, remedy]) => `${what} (${files.join(", ")}): ${remedy}`);
  const release = driverRelease();
  // An old driver alone is not refused, because only CUDA can tell whether a compatibility package makes up for it.
  if (release < MIN_DRIVER_RELEASE && missing.length > 0) {
    missing.push(
      `an NVIDIA driver for CUDA 13: this is release ${release}; install ${MIN_DRIVER_RELEASE} or later, or cuda-compat`,
    );
  }
  return missing;
}

/** Returns the NVIDIA driver's major version, or NaN if there is no driver. */
function driverRelease(): number {
  return Number(/ (\d{3,})\.\d+/.exec(readOrEmpty("/proc/driver/nvidia/version"))?.[1]);
}

function missingForWebGpu(env: NodeJS.ProcessEnv): string[] {
  // On macOS, WebGPU runs on the system's Metal, which needs nothing installed.
  if (process.platform !== "linux") return [];
  return [
    ...canLoad("libvulkan.so.1", env) ? [] : ["the Vulkan loader (libvulkan.so.1): install it, as Debian's libvulkan1"],
    ...hasVulkanDriver(env) ? [] : ["a Vulkan driver: install your GPU's, or name its manifest in VK_DRIVER_FILES"],
  ];
}

/** Searches for a driver manifest in the same places as the Vulkan loader. */
function hasVulkanDriver(env: NodeJS.ProcessEnv): boolean {
  const manifests = env.VK_DRIVER_FILES || env.VK_ICD_FILENAMES;
  if (manifests) return manifests.split(":").some((path) => existsSync(path));
  const userHome = homeDir(env);
  const roots = [
    env.XDG_CONFIG_HOME || join(userHome, ".config"),
    env.XDG_CONFIG_DIRS || "/etc/xdg",
    "/etc",
    env.XDG_DATA_HOME || join(userHome, ".local/share"),
    env.XDG_DATA_DIRS || "/usr/local/share:/usr/share",
  ].flatMap((list) => list.split(":"));
  return !!env.VK_ADD_DRIVER_FILES ||
    roots.map((root) => join(root, "vulkan/icd.d")).some((dir) => existsSync(dir) && readdirSync(dir).length > 0);
}

/** Preloads the library in a child process, so that the system loader's full search order applies. */
function canLoad(library: string, env: NodeJS.ProcessEnv): boolean {
  const { status, stderr } = spawnSync("/bin/sh", ["-c", ":"], {
    env: { LD_LIBRARY_PATH: env.LD_LIBRARY_PATH ?? "", LD_PRELOAD: library },
    encoding: "utf8",
  });
  return status === 0 && !stderr.includes("LD_PRELOAD");
}

/** The device files of NVIDIA's driver, WSL, Mali and Adreno. Every other GPU has a render node. */
const DEVICE_FILES = ["nvidiactl", "dxg", "mali0", "kgsl-3d0"];

/**
 * Returns a warning if WebGPU is used on a machine with no GPU. Mesa includes a driver that emulates a GPU, and ONNX
 * Runtime does not report which driver it chose.
 */
export function softwareNotice({ kind }: Device, dev = "/dev"): string | undefined {
  if (kind !== "webgpu" || process.platform !== "linux") return;
  const dri = join(dev, "dri");
  if (existsSync(dri) && readdirSync(dri).some((name) => name.startsWith("renderD"))) return;
  if (DEVICE_FILES.some((name) => existsSync(join(dev, name)))) return;
  return "no GPU was found, so --webgpu uses a software driver, which is far slower than running without the flag";
}
