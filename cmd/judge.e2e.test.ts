import { describe, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseLines, scratch, uieval } from "../testing/cli.ts";
import { KEYS } from "../testing/fake-providers/server.ts";
import { fakeProviders, MODEL_FLAGS } from "../testing/fake.ts";
import { billed, byCall, echo, PNG, pngOf, requestFolder, writeLines } from "../testing/judge.ts";
import { AWKWARD_PROMPT, WIRE_BODIES } from "../testing/judge-wire.ts";

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

async function judge(fake, cwd, ...flags) {
  const model = flags.includes("--model") ? [] : MODEL_FLAGS.responses;
  const source = flags.some((flag) => /^--(images?|requests)$/.test(flag)) ? [] : ["--requests", "requests.jsonl"];
  const run = await uieval(["judge", ...model, ...source, ...flags], { cwd, env: fake.env });
  return { ...run, results: byCall(parseLines(run.stdout).filter((line) => line.id)) };
}

describe.each(Object.keys(MODEL_FLAGS))("%s", (api) => {
  test("the prompt and the image go byte for byte, with nothing added", async () => {
    const [fake, cwd] = [await fakeProviders(), scratch()];
    writeFileSync(join(cwd, "mislabelled.jpg"), PNG);
    writeFileSync(join(cwd, "prompt.txt"), AWKWARD_PROMPT);
    const flags = [...MODEL_FLAGS[api], "--image", "mislabelled.jpg", "--prompt_file", "prompt.txt"];
    const { code, results } = await judge(fake, cwd, ...flags);
    expect(fake.calls.map(({ body }) => body)).toEqual([WIRE_BODIES[api]]);
    expect(code).toBe(0);
    expect(results).toMatchObject([{
      answer: "yes",
      confidence: 0.9,
      parse_mode: "json",
      model: MODEL_FLAGS[api][1],
      prompt_sha256: sha256(AWKWARD_PROMPT),
      image_sha256: [sha256(PNG)],
      usage: { prompt_tokens: fake.ledger[0].prompt, completion_tokens: fake.ledger[0].completion },
      error: null,
    }]);
  });

  test("failures are errors, refusals are replies, and transient errors are tried again", async () => {
    const replies = {
      "ask r0": [{ fault: "invalid" }],
      "ask r1": [{ refusal: "SAFETY" }],
      "ask r2": [{ fault: "rate_limit", retryAfter: 0.05 }, "No."],
      "ask r3": [{ fault: "garbage" }, { fault: "overloaded" }],
      "ask r4": [{ text: '{"answer": "ye', truncated: true }],
    };
    const fake = await fakeProviders({ reply: ({ texts }) => replies[texts[0]].shift() });
    const { cwd } = requestFolder(6, (i) => i === 5 && { image_path: "gone.png" });
    const { code, results } = await judge(fake, cwd, ...MODEL_FLAGS[api], "--max-retries", 1, "--summary", "s.json");
    expect(results).toMatchObject([
      { answer: "unknown", error: { code: "rejected" } },
      { answer: "unknown", refused: true, raw: "SAFETY", error: null },
      { answer: "no", parse_mode: "fallback", error: null },
      { answer: "unknown", error: { code: "server_error" } },
      { answer: "unknown", truncated: true, error: null },
      { answer: "unknown", error: { code: "image_missing" } },
    ]);
    expect(code).toBe(1);
    expect(readJson(cwd, "s.json")).toMatchObject({ requests: 6, errors: 3, refused: 1, unparsed: 1 });
  });

  test("a spent quota stops the run at once, and --resume buys only the rest", async () => {
    const fake = await fakeProviders({ reply: (call) => fake.calls.length > 3 ? { fault: "quota" } : echo(call) });
    const { cwd, prompts } = requestFolder(8);
    const flags = [...MODEL_FLAGS[api], "--run", "r", "--resume", "--concurrency", 1];
    const first = await judge(fake, cwd, ...flags);
    expect([first.code, first.results.length, fake.calls.length]).toEqual([1, 3, 4]);
    expect(first.stderr).toContain("quota");
    fake.options.reply = echo;
    const second = await judge(fake, cwd, ...flags);
    expect([second.code, second.results.map(({ answer }) => answer)]).toEqual([0, prompts]);
    expect(billed(fake)).toEqual(prompts);
  });
});

