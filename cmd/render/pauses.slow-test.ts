import { execFileSync } from "node:child_process";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "bun:test";
import { parseLines, start, uieval } from "../../testing/cli.ts";
import { widget } from "../../testing/render.ts";
import { startServer, until } from "../../testing/serve.ts";

const TIMEOUT = 3;
const FLAGS = ["--metrics", "ssim", "--offline", "--timeout", TIMEOUT, "--log-level", "verbose"];
const RETRIED = /starting a new browser/g;

/** Pages that each work for a moment, so that a pause finds one in hand. `round` keeps them from being reused. */
const pages = (round) =>
  [0, 1, 2, 3].map((i) =>
    `${widget(`Page ${i}`)}<script>for (let i = ${round}; i < 2e7; i++) self.sum = Math.sin(i)</script>`
  );

/** Stops a process for longer than the time limit: alone, and then with its children, as a job scheduler does. */
async function pauseTwice(pid) {
  const children = execFileSync("pgrep", ["-P", `${pid}`], { encoding: "utf8" }).trim().split("\n").map(Number);
  const groups = children.filter((child) => signal(-child, 0)).map((child) => -child);
  for (const targets of [[pid], [pid, ...children, ...groups]]) {
    for (let looks = 0; looks < 20 && !await isPageWorking(children); looks++) await sleep(20);
    for (const target of targets) signal(target, "SIGSTOP");
    await sleep(TIMEOUT * 1000 + 2500);
    for (const target of targets) signal(target, "SIGCONT");
  }
}

/** Whether the page's process of one of these browsers is running at two looks in a row. */
async function isPageWorking(browsers) {
  const look = () =>
    execFileSync("ps", ["-A", "-ww", "-o", "pgid=,stat=,args="], { encoding: "utf8" }).split("\n").some((line) =>
      browsers.includes(Number.parseInt(line)) && /^\s*\d+\s+R.*--type=renderer/.test(line)
    );
  return look() && await sleep(100).then(look);
}

function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

test("a paused bench gives the same scores, and no page has to be tried again", async () => {
  const { child, output, done } = start(["bench", "--pairs", "-", "--workers", 1, ...FLAGS]);
  const ask = (round) =>
    pages(round).forEach((pred_code, id) =>
      child.stdin.write(JSON.stringify({ id, gt_code: widget(), pred_code }) + "\n")
    );
  ask(0);
  await until(() => output.stdout.split("\n").length > 4 || child.exitCode !== null);
  ask(1);
  await pauseTwice(child.pid);
  child.stdin.end();
  const { stdout, stderr } = await done;
  const scores = parseLines(stdout).map(({ id, PerceptualScore }) => `${id} ${PerceptualScore.ssim.toFixed(6)}`);
  expect(scores.slice(4).sort()).toEqual(scores.slice(0, 4).sort());
  expect(stderr).not.toMatch(RETRIED);
});

test("a paused serve gives the same scores, and no page has to be tried again", async () => {
  const server = await startServer(FLAGS);
  const score = async (round) => {
    const candidates = pages(round).map((pred_code) => ({ pred_code }));
    const { results } = await server.score({ gt_code: widget(), candidates });
    return results.map(({ PerceptualScore }) => PerceptualScore.ssim.toFixed(6));
  };
  const usual = await score(0);
  const [paused] = await Promise.all([score(1), server.holds(4).then(() => pauseTwice(server.child.pid))]);
  const { stderr } = await server.stop();
  expect(paused).toEqual(usual);
  expect(stderr).not.toMatch(RETRIED);
});

test("an item that times out is retried once", async () => {
  const input = JSON.stringify({ id: "loop", code: "<script>for (;;);</script>" });
  const { stdout, stderr } = await uieval(["render", "-", "--out", "out", "--timeout", 1, "--log-level", "verbose"], {
    input,
  });
  expect(parseLines(stdout)).toMatchObject([{ error_code: "timeout" }]);
  expect(stderr.match(RETRIED)).toHaveLength(1);
});
