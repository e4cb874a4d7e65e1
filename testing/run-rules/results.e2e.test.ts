// Rules 1 and 2 of docs/architecture.md: a result belongs to its inputs, and every item is counted.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "bun:test";
import { benchFolders, benchIn } from "../bench.ts";
import { parseLines, uieval } from "../cli.ts";
import { pngOf, writeLines } from "../judge.ts";
import { put } from "../parity-folder.ts";
import { widget } from "../widgets.ts";
import { ending, jsonOf, judgeRig, RUN } from "./rig.ts";

const FAST = ["--metrics", "fast", "--minimal", "--offline", "--workers", 1];
const inFolder = (cwd) => (...args) => uieval(args, { cwd });
const pairLine = (id, n, pred = `pred/image_000${n}/output.png`) => ({
  id,
  gt_image: `gt/gt_000${n}.png`,
  pred_image: pred,
});
/** A GIF says its size in its header, so one of 9000x9000 takes a few bytes. */
const HUGE = Buffer.from("R0lGODlhKCMoI4AAAAAAAP///ywAAAAAKCMoIwACAkQBADs=", "base64");

describe("a result belongs to its inputs", () => {
  test("shards of replaced ground truths are named, and give no table", async () => {
    const cwd = await benchFolders(4);
    const run = inFolder(cwd);
    for (const shard of ["0/2", "1/2"]) await benchIn(cwd, "--shard", shard);
    for (const i of [1, 2, 3, 4]) put(join(cwd, `gt/gt_000${i}.png`), await widget(50 + i));
    expect((await benchIn(cwd, "--shard", "0/2")).stderr).toContain("0002, 0004 have changed");
    const merge = ["bench", "--skip_eval", "--pred_dir", "pred", "--minimal"];
    for (const args of [[...merge, "--gt_dir", "gt"], merge, ["stats", "pred"], ["stats", "./pred"]]) {
      expect(await run(...args)).toMatchObject({ stdout: "", ...ending(1, /no result for 0002, 0004/) });
    }
    expect(existsSync(join(cwd, "pred/.analysis/metrics.xlsx"))).toBe(false);
    await benchIn(cwd, "--shard", "1/2");
    expect((await jsonOf(run("stats", "pred", "--json"))).modes).toEqual(
      (await jsonOf(benchIn(cwd, "--force", "--json"))).modes,
    );
  });

  test("scores whose ground truths have all been replaced since still open, with a caveat", async () => {
    const cwd = await benchFolders(2);
    const { modes } = await jsonOf(benchIn(cwd, "--json"));
    for (const i of [1, 2]) put(join(cwd, `gt/gt_000${i}.png`), await widget(50 + i));
    expect(await jsonOf(inFolder(cwd)("stats", "./pred", "--json"))).toMatchObject({
      modes,
      caveats: [expect.stringContaining("replaced")],
    });
  });

  test("one model's scores are not given as another's", async () => {
    const cwd = await benchFolders(2);
    const run = inFolder(cwd);
    for (const i of [1, 2]) put(join(cwd, `b/image_000${i}/output.png`), await widget(70 + i));
    for (const model of ["pred", "b"]) {
      await run("bench", "--gt_dir", "gt", "--pred_dir", model, "--eval_dir", "e", ...FAST);
    }
    const merge = (model) => run("bench", "--skip_eval", "--pred_dir", model, "--eval_dir", "e", "--minimal");
    expect(await merge("pred")).toMatchObject(ending(2, /holds the scores of \S+\/b, not of \S+\/pred/));
    expect((await merge("b")).code).toBe(0);
  });

  test("two --pred_names of one folder are two runs", async () => {
    const cwd = await benchFolders(2);
    const run = inFolder(cwd);
    for (const i of [1, 2]) put(join(cwd, `pred/image_000${i}/b.png`), await widget(i));
    const first = await jsonOf(benchIn(cwd, "--json"));
    await benchIn(cwd, "--pred_name", "b.png");
    expect(await jsonOf(run("stats", "compare", "pred", "pred-b", "--table", "leaderboard", "--json")))
      .toMatchObject([{ run: "pred-b", n: 2, ssim: 1 }, { run: "pred", n: 2, ssim: first.modes.raw.ssim }]);
    expect(await run("stats", "./pred", "--pred_name", "output.png")).toMatchObject(
      ending(2, /scores of b.png, not of output.png/),
    );
  });

  test("verdicts on two prompts never share a summary", async () => {
    const { lines, write, judge, batch, stats, fake } = await judgeRig(4);
    await judge(...RUN);
    write(lines.slice(0, 2).map((line) => ({ ...line, prompt: "Another." })));
    for (const command of [judge, batch]) {
      expect(await command(...RUN)).toMatchObject(ending(2, /changed for r0, r1.*another --run/));
    }
    write(lines.slice(0, 2));
    expect(await judge(...RUN, "--temperature", 1)).toMatchObject(ending(2, /temperature was 0 and is now 1/));
    expect(fake.ledger).toHaveLength(4);

    fake.options.reply = () => "No.";
    write(lines.map((line) => ({ ...line, prompt: "Another." })));
    expect(await judge(...RUN)).toMatchObject(ending(0, /starts again/));
    expect((await stats()).models).toMatchObject([{ total: 4, accuracy: { value: 0 } }]);
  });

  test("a run keeps to one --prompt, whatever ids it is given", async () => {
    const { lines, write, judge } = await judgeRig(4);
    const bare = lines.map((line) => ({ ...line, prompt: null }));
    write(bare.slice(0, 2));
    await judge(...RUN, "--prompt", "One.");
    write(bare.slice(2));
    expect(await judge(...RUN, "--prompt", "Two.")).toMatchObject(ending(2, /the prompt changed/));
    expect((await judge(...RUN, "--prompt", "One.")).code).toBe(0);
  });

  test("a shard does not join verdicts on images that have been replaced", async () => {
    const { cwd, judge } = await judgeRig(4);
    await judge(...RUN, "--shard", "0/2");
    put(join(cwd, "2.png"), pngOf("new"));
    expect(await judge(...RUN, "--shard", "1/2")).toMatchObject(ending(2, /changed for r2/));
  });
});

