// `make test-gpu`: checks a GPU's scores against the recorded ones and the CPU's, and measures its speed and memory.
// Each run is stopped when its time is up, so that the whole takes at most five minutes even on a software driver.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import process from "node:process";
import { differences, type PairResult, recordedPairs, variedPairs } from "./test-gpu/pairs.ts";
import { ENV, pairsPerSecond, runBench } from "./test-gpu/run-bench.ts";

const SECONDS = { parity: 150, gpu: 60, cpu: 40 };
const VARIED_PAIRS = 640;

const kind = process.argv[2] ?? (existsSync("/dev/nvidiactl") ? "cuda" : "webgpu");
if (kind !== "cuda" && kind !== "webgpu") throw new Error(`GPU=${kind}: expected cuda or webgpu`);
if (kind === "cuda") execFileSync("dist/uieval", ["models", "pull", "--cuda"], { env: ENV, stdio: "inherit" });

const recorded = await recordedPairs();
const deadline = Date.now() + SECONDS.parity * 1000;
const parity = new Map<string, PairResult>();
for (const batch of recorded.batches) {
  const seconds = Math.floor((deadline - Date.now()) / 1000);
  if (seconds <= 0) break;
  for (const [id, result] of (await runBench(batch, [`--${kind}`], seconds)).results) parity.set(id, result);
}
const problems = differences(parity, recorded.expected);
console.log(`Parity: scored ${parity.size} of the ${recorded.expected.size} recorded pairs with --${kind}`);
console.log(`  ${problems.summary}`);

const varied = await variedPairs(VARIED_PAIRS);
const gpu = await runBench(varied, [`--${kind}`], SECONDS.gpu);
const cpu = await runBench(varied, [], SECONDS.cpu);
console.log(`Speed: ${VARIED_PAIRS} pairs of about 0.44 megapixels, each of another size; twelve metrics, empty cache`);
console.table(Object.fromEntries([[`--${kind}`, gpu] as const, ["CPU", cpu] as const].map(([name, run]) => [name, {
  "Pairs scored": run.results.size,
  "First after, s": run.finishedAt[0]?.toFixed(1) ?? "",
  "Last after, s": run.finishedAt.at(-1)?.toFixed(1) ?? "",
  "Pairs a second, warm": pairsPerSecond(run)?.toPrecision(3) ?? "too few pairs",
  "Peak memory, GB": (run.peakBytes / 1e9).toFixed(1),
  "Peak GPU memory, GB": run.peakGpuBytes ? (run.peakGpuBytes / 1e9).toFixed(1) : "",
}])));
const againstCpu = differences(gpu.results, cpu.results);
console.log(`Against the CPU: ${againstCpu.summary}`);

const failures = [...problems.failures, ...againstCpu.failures];
if (parity.size === 0) failures.push(`no recorded pair was scored in ${SECONDS.parity} s`);
const verdict = parity.size < recorded.expected.size
  ? `Passed, but this device is so slow that only ${parity.size} recorded pairs were checked.`
  : "Passed.";
console.log(failures.length > 0 ? ["FAILED", ...failures].join("\n  ") : verdict);
process.exitCode = failures.length > 0 ? 1 : 0;
