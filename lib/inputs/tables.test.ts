import { Buffer } from "node:buffer";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, TESTDATA } from "../../testing/cli.ts";
import { card, jsonLines, parquet, TRUTHS } from "../../testing/layouts.ts";
import { put } from "../../testing/parity-folder.ts";
import { decodeImage } from "../image/decode.ts";
import { readSamples } from "./samples.ts";

const TABLES = join(TESTDATA, "tables");
const [RED, GREEN, BLUE] = TRUTHS;
const [A, B, C] = ["1,1,1", "2,2,2", "3,3,3"].map(card);
const REFUSAL = "I cannot help with that.";
const withIds = (name, ids) => parquet([RED, GREEN, BLUE].map(({ png }, i) => ({ [name]: ids[i], image: png })));
const NAMED = withIds("id", ["w1", "w2", "w3"]);
const BARE = parquet([RED, GREEN, BLUE].map(({ png, page }) => ({ image: png, text: page })));

/** Reads these files, of which the first is in the ground truths and the last in the predictions. Rows are JSON lines. */
async function read(files, { dir = scratch(), ...options } = {}) {
  for (const [name, content] of Object.entries(files)) {
    put(join(dir, name), Array.isArray(content) ? jsonLines(content) : content);
  }
  const [gtDir, predDir] = [0, -1].map((at) => join(dir, Object.keys(files).at(at)?.split("/")[0] ?? ""));
  const inputs = await readSamples({ gtDir, predDir, env: { UIEVAL_CACHE: join(dir, "cache") }, ...options });
  const pairs = inputs.samples.map((
    { id, pred },
  ) => [id, typeof pred === "string" ? readFileSync(pred, "utf8") : pred?.code]);
  return { ...inputs, pairs };
}

const recorded = (gt, pred, options) => read({}, { gtDir: join(TABLES, gt), predDir: join(TABLES, pred), ...options });

test.each([
  ["set", "right.jsonl"],
  ["set", "doc-id.jsonl"],
  ["ids-from-1.parquet", "right.jsonl"],
  ["image-list.parquet", "right.jsonl"],
  ["base64.parquet", "doc-id.jsonl"],
  ["lz4.parquet", "right.jsonl"],
])("%s and %s, as pyarrow wrote them, pair each colour with its own reply", async (gt, pred) => {
  const { samples } = await recorded(gt, pred);
  expect(samples).toHaveLength(6);
  for (const { gt, pred } of samples) {
    const { data } = await decodeImage({ name: gt, bytes: readFileSync(gt) });
    expect(pred.code).toContain(`#${Buffer.from(data.subarray(0, 3)).toString("hex")}`);
  }
});

test("a column copied from the data set is used as the reply only if named, and then with a warning", async () => {
  await expect(recorded("set", "beside-code.jsonl")).rejects.toThrow(
    '("code", "response"): choose one with --pred-column',
  );
  const carried = await recorded("set", "beside-text.jsonl");
  expect(carried.pairs.map(([, code]) => code)).toEqual(Array(6).fill(REFUSAL));
  expect(carried.description).toMatch(/6 predictions \(column "predict"\).*prediction columns: "text"/);
  expect((await recorded("set", "beside-code.jsonl", { predColumn: "Code" })).caveats)
    .toEqual([expect.stringContaining("6 replies are identical to the ground truth's code")]);
});

test("a data set that lacks a shard is refused, and one shard alone needs ids", async () => {
  const dir = scratch();
  cpSync(join(TABLES, "set"), join(dir, "set"), { recursive: true });
  rmSync(join(dir, "set/test-00001-of-00003.parquet"));
  await expect(read({}, { gtDir: join(dir, "set"), predDir: join(TABLES, "right.jsonl") })).rejects.toThrow(
    "missing: 00001",
  );
  await expect(recorded("set/test-00001-of-00003.parquet", "right.jsonl")).rejects.toThrow("is one shard of several");
  const { pairs, caveats } = await read({ "t-00001-of-00002.parquet": NAMED, "r.jsonl": [{ id: "w2", code: B }] });
  expect([pairs[1], caveats]).toEqual([["w2", B], [expect.stringContaining("only part of their data set")]]);
});

