import { createReadStream, statSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { shippedDir } from "../../packaging/shipped-dir.ts";
import { hasAllFiles, type PinnedFile, type Release } from "../weights/catalog.ts";
import { download } from "../weights/download.ts";
import type { FindOptions } from "../weights/find-weights.ts";

/** ONNX Runtime's CUDA provider, from the official wheel. Its version must match `onnxruntime-node`. */
export const CUDA_PROVIDER: Release = {
  host: { url: "https://files.pythonhosted.org", variable: "UIEVAL_PYPI_FILES_ENDPOINT" },
  path: "packages/22/97/9531b4d9e566cf2a0f04b4b5c26a3bc0ef2e2e0b6bc943a02c0eead98cf7/" +
    "onnxruntime_gpu-1.31.1-cp312-cp312-manylinux_2_28_x86_64.whl",
  zipped: true,
  files: [{
    file: "libonnxruntime_providers_shared.so",
    size: 14_632,
    sha256: "086ec1d5388f64153d9c63470d126693db9a182c8ce236d3a1119068471b8a0d",
  }, {
    file: "libonnxruntime_providers_cuda.so",
    size: 284_014_752,
    sha256: "8387867e857499e045caff5d13ac6a5de29571c801562fa2dde0e45f1f31de52",
  }],
};

/** Returns the reason why this platform cannot use CUDA, or undefined if it can. */
export function cudaUnsupported(): string | undefined {
  const platform = `${process.platform}-${process.arch}`;
  return platform === "linux-x64" ? undefined : `CUDA is supported on linux-x64 only, and this is ${platform}`;
}

/** Lists the provider's libraries that are missing from ONNX Runtime's folder, the only place that it searches. */
export function absentProviderFiles(): string[] {
  const dir = shippedDir("ort");
  const absent = ({ file, size }: PinnedFile) => statSync(join(dir, file), { throwIfNoEntry: false })?.size !== size;
  return CUDA_PROVIDER.files.filter(absent).map(({ file }) => file);
}

/**
 * Installs the provider's libraries beside ONNX Runtime, or in `downloadTo` for another machine, and returns that
 * folder. They are copied if the `weights` folder or this machine has them, and downloaded otherwise.
 */
export async function pullCudaProvider(options: FindOptions = {}, release = CUDA_PROVIDER): Promise<string> {
  const { weights, downloadTo } = options;
  const unsupported = cudaUnsupported();
  if (unsupported && !downloadTo) throw new ValidationError(unsupported);
  const to = downloadTo ? resolve(downloadTo) : shippedDir("ort");
  if (await hasAllFiles(to, release.files)) return to;
  for (const from of [weights, shippedDir("ort")]) {
    if (!from || !await hasAllFiles(from, release.files)) continue;
    for (const { file } of release.files) {
      await writeAtomic(join(to, file), createReadStream(join(from, file)), { durable: true });
    }
    return to;
  }
  try {
    await download(release, to, options);
    return to;
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw new ValidationError(
      `the CUDA provider: ${reasonOf(cause)}. Run \`uieval models pull --cuda --to DIR\` on a machine with internet, ` +
        "then `uieval models pull --cuda --weights DIR` here.",
      { cause },
    );
  }
}
