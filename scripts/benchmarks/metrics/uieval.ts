import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { timed, type Timing } from "../timed.ts";
import { type Dataset, emptyFolder } from "./dataset.ts";

const BINARY = resolve("dist/uieval");

/** Runs the executable, with an empty cache unless it is given one. */
export function uieval(args: string[], cache = emptyFolder()): Promise<Timing> {
  const env = { UIEVAL_CACHE: cache, UIEVAL_WEIGHTS: resolve(".cache/weights"), UIEVAL_OFFLINE: "1" };
  return timed([BINARY, ...args], { cwd: emptyFolder(), env });
}

export function uievalBatch({ gt, pred }: Dataset, cache?: string): Promise<Timing> {
  return uieval(["bench", "--gt_dir", gt, "--pred_dir", pred, "--minimal"], cache);
}

/** The seconds that a pair takes in a running `bench --pairs -`, over `rounds` of the pairs, after as many to warm it. */
export async function warmPairSeconds(pairs: string[][], rounds: number): Promise<number> {
  const child = spawn(BINARY, ["bench", "--pairs", "-", "--metrics", "fast"], { stdio: ["pipe", "pipe", "ignore"] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const lines = pairs.map(([gt_image, pred_image], id) => `${JSON.stringify({ id, gt_image, pred_image })}\n`);
  const count = lines.length * rounds;
  const round = async () => {
    const start = performance.now();
    child.stdin.write(lines.join("").repeat(rounds));
    for (let i = 0; i < count; i++) {
      const { value } = await answers.next();
      if (!value || JSON.parse(value).error) throw new Error(`bench --pairs answered ${value}`);
    }
    return (performance.now() - start) / 1000 / count;
  };
  await round();
  const seconds = await round();
  child.stdin.end();
  await once(child, "exit");
  return seconds;
}