const inOrder = (ids) => ids.map((id, i) => [id, [A, B, C][i]]);
const replies = (...rows) => ({ "r.jsonl": rows });
const chat = (content) => [{ role: "user", content: "<image>Draw <b>it</b>" }, { role: "assistant", content }];

test.each([
  ["a key of another name", {
    "s.parquet": NAMED,
    ...replies({ sample_id: "w3", response: C }, { sample_id: "w1", response: A }, { sample_id: "w2", response: B }),
  }, ["w1", "w2", "w3"]],
  ["files named for a key that is not the row's number", {
    "s.parquet": withIds("sample_id", [2, 0, 1]),
    "p/0.html": A,
    "p/1.html": B,
    "p/2.html": C,
  }, ["0", "1", "2"]],
  ["position", { "s.parquet": BARE, ...replies({ predict: A }, { predict: B }, { predict: C }) }, ["0", "1", "2"]],
  ["LlamaFactory's label, in any order", {
    "s.parquet": BARE,
    ...replies(
      ...[[C, BLUE], [A, RED], [B, GREEN]].map(([predict, { page }]) => ({
        prompt: "Draw it",
        predict,
        label: `${page}\n`,
      })),
    ),
  }, ["0", "1", "2"]],
  ["lmms-eval's samples", {
    "s.parquet": NAMED,
    ...replies(
      ...[A, B, C].map((code, i) => ({
        doc_id: i,
        doc: { id: `w${i + 1}`, text: TRUTHS[i].page },
        target: TRUTHS[i].page,
        resps: [[code]],
        filtered_resps: [code],
        input: "Draw it",
      })),
    ),
  }, ["w1", "w2", "w3"]],
  ["verl's generations", {
    "s.parquet": BARE,
    "r.parquet": parquet(
      [2, 0, 1].map((index) => ({
        prompt: chat("").slice(0, 1),
        reward_model: { ground_truth: TRUTHS[index].page },
        extra_info: { index },
        responses: [[A, B, C][index]],
      })),
    ),
  }, ["0", "1", "2"]],
  ["chat messages", {
    "s.parquet": BARE,
    ...replies(...[A, B, C].map((code) => ({ completion: chat([{ type: "text", text: code }]) }))),
  }, ["0", "1", "2"]],
  ["OpenAI's batch output", {
    "s.parquet": NAMED,
    ...replies(
      ...[A, B, C].map((content, i) => ({
        id: `batch_req_${i}`,
        custom_id: `w${i + 1}`,
        response: { status_code: 200, body: { choices: [{ index: 0, message: { role: "assistant", content } }] } },
        error: null,
      })),
    ),
  }, ["w1", "w2", "w3"]],
  ["our judge's output", {
    "s.parquet": NAMED,
    ...replies(
      ...[A, B, C].map((raw, i) => ({
        id: `w${i + 1}`,
        repeat: 0,
        answer: "unknown",
        rationale: raw.slice(0, 30),
        raw,
        parse_mode: "none",
        error: null,
      })),
    ),
  }, ["w1", "w2", "w3"]],
  ["CSV as a spreadsheet saves it", {
    "gt/0001.png": RED.png,
    "gt/0002.png": RED.png,
    "gt/0003.png": RED.png,
    "r.csv": `\ufeffRun of Monday;\r\n;\r\nID;Response\r\n${
      [A, B, C].map((code, i) => `${i + 1};"${code.replaceAll('"', '""')}"`).join("\r\n;\r\n")
    }`,
  }, ["0001", "0002", "0003"]],
  ["replies that name their screenshot", {
    "gt/a.png": RED.png,
    "gt/b.png": RED.png,
    "gt/c.png": RED.png,
    ...replies({ image: "/old/c.png", output: C }, { image: "/old/a.png", output: A }, {
      image: "/old/b.png",
      output: B,
    }),
  }, ["a", "b", "c"]],
  ["rows that name files on both sides", {
    "s.csv": "name,image\nx,a.png\ny,a.png\nz,a.png",
    "a.png": RED.png,
    "1.html": A,
    "2.html": B,
    "3.html": C,
    "r.csv": "name,pred\nz,3.html\nx,1.html\ny,2.html",
  }, ["x", "y", "z"]],
  ["the hub's converted shards", {
    "s/default/test/0000.parquet": withIds("id", ["a", "b", "c"]),
    "s/README.md": "",
    ...replies({ id: "a", code: A }, { id: "b", code: B }, { id: "c", code: C }),
  }, ["a", "b", "c"]],
])("reads %s", async (_, files, ids) => {
  expect((await read(files)).pairs).toEqual(inOrder(ids));
});

test.each([
  [
    "refusals beside code",
    { "gt/a.png": RED.png, ...replies({ id: "a", text: RED.page, generated_text: REFUSAL }) },
    '("text", "generated_text")',
  ],
  ["code beside a column of refusals of any name", {
    "gt/a.png": RED.png,
    ...replies({ id: "a", html: RED.page, gpt4: REFUSAL }),
  }, '("html", "gpt4")'],
  ["code beside replies that are all null", {
    "gt/a.png": RED.png,
    ...replies({ id: "a", code: RED.page, response: null }),
  }, '("code", "response")'],
  ["only the data set's own columns", { "s.parquet": BARE, "r.parquet": BARE }, "no column of replies"],
  ["a data set's reference answers, though they are named as replies", {
    "s.jsonl": [{ id: "a", image: "a.png", output: A }],
    ...replies({ id: "a", output: A }),
  }, "no column of replies"],
  ["two models", {
    "s.parquet": NAMED,
    ...replies({ id: "w1", model: "a", code: A }, { id: "w1", model: "b", code: B }),
  }, 'several models ("model" is a, b)'],
  [
    "replies without ids for rows with ids",
    { "s.parquet": NAMED, ...replies({ response: B }, { response: C }) },
    "--id-column @row",
  ],
  [
    "too few replies without ids",
    { "s.parquet": BARE, ...replies({ response: A }, { response: C }) },
    "has 2 rows and",
  ],
  ["a counter from 0 for ids from 1", {
    "s.parquet": withIds("id", [1, 2, 3]),
    ...replies(...[A, B, C].map((code, id) => ({ id, code }))),
  }, "like a row number"],
  [
    "row numbers from 1",
    { "s.parquet": BARE, ...replies(...[A, B, C].map((code, i) => ({ index: i + 1, code }))) },
    "there is no row 3",
  ],
  [
    "row numbers that may be from 1",
    { "s.parquet": BARE, ...replies({ index: 1, code: A }, { index: 2, code: B }) },
    "has no 0",
  ],
  [
    "a row number for a folder's ids",
    { "gt/1.png": RED.png, "gt/2.png": RED.png, ...replies({ index: 1, code: A }) },
    "--id-column",
  ],
  ["two keys that disagree", {
    "s.parquet": withIds("id", [0, 1, 2]),
    ...replies(...[2, 0, 1].map((sample_id, id) => ({ id, sample_id, code: A }))),
  }, "--id-column id:id, --id-column id:sample_id"],
  ["ids that the labels contradict", {
    "s.parquet": BARE,
    ...replies({ id: 0, predict: A, label: GREEN.page }, { id: 1, predict: B, label: RED.page }),
  }, "in several ways"],
  [
    "a row without its id",
    { "s.parquet": NAMED, ...replies({ id: "w1", code: A }, { code: B }) },
    'has no "id" in row 1',
  ],
  ["a repeated id among the ground truths", {
    "s.parquet": withIds("id", ["a", "b", "a"]),
    ...replies({ id: "b", code: A }),
  }, "2 rows with the id a"],
  [
    "two columns of images",
    { "s.parquet": parquet([{ image: RED.png, mask: BLUE.png }]), ...replies({ code: A }) },
    '("image", "mask"): choose one with --gt-column',
  ],
  ["two splits", {
    "s/data/test-00000-of-00001.parquet": NAMED,
    "s/data/train-00000-of-00001.parquet": NAMED,
    ...replies({ id: "w1", code: A }),
  }, "(data/test, data/train): choose one with --split"],
  [
    "a gap among numbered shards",
    { "s/test/0000.parquet": BARE, "s/test/0002.parquet": BARE, ...replies({ code: A }) },
    "missing: 00001",
  ],
  ["a Git LFS pointer", {
    "s.parquet": "version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    ...replies({ code: A }),
  }, "not the data itself"],
  [
    "a Python list in CSV",
    { "s.parquet": NAMED, "r.csv": "id,responses\nw1,\"['<p>a</p>', '<p>b</p>']\"" },
    "holds a Python list",
  ],
  ["CSV without a header", { "s.parquet": NAMED, "r.csv": "w1,<p>a</p>\nw2,<p>b</p>" }, "add a header"],
  [
    "a column that names the ground truths' files",
    { "gt/a.png": RED.png, ...replies({ id: "a", image: "gt/a.png" }) },
    "lists a ground truth",
  ],
  [
    "a window that can't be drawn",
    { "s.jsonl": [{ id: "a", html: A, scale: 50 }], ...replies({ id: "a", code: B }) },
    "invalid window for a",
  ],
])("refuses %s", (_, files, message) => {
  return expect(read(files)).rejects.toThrow(message);
});

test("flags choose the split, the columns and the key, and are refused where they name nothing", async () => {
  const files = {
    "s/data/train-00000-of-00001.parquet": BARE,
    "s/data/test-00000-of-00001.parquet": parquet([7, 8].map((n, i) => ({ n, mask: BLUE.png, shot: TRUTHS[i].png }))),
    ...replies({ m: 8, first: A, second: B }, { m: 7, first: B, second: A }),
  };
  const flags = { split: "test", gtColumn: "shot", predColumn: "second", idColumn: "n:m" };
  const { pairs, samples, description } = await read(files, flags);
  expect([pairs, readFileSync(samples[1].gt)]).toEqual([[["7", A], ["8", B]], Buffer.from(GREEN.png)]);
  expect(description).toBe(
    '2 ground truths (column "shot", split "data/test"), 2 predictions (column "second"), paired by "n" and "m". ' +
      'Ignored ground-truth columns: "mask". Ignored prediction columns: "first"',
  );
  expect((await read(files, { ...flags, idColumn: "@row" })).pairs).toEqual([["0", B], ["1", A]]);
  for (const name of Object.keys(flags)) {
    await expect(read(files, { ...flags, [name]: "nope" })).rejects.toThrow(" nope: ");
  }
  for (const name of Object.keys(flags)) {
    await expect(read({ "gt/a.png": RED.png, "p/a.html": A }, { [name]: "x" })).rejects.toThrow(" x: ");
  }
});

test("an empty image cell fails its own row, and the pages do not take the images' place", async () => {
  const set = parquet([{ id: "a", image: null, text: RED.page }, { id: "b", image: GREEN.png, text: GREEN.page }]);
  const { samples } = await read({ "s.parquet": set, ...replies({ id: "a", code: A }, { id: "b", code: B }) });
  expect(samples).toMatchObject([{ error: expect.stringContaining('no image or code in "image"') }, {
    gt: expect.stringMatching(/\.png$/),
    gtPage: expect.stringMatching(/\.html$/),
  }]);
});

test("other columns and metadata become fields and windows, and the data set's win", async () => {
  const { samples, description } = await read({
    "gt/a/image.png": RED.png,
    "gt/a/metadata.json": { category: "chart", viewport: "390x844", scale: 2, eval: { cached: 1 } },
    ...replies({ id: "a", category: "other", seconds: 1.5, response: [A, B] }),
  });
  const expected = {
    fields: { category: "chart", viewport: "390x844", scale: 2, seconds: 1.5 },
    window: { viewport: { width: 390, height: 844 }, scale: 2 },
  };
  expect(samples.map(({ fields, window }) => ({ fields, window }))).toEqual([expected, expected]);
  expect(description).toBe(
    '1 ground truth (folders), 2 predictions (column "response", 2 for each id), paired by folder name and "id". ' +
      `Rendering with each sample's "viewport" and "scale"`,
  );
});