describe("input", () => {
  test("extra fields, several images and a shared prompt are carried through", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(2)];
    writeLines(join(cwd, "requests.jsonl"), [{ id: 7, images: ["1.png", "0.png"], label: "yes", answer: "mine" }]);
    const { results } = await judge(fake, cwd, "--prompt", "Which?");
    expect(results).toMatchObject([{ id: "7", answer: "yes", meta: { label: "yes", answer: "mine" } }]);
    expect(fake.calls[0].images.map(({ bytes }) => bytes)).toEqual([pngOf(1), pngOf(0)]);
  });

  test("--images makes a request of each image", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(3)];
    const { results } = await judge(fake, cwd, "--images", ".", "--prompt", "Fine?");
    expect(results.map(({ id }) => id)).toEqual(["0.png", "1.png", "2.png"]);
  });

  test.each([
    ["a repeated id", () => ({ id: "same" }), [], 'line 2: duplicate id "same"'],
    ["no prompt", () => ({ prompt: null }), [], "line 1: no prompt"],
    ["an OpenAI setting elsewhere", undefined, [...MODEL_FLAGS.gemini, "--image-detail", "low"], "native OpenAI"],
    ["a cap without a price", undefined, [...MODEL_FLAGS.chat, "--max-cost", 1], "--price-in"],
    ["--resume without a run", undefined, ["--resume"], "needs --run"],
    ["--shard without a run", undefined, ["--shard", "0/2"], "needs --run"],
    ["--swap on one image", undefined, ["--swap"], "exactly two images"],
    ["a store that can't be written", undefined, ["--store", "0.png/store"], "cannot write the store"],
    ["a summary that can't be written", undefined, ["--summary", "0.png/s.json"], "cannot write 0.png/s.json"],
  ])("%s is exit 2, and nothing is sent", async (_, edit, flags, message) => {
    const fake = await fakeProviders();
    const { code, stderr } = await judge(fake, requestFolder(2, edit).cwd, ...flags);
    expect([code, fake.exchanges]).toEqual([2, []]);
    expect(stderr).toContain(message);
  });

  test("an image over the provider's limits is not sent", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(2)];
    const tall = pngOf("");
    tall.writeUInt32BE(9000, 20);
    writeFileSync(join(cwd, "1.png"), tall);
    const { results } = await judge(fake, cwd, ...MODEL_FLAGS.messages);
    expect(results.map(({ error }) => error?.code)).toEqual([undefined, "image_too_large"]);
    expect(fake.calls).toHaveLength(1);
  });
});

describe("keys", () => {
  test("a missing or refused key is exit 2, and is written nowhere", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(20)];
    const missing = await judge({ env: { OPENAI_BASE_URL: fake.env.OPENAI_BASE_URL } }, cwd);
    expect([missing.code, fake.exchanges]).toEqual([2, []]);
    const env = { ...fake.env, OPENAI_API_KEY: "sk-wrong-secret" };
    const refused = await judge({ env }, cwd, "--concurrency", 2, "--log-level", "debug");
    expect([refused.code, refused.stdout]).toEqual([2, ""]);
    expect(fake.exchanges.length).toBeLessThanOrEqual(2);
    const store = join(cwd, ".uieval/store");
    const written = readdirSync(store).map((name) => readFileSync(join(store, name), "utf8"));
    expect(refused.stderr + written.join()).not.toContain("sk-wrong-secret");
  });

  test("an address in .env gets that file's key and no other", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(1)];
    writeFileSync(join(cwd, ".env"), `OPENAI_BASE_URL=${fake.url}/v1\n`);
    expect((await judge({ env: { OPENAI_API_KEY: KEYS.openai } }, cwd)).code).toBe(2);
    expect(fake.exchanges).toEqual([]);
    writeFileSync(join(cwd, ".env"), `\ufeffexport OPENAI_API_KEY="${KEYS.openai}"\r\nOPENAI_BASE_URL=${fake.url}/v1`);
    expect((await judge({ env: { OPENAI_API_KEY: "sk-other" } }, cwd)).code).toBe(0);
  });
});

