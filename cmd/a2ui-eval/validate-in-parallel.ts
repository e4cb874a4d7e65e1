import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import process from "node:process";
import { text } from "node:stream/consumers";
import type { Validated } from "../../lib/a2ui/validate/validate-file.ts";
import { UievalError } from "../../lib/base/errors.ts";
import { MAX_TEXT_BYTES, splitLines } from "../../lib/base/input.ts";
import { jobLimits } from "../../lib/base/job-limits.ts";
import { parseJsonItem } from "../../lib/base/json-lines.ts";
import { namedReply } from "../../lib/a2ui/read-replies.ts";
import { IS_EXECUTABLE, spawnSelf } from "../../lib/packaging/spawn-self.ts";

/** Less than this is done before another process has warmed up. */
const BYTES_A_PROCESS = 8 * 2 ** 20;
const MAX_PROCESSES = 8;
const FIRST_LINE_BYTES = 2 ** 18;

/** How many processes are to share a file of replies: one, unless it is large, is plainly lines, and each can open it. */
export async function processesFor(file: string, catalogs: string[] = []): Promise<number> {
  const sizeOf = (path: string) => {
    const stats = path === "-" || /^\/(dev|proc)\//.test(path) ? undefined : statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : 0;
  };
  const count = Math.min(Math.floor(sizeOf(file) / BYTES_A_PROCESS), MAX_PROCESSES);
  if (count < 2 || !IS_EXECUTABLE || !catalogs.every(sizeOf)) return 1;
  const [first] = (await text(createReadStream(file, { end: FIRST_LINE_BYTES }))).split("\n", 1);
  return parseJsonItem(file, first, namedReply).error === undefined ? Math.min(count, jobLimits(process.env).cpus) : 1;
}

/** Has each of `count` processes validate every `count`th line, and gives their results in the file's order. */
export async function* validateInParallel(file: string, flags: string[], count: number): AsyncGenerator<Validated[]> {
  const workers = Array.from({ length: count }, (_, index) => {
    const child = spawnSelf(["a2ui-eval", "validate", ...flags, `--lines=${index}/${count}`, "--", file]);
    const ended = once(child, "close").catch((error) => [error]);
    return { child, ended, batches: splitLines(child.stdout, MAX_TEXT_BYTES), last: 0 };
  });
  let waiting: [line: number, result: Validated][] = [];
  try {
    // Whatever comes before the last line of the slowest is complete.
    for (let slowest = workers[0]; slowest.last < Infinity;) {
      const { value, done } = await slowest.batches.next();
      if (done || !value.ended) {
        const [code, signal] = await slowest.ended;
        if (code !== 0) throw new UievalError(`a process that was validating ${file} failed (${signal ?? code})`);
        slowest.last = Infinity;
      } else {
        const batch: typeof waiting = JSON.parse(value.bytes!.toString());
        [waiting, slowest.last] = [waiting.concat(batch).sort(([a], [b]) => a - b), batch.at(-1)![0]];
      }
      slowest = workers.reduce((a, b) => b.last < a.last ? b : a);
      const ready = waiting.splice(0, waiting.findLastIndex(([line]) => line <= slowest.last) + 1);
      if (ready.length > 0) yield ready.map(([, result]) => result);
    }
  } finally {
    for (const { child } of workers) child.kill();
  }
}
