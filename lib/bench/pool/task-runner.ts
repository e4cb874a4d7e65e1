import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { reasonOf } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { VERSION } from "../../base/version.ts";
import type { Profile } from "../../metrics/metric.ts";
import type { ValueCache } from "../../metrics/scorer.ts";
import type { Device, Networks } from "../../nets/networks.ts";
import type { WeightFiles } from "../../nets/weights/find-weights.ts";
import { remoteNetworks } from "../../nets/gpu/calls.ts";
import type { Task, TaskResult } from "./run-task.ts";

const NO_NETWORKS = remoteNetworks(() => Promise.reject(new Error("no metric of this run needs a network")));

/**
 * Prepares this process to score tasks. Loading starts at once. If it fails, for example because native code cannot be
 * unpacked, every task rejects with that error.
 *
 * @param networks the networks to use, instead of loading them in this process
 */
export function openTaskRunner(
  setup: Setup,
  warn: (message: string) => void,
  networks?: Networks,
): (tasks: Task[]) => Promise<TaskResult[]> {
  const { profile, device, weights, cacheDir } = setup;
  const hashes = Object.values(weights).map(({ sha256 }) => sha256);
  const cache = diskCache(cacheDir, [VERSION, profile, device.kind, hashes], warn);
  const loaded = Promise.all([
    import("./run-task.ts"),
    networks ?? (hashes.length > 0 ? openOnCpu(setup) : NO_NETWORKS),
  ]);
  loaded.catch(() => {});
  return async (tasks) => {
    const [{ runTasks }, networks] = await loaded;
    return runTasks(tasks, { profile, networks, cache });
  };
}

/** The settings shared by all of a run's tasks. They are plain data, so that they can be sent to a worker. */
export interface Setup {
  profile: Profile;
  device: Device;
  threads: number;
  weights: WeightFiles;
  cacheDir: string;
}

/** Opens a run's networks in this process. The import is lazy, so runs without networks never load that code. */
async function openOnCpu({ weights, threads }: Setup): Promise<Networks> {
  const { openNetworks, readWeights } = await import("../../nets/open.ts");
  return openNetworks({ load: readWeights(weights), threads });
}

/**
 * Returns a {@link ValueCache} with a file for each value. Processes can share it, because files are renamed into place
 * and a value with a bad checksum is computed again. If the cache cannot be written, it calls `warn` and carries on.
 *
 * @param scope everything besides the key that affects a value; must be serialisable as JSON
 */
export function diskCache(root: string, scope: unknown, warn: (message: string) => void): ValueCache {
  const folder = join(root, "values", sha256(JSON.stringify(scope)).slice(0, 16));
  let writable = true;
  return {
    async remember<T>(key: string, compute: () => Promise<T>): Promise<T> {
      const name = sha256(key);
      const path = join(folder, name.slice(0, 2), name.slice(2));
      const entry = (json: string) => `${sha256(name + json)}\n${json}`;
      const stored = await readFile(path, "utf8").catch(() => "");
      const json = stored.slice(stored.indexOf("\n") + 1);
      if (stored === entry(json)) return JSON.parse(json);

      const value = await compute();
      try {
        if (writable) await writeAtomic(path, entry(JSON.stringify(value)));
      } catch (error) {
        writable = false;
        const reason = reasonOf((error as Error).cause ?? error);
        warn(`cannot write the cache ${root}: ${reason}. Set UIEVAL_CACHE to a writable folder to speed up later runs`);
      }
      return value;
    },
  };
}