describe("money", () => {
  const prices = ["--price-in", 1000, "--price-out", 2000];
  const bill = ({ ledger }) => ledger.reduce((sum, { prompt, completion }) => sum + prompt + 2 * completion, 0) / 1000;

  test("--dry-run needs no key and writes nothing, and its ceiling holds", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(3)];
    const quote = JSON.parse((await judge({ env: {} }, cwd, "--dry-run", "--repeat", 2, ...prices)).stdout);
    expect(Object.keys(quote)).toEqual(["requests", "expected_cost_usd", "ceiling_cost_usd"]);
    expect(readdirSync(cwd)).not.toContain(".uieval");
    await judge(fake, cwd, "--repeat", 2, "--summary", "s.json", ...prices);
    expect(quote.requests).toBe(fake.ledger.length);
    expect(quote.ceiling_cost_usd).toBeGreaterThan(bill(fake));
    expect(readJson(cwd, "s.json").estimated_cost_usd).toBeCloseTo(bill(fake), 9);
  });

  test("--max-cost is never passed, even across resumes and shards", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(60)];
    for (const shard of ["0/2", "1/2", "0/2"]) {
      const run = await judge(fake, cwd, "--max-cost", 10, "--run", "r", "--resume", "--shard", shard, ...prices);
      expect([run.code, run.stderr]).toEqual([1, expect.stringContaining("--max-cost reached")]);
    }
    expect(bill(fake)).toBeWithin(4, 10);
  });

  test("a pilot projects the whole cost, and the whole run keeps its verdicts", async () => {
    const [fake, { cwd, prompts }] = [await fakeProviders(), requestFolder(10)];
    await judge(fake, cwd, "--sample", 3, "--seed", 1, "--run", "r", "--summary", "s.json", ...prices);
    expect(fake.ledger).toHaveLength(3);
    await judge(fake, cwd, "--run", "r", "--resume");
    expect(billed(fake)).toEqual(prompts);
    expect(readJson(cwd, "s.json").projected_cost_usd).toBeCloseTo(bill(fake), 9);
  });

  test("a model that doesn't exist is not asked for every request", async () => {
    const intercept = () => ({ status: 404, body: { error: { message: "No such model." } } });
    const fake = await fakeProviders({ intercept });
    const { code, results } = await judge(fake, requestFolder(60).cwd);
    expect([code, results.filter(({ error }) => error.code === "not_found").length]).toEqual([1, 60]);
    expect(fake.exchanges.length).toBeLessThan(25);
  });
});

describe("votes, swaps and gates", () => {
  test("errors don't vote", async () => {
    const replies = ["Yes", { fault: "invalid" }, "No", "yes"];
    const fake = await fakeProviders({ reply: () => replies.shift() });
    const { results } = await judge(fake, requestFolder(1).cwd, "--repeat", 4);
    expect(results).toMatchObject([0, 1, 2, 3].map((repeat) => ({ repeat, majority: "yes", agreement: 2 / 3 })));
  });

  test("--swap maps the answers back, and stats reads the flip rate and accuracy", async () => {
    const prefersFirstFile = ({ images }) => images[0].bytes.equals(pngOf(0)) ? "A" : "B";
    const reply = (call) => JSON.stringify({ answer: call.texts[0] === "ask r0" ? prefersFirstFile(call) : "A" });
    const fake = await fakeProviders({ reply });
    const { cwd } = requestFolder(2, () => ({ image_path: null, images: ["0.png", "1.png"], label: "A" }));
    const { results, stderr } = await judge(fake, cwd, "--swap", "--run", "r");
    expect(results.map(({ answer, swapped }) => `${answer} ${swapped}`))
      .toEqual(["A false", "A true", "A false", "B true"]);
    expect(stderr).toContain("flip rate 50.0%");
    const [stats] = JSON.parse((await uieval(["stats", "r", "--json"], { cwd })).stdout).models;
    expect(stats).toMatchObject({ flip_rate: { value: 0.5 }, accuracy: { value: 0.75 } });
  });

  test("--fail-if is exit 3 only when it holds", async () => {
    const [fake, { cwd }] = [await fakeProviders(), requestFolder(2, (i) => ({ label: i === 0 }))];
    expect((await judge(fake, cwd, "--fail-if", "answer.no > 0")).code).toBe(0);
    expect((await judge(fake, cwd, "--fail-if", "accuracy < 0.9")).code).toBe(3);
  });
});

test("a prompt file's byte order mark is sent too, so the prompt's hash is the file's", async () => {
  const [fake, { cwd, lines }] = [await fakeProviders(), requestFolder(1)];
  writeFileSync(join(cwd, "prompt.txt"), "\ufeffTidy?");
  const { results } = await judge(fake, cwd, "--image", lines[0].image_path, "--prompt-file", "prompt.txt");
  expect(fake.calls[0].texts).toEqual(["\ufeffTidy?"]);
  expect(results[0].prompt_sha256).toBe(sha256(readFileSync(join(cwd, "prompt.txt"))));
});