test("a request that failed is not the model's missing reply, and a column that distinguishes the candidates is named", async () => {
  const failed = { id: "w1", raw: "", parse_mode: "none", error: { code: "timeout", message: "no answer" } };
  expect((await read({ "s.parquet": NAMED, ...replies(failed) })).samples[0].error).toContain("failed (timeout)");
  const rows = ["w1", "w2"].flatMap((id) => ["base", "tuned"].map((method) => ({ id, method, code: A })));
  expect((await read({ "s.parquet": NAMED, "r.jsonl": rows })).caveats).toEqual([
    'Replies that differ in "method" (base, tuned) are averaged together',
  ]);
});

test("a data set has one copy in the cache, whatever happens to its file", async () => {
  const dir = scratch();
  const options = {
    dir,
    gtDir: join(dir, "s.parquet"),
    predDir: put(join(dir, "r.jsonl"), jsonLines([{ id: "w1", code: A }])),
  };
  const cached = () =>
    readdirSync(join(dir, "cache"), { recursive: true }).filter((name) => name.endsWith(".png")).sort();
  await read({ "s.parquet": NAMED }, options);
  const before = cached();
  chmodSync(options.gtDir, 0o600);
  await read({}, options);
  expect([before.length, cached()]).toEqual([3, before]);
  const { samples } = await read({ "s.parquet": parquet([{ id: "w1", image: TRUTHS[4].png }]) }, options);
  expect([cached().length, readFileSync(samples[0].gt)]).toEqual([1, Buffer.from(TRUTHS[4].png)]);
});

