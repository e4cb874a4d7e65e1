// Times `uieval check` against the usual way to run axe-core: Playwright, with a fresh page for each item and viewport.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import type axeCore from "axe-core";
import { chromium } from "playwright-core";
import { emptyOnError } from "../../../lib/base/processes.ts";
import type { CheckResult } from "../../../lib/check/record.ts";
import { axeFacts } from "../../../lib/check/rules.ts";
import { requireBrowser } from "../../../lib/render/find-browser.ts";
import { textTable } from "../../../lib/stats/formats/table.ts";

const VIEWPORTS = [{ width: 1280, height: 720 }, { width: 375, height: 667 }];
const ITEMS_PER_WORKER = Number(process.env.ITEMS ?? 30);
const AXE = readFileSync("node_modules/axe-core/axe.min.js", "utf8");

/** A page with `cards` cards. Its defects depend on `n`: pale text, an unlabelled field and a nameless button. */
function landingPage(n: number, cards: number, script: string): string {
  const card = (i: number) =>
    `<article><h2>Plan ${n}.${i}</h2><p style="color: ${(n + i) % 4 ? "#333" : "#aaa"}">Up to ${n + i} seats.</p>
      <ul><li>Backups</li><li>Support</li></ul><button>${(n + i) % 7 ? "Choose" : ""}</button></article>`;
  return `<!doctype html><html lang="en"><title>Plans ${n}</title><style>
    body { margin: 0; font: 16px sans-serif } nav, form, h1 { padding: 16px } nav a { display: inline-block; padding: 8px }
    main { display: grid; gap: 16px; padding: 16px; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)) }
    article { padding: 16px; border: 1px solid #ccc } button, input { min-width: 80px; height: 32px }
  </style><nav><a href="#a">Home</a><a href="#b">Plans</a></nav><h1>Pricing ${n}</h1>
  <main>${Array.from({ length: cards }, (_, i) => card(i)).join("")}</main>
  <form><input ${n % 2 ? 'aria-label="Email"' : ""}><button>Join</button></form>${script}</html>`;
}

const SCRIPT = `<script>document.querySelector("h1").append(" for " + innerWidth + " px")</script>`;
export const LANDING_PAGES = [
  { name: "3 cards", page: (n: number) => landingPage(n, 3, "") },
  { name: "12 cards and a script", page: (n: number) => landingPage(n, 12, SCRIPT) },
];

/** Checks the pages, and returns each one's axe findings as sorted lines of viewport and rule. */
export async function runCheck(
  codes: string[],
  out: string,
  workers: number,
  onLine?: (count: number, pid: number) => void,
): Promise<string[]> {
  const input = join(out, "pages.jsonl");
  writeFileSync(input, codes.map((code, id) => JSON.stringify({ id, code })).join("\n"));
  const flags = ["--out", out, "--store", join(out, "store"), "--workers", `${workers}`, "--log-level", "warn"];
  const child = spawn("dist/uieval", ["check", input, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  const all: string[] = [];
  for await (const line of createInterface(child.stdout)) {
    const findings = (JSON.parse(line) as CheckResult).findings.filter(({ rule }) => rule.startsWith("axe:"));
    all.push(findings.map(({ viewport, rule }) => `${viewport} ${rule}`).sort().join("\n"));
    onLine?.(all.length, child.pid!);
  }
  if ((await closed)[0] !== 0) throw new Error("some items were not checked");
  return all;
}

/** Runs the same axe rules, and takes the same screenshots. Each worker keeps one browser. */
async function runPlaywright(codes: string[], out: string, workers: number): Promise<string[]> {
  const rules = Object.keys(axeFacts().rules);
  const queue = codes.entries();
  const all: string[] = [];
  await Promise.all(Array.from({ length: workers }, async () => {
    const browser = await chromium.launch({ executablePath: requireBrowser(undefined, process.env) });
    const context = await browser.newContext();
    for (const [id, code] of queue) {
      const lines: string[] = [];
      for (const { width, height } of VIEWPORTS) {
        const page = await context.newPage();
        await page.setViewportSize({ width, height });
        await page.setContent(code);
        await page.evaluate(AXE);
        const { violations }: axeCore.AxeResults = await page.evaluate(
          `axe.run({ runOnly: ${JSON.stringify(rules)} })`,
        );
        lines.push(...violations.flatMap(({ id, nodes }) => nodes.map(() => `${width}x${height} axe:${id}`)));
        await page.screenshot({ fullPage: true, path: join(out, `playwright-${id}-${width}.png`) });
        await page.close();
      }
      all[id] = lines.sort().join("\n");
    }
    await browser.close();
  }));
  return all;
}

/**
 * Starts adding up the CPU time of this process and its descendants, and returns a function that gives the total in
 * milliseconds. It polls, because the time of a browser that is killed is not passed on to its parent.
 */
function watchCpu(): () => number {
  const ticks = new Map<number, number>();
  const visit = (pid: number) => {
    const fields = emptyOnError(() => readFileSync(`/proc/${pid}/stat`, "utf8")).split(") ").at(-1)!.split(" ");
    if (fields.length < 13) return;
    if (pid !== process.pid) ticks.set(pid, Number(fields[11]) + Number(fields[12]));
    const threads = emptyOnError(() => readdirSync(`/proc/${pid}/task`).join(" ")).split(" ");
    const children = threads.map((thread) =>
      emptyOnError(() => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8"))
    );
    for (const child of children.join(" ").match(/\d+/g) ?? []) visit(Number(child));
  };
  const start = process.cpuUsage();
  let pollingMs = 0;
  const timer = setInterval(() => {
    const before = process.cpuUsage();
    visit(process.pid);
    pollingMs += millisecondsSince(before);
  }, 100);
  return () => {
    clearInterval(timer);
    return 10 * [...ticks.values()].reduce((sum, count) => sum + count, 0) + millisecondsSince(start) - pollingMs;
  };
}

function millisecondsSince(start: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Returns a table of both tools' times for each item. Throws if their axe findings differ. */
export async function compareCheck(out: string, workers: number): Promise<string> {
  const rows = [[
    "Milliseconds an item",
    "check",
    "Playwright",
    "Ratio",
    "CPU: check",
    "Playwright",
    "Ratio",
    "Findings",
  ]];
  for (const { name, page } of LANDING_PAGES) {
    const codes = Array.from({ length: ITEMS_PER_WORKER * workers }, (_, n) => page(n));
    const measure = async (run: typeof runPlaywright) => {
      const cpuMs = watchCpu();
      const started = performance.now();
      const findings = await run(codes, out, workers);
      return { findings, wall: (performance.now() - started) / codes.length, cpu: cpuMs() / codes.length };
    };
    const ours = await measure(runCheck);
    const theirs = await measure(runPlaywright);
    const differing = ours.findings.findIndex((lines, id) => lines !== theirs.findings[id]);
    if (differing >= 0) throw new Error(`${name}: the axe findings of item ${differing} differ`);
    const cells = (["wall", "cpu"] as const)
      .flatMap((
        time,
      ) => [ours[time].toFixed(0), theirs[time].toFixed(0), `${(theirs[time] / ours[time]).toFixed(1)}x`]);
    rows.push([name, ...cells, `${ours.findings.join("\n").match(/axe:/g)?.length}, the same`]);
  }
  return textTable(rows);
}
