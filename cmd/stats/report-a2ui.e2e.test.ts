import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { reportBrowser } from "../../testing/report.ts";
import { record, reply, times } from "../../testing/runs.ts";

const RENDER = join(TESTDATA, "parity/gt/gt_0001.png");
const RENDERED = { settings: { render_width: 600 } };

const { report } = reportBrowser();

function invalid(id, code, fields = {}) {
  const errors = [{ message_index: 0, pointer: "/components/150/component", code, message: `an error of ${code}` }];
  return reply(id, "invalid", { errors, reasons: [errors[0].message], reply: "{}", ...fields });
}

/** Returns a reply of about `length` characters, in which the 151st component is the one with the error. */
function longReply(length) {
  const text = "x".repeat(length / 300 - 30);
  const components = times(300, (i) => ({ component: i === 150 ? "Carousel" : "Text", text }));
  return `\`\`\`json\n${JSON.stringify({ components })}\n\`\`\`\nThe end.`;
}

test("failures are counted and listed by cause, and a reply says why it has no render and shows its error", async () => {
  const cwd = record(scratch(), "r", [
    ...times(23, (i) => invalid(`a${i}`, "unknown_component", i < 2 && { reply: longReply([12_000, 150_000][i]) })),
    ...times(36, (i) => invalid(`b${i}`, "dangling_child")),
    reply("drawn", "passed", { renders: [RENDER], prompt: "Make a kettle timer" }),
    reply("surfaceless", "passed"),
  ], RENDERED);
  record(cwd, "unrendered", [reply("x", "passed")]);
  const { page, shown, choose, filter, closeDialog, overflowOnPhone } = await report(cwd, ["r", "unrendered"]);
  expect(await shown("tr:has(.wrap) :is(.link, .figure)"))
    .toEqual(["Invalid, dangling child", "36", "Invalid, unknown component", "23"]);
  expect((await shown(".case .id")).slice(0, 4)).toEqual(["b0", "a0", "b1", "a1"]);
  await choose(".link", "unknown component");
  expect(await shown(".items output")).toEqual(["23 of 61"]);
  expect([(await filter("error_code = dangling_child")).length, await filter("kettle")]).toEqual([36, ["drawn"]]);
  await filter("status = invalid");
  expect(await shown(".items output")).toEqual(["59 of 61"]);

  const openReply = async (id) => {
    await filter(`prompt = ${id}`);
    await choose(".items .id");
    const whyNoRender = await page.$eval("dialog .absent", ({ title }) => title);
    const view = { whyNoRender, quotes: await shown("dialog .quoted"), overflow: await overflowOnPhone() };
    await closeDialog();
    return view;
  };
  expect(await openReply("a0"))
    .toEqual({ whyNoRender: "No render: the reply is invalid", quotes: [longReply(12_000)], overflow: 0 });
  expect((await openReply("a1")).quotes).toEqual([
    expect.stringMatching(/^\{"component":"Carousel"/),
    expect.stringMatching(/^```json/),
    expect.stringMatching(/The end\.$/),
  ]);
  expect((await openReply("surfaceless")).whyNoRender).toBe("No render: the reply has no surface to draw");
  await choose("main > [role=tablist] button", "unrendered");
  expect((await openReply("x")).whyNoRender).toBe("No render: the run did not use --render");
});

test("in a comparison, each render stays beside its numbered reply, and a tie says so", async () => {
  const replies = (firstPasses) =>
    times(8, (i) => {
      const id = `p${i >> 1}`;
      const repeat = i % 2;
      return (repeat === 0) === firstPasses
        ? reply(id, "passed", { repeat, renders: [RENDER], reply: "[]" })
        : invalid(id, "dangling_child", { repeat });
    });
  const cwd = record(record(scratch(), "a", replies(true), RENDERED), "b", replies(false), RENDERED);
  const { shown, choose, images, overflowOnPhone } = await report(cwd, ["a", "b"]);
  expect(await shown("tr:has(.interval) td.text:not(:has(.interval))"))
    .toEqual(["Pass rate ↑", "No clear difference", "pass@2 ↑", "No clear difference"]);
  await choose(".items .id");
  expect([await images("article"), await images(".viewer")]).toEqual([[380, 380], []]);
  expect(await shown("article:has(img) h4")).toEqual(["a, m, run 1 passed", "b, m, run 2 passed"]);
  expect(await shown("article:has(.absent) h4")).toEqual(["a, m, run 2 invalid", "b, m, run 1 invalid"]);
  expect(await overflowOnPhone()).toBe(0);
  expect(await shown("article:has(img) h4")).toHaveLength(2);
});

test("the leaderboard has the figures, stars and errors of stats compare, and the pass@k of a run's tab", async () => {
  // In `a`, half of the prompts have one pass and one error, and the others have two failures.
  const uneven = times(40, (i) => {
    const repeat = i % 2;
    return reply(`p${i >> 1}`, i < 20 ? ["passed", "provider_error"][repeat] : "empty", { repeat, reasons: ["x"] });
  });
  const cwd = record(record(scratch(), "a", uneven), "b", uneven.map((result) => ({ ...result, outcome: "passed" })));
  const args = ["a", "b", "--metrics", "pass@1"];
  const [{ shown, choose }, { stdout }] = await Promise.all([
    report(cwd, args),
    uieval(["stats", "compare", ...args, "--table", "leaderboard"], { cwd }),
  ]);
  const cells = (await shown(".block:has(.best) :is(th, td)")).join(" ").replaceAll("\u00a0", " ");
  expect(cells).toBe("Run n pass@1 ↑ Errors b 20 1.000* 0 a 20 0.500 10");
  expect(stdout.replace(/-{2,}|\^/g, "").replace(/\s+/g, " ")).toContain(cells);
  await choose("main > [role=tablist] button", "a2ui a");
  expect((await shown("tr:has(.interval)"))[1]).toStartWith("m150.0%");
});