test("one table may hold both sides, but no column is both", async () => {
  const files = {
    "t.parquet": parquet([{ image: RED.png, html: RED.page, response: A }, {
      image: GREEN.png,
      html: GREEN.page,
      response: B,
    }]),
  };
  expect((await read(files)).pairs).toEqual([["0", A], ["1", B]]);
  await expect(read(files, { gtColumn: "html", predColumn: "html" })).rejects.toThrow("cannot also be the prediction");
});

const csvOf = (order) => ({
  "r.csv": `,response\n${order.map(([index, code]) => `${index},"${code.replaceAll('"', '""')}"`).join("\n")}`,
});
const fenced = (page) => `\`\`\`html\n${page}\n\`\`\``;
const IDS = ["w1", "w2", "w3"];
const byId = (rowOf) => [A, B, C].map((code, i) => rowOf(IDS[i], code));

test.each([
  ["pandas' index in CSV", { "s.parquet": BARE, ...csvOf([[2, C], [0, A], [1, B]]) }, ["0", "1", "2"]],
  ["ids beside the row numbers of another table", {
    "s.parquet": NAMED,
    ...replies({ index: 0, id: "w3", code: C }, { index: 1, id: "w1", code: A }, { index: 2, id: "w2", code: B }),
  }, IDS],
  ["labels in a fence", {
    "s.parquet": BARE,
    ...replies(...[[C, BLUE], [A, RED], [B, GREEN]].map(([predict, { page }]) => ({ predict, label: fenced(page) }))),
  }, ["0", "1", "2"]],
  ["a reasoning model's output items", {
    "s.parquet": NAMED,
    "r.jsonl": byId((id, text) => ({
      id,
      output: [{ type: "reasoning", summary: [] }, {
        type: "message",
        role: "assistant",
        content: [{ type: "output_text", text }],
      }],
    })),
  }, IDS],
  ["Gemini's batch output", {
    "s.parquet": NAMED,
    "r.jsonl": byId((key, text) => ({
      key,
      response: {
        candidates: [{ content: { role: "model", parts: [{ text: "Hm <b>x</b>", thought: true }, { text }] } }],
      },
    })),
  }, IDS],
  ["an object of replies by file name", {
    "s.parquet": NAMED,
    "r.json": JSON.stringify(Object.fromEntries(byId((id, code) => [`${id}.png`, code])), null, 2),
  }, IDS],
  ["an object with a list of results", {
    "s.parquet": NAMED,
    "r.json": JSON.stringify({ model: "m", results: byId((id, code) => ({ id, code })) }, null, 2),
  }, IDS],
  ["pandas' default JSON", {
    "s.parquet": NAMED,
    "r.json": JSON.stringify({ id: { ...IDS }, response: { ...[A, B, C] } }),
  }, IDS],
  ["the folder's own among paths of one name", {
    "gt/0.png": RED.png,
    "gt/1.png": GREEN.png,
    "gt/2.png": BLUE.png,
    "hard/0.png": TRUTHS[4].png,
    ...replies({ image: "hard/0.png", code: B }, ...[A, B, C].map((code, i) => ({ image: `gt/${i}.png`, code }))),
  }, ["0", "1", "2"]],
])("reads %s", async (_, files, ids) => {
  expect((await read(files)).pairs).toEqual(inOrder(ids));
});

