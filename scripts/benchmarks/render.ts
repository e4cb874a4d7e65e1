// `make bench-render`: times `uieval render` against the two methods of the published scripts, and tracks its memory.
// The parts `check` and `check-memory` do the same for `uieval check`, against Playwright with axe-core.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { emptyOnError } from "../../lib/base/processes.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { browserForEach, pageForEach } from "./render/baselines.ts";
import { compareCheck, LANDING_PAGES, runCheck } from "./render/check.ts";
import { PAGES, STACK_PAGES } from "./render/pages.ts";

const WORKERS = Math.min(8, availableParallelism());
const ITEMS = { ours: 100 * WORKERS, page: 20 * WORKERS, browser: 5 * WORKERS };
const MEMORY_ITEMS = 2000;
const CHECK_MEMORY_ITEMS = 1000;

const parts = process.argv.length > 2 ? process.argv.slice(2) : ["speed", "memory", "check", "check-memory"];
const out = mkdtempSync(join(tmpdir(), "uieval-bench-"));
const codesOf = (page: (n: number) => string, length: number) => Array.from({ length }, (_, n) => page(n));

async function render(codes: string[], onLine?: (count: number, pid: number) => void): Promise<void> {
  const child = spawn("dist/uieval", ["render", "-", "--out", out, "--workers", `${WORKERS}`, "--log-level", "warn"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  child.stdin.end(codes.map((code, id) => JSON.stringify({ id, code })).join("\n"));
  let count = 0;
  for await (const _ of createInterface(child.stdout)) onLine?.(++count, child.pid!);
  if ((await closed)[0] !== 0) throw new Error("some items did not render");
}

async function msEach(codes: string[], run: (codes: string[], workers: number) => Promise<void>): Promise<number> {
  const started = performance.now();
  await run(codes, WORKERS);
  return (performance.now() - started) / codes.length;
}

/** Returns the memory of a process and its descendants. Shared pages count once where the system reports them. */
function megabytes(root: number): number {
  const rows = execFileSync("ps", ["-eo", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n").map((row) =>
    row.trim().split(/\s+/).map(Number)
  );
  const family = new Set([root]);
  for (const parent of family) for (const [pid, ppid] of rows) if (ppid === parent) family.add(pid);
  const share = (pid: number) =>
    /^Pss:\s*(\d+)/m.exec(emptyOnError(() => readFileSync(`/proc/${pid}/smaps_rollup`, "utf8")))?.[1];
  return rows.filter(([pid]) => family.has(pid)).reduce((sum, [pid, , rss]) => sum + Number(share(pid) ?? rss), 0) /
    1024;
}

try {
  await render(["<p>Unpacks the libraries</p>"]);
  if (parts.includes("speed")) {
    const rows = [["Milliseconds an item", "uieval", "A browser for each", "Ratio", "A page for each", "Ratio"]];
    for (const [name, page] of Object.entries(PAGES)) {
      const uievalMs = await msEach(codesOf(page, ITEMS.ours), (codes) => render(codes));
      const baselineMs = [
        await msEach(codesOf(page, ITEMS.browser), browserForEach),
        await msEach(codesOf(page, ITEMS.page), pageForEach),
      ];
      rows.push([
        name,
        uievalMs.toFixed(0),
        ...baselineMs.flatMap((ms) => [ms.toFixed(0), `${(ms / uievalMs).toFixed(1)}x`]),
      ]);
    }
    for (const [name, page] of Object.entries(STACK_PAGES)) {
      const uievalMs = await msEach(codesOf(page, ITEMS.ours), (codes) => render(codes));
      rows.push([name, uievalMs.toFixed(0), "", "", "", ""]);
    }
    console.log(`${WORKERS} workers\n${textTable(rows)}`);
  }
  if (parts.includes("memory")) {
    const pages = Object.values(PAGES);
    const peaks = [0, 0, 0, 0];
    await render(codesOf((n) => pages[n % pages.length](n), MEMORY_ITEMS), (count, pid) => {
      const quarter = Math.floor(4 * count / MEMORY_ITEMS);
      if (count % 50 === 25) peaks[quarter] = Math.max(peaks[quarter], megabytes(pid));
    });
    console.log(
      `Peak MB, browsers included, in each quarter of ${MEMORY_ITEMS} renders: ${peaks.map(Math.round).join(", ")}`,
    );
  }
  if (parts.includes("check")) console.log(await compareCheck(out, WORKERS));
  if (parts.includes("check-memory")) {
    const peaks = [0, 0, 0, 0];
    const codes = codesOf((n) => LANDING_PAGES[n % LANDING_PAGES.length].page(n), CHECK_MEMORY_ITEMS);
    await runCheck(codes, out, WORKERS, (count, pid) => {
      const quarter = Math.floor(4 * count / CHECK_MEMORY_ITEMS);
      if (count % 20 === 10) peaks[quarter] = Math.max(peaks[quarter], megabytes(pid));
    });
    console.log(`Peak MB in each quarter of ${CHECK_MEMORY_ITEMS} checks: ${peaks.map(Math.round).join(", ")}`);
  }
} finally {
  rmSync(out, { recursive: true, force: true });
}
