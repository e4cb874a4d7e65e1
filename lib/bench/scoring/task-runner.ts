import { VERSION } from "../../base/version.ts";
import type { Networks } from "../../nets/networks.ts";
import { remoteNetworks } from "../pool/remote-networks.ts";
import { diskCache } from "./disk-cache.ts";
import type { ScoreTask } from "./run-task.ts";
import { openSetupNetworks, type Setup } from "./setup.ts";

const NO_NETWORKS = remoteNetworks(() => Promise.reject(new Error("no metric of this run needs a network")));

/**
 * Makes this process ready to score. It starts loading at once, and a fault in that, such as native code that can't be
 * unpacked, is what every task rejects with.
 *
 * @param networks if not given, this process opens its own
 */
export function openTaskRunner(setup: Setup, warn: (message: string) => void, networks?: Networks): ScoreTask {
  const { profile, device, weights, cacheDir } = setup;
  const hashes = Object.values(weights).map(({ sha256 }) => sha256);
  const cache = diskCache(cacheDir, [VERSION, profile, device.kind, hashes], warn);
  const loaded = Promise.all([
    import("./run-task.ts"),
    networks ?? (hashes.length > 0 ? openSetupNetworks(setup) : NO_NETWORKS),
  ]);
  loaded.catch(() => {});
  return async (task) => {
    const [{ runTask }, networks] = await loaded;
    return runTask(task, { profile, networks, cache });
  };
}
