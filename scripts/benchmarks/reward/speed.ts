// Measures the CPU time that an executable takes for each candidate, with its workers and its browser. It needs Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import type { Renderer } from "../../../lib/render/renderer.ts";
import { emptyFolder } from "../metrics/dataset.ts";
import { type Change, design } from "./triples.ts";

/** A line of `bench --pairs`. */
type Pair = { gt: string; pred: string };

const DESIGNS = 3;
const PARAGRAPHS = 10;
const CANDIDATES: Change[] = ["inset", "another font", "larger text", "no graphic"];

/** Writes articles that are dense with text, or widgets, and returns their candidates as images and as code. */
export async function writeCandidates(
  kind: "pages" | "widgets",
  renderer: Renderer,
): Promise<Record<"images" | "code", Pair[]>> {
  const dir = emptyFolder();
  const pairs = { images: [] as Pair[], code: [] as Pair[] };
  for (let i = 0; i < DESIGNS; i++) {
    const write = async (change?: Change) => {
      // The seed's remainder by 5 chooses the layout.
      const { html } = design(5 * i + (kind === "pages" ? 4 : 0), change, PARAGRAPHS);
      const rendering = await renderer.render({ code: html });
      if (rendering.error !== undefined) throw new Error(rendering.error);
      const base = join(dir, `${i} ${change ?? "truth"}`);
      writeFileSync(`${base}.html`, html);
      writeFileSync(`${base}.png`, rendering.png);
      return base;
    };
    const gt = `${await write()}.png`;
    for (const change of CANDIDATES) {
      const base = await write(change);
      pairs.images.push({ gt, pred: `${base}.png` });
      pairs.code.push({ gt, pred: `${base}.html` });
    }
  }
  return pairs;
}

const TICKS_PER_SECOND = 100;

/** Returns the CPU seconds that a process and all its descendants have used. */
function cpuSecondsOfTree(root: number): number {
  const processes = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/^.*\) /s, "").split(" ").map(Number);
      return { pid: Number(pid), parent: fields[1], ticks: fields[11] + fields[12] + fields[13] + fields[14] };
    } catch {
      // The process has ended since the folder was listed.
      return [];
    }
  });
  const ticksUnder = (pid: number): number =>
    processes.reduce(
      (sum, other) => sum + (other.pid === pid ? other.ticks : other.parent === pid ? ticksUnder(other.pid) : 0),
      0,
    );
  return ticksUnder(root) / TICKS_PER_SECOND;
}

/** Sends the pairs one at a time to a running `bench --pairs -`, after the last design's have warmed it up. */
export async function cpuSecondsEach(executable: string, pairs: Pair[]): Promise<number> {
  const child = spawn(executable, ["bench", "--pairs", "-", "--metrics", "reward", "--workers", "1"], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...process.env, UIEVAL_CACHE: emptyFolder() },
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const scoreAll = async (batch: Pair[]) => {
    for (const [id, pair] of batch.entries()) {
      child.stdin.write(`${JSON.stringify({ id, ...pair })}\n`);
      const { value } = await answers.next();
      if (!value || JSON.parse(value).error) throw new Error(`${executable} answered ${value}`);
    }
    return cpuSecondsOfTree(child.pid!);
  };
  const afterWarmUp = await scoreAll(pairs.slice(-CANDIDATES.length));
  const seconds = await scoreAll(pairs) - afterWarmUp;
  child.stdin.end();
  await once(child, "exit");
  return seconds / pairs.length;
}
