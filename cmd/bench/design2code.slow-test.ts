import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "bun:test";
import { parseLines, scratch, uieval } from "../../testing/cli.ts";
import { FOUR, RECORDED, recordedPages, sampleFile } from "../../testing/design2code.ts";
import { encoded, painted } from "../../testing/images.ts";
import { put } from "../../testing/parity-folder.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";

const FIVE = ["--metrics", "design2code"];
const REFERENCE = ["--profile", "reference"];
const white = (await encoded(painted(64, 48, () => [255, 255, 255]))).bytes;

function folders(cwd, ...flags) {
  return uieval(["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--offline", "--workers", 1, ...flags], { cwd });
}

/** Each id's answer, for predictions of one ground truth. */
async function answers(gt_code, codes, ...flags) {
  const input = Object.entries(codes).map(([id, pred_code]) => JSON.stringify({ id, gt_code, pred_code })).join("\n");
  const { stdout } = await uieval(["bench", "--pairs", "-", "--offline", ...FIVE, ...flags], { input });
  return Object.fromEntries(parseLines(stdout).map((line) => [line.id, line]));
}

test("the recorded pages get the reference's values and its notes, and CLIP is null without its weights", async () => {
  const cwd = recordedPages();
  const before = readFileSync(join(cwd, "pred/repeats.html"), "utf8");
  const { code, stderr } = await folders(cwd, ...FIVE, ...REFERENCE, "--minimal");
  expect({ code, stderr }).toMatchObject({ code: 0, stderr: expect.stringContaining("leaving out CLIP") });
  for (const { id, notes, ...expected } of RECORDED) {
    const scores = sampleFile(cwd, id).Design2Code;
    const apart = FOUR.filter((name) => !(Math.abs(scores[name] - expected[name]) <= 0.001));
    expect({ id, apart, CLIP: scores.CLIP, notes: sampleFile(cwd, id, "meta.json").note_codes }).toEqual({
      id,
      apart: [],
      CLIP: null,
      notes,
    });
  }
  expect(readFileSync(join(cwd, "pred/repeats.html"), "utf8")).toBe(before);

  const reference = RECORDED.map(({ id }) => sampleFile(cwd, id).Design2Code);
  await folders(cwd, ...FIVE, "--minimal");
  RECORDED.forEach(({ id, notes }, i) => {
    const isEqual = isDeepStrictEqual(sampleFile(cwd, id).Design2Code, reference[i]);
    expect({ id, isEqual, notes: sampleFile(cwd, id, "meta.json").note_codes })
      .toEqual({ id, isEqual: notes.length === 0, notes });
  });
  expect(sampleFile(cwd, "scripted").Design2Code).toMatchObject({ BlockMatch: 1, Text: 1, Position: 1, Color: 1 });
});

/** Scores `{id: [ground truth, prediction]}` by default and then as the reference, with the same notes. */
async function underBoth(pairs) {
  const cwd = scratch();
  for (const [id, [gt, pred]] of Object.entries(pairs)) {
    put(join(cwd, `gt/${id}.html`), gt);
    put(join(cwd, `pred/${id}.html`), pred);
  }
  const found = Object.fromEntries(Object.keys(pairs).map((id) => [id, {}]));
  for (const [profile, flags] of [["corrected", []], ["reference", REFERENCE]]) {
    await folders(cwd, ...FIVE, ...flags, "--minimal");
    for (const [id, sample] of Object.entries(found)) {
      const { status, error_code, note_codes } = sampleFile(cwd, id, "meta.json");
      sample[profile] = status === "scored" ? FOUR.map((name) => sampleFile(cwd, id).Design2Code[name]) : error_code;
      expect({ id, notes: note_codes }).toEqual({ id, notes: sample.notes ??= note_codes });
    }
  }
  return found;
}

const [ONES, ZEROS] = [[1, 1, 1, 1], [0, 0, 0, 0]];
const whole = (body) => `<!DOCTYPE html>\n<html><body>${body}</body></html>`;

