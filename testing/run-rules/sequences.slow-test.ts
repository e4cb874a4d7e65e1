// Seeded sequences of run, kill, resume, shard, change and growth, for each kind.
// Whenever a command succeeds, the run's summary is refused or is that of one clean run on the same inputs.
// Nothing is bought twice unasked, and no cap is passed.
import { rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { sha256 } from "../../lib/base/sha256.ts";
import { PROFILES } from "../../lib/metrics/metric.ts";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { GOOD_REPLY } from "../a2ui-run.ts";
import { batchArgs } from "../bench.ts";
import { parseLines, scratch, start, uieval } from "../cli.ts";
import { fakeProviders } from "../fake.ts";
import { pngOf, writeLines } from "../judge.ts";
import { put } from "../parity-folder.ts";
import { times } from "../runs.ts";
import { widget } from "../widgets.ts";
import { A_DOLLAR_A_CALL, RUN } from "./rig.ts";

/** `SEQUENCES=200` looks further. */
const SEQUENCES = Number(process.env.SEQUENCES ?? 2);
const STEPS = 7;
const SHARDS = [[], [], ["--shard", "0/2"], ["--shard", "1/2"]];

/** Each brings a folder to the given state, and gives the command that runs on it. */
const KINDS = {
  async bench(cwd, { inputs, setting }) {
    for (const [i, version] of inputs.entries()) {
      // Each edit changes the ground truth or the prediction, and every third takes the prediction away.
      await putIfNew(join(cwd, `gt/gt_000${i}.png`), await widget(10 * i + (version >> 1)));
      const pred = join(cwd, `pred/image_000${i}/output.png`);
      if (version % 3 === 2 && i > 0) rmSync(pred, { force: true });
      else await putIfNew(pred, await widget(100 + 10 * i + ((version + 1) >> 1)));
    }
    return batchArgs(["--profile", PROFILES[setting % 2], "--log-level", "verbose", ...RUN]);
  },
  async pairs(cwd, state) {
    await KINDS.bench(cwd, state);
    const lines = state.inputs.map((_, i) => ({
      id: i % 2,
      gt_image: `gt/gt_000${i}.png`,
      pred_image: `pred/image_000${i}/output.png`,
    }));
    writeLines(join(cwd, "pairs.jsonl"), lines);
    return [
      "bench",
      "--pairs",
      "pairs.jsonl",
      "--metrics",
      "fast",
      "--workers",
      1,
      "--profile",
      PROFILES[state.setting % 2],
      ...RUN,
    ];
  },
  async judge(cwd, { inputs, setting }) {
    for (const [i, version] of inputs.entries()) await putIfNew(join(cwd, `${i}.png`), pngOf(version >> 1));
    const lines = inputs.map((version, i) => ({
      id: i,
      image_path: `${i}.png`,
      prompt: `${i} ${(version + 1) >> 1}`,
      label: "yes",
    }));
    writeLines(join(cwd, "requests.jsonl"), lines);
    return [
      "judge",
      "--model",
      "gpt-4o",
      "--requests",
      "requests.jsonl",
      "--temperature",
      setting % 2,
      ...A_DOLLAR_A_CALL,
      ...RUN,
    ];
  },
  async batch(cwd, state) {
    return ["judge-batch", ...(await KINDS.judge(cwd, state)).slice(1), "--poll-interval", 0.01, "--job-size", 2];
  },
  async generate(cwd, { inputs, setting, runs, retries }) {
    for (const [i, version] of inputs.entries()) {
      await putIfNew(join(cwd, `${i}.png`), await widget(10 * i + (version >> 1)));
    }
    writeLines(
      join(cwd, "data.jsonl"),
      inputs.map((version, id) => ({ id, image: `${id}.png`, note: `note ${id} ${(version + 1) >> 1}` })),
    );
    return [
      ...["generate", "--model", "gpt-4o", "--gt_dir", "data.jsonl", "--prompt", "Write code: {{note}}"],
      ...["--repeat", runs, "--revise", retries, "--temperature", setting % 2, "--redo-changed"],
      ...A_DOLLAR_A_CALL,
      ...RUN,
    ];
  },
  async a2ui(cwd, { inputs, setting, runs, retries, models }) {
    writeLines(join(cwd, "prompts.jsonl"), inputs.map((version, i) => ({ name: `p${i}`, prompt: `${i} ${version}` })));
    await putIfNew(join(cwd, "rules.txt"), Buffer.from(`Rules ${setting % 2}`));
    return [
      "a2ui-eval",
      ...["gpt-4o", "gpt-4o-mini"].slice(0, models).flatMap((name) => ["--model", name]),
      ...["--runs-per-prompt", runs, "--repair-retries", retries],
      "--no-grade",
      "--prompts-file",
      "prompts.jsonl",
      "--system-prompt-file",
      "rules.txt",
      ...A_DOLLAR_A_CALL,
      ...RUN,
    ];
  },
};

async function putIfNew(path, bytes) {
  if (!bytes.equals(await readFile(path).catch(() => Buffer.of()))) put(path, bytes);
}

/** All that decides a reply. */
function fingerprint({ system, texts, images, temperature, model, history }) {
  return sha256(JSON.stringify([system, texts, images, temperature, ...system ? [model, history] : []]));
}

/** Its answers differ often enough for a stale one to show in a summary. */
function replyTo(call) {
  const pick = parseInt(fingerprint(call).slice(0, 6), 16);
  const verdict = JSON.stringify({ answer: pick % 2 ? "yes" : `no ${pick}` });
  const code = pick % 3 ? `<html><body><p>${pick}</p></body></html>` : `No code, ${pick}.`;
  const text = call.system
    ? [GOOD_REPLY, "No.", ""][pick % 3]
    : call.texts[0].startsWith("Write code")
    ? code
    : verdict;
  return { text, tokens: { completion: 100 } };
}

function figuresOf(stdout) {
  const { models, modes, total, missing, profile } = JSON.parse(stdout);
  return { models, modes, total, missing, profile };
}

/** A generate run's summary has only counts, so its replies themselves are compared too. */
async function repliesIn(kind, cwd) {
  if (kind !== "generate") return [];
  const records = parseLines((await uieval(["stats", "export", "r"], { cwd })).stdout);
  return records.map(({ id, repeat, round, reply }) => [id, repeat, round, reply]);
}

async function cleanFigures(kind, state) {
  const [cwd, { env }] = [scratch(), await fakeProviders({ reply: replyTo })];
  await uieval(await KINDS[kind](cwd, state), { cwd, env });
  return {
    ...figuresOf((await uieval(["stats", "r", "--json"], { cwd })).stdout),
    replies: await repliesIn(kind, cwd),
  };
}

async function playOut(kind, seed) {
  const random = seededRandom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const [cwd, fake, isPaid] = [scratch(), await fakeProviders(), !["bench", "pairs"].includes(kind)];
  const state = { inputs: [0, 0, 0], setting: 0, runs: 1, retries: 0, models: 1 };
  const cap = pick([5, 100, 100]) * (["a2ui", "generate"].includes(kind) ? 4 : 1);
  /** How often each request was answered. Each run of a prompt sends the same one. */
  const bought = new Map();
  const history = [];
  let compared = 0;

  async function step({ signal, shard, resume, outage, command }) {
    const args = [...await KINDS[command](cwd, state)];
    if (command === "batch") args.push(...pick([[], ["--no-wait"]]));
    else if (kind === "generate" && !signal && random() < 0.3) args.push(...shard, "--batch", "--poll-interval", 0.01);
    else args.push(...shard, ...isPaid ? ["--concurrency", 1] : []);
    if (isPaid) args.push("--max-cost", cap, ...resume ? ["--resume"] : []);
    // Without --resume, a command other than generate asks for its calls again.
    if (!resume && kind !== "generate") bought.clear();
    const [twice, running] = [[], start(args, { cwd, env: fake.env })];
    let countdown = signal ? pick(command === "batch" ? [1, 2, 3, 4, 5, 6, 7, 8] : [1, 2]) : Infinity;
    const tick = () => --countdown === 0 && running.child.kill(signal);
    if (!isPaid) running.child[kind === "bench" ? "stderr" : "stdout"].on("data", tick);
    fake.options.intercept = (step) => void (step !== "call" && tick());
    // Each model has one call in flight. A kill at one model's call may also lose the latest reply of another.
    const latestByModel = new Map();
    fake.options.reply = (call) => {
      if (outage) return { fault: "invalid" };
      const before = bought.get(fingerprint(call)) ?? 0;
      if (before >= state.runs) twice.push(call.texts[0]);
      // A live reply that finds its process dead is lost, and must be asked for again.
      const isLost = !call.batch && tick() && signal === "SIGKILL";
      if (!isLost) bought.set(fingerprint(call), before + 1);
      if (kind === "a2ui") latestByModel.set(call.model, isLost ? undefined : fingerprint(call));
      return replyTo(call);
    };
    const { code, stdout, stderr } = await running.done;
    if (code === null) { for (const key of latestByModel.values()) if (key) bought.set(key, bought.get(key) - 1); }
    history.push(
      `${JSON.stringify(state)} ${signal ?? ""}${outage ? "outage" : ""} ${args.join(" ")} => ${code}\n${stderr}`,
    );
    expect({ twice, overCap: fake.ledger.length > cap }, history.join("\n")).toEqual({ twice: [], overCap: false });
    if (code !== 0 && !(kind === "pairs" && code === 1 && stdout !== "" && !signal)) return code;
    for (const source of kind === "bench" ? ["r", "./pred"] : ["r"]) {
      const summary = await uieval(["stats", source, "--json"], { cwd });
      const isWhole = shard.length === 0 || command === "batch";
      if (summary.code !== 0 && !isWhole) continue;
      expect(summary.code, history.join("\n") + summary.stderr).toBe(0);
      const figures = { ...figuresOf(summary.stdout), replies: await repliesIn(kind, cwd) };
      // Another shard's errors are counted as such.
      if (!isWhole && figures.models?.some(({ errors, provider_errors }) => errors || provider_errors)) continue;
      expect(figures, history.join("\n")).toEqual(await cleanFigures(kind, state));
      compared++;
    }
    return code;
  }

  const a2uiChanges = [
    () => {},
    () => state.runs++,
    () => state.retries++,
    () => state.retries++,
    () => state.models = 2,
    () => state.inputs.fill(0),
    () => Object.assign(state, pick([{ runs: 1 }, { retries: 0 }, { models: 1 }])),
  ];
  const generateChanges = [
    () => {},
    () => state.runs++,
    () => state.retries++,
    () => state.retries++,
    () => state.inputs.fill(0),
    () => Object.assign(state, pick([{ runs: 1 }, { retries: 0 }])),
  ];
  const command = () => kind === "batch" ? pick(["batch", "batch", "judge"]) : kind;
  for (let i = 0; i < STEPS; i++) {
    const before = structuredClone(state);
    pick([
      () => state.inputs[pick([0, 1, 2])]++,
      () => state.inputs.push(0),
      () => state.setting++,
      ...{ a2ui: a2uiChanges, generate: generateChanges }[kind] ?? times(4, () => () => {}),
    ])();
    const options = {
      command: command(),
      signal: pick([undefined, undefined, undefined, "SIGKILL", "SIGTERM"]),
      shard: pick(SHARDS),
      resume: random() < 0.8,
      outage: random() < 0.1,
    };
    const code = await step(options);
    const isLowered = ["runs", "retries", "models"].some((name) => state[name] < before[name]);
    if ((kind === "a2ui" && options.resume && !isLowered || kind === "generate") && state.setting === before.setting) {
      expect(code, history.join("\n")).not.toBe(2);
    }
    if (code === 2) Object.assign(state, before);
  }
  await step({ command: command(), shard: [], resume: true });
  return compared;
}

test.each(Object.keys(KINDS))("%s keeps the rules of a run through any sequence", async (kind) => {
  let compared = 0;
  for (let seed = 1; seed <= SEQUENCES; seed++) compared += await playOut(kind, seed);
  expect(compared).toBeGreaterThanOrEqual(SEQUENCES);
}, 60_000 * SEQUENCES);
