import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { timed, type Timing } from "../timed.ts";
import { type Dataset, emptyFolder } from "./dataset.ts";

const BINARY = resolve("dist/uieval");

const environment = (cache: string) => ({
  UIEVAL_CACHE: cache,
  UIEVAL_WEIGHTS: resolve(".cache/weights"),
  UIEVAL_OFFLINE: "1",
});

/** Runs the executable, with an empty cache unless it is given one. */
export function uieval(args: string[], cache = emptyFolder()): Promise<Timing> {
  return timed([BINARY, ...args], { cwd: emptyFolder(), env: environment(cache) });
}

export function uievalBatch({ gt, pred }: Dataset, cache?: string): Promise<Timing> {
  return uieval(["bench", "--gt_dir", gt, "--pred_dir", pred, "--minimal", "--profile", "reference"], cache);
}

/** The seconds that each of `lines` takes in a running `bench --pairs -`, after `warmUp`. */
export async function warmSeconds(metrics: string, lines: object[], warmUp = lines): Promise<number> {
  const child = spawn(BINARY, ["bench", "--pairs", "-", "--metrics", metrics, "--profile", "reference"], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...process.env, ...environment(emptyFolder()) },
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const round = async (pairs: object[]) => {
    const start = performance.now();
    child.stdin.write(pairs.map((pair, id) => `${JSON.stringify({ id, ...pair })}\n`).join(""));
    for (const _ of pairs) {
      const { value } = await answers.next();
      if (!value || JSON.parse(value).error) throw new Error(`bench --pairs answered ${value}`);
    }
    return (performance.now() - start) / 1000 / pairs.length;
  };
  await round(warmUp);
  const seconds = await round(lines);
  child.stdin.end();
  await once(child, "exit");
  return seconds;
}
