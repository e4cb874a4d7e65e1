import { Buffer } from "node:buffer";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { ROOT, scratch, TESTDATA, uieval } from "../../../testing/cli.ts";
import { mirror } from "../../../testing/mirror.ts";
import { zip } from "../../../testing/zip.ts";
import { sha256 } from "../../base/sha256.ts";
import { gpuError, sessionsOn } from "../onnx/session.ts";
import { keepsFloat32 } from "./check-gpu.ts";
import { CUDA_PROVIDER, pullCudaProvider } from "./cuda-provider.ts";
import { missingFor, requireDevice, softwareNotice } from "./missing-for.ts";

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

test.if(process.platform === "linux").each(["--cuda", "--webgpu"])("%s without a GPU scores nothing", async (flag) => {
  const image = join(TESTDATA, "parity/gt/gt_0030.png");
  const env = { VK_DRIVER_FILES: "/none.json", CUDA_VISIBLE_DEVICES: "" };
  const run = await uieval(["bench", "--gt_image", image, "--pred_image", image, "--metrics", "fast", flag], { env });
  expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(`Leave out ${flag}`) });
});

test("a device that rounds its inputs as TF32 does is detected", async () => {
  const cpu = sessionsOn({ kind: "cpu" }, 1);
  const tf32 = (data) => new Float32Array(new Uint32Array(data.buffer).map((bits) => bits + 0x1000 & ~0x1fff).buffer);
  const rounding = async (graph) => {
    const session = await cpu(graph);
    return { run: (inputs) => session.run(inputs.map(({ shape, data }) => ({ shape, data: tf32(data) }))) };
  };
  expect([await keepsFloat32(cpu), await keepsFloat32(rounding)]).toEqual([true, false]);
});

test("a GPU error is reported without ONNX Runtime's source locations", () => {
  const cuda = "cuda_call.cc:129 onnxruntime::CudaCall() CUDA failure 101: invalid device ordinal ; GPU=0 ; line=82";
  expect(gpuError(new Error(cuda))).toBe("CUDA failure 101: invalid device ordinal");
  const inBranch = "Non-zero status code returned while running If node. Name:'v9' Status Message: ".repeat(6);
  expect(gpuError(new Error(`${inBranch}no kernel image.`))).toBe("no kernel image");
  expect(gpuError(new Error(`${inBranch}CUDNN_FE failure 8: no plan\n{"context":{}}`))).toBe(
    "CUDNN_FE failure 8: no plan",
  );
  expect(gpuError(new Error("shader_helper.cc:352 n <= max was false. Too many buffers.\n"))).toBe("Too many buffers");
});

test.if(process.platform === "linux")("WebGPU on a machine with no GPU comes with a notice", () => {
  const dev = scratch();
  expect(softwareNotice({ kind: "webgpu" }, dev)).toContain("software driver");
  expect(softwareNotice({ kind: "cpu" }, dev)).toBeUndefined();
  mkdirSync(join(dev, "dri"));
  writeFileSync(join(dev, "dri/renderD128"), "");
  expect(softwareNotice({ kind: "webgpu" }, dev)).toBeUndefined();
});
