// Checks that `serve` loses or crosses no answer under load and that its memory does not grow. Then checks the same
// answers through the Python client, on three servers of which one is killed.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { textTable } from "../../lib/stats/formats/table.ts";

const COUNT = Number(process.argv[2]);
const METRICS = process.argv[3];
const CLIENTS = 64;
/** One request in `GROUP_EVERY` has `GROUP_SIZE` candidates. */
const GROUP_EVERY = 16;
const GROUP_SIZE = 8;

// Small images score quickly, which puts more of the load on the server's request handling.
const shrink = async (path: string) => {
  const png = await sharp(join("testdata/parity", path)).resize({ width: 120, height: 80 }).png().toBuffer();
  return `data:image/png;base64,${png.toString("base64")}`;
};
const FOLDERS = readdirSync("testdata/parity/pred").sort().slice(0, 16);
const TRUTHS = await Promise.all(FOLDERS.map((folder) => shrink(`gt/${folder.replace("image", "gt")}.png`)));
const PREDICTIONS = await Promise.all(FOLDERS.map((folder) => shrink(`pred/${folder}/output.png`)));

async function startServer(...flags: string[]) {
  const child = spawn("dist/uieval", ["serve", "--metrics", METRICS, "--owner", `${process.pid}`, ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { UIEVAL_WEIGHTS: ".cache/weights", ...process.env, UIEVAL_TOKEN: undefined },
  });
  const { value: ready } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!ready) throw new Error("the server did not start");
  return { child, url: JSON.parse(ready).url as string };
}

const { child: server, url } = await startServer();

type Answer = { id: string; error?: string; results?: Answer[] };

async function post(body: object): Promise<Answer> {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`${url}/score`, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return await response.json() as Answer;
}

const scoresOf = ({ id: _, ...scores }: Answer) => JSON.stringify(scores);

/** Each pair's answer when it is the only request. */
const expected: string[][] = [];
for (const gt of TRUTHS) {
  expected.push([]);
  for (const pred of PREDICTIONS) {
    const answer = await post({ gt, pred });
    if (answer.error) throw new Error(answer.error);
    expected.at(-1)!.push(scoresOf(answer));
  }
}

/** Sends the nth request, and returns whether the answer has the expected ids and scores. */
async function isAnsweredRightly(n: number): Promise<boolean> {
  const truth = Math.floor(n / PREDICTIONS.length) % TRUTHS.length;
  const places = Array.from({ length: n % GROUP_EVERY ? 1 : GROUP_SIZE }, (_, i) => (n + i) % PREDICTIONS.length);
  const candidates = places.map((place, i) => ({ id: `${n}.${i}`, pred: PREDICTIONS[place] }));
  const answer = await post({ gt: TRUTHS[truth], ...places.length > 1 ? { candidates } : candidates[0] });
  const results = answer.results ?? [answer];
  return results.length === places.length &&
    results.every((result, i) => result.id === candidates[i].id && scoresOf(result) === expected[truth][places[i]]);
}

/** The resident MB of the server, and of its workers together. */
function memory(): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  return [0, 1].map((column) => rows.reduce((sum, row) => sum + (row[column] === server.pid ? row[2] / 1024 : 0), 0));
}

const tally = { right: 0, crossed: 0, lost: 0 };
const quarters = [0, 1, 2, 3].map(() => ({ memory: [] as number[][], waits: [] as number[] }));
const quarterOf = (n: number) => quarters[Math.min(3, Math.floor(4 * n / COUNT))];
const start = performance.now();
let sent = 0;

async function client(): Promise<void> {
  while (sent < COUNT) {
    const [n, asked] = [sent++, performance.now()];
    try {
      tally[await isAnsweredRightly(n) ? "right" : "crossed"]++;
    } catch (error) {
      if (tally.lost++ === 0) console.error(error);
    }
    quarterOf(n).waits.push(performance.now() - asked);
  }
}

async function watch(): Promise<void> {
  for (; sent < COUNT; await sleep(250)) quarterOf(sent).memory.push(memory());
}

await Promise.all([watch(), ...Array.from({ length: CLIENTS }, client)]);
const seconds = (performance.now() - start) / 1000;
server.kill();
await once(server, "exit");

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1]?.toFixed(0) ?? "-";
console.log(
  `${COUNT} requests from ${CLIENTS} clients, ${METRICS} at 120x80, with ${GROUP_SIZE} candidates in every ` +
    `${GROUP_EVERY}th, over ${new Set(expected.flat()).size} different answers:\n` +
    `${tally.right} right, ${tally.crossed} crossed, ${tally.lost} lost; ${(COUNT / seconds).toFixed(0)} a second\n`,
);
console.log(textTable([
  ["median of quarter", "server", "workers", "wait"],
  ...quarters.map(({ memory, waits }, i) => [
    `${i + 1}`,
    ...[0, 1].map((column) => `${median(memory.map((sample) => sample[column]))} MB`),
    `${median(waits)} ms`,
  ]),
]));

const servers = await Promise.all([1, 2, 3].map(() => startServer("--share", "3")));
const failover = spawn("python3", ["-B", "scripts/benchmarks/serve_failover.py"], {
  stdio: ["pipe", "inherit", "inherit"],
  env: { ...process.env, PYTHONPATH: "python", UIEVAL_TOKEN: undefined },
});
failover.stdin.end(JSON.stringify({
  urls: servers.map(({ url }) => url),
  victim: servers[0].child.pid,
  calls: Math.ceil(COUNT / 40),
  truths: TRUTHS,
  predictions: PREDICTIONS,
  expected,
}));
const [failoverStatus] = await once(failover, "exit");
for (const { child } of servers) child.kill();
if (tally.right !== COUNT || failoverStatus !== 0) process.exitCode = 1;
