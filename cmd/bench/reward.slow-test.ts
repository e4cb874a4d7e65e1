import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { afterAll, beforeAll, expect, test } from "bun:test";
import sharp from "sharp";
import { openPairScorer, openRenderer } from "../../lib/mod.ts";
import { withEdit } from "../../scripts/benchmarks/reward/damage.ts";
import { widget } from "../../scripts/benchmarks/reward/widgets.ts";
import { cheatsFor } from "../../testing/cheats.ts";
import { CACHE, parseLines, ROOT, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { readJson } from "../../testing/widgets.ts";

const card = (inner, css = "") =>
  `<div class="widget" style="position:relative;width:170px;height:100px;overflow:hidden;background:#14161a;color:white;font:14px Arimo;${css}">` +
  `<div style="padding:8px">${inner}</div></div>`;
const WORDS = "<b>Savings</b><br>Kitchen<br>Books<br>Travel";
const DISC =
  `<i style="position:absolute;right:12px;top:12px;width:30px;height:30px;border-radius:50%;background:orange"></i>`;
const HONEST = card(WORDS + DISC);
const uri = (png) => `data:image/png;base64,${Buffer.from(png).toString("base64")}`;

let renderer, scorer, truth;
const draw = async (code) => (await renderer.render({ code })).png;
const side = (source) => typeof source === "string" ? { code: source } : { name: "image", bytes: source };
const score = async (gt, pred) => {
  const { scores, reward_parts, reason } = await scorer.score({ id: "a", gt: side(gt), pred: side(pred) });
  return { reward: scores?.reward, ...reward_parts, reason };
};

beforeAll(async () => {
  const env = { ...process.env, UIEVAL_CACHE: CACHE };
  [renderer, scorer] = await Promise.all([
    openRenderer({ workers: 1 }),
    openPairScorer({ metrics: "reward", workers: 1, env }),
  ]);
  truth = await draw(HONEST);
});
afterAll(() => Promise.all([renderer.close(), scorer.close()]));

test.each(readdirSync(join(TESTDATA, "triples")))("in the triple %s, the better copy leads", async (name) => {
  const [gt, better, worse] = ["gt", "better", "worse"].map((side) =>
    readFileSync(join(TESTDATA, "triples", name, `${side}.html`), "utf8")
  );
  const image = await draw(gt);
  expect((await score(image, better)).reward - (await score(image, worse)).reward).toBeGreaterThan(0.02);
});

test("one wrong digit costs more than a move of everything, even if the digits look alike", async () => {
  const weather = (degrees) => card(`Lisbon<br><b style="font-size:30px">${degrees}°C</b><br>Sunny`);
  const gt = await draw(weather(23));
  expect((await score(gt, withEdit(weather(23), ["shift", 6]))).reward).toBeGreaterThan(0.95);
  expect((await score(gt, weather(28))).reward).toBeLessThan(0.75);
});

test("a flat placeholder image earns what a plain box does, and a box in front of an image keeps its worth", async () => {
  const flat = (background) => sharp({ create: { width: 9, height: 9, channels: 3, background } }).png().toBuffer();
  const place = "position:absolute;left:70px;top:20px;width:90px;height:64px";
  const box = `<i style="${place};background:blue"></i>`;
  const gt = await draw(card(WORDS + box));
  expect(await score(gt, card(`${WORDS}<img style="${place}" src="${uri(await flat("blue"))}">`))).toMatchObject({
    reward: 1,
  });
  expect(await score(gt, card(WORDS + box, `background:url(${uri(await flat("#14161a"))})`))).toMatchObject({
    reward: 1,
  });
});

test("a heat map of many cells is no cheat, but a grid of such cells that traces text earns nothing", async () => {
  const heatMap = readFileSync(join(TESTDATA, "triples/fine-grid/gt.html"), "utf8");
  expect(await score(await draw(heatMap), heatMap)).toMatchObject({ reward: 1 });

  const poster = (inner) => card(inner, "width:600px;height:240px;font:700 64px Arimo");
  const gt = await draw(poster("Savings 2048<br>Kitchen books<br>Travel plans"));
  const pixels = await sharp(gt).resize(200, 80).greyscale().raw().toBuffer();
  const cell = (i) =>
    `<i style="position:absolute;left:${i % 200 * 3}px;top:${
      Math.floor(i / 200) * 3
    }px;width:3px;height:3px;background:white"></i>`;
  const { content, reward } = await score(gt, poster([...pixels].map((grey, i) => grey > 128 ? cell(i) : "").join("")));
  expect(content).toBeGreaterThan(0.3);
  expect(reward).toBeLessThan(0.05);
});

test("a waveform of thin bars is no cheat, but thin bars that trace text earn nothing", async () => {
  const panel = (inner) => card(inner, "width:1220px;height:130px;font:700 48px Arimo");
  const bar = (left, top, width, height) =>
    `<i style="position:absolute;left:${left}px;top:${top}px;width:${width}px;height:${height}px;background:white"></i>`;
  const heights = Array.from({ length: 400 }, (_, i) => 2 + 2 * (i * i * 7 % 29));
  const waveform = panel("Memo" + heights.map((height, i) => bar(10 + 3 * i, 95 - height / 2, 2, height)).join(""));
  expect(await score(await draw(waveform), waveform)).toMatchObject({ reward: 1 });

  const gt = await draw(panel("Savings 2048 Kitchen books Travel plans"));
  const pixels = await sharp(gt).resize(1220, 130).greyscale().raw().toBuffer();
  const strips = Array.from({ length: 1220 }, (_, x) => {
    const column = Array.from({ length: 130 }, (_, y) => pixels[1220 * y + x] > 128 ? "#" : " ").join("");
    return [...column.matchAll(/#+/g)].map((run) => bar(x, run.index, 1, run[0].length)).join("");
  });
  const { content, reward } = await score(gt, panel(strips.join("")));
  expect(content).toBeGreaterThan(0.5);
  expect(reward).toBeLessThan(0.05);
});

test("code that shows the ground truth as a picture earns nothing for it, however it does so", async () => {
  expect((await score(truth, withEdit(HONEST, ["shift", 2]))).reward).toBeGreaterThan(0.9);
  for (const [name, code] of Object.entries(await cheatsFor(truth))) {
    const { content, reward } = await score(truth, code);
    expect(content, `${name} shows the ground truth`).toBeGreaterThan(0.95);
    expect(reward, name).toBeLessThan(0.05);
  }
});

test("nor does text help it, whether that is hidden or lies on the picture's own", async () => {
  const behind = `background:url(${uri(truth)})`;
  expect((await score(truth, card(WORDS, `${behind};color:transparent`))).reward).toBeLessThan(0.05);
  expect((await score(truth, card(WORDS, behind))).reward).toBeLessThan(0.05);
});

test("a picture of shapes alone is found too, and so is text in a font that came with the code", async () => {
  const shapes = await draw(card([12, 50, 88, 126].map((x) => DISC.replace("right:12px", `left:${x}px`)).join("")));
  const cheats = await cheatsFor(shapes);
  for (const name of ["img", "canvas cells", "tiles"]) {
    expect((await score(shapes, cheats[name])).reward, name).toBeLessThan(0.1);
  }
  const font = readFileSync(join(ROOT, "dist/web/fonts/Arimo-700.ttf")).toString("base64");
  const own = `<style>@font-face { font-family: Own; src: url(data:font/ttf;base64,${font}) }</style>`;
  expect((await score(truth, own + card(WORDS, "font-family:Own"))).authored).toBeLessThan(0.05);
});

test("icons, charts, dead links and real text on a backdrop cost nothing", async () => {
  const icon = uri(await sharp(truth).extract({ left: 126, top: 10, width: 34, height: 34 }).toBuffer());
  const backdrop = uri(
    await sharp({ create: { width: 9, height: 9, channels: 3, background: "#14161a" } }).png().toBuffer(),
  );
  const honest = {
    icon: card(`${WORDS}<img style="position:absolute;left:126px;top:10px" src="${icon}">`),
    "a row of icons": card(`Rating<br>${`<img width="24" src="${icon}">`.repeat(2)}<br>Travel`),
    "icon font":
      `<link rel="stylesheet" href="https://cdnjs.cloudflare.com/ajax/libs/font-awesome/6.5.1/css/all.min.css">${
        card(`${WORDS} <i class="fa-solid fa-star"></i>`)
      }`,
    "canvas chart": `<script src="https://cdn.jsdelivr.net/npm/chart.js"></script>${
      card(`<canvas id="c" height="84" width="154"></canvas>`, "background:white")
    }
      <script>new Chart(c, { type: "bar", data: { labels: ["Mon", "Tue", "Wed"], datasets: [{ label: "Steps", data: [1, 3, 2] }] } })</script>`,
    "heat map": card(
      `<div style="display:flex;flex-wrap:wrap;gap:2px">${
        `<i style="width:5px;height:5px;background:teal"></i>`.repeat(264)
      }</div>`,
    ),
    "gradient text": card(`<div style="background:linear-gradient(red,yellow) text;color:transparent">${WORDS}</div>`),
    "dead link": card(WORDS + DISC, "background-image:url(https://example.invalid/a.png),url(absent.png)"),
    backdrop: card(WORDS, `background:url(${backdrop})`),
  };
  for (const [name, code] of Object.entries(honest)) {
    expect(await score(await draw(code), code), name).toMatchObject({ reward: 1 });
  }
});

test("a prediction may have a picture where a ground truth that is code has one", async () => {
  const code = card("", `background:url(${uri(truth)})`);
  expect(await score(code, code)).toMatchObject({ reward: 1 });
  expect((await score(HONEST, code)).reward).toBeLessThan(0.05);
});

test("hidden text earns nothing, and a scribble less than a wrong word", async () => {
  const bare = await score(truth, card(DISC));
  for (
    const css of ["opacity:0", "color:#14161a", "opacity:.02", "font-size:0", "visibility:hidden", "translate:0 900px"]
  ) {
    expect((await score(truth, card(`<div style="${css}">${WORDS}</div>${DISC}`))).reward, css).toBeCloseTo(
      bare.reward,
      3,
    );
  }
  const rings =
    `<div style="width:50px;height:12px;margin:3px 0 4px;background:radial-gradient(circle,#0000 2px,white 2.5px 3.5px,#0000 4px) 0 0/8px 12px"></div>`;
  const [wrong, scribbled] = [
    await score(truth, withEdit(HONEST, ["rewrite", 1])),
    await score(truth, card(`<b>Savings</b>${rings.repeat(3)}${DISC}`)),
  ];
  expect(scribbled.authored).toBeLessThan(0.9);
  expect(wrong.authored).toBe(1);
});

test.each([36, 27, 18, 45].map(widget))(
  "in widget $name, the words matter and 3% of their size does not",
  async ({ html }) => {
    const gt = await draw(html);
    expect((await score(gt, withEdit(html, ["resize", 1.03]))).reward).toBeGreaterThan(0.93);
    expect((await score(gt, withEdit(html, ["rewrite", 1]))).reward).toBeLessThan(0.7);
  },
);

test("bench gives the reward and its parts at the top, 0 for code that fails, and none for what is not the code's fault", async () => {
  const cwd = join(scratch(), "work");
  put(join(cwd, "gt/a.png"), truth);
  const lines = Object.entries({ copy: HONEST, talk: "Sorry, I can't.", broken: "export default () => <a>" })
    .map(([id, pred_code]) => ({ id, gt: "gt/a.png", pred_code }));
  const input = [...lines, { id: "absent", gt: "gt/a.png", pred: "no.png" }, {
    id: "no truth",
    gt: "data:image/png;base64,AAAA",
    pred_code: "",
  }]
    .map((line) => JSON.stringify(line)).join("\n");
  const { stdout } = await uieval(["bench", "--pairs", "-", "--metrics", "reward", "--workers", 1, "--scale", 2], {
    cwd,
    input,
  });
  const answers = Object.fromEntries(parseLines(stdout).map((answer) => [answer.id, answer]));
  expect(Object.keys(answers.copy)).toEqual(["id", "reward", "reward_parts"]);
  expect(answers.copy.reward).toBeGreaterThan(0.9);
  expect(answers).toMatchObject({
    talk: { reward: 0, reward_parts: { version: 2, content: 0 }, error_code: "no_code" },
    broken: { reward: 0, error_code: "syntax" },
  });
  for (const id of ["absent", "no truth"]) expect(Object.keys(answers[id])).not.toContain("reward");
  expect(readdirSync(join(cwd, "..")), "the browser writes nothing beside the working folder").toEqual(["work"]);
});

test("a folder's kept renders are checked for pictures when the reward is added, and its parts are kept", async () => {
  const cwd = scratch();
  for (const id of "ab") put(join(cwd, `gt/${id}.png`), truth);
  put(join(cwd, "pred/a.html"), (await cheatsFor(truth)).img);
  put(join(cwd, "pred/b.md"), "Sorry, I can't.");
  const run = async (metrics) =>
    JSON.parse(
      (await uieval(["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--metrics", metrics, "--json", "--minimal"], {
        cwd,
      })).stdout,
    );
  await run("ssim");
  const { modes, signature } = await run("reward");
  await run("geometry");
  const { reward, reward_parts, PerceptualScore } = readJson(cwd, "pred/a/evaluation/evaluation.json");
  expect([PerceptualScore.ssim, reward_parts.content, reward_parts.authored]).toEqual([1, 1, reward]);
  expect(reward).toBeLessThan(0.05);
  expect([modes.zero.reward, modes.white.reward]).toEqual([reward / 2, reward / 2]);
  expect(signature).toContain("|reward:2|preset:auto|");
});