test.each([
  ["a data set's leftover index that disagrees with its rows", {
    "s.parquet": withIds("__index_level_0__", [2, 0, 1]),
    ...replies(...[A, B, C].map((code, index) => ({ index, code }))),
  }, "in several ways"],
  ["row numbers that start again in each shard", {
    "s.parquet": BARE,
    ...Object.fromEntries(
      [0, 1].map((shard) => [`p/r-0000${shard}-of-00002.jsonl`, [{ idx: 0, code: A }, { idx: 1, code: B }]]),
    ),
  }, "in each of the 2 shards"],
  ["paths of one name in two folders that are not there", {
    "gt/0.png": RED.png,
    ...replies({ image: "/a/0.png", code: A }, { image: "/b/0.png", code: B }),
  }, "two folders"],
  ["a label that is another row's page", {
    "s.parquet": BARE,
    ...replies({ predict: A, label: GREEN.page }, { predict: B, label: C }, { predict: C, label: B }),
  }, "in several ways"],
  ["files numbered from 0 for files numbered from 1", {
    "gt/1.png": RED.png,
    "gt/2.png": RED.png,
    "p/0.html": A,
    "p/1.html": B,
  }, "off by one"],
])("refuses %s", (_, files, message) => {
  return expect(read(files)).rejects.toThrow(message);
});