test("by default a page scores 1 against itself, with a note exactly if the reference gives less", async () => {
  const pages = {
    plain: whole("<p>Seeds for spring</p>"),
    bodiless: "<!DOCTYPE html><html><p>Seeds for spring</p></html>",
    untagged: whole("Seeds for spring"),
    scripted: whole('<p id="a"></p><script>a.textContent = "Seeds for spring"</script>'),
    hidden: whole('<p>Seeds for spring</p><p style="color:#fff">Bulbs for autumn</p>'),
    copies: whole(`${"<b>*</b> ".repeat(60)}<p>Seeds for spring</p>`),
    fragment: '<body style="margin:0"><div>Seeds for spring</div></body>',
    twice: whole(["seeds", "for spring", "seeds!", "seeds", "for spring"].map((text) => `<p>${text}</p>`).join("")),
  };
  const found = await underBoth(Object.fromEntries(Object.entries(pages).map(([id, page]) => [id, [page, page]])));
  const less = expect.arrayContaining([expect.not.closeTo(1, 6)]);
  expect(found).toEqual({
    plain: { corrected: ONES, reference: ONES, notes: [] },
    bodiless: { corrected: ONES, reference: ZEROS, notes: ["blockless"] },
    untagged: { corrected: ONES, reference: ZEROS, notes: ["blockless"] },
    scripted: { corrected: ONES, reference: ZEROS, notes: ["scripted"] },
    hidden: { corrected: ONES, reference: ONES, notes: [] },
    copies: { corrected: ONES, reference: less, notes: ["cut"] },
    fragment: { corrected: ONES, reference: less, notes: ["rewritten"] },
    twice: { corrected: ONES, reference: less, notes: ["mismatched"] },
  });
});

test("pale text keeps the reference's blocks, and hidden text on either side does not", async () => {
  const page = (style) => whole(`<h1>Fernhill</h1><p style="${style}">Seeds for spring</p>`);
  const { pale, pred, gt } = await underBoth({
    pale: [page(""), page("color:#e4e4e4;font-size:12px")],
    pred: [page(""), page("color:#fff")],
    gt: [page("color:#fff"), whole("<h1>Fernhill</h1>")],
  });
  expect(pale).toEqual({ corrected: pale.reference, reference: expect.arrayContaining([1]), notes: [] });
  expect([pred.notes, pred.reference[0], pred.corrected[0] < 0.9]).toEqual([["unseen"], 1, true]);
  expect([gt.notes, gt.reference[0] < 0.9, gt.corrected]).toEqual([["unseen"], true, ONES]);
});

test("a prediction past a limit is missing, with a note if the other profile scores it", async () => {
  const gt = whole("<p>Hi</p>");
  expect(
    await underBoth({
      deep: [gt, whole(`${"<div>".repeat(2100)}Hi`)],
      crowded: [gt, whole(`<p>Hi</p>${Array.from({ length: 4100 }, (_, i) => `<b id=${i}></b>`).join("")}`)],
      tall: [gt, whole('<p style="height:99999px">Hi</p>')],
    }),
  ).toEqual({
    deep: { corrected: "too_large", reference: "too_large", notes: [] },
    crowded: { corrected: ONES, reference: "too_large", notes: ["crowded"] },
    tall: { corrected: "too_large", reference: ZEROS, notes: ["unloaded"] },
  });
});

test("a whole document scores the same as a reply and as a file", async () => {
  const page = whole("<p>Seeds</p><html><body><p>for spring</p></body></html><p>and bulbs for autumn</p>");
  const cwd = scratch();
  put(join(cwd, "gt/a.html"), page);
  put(join(cwd, "replies.jsonl"), JSON.stringify({ id: "a", response: page }));
  const { stdout } = await uieval([
    "bench",
    "--gt_dir",
    "gt",
    "--pred_dir",
    "replies.jsonl",
    ...FIVE,
    "--offline",
    "--minimal",
    "--json",
  ], { cwd });
  expect(JSON.parse(stdout).modes.raw).toMatchObject({ BlockMatch: 1, Text: 1, Position: 1, Color: 1 });
});

