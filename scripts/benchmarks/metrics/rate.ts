// Measures how many float32 multiplications one core can do in a second, and how many it does while scoring.
/// <reference types="bun" />
import { join } from "node:path";
import process from "node:process";
import { readFileSync } from "node:fs";
import { METRIC_NAMES } from "../../../lib/metrics/metrics.ts";
import { scorePair } from "../../../lib/metrics/scorer.ts";
import { cpuBackend } from "../../../lib/nets/cpu/backend.ts";
import { createMachine, type Machine } from "../../../lib/nets/cpu/machine.ts";
import { multiplier, type Multiply } from "../../../lib/nets/cpu/multiply.ts";
import type { Backend } from "../../../lib/nets/layers.ts";
import { sessionsOn } from "../../../lib/nets/onnx/session.ts";
import { timed } from "../timed.ts";
import { type Dataset, emptyFolder } from "./dataset.ts";
import { localNetworks } from "./networks.ts";

const PRODUCT = "the matrix product";
const BOOKKEEPING = "finding equal pixels and listing tiles";
const ELSEWHERE = "decoding, the nine metrics and the rest of OCR";

/** Returns the rows of two tables: the rates, and where the time of scoring these pairs goes. */
export async function multiplyRates(dataset: Dataset): Promise<{ rates: string[][]; profile: string[][] }> {
  const [peak, large] = [await registerRate(), await largeProductRate()];
  const { multiplications, seconds } = await profileScoring(dataset);
  const total = [...seconds.values()].reduce((sum, part) => sum + part);
  const percent = (share: number) => Number.isNaN(share) ? "" : `${Math.round(100 * share)}%`;
  const rates = Object.entries({
    "registers alone": peak,
    "a large matrix product": large,
    "the products of scoring": multiplications / seconds.get(PRODUCT)!,
    "all of scoring": multiplications / total,
  }).map(([work, rate]) => [work, (rate / 1e9).toFixed(1), percent(rate / peak), percent(rate / large)]);
  const profile = [...seconds].sort((a, b) => b[1] - a[1]).map(([work, part]) => [work, percent(part / total)]);
  return {
    rates: [["On one core", "Billion multiplications a second", "Of the peak", "Of the large product"], ...rates],
    profile: [["Scoring the photo pairs", "CPU time"], ...profile],
  };
}

function cpuSeconds(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1e6;
}

/** Returns NaN if there is no C compiler. */
async function registerRate(): Promise<number> {
  if (!Bun.which("cc")) {
    console.error("  there is no cc on the PATH, so the peak is not measured");
    return NaN;
  }
  const program = join(emptyFolder(), "multiply-add");
  const source = "scripts/benchmarks/metrics/multiply-add.c";
  await timed(["cc", "-O2", "-march=native", "-ffp-contract=fast", source, "-o", program]);
  return Number((await timed([program])).stdout);
}

/** The best of ten products of two square matrices. */
async function largeProductRate(): Promise<number> {
  const side = 2304;
  const multiply = multiplier(1);
  const matrix = () => ({ shape: [side, side], data: new Float32Array(side ** 2).fill(0.5) });
  const [left, right, product] = [matrix(), matrix(), matrix()];
  let best = 0;
  for (let round = 0; round < 10; round++) {
    const start = cpuSeconds();
    await multiply(left, right, product);
    best = Math.max(best, side ** 3 / (cpuSeconds() - start));
  }
  return best;
}

/** Charges this thread's CPU time to whichever kind of work is current. */
class Profile {
  readonly seconds = new Map<string, number>();
  #work = ELSEWHERE;
  #since = cpuSeconds();

  /** Returns the work that was current before. */
  switchTo(work: string): string {
    const [previous, now] = [this.#work, cpuSeconds()];
    this.seconds.set(previous, (this.seconds.get(previous) ?? 0) + now - this.#since);
    [this.#work, this.#since] = [work, now];
    return previous;
  }

  async during<T>(work: string, run: () => Promise<T>): Promise<T> {
    const previous = this.switchTo(work);
    const result = await run();
    this.switchTo(previous);
    return result;
  }
}

/** Scores the first half of the pairs, after one pair that loads the networks and warms the code. */
async function profileScoring({ pairs }: Dataset) {
  const profile = new Profile();
  const multiply = multiplier(1);
  let multiplications = 0;
  const counted: Multiply = (left, right, product) => {
    multiplications += product.data.length * left.shape.at(-1)!;
    return profile.during(PRODUCT, () => multiply(left, right, product));
  };
  const plain = cpuBackend(counted, () => withTimedKernels(createMachine(counted), profile));
  const backend: Backend = (network) => {
    const run = plain(network);
    return (images) => profile.during(BOOKKEEPING, () => run(images));
  };
  const networks = await localNetworks({
    isGpu: false,
    backend: () => backend,
    openSession: sessionsOn({ kind: "cpu" }, 1),
  });
  const score = async (paths: string[]) => {
    const [gt, pred] = paths.map((name) => ({ name, bytes: readFileSync(name) }));
    await scorePair(gt, pred, { metrics: METRIC_NAMES, profile: "reference", networks });
    profile.switchTo(ELSEWHERE);
  };
  await score(pairs.at(-1)!);
  profile.seconds.clear();
  multiplications = 0;
  for (const paths of pairs.slice(0, pairs.length / 2)) await score(paths);
  return { multiplications, seconds: profile.seconds };
}

function withTimedKernels(machine: Machine, profile: Profile): Machine {
  const charge = (kernels: Record<string, (...parameters: number[]) => void>, workOf: (name: string) => string) =>
    Object.fromEntries(
      Object.entries(kernels).map(([name, kernel]) => [name, (...parameters: number[]) => {
        const previous = profile.switchTo(workOf(name));
        kernel(...parameters);
        profile.switchTo(previous);
      }]),
    );
  const transformOf = (name: string) => `Winograd's transforms of ${name === "transformFilter" ? "filters" : "tiles"}`;
  return {
    ...machine,
    kernels: charge(machine.kernels, () => "pooling, copying pixels and LPIPS's distance"),
    tilings: machine.tilings.map((tiling) => ({ ...tiling, kernels: charge(tiling.kernels, transformOf) })),
  } as Machine;
}
