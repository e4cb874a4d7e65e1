// The judge and generate against the fake providers: the rate that live calls reach under a limit, and a large batch's memory.
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { linkSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { textTable } from "../../lib/stats/formats/table.ts";
import { type FakeOptions, startFake } from "../../testing/fake-providers/server.ts";
import { timed } from "./timed.ts";

const LIVE = { requests: 10_000, perMinute: 6000, latencyMs: 200, tokens: { prompt: 900, completion: 100 } };
const BATCH = { requests: 2000, imageBytes: 1.5e6 };
const PAGE = `<html><body>${"<p>Twenty kB of a page.</p>\n".repeat(715)}</body></html>`;
const SCREENSHOT = "testdata/speed/gt/gt_0008.png";
const PNG = readFileSync("testdata/formats/gray.png");

const parts = process.argv.length > 2
  ? process.argv.slice(2)
  : ["rpm", "tpm", "generate", "openai", "anthropic", "gemini"];
const dir = mkdtempSync(join(tmpdir(), "uieval-bench-judge-"));

/** Each request has a path of its own, so that each is read, but they are links to one file. */
function writeRequests(cwd: string, count: number, image: Uint8Array): void {
  writeFileSync(join(cwd, "image.png"), image);
  const lines = Array.from({ length: count }, (_, id) => {
    linkSync(join(cwd, "image.png"), join(cwd, `${id}.png`));
    return JSON.stringify({ id, image_path: `${id}.png`, prompt: `Is any text clipped in screenshot ${id}?` }) + "\n";
  });
  writeFileSync(join(cwd, "requests.jsonl"), lines.join(""));
}

async function run(args: string[], count: number, image: Uint8Array, options: FakeOptions) {
  const cwd = mkdtempSync(join(dir, "run-"));
  writeRequests(cwd, count, image);
  const fake = await startFake({ ...options, keepCalls: false });
  const command = [resolve("dist/uieval"), ...args];
  const input = [args[0] === "generate" ? "--gt_dir" : "--requests", "requests.jsonl"];
  const { seconds, peakBytes } = await timed([...command, ...input, "--store", "store"], {
    cwd,
    env: fake.env,
  })
    .finally(fake.close);
  if (fake.ledger.length !== count) throw new Error(`${fake.ledger.length} calls were billed for ${count} requests`);
  return { fake, seconds, cells: [seconds.toFixed(1), (peakBytes / 1e6).toFixed(0)] };
}

async function live(limit: "rpm" | "tpm"): Promise<string[]> {
  const { requests, perMinute, latencyMs, tokens } = LIVE;
  const amount = limit === "rpm" ? perMinute : perMinute * (tokens.prompt + tokens.completion);
  const args = ["judge", "--model", "gpt-6-luna", `--${limit}`, String(amount)];
  const options = { [limit]: amount, latencyMs, reply: () => ({ text: "Yes.", tokens }) };
  const { fake, seconds, cells } = await run(args, requests, PNG, options);
  const share = requests / seconds * 60 / perMinute;
  const refused = fake.exchanges.filter(({ status }) => status === 429).length;
  return [`${requests} live, --${limit} ${amount}`, ...cells, `${(100 * share).toFixed(0)}%`, String(refused), "-"];
}

/** Screenshots of a real size, and replies of 20 kB. */
async function generate(): Promise<string[]> {
  const { requests, latencyMs } = LIVE;
  const perMinute = 3000;
  const options = {
    rpm: perMinute,
    latencyMs,
    reply: () => ({ text: PAGE, tokens: { prompt: 1500, completion: 5000 } }),
  };
  const args = ["generate", "--model", "gpt-6-luna", "--rpm", String(perMinute)];
  const { fake, seconds, cells } = await run(args, requests, readFileSync(SCREENSHOT), options);
  const refused = fake.exchanges.filter(({ status }) => status === 429).length;
  const share = requests / seconds * 60 / perMinute;
  return [`${requests} generated, --rpm ${perMinute}`, ...cells, `${(100 * share).toFixed(0)}%`, String(refused), "-"];
}

async function batch(provider: string): Promise<string[]> {
  const image = Buffer.concat([PNG, randomBytes(BATCH.imageBytes - PNG.length)]);
  const args = ["judge-batch", "--model", `${provider}/model`, "--poll-interval", "0.1"];
  const { fake, cells } = await run(args, BATCH.requests, image, {});
  return [`${BATCH.requests} in batches, ${provider}`, ...cells, "-", "-", String(fake.jobs.length)];
}

try {
  const rows = [];
  for (const part of parts) {
    if (part === "generate") rows.push(await generate());
    else rows.push(await (part === "rpm" || part === "tpm" ? live(part) : batch(part)));
  }
  console.log(textTable([["run", "seconds", "peak MB", "of the limit", "429s", "jobs"], ...rows]));
} finally {
  rmSync(dir, { recursive: true, force: true });
}