test("adding Design2Code's metrics changes neither the reward nor ssim", async () => {
  const cwd = recordedPages(["moved", "repeats"]);
  const scores = async (metrics) => {
    await folders(cwd, "--metrics", metrics, "--preset", "design2code", "--minimal", "--force");
    return ["moved", "repeats"].map((id) => sampleFile(cwd, id));
  };
  const alone = await scores("reward,ssim");
  expect(alone.map(({ reward }) => reward > 0 && reward < 1)).toEqual([true, true]);
  expect(await scores("reward,ssim,BlockMatch")).toMatchObject(alone);
});

test("corrected scores from before 0.4.0 are never mixed with newer ones", async () => {
  const cwd = recordedPages(["moved", "same"]);
  await folders(cwd, ...FIVE, "--minimal");
  const older = { ...sampleFile(cwd, "moved", "meta.json"), version: "0.3.0" };
  put(join(cwd, "pred/moved/evaluation/meta.json"), JSON.stringify(older));
  expect((await folders(cwd, ...FIVE, "--minimal")).stderr).toContain("Reused the scores of 1 sample");
  expect(sampleFile(cwd, "moved", "meta.json").version).not.toBe("0.3.0");
});

test("by default, a page scores as it looks", async () => {
  const style = "margin:8px;font:20px Arial;color:#000";
  const page = (more = "", text = "Seeds for spring") =>
    `<body style="${style}"><p style="margin:0;${more}">${text}</p>`;
  const found = await answers(
    page(),
    {
      scripted: `<body style="${style}"><script>document.body.append("Seeds for spring")</script>`,
      component: `export default () => <div style={{ padding: 8, font: "20px Arial" }}>Seeds for spring</div>`,
      gradient: page("background:linear-gradient(#000,#000);background-clip:text;color:transparent"),
      stuffed: page("width:152px;white-space:nowrap;overflow:hidden", "Seeds for spring and many other words"),
      white: page("color:#fafafa"),
      clear: page("opacity:0"),
      tiny: page("font-size:2px"),
      away: page("position:absolute;left:-999px"),
      covered: page("position:absolute") +
        `<p style="position:absolute;margin:0;width:400px;background:#fff">XXXXX XXX XXXXXX</p>`,
      beneath: page("position:absolute;color:transparent") + `<p style="margin:0">XXXXX XXX XXXXXX</p>`,
    },
  );
  const each = (...ids) => ids.map((id) => FOUR.map((name) => found[id].Design2Code[name]));
  const same = each("scripted", "component", "gradient", "stuffed");
  expect(same).toEqual(same.map(() => [1, 1, expect.closeTo(1, 2), expect.closeTo(1, 1)]));
  const hidden = each("white", "clear", "tiny", "away", "covered", "beneath");
  expect(hidden).toEqual(hidden.map(() => [0, 0, 0, 0]));
});

test("a failed page is white under reference and missing under corrected; too many elements is the reverse", async () => {
  const codes = {
    tall: '<body style="height:99999px">Hi',
    crowded: Array.from({ length: 4100 }, (_, i) => `<b id=${i}></b>`).join(""),
  };
  const found = await answers("<body><p>Hi</p>", {
    ...codes,
    endless: `<html><body><p>Hi</p>${`<p style="height:900px">${"on and ".repeat(14)}.</p>\n`.repeat(50)}`,
    refusal: "I cannot do that.",
  }, ...REFERENCE);
  expect(found.tall).toMatchObject({ Design2Code: { BlockMatch: 0 }, error_code: "too_large" });
  expect([found.endless.error_code, found.endless.Design2Code.BlockMatch]).toEqual([undefined, 0]);
  expect(found.crowded).toMatchObject({
    error: expect.stringContaining("over 4096 text elements"),
    error_code: "too_large",
  });
  expect(found.refusal).toMatchObject({ error_code: "no_code", error: expect.any(String) });
  const corrected = await answers("<body><p>Hi</p>", codes);
  expect(corrected.tall).toEqual({ id: "tall", error: expect.any(String), error_code: "too_large" });
  expect(corrected.crowded.Design2Code.BlockMatch).toBe(0);
});

