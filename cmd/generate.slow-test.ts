import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "bun:test";
import sharp from "sharp";
import { sha256 } from "../lib/base/sha256.ts";
import { uieval } from "../testing/cli.ts";
import { generateRig, isRevision, page } from "../testing/generate.ts";
import { put } from "../testing/parity-folder.ts";
import { A_DOLLAR_A_CALL, ending } from "../testing/run-rules/rig.ts";
import { widget } from "../testing/widgets.ts";

const byId = (lines) => lines.toSorted((a, b) => a.id.localeCompare(b.id) || a.repeat - b.repeat);

describe("requests", () => {
  test("each screenshot is sent unchanged, with a budget that fits a page, and only once", async () => {
    const { generate, fake, images } = await generateRig(2);
    const first = await generate("--concurrency", 1);
    expect(fake.calls.map((call) => call.images.map(({ bytes }) => bytes))).toEqual(images.map((image) => [image]));
    const { width, height } = await sharp(images[0]).metadata();
    expect(fake.calls[0]).toMatchObject({
      maxTokens: 16_000,
      temperature: 0,
      texts: [expect.stringContaining(`${width} by ${height}`)],
    });
    expect(first.lines[0]).toMatchObject({
      id: "0000",
      repeat: 0,
      round: 0,
      reply: page("First"),
      truncated: false,
      model: "gpt-4o",
      cost_usd: expect.any(Number),
      prompt_sha256: sha256(fake.calls[0].texts[0]),
    });
    expect([first.code, (await generate()).lines, fake.calls.length]).toEqual([0, first.lines, 2]);
  });

  test.each([["gpt-6-luna", 32_000], ["claude-haiku-5-5", 32_000], ["gpt-4-turbo", 4096], ["gemini-2.0-flash", 8192]])(
    "%s gets a budget of %i",
    async (model, maxTokens) => {
      const { run, fake } = await generateRig(1);
      expect(await run("generate", "--model", model, "--gt_dir", "gt")).toMatchObject({ code: 0 });
      expect(fake.calls).toMatchObject([{ maxTokens }]);
    },
  );

  test("tasks fill the template, as JSON lines or as a spreadsheet's CSV", async () => {
    const { generate, write, fake } = await generateRig(0);
    const long = `A form; with {{id}} and "quotes". ${"More. ".repeat(60)}`.trim();
    write(
      "tasks.jsonl",
      [{ id: "a", task: long }, { id: "b", task: "A list" }].map((row) => JSON.stringify(row)).join("\n"),
    );
    write("tasks.csv", `\ufeffMy tasks\r\n\r\nID;Task\r\na;"${long.replaceAll('"', '""')}"\r\n\r\nb;A list\r\n`);
    write("system.txt", "Use {{care}}.");
    const flags = ["--prompt", "{{task}} style={{top: 0}}", "--system-file", "system.txt", "--concurrency", 1];
    const { lines } = await generate("--tasks", "tasks.jsonl", ...flags);
    expect(fake.calls).toMatchObject(
      [long, "A list"].map((task) => ({ system: "Use {{care}}.", texts: [`${task} style={{top: 0}}`], images: [] })),
    );
    expect([(await generate("--tasks", "tasks.csv", ...flags)).lines, fake.calls.length]).toEqual([lines, 2]);
  });

  test("a table of tasks keeps its own numbers as ids, and --split picks its rows", async () => {
    const { generate, write } = await generateRig(0);
    write("tasks.csv", "index,split,question\n1,train,A form\n2,Test,A list\n");
    expect((await generate("--tasks", "tasks.csv", "--split", "test")).lines).toMatchObject([{ id: "2" }]);
  });

  test("a page is rendered first, and a data set's long fields and a page's texts fill the template", async () => {
    const { generate, write, fake } = await generateRig(0);
    const notes = "n".repeat(500);
    const html =
      "<html><title>No</title><style>p {}</style><body><h1>Tea &amp; cake</h1>\n<p>Open\n daily</p><!-- no --></body></html>";
    const rows = [["train", "other"], ["test", notes]].map(([split, notes], id) => ({ id, split, notes, html }));
    write("data.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"));
    await generate("--gt_dir", "data.jsonl", "--split", "test", "--prompt", "{{width}}{{image}}{{texts}}|{{notes}}");
    expect(fake.calls).toMatchObject([{
      texts: ["1280", `Tea & cake\nOpen daily|${notes}`],
      images: [{ mime: "image/png" }],
    }]);
  });

  test("bad input is found before anything is sent", async () => {
    const { generate, run, cwd, fake, images, write } = await generateRig(2);
    expect(await generate("--prompt", "{{colour}}")).toMatchObject(ending(2, /\{\{colour\}\}, but the fields are/));
    expect(await generate("--no-wait")).toMatchObject(ending(2, /--no-wait needs --batch/));
    expect(await run("generate", "--model", "mine", "--gt_dir", "gt")).toMatchObject(ending(2, /--model mine@http/));
    write("tasks.jsonl", '{"id": 1, "goal": "x"}');
    expect(await generate("--tasks", "tasks.jsonl")).toMatchObject(ending(2, /needs exactly one column named task/));
    writeFileSync(join(cwd, "gt/shot_0001.png"), images[1].subarray(0, 200));
    expect(await generate()).toMatchObject(ending(2, /1 ground truth can't be sent.*0001/));
    await sharp({ create: { width: 10, height: 9000, channels: 3, background: "red" } }).png().toFile(
      join(cwd, "gt/shot_0001.png"),
    );
    expect(await run("generate", "--model", "claude-haiku-5-5", "--gt_dir", "gt")).toMatchObject(
      ending(2, /over anthropic's limit/),
    );
    expect([fake.calls, existsSync(join(cwd, ".uieval"))]).toEqual([[], false]);
  });
});

describe("candidates and rounds", () => {
  test("raising --repeat or --revise requests only what is new, and a revision shows the render or the error", async () => {
    const { generate, fake, images } = await generateRig(2);
    const isBroken = (call) => call.images[0].bytes.equals(images[1]);
    fake.options.reply = (call) =>
      isRevision(call) ? page("Second") : isBroken(call) ? "No." : `<think>hm</think>${page("First")}`;
    await generate("--repeat", 1);
    expect(fake.calls).toMatchObject([{ temperature: 0.8 }, { temperature: 0.8 }]);
    expect([(await generate("--repeat", 2)).lines.length, fake.calls.length]).toEqual([4, 4]);
    const quote = (await generate("--repeat", 2, "--revise", 2, "--dry-run")).lines[0];
    const { code, lines } = await generate("--repeat", 2, "--revise", 1);
    expect([quote.requests, code, fake.calls.length]).toEqual([8, 0, 8]);
    expect(lines).toMatchObject(Array(4).fill({ round: 1, reply: page("Second") }));

    const [rendered, failed] = [false, true].map((broken) =>
      fake.calls.find((call) => isRevision(call) && isBroken(call) === broken)
    );
    expect(rendered.texts[1]).toContain(`attempt:\n\n${page("First")}\n\nIt renders`);
    // The page is rendered in the target's window, and not in the default one of 1280 pixels.
    expect((await sharp(rendered.images[1].bytes).metadata()).width).toBeWithin(64, 100);
    expect([failed.images.length, failed.texts[1]]).toEqual([
      1,
      expect.stringMatching(/No\.\n\nIt did not render.*\n\n.*no HTML page/),
    ]);
    expect((await generate("--repeat", 1)).lines).toMatchObject([{ round: 0 }, { round: 0 }]);
    expect([byId((await generate("--repeat", 2, "--revise", 1)).lines), fake.calls.length]).toEqual([byId(lines), 8]);
  });

  test("changed inputs are refused, or redone with the rounds that depend on them", async () => {
    const { generate, fake, cwd, images } = await generateRig(2);
    await generate("--revise", 1);
    expect(await generate("--example", "react")).toMatchObject(ending(2, /the prompt changed/));
    expect(await generate("--repeat", 2)).toMatchObject(ending(2, /temperature was 0 and is now 0.8.*--temperature/));
    put(join(cwd, "gt/shot_0001.png"), await widget(7));
    expect(await generate("--revise", 1)).toMatchObject(ending(2, /changed for 0001.*--redo-changed/));
    expect([(await generate("--revise", 1, "--redo-changed")).code, fake.calls.length]).toEqual([0, 6]);
    put(join(cwd, "gt/shot_0001.png"), images[1]);
    expect([(await generate("--revise", 1, "--redo-changed")).code, fake.calls.length]).toEqual([0, 6]);
  });

  test("rows that are renumbered keep their replies", async () => {
    const { generate, fake, write } = await generateRig(0, { reply: ({ texts }) => texts[0] });
    const generateFor = (tasks, ...flags) => {
      write("tasks.jsonl", tasks.map((task) => JSON.stringify({ task })).join("\n"));
      return generate("--tasks", "tasks.jsonl", "--prompt", "{{task}}", "--concurrency", 1, ...flags);
    };
    await generateFor(["A form", "A list"]);
    const tasks = ["A menu", "A form", "A list", "A list"];
    expect(await generateFor(tasks)).toMatchObject(ending(2, /--redo-changed/));
    const expected = tasks.map((reply, id) => ({ id: `${id}`, reply }));
    expect(byId((await generateFor(tasks, "--redo-changed")).lines)).toMatchObject(expected);
    expect(byId((await generateFor(tasks)).lines)).toMatchObject(expected);
    expect(fake.calls.map(({ texts }) => texts[0])).toEqual(["A form", "A list", "A menu", "A list"]);
  });

  test("a batch goes round by round, and waiting for it submits nothing twice", async () => {
    const { generate, fake } = await generateRig(2);
    const flags = ["--batch", "--revise", 1, "--poll-interval", 0.01];
    let result;
    for (let i = 0; i < 20 && (result = await generate(...flags, "--no-wait")).code === 4; i++) {
      expect(result.stdout).toBe("");
    }
    expect(result.lines).toMatchObject(["0000", "0001"].map((id) => ({ id, round: 1, reply: page("Second") })));
    expect([(await generate(...flags)).lines, (await generate("--revise", 1)).code]).toEqual([result.lines, 0]);
    expect([fake.jobs.length, fake.calls.map(({ batch }) => batch)]).toEqual([2, [true, true, true, true]]);
  });
});

describe("money", () => {
  test("a dry run needs no key, covers every round and writes nothing", async () => {
    const { cwd } = await generateRig(2);
    const args = [
      "generate",
      "--model",
      "gpt-4o",
      "--gt_dir",
      "gt",
      "--repeat",
      2,
      "--revise",
      2,
      "--dry-run",
      ...A_DOLLAR_A_CALL,
    ];
    expect(JSON.parse((await uieval(args, { cwd })).stdout)).toEqual({
      requests: 12,
      expected_cost_usd: 12,
      ceiling_cost_usd: 12,
    });
    expect(existsSync(join(cwd, ".uieval"))).toBe(false);
  });

  test("the cap covers all rounds, and every unfinished candidate gets a line with an error", async () => {
    const { generate, fake } = await generateRig(2, {
      reply: () => ({ text: page("x"), tokens: { completion: 100 } }),
    });
    const capped = await generate("--revise", 1, "--max-cost", 3, "--concurrency", 1, ...A_DOLLAR_A_CALL);
    expect([capped, fake.calls.length]).toMatchObject([ending(1, /--max-cost reached/), 3]);
    expect(capped.lines).toMatchObject([{ id: "0000", round: 1 }, {
      id: "0001",
      error: { message: expect.stringContaining("--max-cost") },
    }]);
    expect([(await generate("--revise", 1, "--max-cost", 4, ...A_DOLLAR_A_CALL)).code, fake.calls.length]).toEqual([
      0,
      4,
    ]);
  });

  test("settings may change while every call has been rejected", async () => {
    const { generate, fake } = await generateRig(1);
    fake.options.reply = ({ maxTokens }) => maxTokens > 2000 ? { fault: "invalid" } : page("x");
    expect([(await generate()).code, (await generate("--max-tokens", 2000)).code]).toEqual([1, 0]);
  });
});

describe("scoring", () => {
  const FAST = ["--metrics", "ssim", "--workers", 1, "--minimal"];

  test("stdout and --pred_run give the same scores, and a provider's error is never the model's failure", async () => {
    const { generate, run, fake, images, write } = await generateRig(3);
    const replies = [page("First"), { refusal: "I can't." }, { fault: "invalid" }];
    fake.options.reply = (call) => replies[images.findIndex((image) => image.equals(call.images[0].bytes))];
    const generated = await generate();
    expect(generated).toMatchObject(ending(1, /1 candidate is unfinished/));
    write("replies.jsonl", generated.stdout);
    const fromFile = await run("bench", "--gt_dir", "gt", "--pred_dir", "replies.jsonl", "--json", ...FAST);
    const fromRun = await run("bench", "--gt_dir", "gt", "--pred_run", "r", "--json", "--fail-if", "ssim < 0", ...FAST);
    expect([fromFile.code, fromFile.lines[0]]).toMatchObject([1, { scored: 1, missing: 1, errors: 1 }]);
    expect([fromRun, fromRun.lines[0]]).toMatchObject([ending(1, /gate 'ssim < 0'.*the run is incomplete/), {
      scored: 1,
      missing: 1,
      modes: fromFile.lines[0].modes,
    }]);
    for (const source of [["r", "--kind", "bench"], ["uieval-results/r/round-0"]]) {
      expect(await run("stats", ...source)).toMatchObject(ending(1, /incomplete: no result for 0002/));
    }
  });

  test("--pred_run refuses other ground truths, and other values of the prompt's fields", async () => {
    const { generate, run, cwd, write } = await generateRig(3);
    const writeTasks = (first) =>
      write("gt/metadata.csv", `file_name,task\nshot_0000.png,${first}\nshot_0001.png,b\nshot_0002.png,c`);
    writeTasks("a");
    await generate("--prompt", "{{task}}");
    writeTasks("edited");
    put(join(cwd, "gt/shot_0001.png"), await widget(7));
    expect(await run("bench", "--gt_dir", "gt", "--pred_run", "r", ...FAST)).toMatchObject(
      ending(2, /other ground truths.* 0000, 0001\./),
    );
  });

  test("bench --model compares a hosted model with one on its own server, and repeats nothing", async () => {
    const { run, fake, cwd } = await generateRig(2);
    const own = await (await generateRig(0)).fake;
    const models = ["--model", "openai/gpt-4o", "--model", `org/mine@${own.env.OPENAI_BASE_URL}`];
    const bench = (...flags) => run("bench", "--gt_dir", "gt", "--revise", 1, "--max-cost", 20, ...FAST, ...flags);
    expect(await bench(...models, "--metrics", "nonsense")).toMatchObject({ code: 2 });
    const first = await bench(...models);
    expect([first.code, fake.calls.length, own.calls.length]).toEqual([0, 4, 4]);
    expect(first.stdout).toMatch(
      /Metric +openai\/gpt-4o +org\/mine\n.*\nn +2 +2\n[^]*Cost \(\$\) +0\.\d+\n[^]*Round 1 +Gain/,
    );
    expect(first.stdout).toContain("|revisions:1|");
    expect(JSON.stringify(own.exchanges)).not.toContain(fake.env.OPENAI_API_KEY);
    expect(readFileSync(join(cwd, "uieval-results/gt.tex"), "utf8")).toContain("org/mine");
    expect((await bench(...models)).stdout).toBe(first.stdout);
    expect(await bench("--model", "org/mine@http://127.0.0.1:9/v1")).toMatchObject(
      ending(2, /pass --run gt to keep them/),
    );
    expect([(await bench(...models.slice(0, 2))).code, fake.calls.length, own.calls.length]).toEqual([0, 4, 4]);
  });

  test("one cap covers all of bench's models", async () => {
    const { run, fake } = await generateRig(2, { reply: () => ({ text: page("x"), tokens: { completion: 100 } }) });
    const args = [
      "bench",
      "--gt_dir",
      "gt",
      "--model",
      "gpt-4o",
      "--model",
      "gpt-4o-mini",
      "--max-cost",
      3,
      ...A_DOLLAR_A_CALL,
      ...FAST,
    ];
    expect([await run(...args), await run(...args), fake.calls.length]).toMatchObject([
      ending(1, /--max-cost reached/),
      { code: 1 },
      3,
    ]);
  });

  test("judge --template shows each sample's code and the data set's long fields", async () => {
    const { run, fake, write } = await generateRig(1);
    const checklist = ["c".repeat(300), "Has a title"];
    write("gt/metadata.jsonl", JSON.stringify({ file_name: "shot_0000.png", checklist }));
    await run("bench", "--gt_dir", "gt", "--model", "gpt-4o", "--run", "r", ...FAST);
    write("template.txt", "{{checklist}}{{image}}{{code}}");
    const { lines } = await run("judge", "--model", "gpt-4o", "--bench", "r", "--template", "template.txt");
    expect(fake.calls.at(-1)).toMatchObject({ texts: [checklist.join("\n"), page("First")], images: [{}, {}] });
    expect(lines[0].prompt_sha256).toBe(sha256(checklist.join("\n") + page("First")));

    write("requests.jsonl", JSON.stringify({ id: 1, image_path: "gt/shot_0000.png", checklist: "Tidy", code: "<p>" }));
    await run("judge", "--model", "gpt-4o", "--requests", "requests.jsonl", "--template", "template.txt");
    await run("judge", "--model", "gpt-4o", "--requests", "requests.jsonl", "--prompt-file", "template.txt");
    expect(fake.calls.slice(-2).map(({ texts }) => texts)).toEqual([["Tidy", "<p>"], [
      "{{checklist}}{{image}}{{code}}",
    ]]);
  });
});
