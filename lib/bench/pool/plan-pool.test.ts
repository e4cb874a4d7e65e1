import { expect, test } from "bun:test";
import { planPool, planServerWorkers } from "./plan-pool.ts";

test.each([
  ["a worker a core", 2, 64, {}, [1, 1]],
  ["at most four workers, whose threads fill the other cores", 14, 64, {}, [3, 3, 4, 4]],
  ["no more workers than the memory holds", 8, 2.5, {}, [4, 4]],
  ["more of them if they hold no networks", 8, 2.5, { networks: "none" }, [2, 2, 2, 2]],
  ["two workers a core with a GPU", 2, 64, { networks: "on GPU" }, [1, 1, 1, 1]],
  ["no more of them than fit beside the GPU's process", 2, 3.6, { networks: "on GPU" }, [1, 1]],
  ["one even if it does not fit", 2, 0.1, {}, [2]],
  ["no more workers than pairs", 8, 64, { pairs: 1, workers: 6 }, [8]],
  ["as many as were asked for, whatever the limits", 2, 1, { workers: 3 }, [1, 1, 1]],
])("a pool has %s", (_, cpus, gigabytes, workload, threads) => {
  const plan = planPool({ cpus, bytes: gigabytes * 1e9 }, { pairs: Infinity, networks: "in workers", ...workload });
  expect(plan.threads).toEqual(threads);
});

test.each([
  ["a worker a core, with no upper limit", 64, 256, false, 1, 64],
  ["no more workers than the memory holds with their browsers", 64, 20, false, 1, 16],
  ["fewer if they hold networks", 64, 20, true, 1, 10],
  ["its share of the job", 64, 256, false, 8, 8],
  ["at least one worker", 2, 0.5, false, 8, 1],
])("a server has %s", (_, cpus, gigabytes, networks, share, workers) => {
  expect(planServerWorkers({ cpus, bytes: gigabytes * 1e9 }, networks, share)).toBe(workers);
});