test("a frame that pandas has reversed is paired by its index", async () => {
  expect((await recorded("set", "reversed.parquet")).pairs).toEqual((await recorded("set", "right.jsonl")).pairs);
});

test("a chosen key is found inside a longer name, and a split's rows keep their numbers in the file", async () => {
  const requests = replies(...[2, 0, 1].map((row) => ({ custom_id: `request-${row}`, code: [A, B, C][row] })));
  expect((await read({ "s.parquet": BARE, ...requests }, { idColumn: "@row:custom_id" })).pairs).toEqual(
    inOrder(["0", "1", "2"]),
  );
  const set = parquet(["train", "test", "test"].map((split, i) => ({ split, image: TRUTHS[i].png })));
  const { pairs } = await read({ "s.parquet": set, ...replies({ idx: 2, code: B }, { idx: 1, code: A }) }, {
    split: "test",
  });
  expect(pairs).toEqual(inOrder(["0", "1"]));
});

test("targets that are not the ground truths' pages are named, and a batch's failed request fails only its sample", async () => {
  const rows = [0, 1, 2].map((doc_id) => ({ doc_id, resps: [A], target: card(`9,9,${doc_id}`) }));
  expect((await read({ "s.parquet": BARE, "r.jsonl": rows })).caveats).toEqual([
    expect.stringContaining("check the split"),
  ]);
  const batch = [
    {
      custom_id: "w1",
      result: { type: "succeeded", message: { role: "assistant", content: [{ type: "text", text: A }] } },
    },
    { custom_id: "w2", result: { type: "errored", error: { type: "overloaded_error" } } },
    { custom_id: "w3", result: { type: "expired" } },
  ];
  expect((await read({ "s.parquet": NAMED, "r.jsonl": batch })).samples.map(({ error }) => error))
    .toEqual([undefined, expect.stringContaining("failed (errored)"), expect.stringContaining("failed (expired)")]);
});
