import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { VERSION } from "../../base/version.ts";
import type { Profile } from "../../metrics/metric.ts";
import type { ValueCache } from "../../metrics/scorer.ts";
import type { Device, Networks } from "../../nets/networks.ts";
import type { WeightFiles } from "../../nets/weights/find-weights.ts";
import { remoteNetworks } from "./protocol.ts";
import type { Task, TaskResult } from "./run-task.ts";

const NO_NETWORKS = remoteNetworks(() => Promise.reject(new Error("no metric of this run needs a network")));

/**
 * Makes this process ready to score. It starts loading at once, and an error in that, such as native code that can't be
 * unpacked, is what every task rejects with.
 *
 * @param networks if not given, this process opens its own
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
    networks ?? (hashes.length > 0 ? openSetupNetworks(setup) : NO_NETWORKS),
  ]);
  loaded.catch(() => {});
  return async (tasks) => {
    const [{ runTasks }, networks] = await loaded;
    return runTasks(tasks, { profile, networks, cache });
  };
}

/** What is the same for all of a run's tasks. It is plain data, to be handed to a worker. */
export interface Setup {
  profile: Profile;
  device: Device;
  threads: number;
  weights: WeightFiles;
  cacheDir: string;
}

/** Opens a run's networks in this process. Its imports are here, so that metrics without a network never pay for them. */
export async function openSetupNetworks({ weights, device, threads }: Setup): Promise<Networks> {
  const [{ openNetworks }, { loadTensors }] = await Promise.all([
    import("../../nets/open.ts"),
    import("../../nets/weights/load-tensors.ts"),
  ]);
  return openNetworks({
    device,
    threads,
    // deno-lint-ignore require-await
    async load(name) {
      try {
        return loadTensors(weights[name]!);
      } catch (cause) {
        // Every sample would fail alike, so this stops the run.
        throw new ValidationError(reasonOf(cause), { cause });
      }
    },
  });
}

/**
 * A {@link ValueCache} with a file for each value, which any number of processes may share: files are renamed into
 * place, and one whose checksum fails is computed again. A cache that can't be written only costs time, and says so
 * through `warn`.
 *
 * @param scope everything but the key that decides a value, as JSON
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
