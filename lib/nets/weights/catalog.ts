import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, reasonOf } from "../../base/errors.ts";
import { HUB_HOST, type HubFile, hubPath } from "./hub.ts";

/** A published file, pinned by its size and hash. */
export interface PinnedFile {
  /** The published file name, which is also its name on disk. */
  file: string;
  size: number;
  sha256: string;
}

/** One download, and the files that it provides. */
export interface Release {
  /** The publisher's host, and the environment variable that replaces it with a mirror. */
  host: { url: string; variable: string };
  path: string;
  /** Set if the host is the Hugging Face hub. */
  hub?: HubFile;
  /** True if `files` are members of a zip archive. Otherwise the single file is the start of the download. */
  zipped: boolean;
  files: PinnedFile[];
}

/** The weights that the default metrics need. CLIP's are downloaded only on request. */
export const WEIGHT_NAMES = ["vgg16", "craft", "english_g2"] as const;
export const ALL_WEIGHT_NAMES = [...WEIGHT_NAMES, "clip"] as const;
export type WeightName = typeof ALL_WEIGHT_NAMES[number];

const onHub = (hub: HubFile) => ({ host: HUB_HOST, path: hubPath(hub, hub.commit), hub });
const GITHUB = { url: "https://github.com", variable: "UIEVAL_GITHUB_ENDPOINT" };

/** The networks' weights, one file each. */
export const WEIGHTS: Record<WeightName, Release> = {
  // Only the first 59 of 553 MB are downloaded. They hold the header and every convolution.
  vgg16: {
    ...onHub({
      repo: "timm/vgg16.tv_in1k",
      commit: "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
      file: "model.safetensors",
    }),
    zipped: false,
    files: [{
      file: "model.safetensors",
      size: 58_861_562,
      sha256: "d7d175e1efcf3c245e9f8f2dd2643071784a0867e18e7ace320ddc2836fae3ff",
    }],
  },
  craft: {
    host: GITHUB,
    path: "JaidedAI/EasyOCR/releases/download/pre-v1.1.6/craft_mlt_25k.zip",
    zipped: true,
    files: [{
      file: "craft_mlt_25k.pth",
      size: 83_152_330,
      sha256: "4a5efbfb48b4081100544e75e1e2b57f8de3d84f213004b14b85fd4b3748db17",
    }],
  },
  english_g2: {
    host: GITHUB,
    path: "JaidedAI/EasyOCR/releases/download/v1.3/english_g2.zip",
    zipped: true,
    files: [{
      file: "english_g2.pth",
      size: 15_143_997,
      sha256: "e2272681d9d67a04e2dff396b6e95077bc19001f8f6d3593c307b9852e1c29e8",
    }],
  },
  // OpenAI's ViT-B/32. Only the image encoder is read, but the published hash covers the whole file.
  clip: {
    ...onHub({
      repo: "timm/vit_base_patch32_clip_224.openai",
      commit: "a6f597a30f7b82c51704746581f9a4e41421e878",
      file: "open_clip_model.safetensors",
    }),
    zipped: false,
    files: [{
      file: "open_clip_model.safetensors",
      size: 605_143_284,
      sha256: "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
    }],
  },
};

/** Returns a release's URL, on the mirror that `env` names if there is one. `shown` omits any password. */
export function sourceUrl({ host, path }: Release, env: NodeJS.ProcessEnv): { url: string; shown: string } {
  const url = `${(env[host.variable] || host.url).replace(/\/+$/, "")}/${path}`;
  return { url, shown: url.replace(/\/\/[^/]*@/, "//") };
}

/** The result of checking a path: it holds the pinned content, nothing, or something else. */
export type Check = { state: "good" } | { state: "absent" } | { state: "bad"; problem: string };

/** Checks a file against its pinned size and hash. */
export async function checkFile(path: string, pinned: PinnedFile): Promise<Check> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return { state: "bad", problem: "it is not a file" };
    if (stats.size !== pinned.size) {
      return { state: "bad", problem: `it has ${stats.size} bytes, not ${pinned.size}, so its SHA-256 cannot match` };
    }
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
    const actual = hash.digest("hex");
    if (actual === pinned.sha256) return { state: "good" };
    return { state: "bad", problem: `its SHA-256 is ${actual}, not ${pinned.sha256}` };
  } catch (error) {
    const absent = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");
    return absent ? { state: "absent" } : { state: "bad", problem: reasonOf(error) };
  }
}

/** Returns true if the folder holds all of the pinned files, with the right hashes. */
export async function hasAllFiles(dir: string, files: readonly PinnedFile[]): Promise<boolean> {
  const checks = await Promise.all(files.map((pinned) => checkFile(join(dir, pinned.file), pinned)));
  return checks.every(({ state }) => state === "good");
}
