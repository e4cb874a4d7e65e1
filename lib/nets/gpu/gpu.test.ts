import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { ROOT, scratch } from "../../../testing/cli.ts";
import { mirror } from "../../../testing/mirror.ts";
import { zip } from "../../../testing/zip.ts";
import { sha256 } from "../../base/sha256.ts";
import { CUDA_PROVIDER, pullCudaProvider } from "./cuda-provider.ts";
import { missingFor, requireDevice } from "./missing-for.ts";

test("the CUDA provider has the version of the ONNX Runtime that loads it", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "node_modules/onnxruntime-node/package.json"), "utf8"));
  expect(CUDA_PROVIDER.path).toContain(`onnxruntime_gpu-${version}-`);
});

test("the provider is taken out of its wheel, and then copied from that folder without a network", async () => {
  const members = {
    "capi/shared.so": Buffer.from("one"),
    "capi/cuda.so": Buffer.from("two"),
    "other": Buffer.from("x"),
  };
  const files = ["shared.so", "cuda.so"].map((file) => ({ file, size: 3, sha256: sha256(members[`capi/${file}`]) }));
  const release = { ...CUDA_PROVIDER, path: "ort.whl", files };
  const { env } = await mirror({ "ort.whl": zip(members) });
  const carried = await pullCudaProvider({ env, downloadTo: scratch() }, release);
  const installed = await pullCudaProvider({ env, weights: carried, offline: true, downloadTo: scratch() }, release);
  expect(readdirSync(installed).sort()).toEqual(["cuda.so", "shared.so"]);
});

test.if(process.platform === "linux" && process.arch === "x64")("a library that does not load is named", () => {
  const env = { LD_LIBRARY_PATH: scratch() };
  for (const library of ["libcuda.so.1", "libcudnn.so.9"]) writeFileSync(join(env.LD_LIBRARY_PATH, library), "");
  expect(() => requireDevice({ kind: "cuda", index: 0 }, env))
    .toThrow(/--cuda cannot be used[^]*cuDNN 9 \(libcudnn.so.9\)[^]*NVIDIA driver \(libcuda.so.1\)/);
});

test.if(process.platform === "linux")("WebGPU needs a Vulkan driver's manifest", () => {
  const manifest = join(scratch(), "icd.json");
  const lacksDriver = () =>
    missingFor("webgpu", { VK_DRIVER_FILES: manifest }).some((part) => /Vulkan driver/.test(part));
  expect(lacksDriver()).toBe(true);
  writeFileSync(manifest, "{}");
  expect(lacksDriver()).toBe(false);
});