describe("every item is counted", () => {
  test.each(["pairs.jsonl", "-"])("an id on two lines of %s is two items", async (source) => {
    const cwd = await benchFolders(2);
    const score = (lines) => {
      writeLines(join(cwd, "pairs.jsonl"), lines);
      return uieval(["bench", "--pairs", source, ...RUN, ...FAST], {
        cwd,
        input: readFileSync(join(cwd, "pairs.jsonl")),
      });
    };
    const summary = () => jsonOf(inFolder(cwd)("stats", "r", "--json"));
    const [a, b] = parseLines((await score([pairLine("x", 1), pairLine("x", 2)])).stdout).map((one) =>
      one.PerceptualScore.ssim
    );
    expect(await summary()).toMatchObject({ total: 2, modes: { raw: { ssim: (a + b) / 2 } } });
    await score([pairLine("x", 2)]);
    expect((await summary()).total).toBe(1);
  });

  test("a listed pair without a prediction is missing, and a bad line has failed", async () => {
    const cwd = await benchFolders(1);
    const run = inFolder(cwd);
    writeLines(join(cwd, "pairs.jsonl"), [
      pairLine("a", 1, "gt/gt_0001.png"),
      pairLine("b", 1, "none.png"),
      pairLine("c", 1, null),
      { id: "d" },
      7,
    ]);
    const gate = ["--fail-if", "ssim < 0.9"];
    const scored = await run("bench", "--pairs", "pairs.jsonl", ...RUN, ...FAST, ...gate);
    expect([scored.code, parseLines(scored.stdout).filter(({ error }) => error).length]).toEqual([3, 4]);
    expect(await jsonOf(run("stats", "r", "--json"))).toMatchObject({
      total: 5,
      scored: 1,
      missing: 2,
      errors: 2,
      modes: { zero: { ssim: 1 / 3 } },
    });
    expect((await run("stats", "r", ...gate)).code).toBe(3);
    expect(await run("stats", "r", ...gate, "--mode", "raw")).toMatchObject(ending(0, /leaves out 4 of 5/));
  });

  test("a prediction that is too large is missing, and a leaderboard says what each run lacks", async () => {
    const cwd = await benchFolders(3);
    await benchIn(cwd, "--run", "whole");
    put(join(cwd, "pred/image_0002/output.png"), HUGE);
    put(join(cwd, "gt/gt_0003.png"), "damaged");
    expect(await jsonOf(benchIn(cwd, "--run", "less", "--json"))).toMatchObject({
      scored: 1,
      missing: 1,
      errors: 1,
      success_rate: 0.5,
    });
    const board = await jsonOf(inFolder(cwd)("stats", "compare", "whole", "less", "--table", "leaderboard", "--json"));
    expect(board).toMatchObject([{ run: "whole", n: 3, missing: 0, failed: 0 }, {
      run: "less",
      n: 2,
      missing: 1,
      failed: 1,
    }]);
  });

  test("a ground truth without an id is named beside the figures, wherever they are read", async () => {
    const cwd = await benchFolders(2);
    put(join(cwd, "gt/2.png"), await widget(9));
    const named = /Success rate.*\nSkipped 2\.png/;
    expect((await benchIn(cwd)).stdout).toMatch(named);
    for (const name of ["pred", "./pred"]) expect((await inFolder(cwd)("stats", name)).stdout).toMatch(named);
  });

  test("what --images leaves out is named beside the figures", async () => {
    const { cwd, run, stats } = await judgeRig(1);
    put(join(cwd, "page.svg"), "<svg/>");
    await run("judge", "--model", "gpt-4o", "--images", ".", "--prompt", "Good?", ...RUN);
    expect((await stats()).caveats).toEqual([expect.stringContaining("page.svg")]);
  });

  test("ids of --meta that match nothing are counted and named", async () => {
    const { write, judge, run } = await judgeRig(2);
    await judge(...RUN);
    write([{ id: "r0", app: "a" }, { id: "r9", app: "b" }], "meta.jsonl");
    expect(await run("stats", "r", "--meta", "meta.jsonl")).toMatchObject(
      ending(0, /1 of its 2 ids did not match a result: r9/),
    );
  });

  test("code as --pred_name is scored", async () => {
    const cwd = await benchFolders(1);
    put(join(cwd, "pred/image_0001/output.html"), "<p>Hi</p>");
    expect(await benchIn(cwd, "--pred_name", "output.html")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("1 scored, 0 missing"),
    });
  });
});