test("Design2Code's metrics join the default ones in files, pictures, fills, gates and tables, and follow the ground truth's HTML", async () => {
  const cwd = recordedPages(["moved", "same"]);
  rmSync(join(cwd, "pred/same.html"));
  put(join(cwd, "gt/moved.png"), white);
  const ssim = ["--metrics", "ssim", "--preset", "design2code"];
  await folders(cwd, ...ssim);
  const alone = sampleFile(cwd, "moved");
  expect(Object.keys(alone)).not.toContain("Design2Code");

  const run = await folders(cwd, ...FIVE, "--json", "--fail-if", "BlockMatch < 0.9");
  const { BlockMatch } = RECORDED.find(({ id }) => id === "moved");
  expect(run.code).toBe(3);
  expect(JSON.parse(run.stdout).modes.white.BlockMatch).toBeCloseTo(BlockMatch / 2, 3);
  const both = sampleFile(cwd, "moved");
  expect(both).toMatchObject({ ...alone, Design2Code: { BlockMatch: expect.closeTo(BlockMatch, 3) } });
  expect(readdirSync(join(cwd, "pred/moved/evaluation/viz")).sort()).toEqual(
    ["BlockMatch", "Color", "Position", "Text", "ssim"].map((name) => `${name}.png`),
  );
  expect(JSON.stringify(await readWorkbook(join(cwd, "pred/.analysis/metrics.xlsx")))).toContain("BlockMatch");
  expect((await folders(cwd, ...FIVE)).stderr).toContain("Reused the scores of 2 samples");

  put(join(cwd, "gt/moved.html"), "<body><p>Another page</p>");
  await folders(cwd, ...ssim);
  expect(sampleFile(cwd, "moved")).toEqual(alone);
});

test("an image without its HTML is refused, and so is clip without its weights", async () => {
  const cwd = scratch();
  for (const path of ["gt/a.png", "pred/a.png"]) put(join(cwd, path), white);
  expect(await folders(cwd, ...FIVE)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("need HTML on both sides"),
  });
  expect(await folders(cwd, "--metrics", "clip")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("models pull --clip"),
  });
  expect(existsSync(join(cwd, "pred/a"))).toBe(false);
});

test("one signature is on the summary, the workbooks, the report and LaTeX, and compare names what differs", async () => {
  const cwd = recordedPages(["moved"]);
  const { signature } = JSON.parse((await folders(cwd, "--protocol", "design2code", "--run", "a", "--json")).stdout);
  expect(signature).toMatch(
    /^uieval:[\d.]+\|profile:reference\|metrics:BlockMatch,.*\|preset:design2code\|browser:.+\|mode:zero\|gt:1-\w{8}\|/,
  );
  const stats = (...args) => uieval(["stats", ...args], { cwd });
  const workbook = async (path) => JSON.stringify(await readWorkbook(join(cwd, "pred/.analysis", path)));
  const places = [
    (await stats("a")).stdout,
    (await folders(cwd, "--skip_eval")).stdout,
    await workbook("metrics.xlsx"),
    await workbook(join("zero", readdirSync(join(cwd, "pred/.analysis/zero"))[0])),
    readFileSync(join(cwd, "pred/.analysis/report.html"), "utf8"),
  ];
  expect(places.map((text) => text.includes(signature))).toEqual(places.map(() => true));

  put(join(cwd, "gt/moved.html"), readFileSync(join(cwd, "pred/moved.html")));
  await folders(cwd, "--protocol", "design2code", "--run", "b", "--minimal");
  const { stdout, stderr } = await stats("compare", "a", "b", "--format", "latex");
  expect(stdout).toContain(`% Signature of a: ${signature}`);
  expect(stdout).toContain("\\textbf{100.00}");
  expect(stderr.match(/signatures differ in \w+/g)).toEqual(["signatures differ in gt", "signatures differ in html"]);
});
