// Code is drawn in the window that its screenshot was taken in, and no metric changes another's picture.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { rendered, widget } from "../../testing/render.ts";

const lines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const caseFile = (folder, name) => readFileSync(join(TESTDATA, "render/windows", folder, name), "utf8");

/** Takes a screenshot of each `{id, code, viewport, scale}`, then scores each `{id, pred_code}` against its id's. */
async function against(shots, pairs, flags = ["--metrics", "ssim,geo"]) {
  const cwd = scratch();
  expect((await uieval(["render", "-", "--out", "gt"], { cwd, input: lines(shots) })).code).toBe(0);
  const input = lines(pairs.map(({ id, ...rest }, i) => ({ id: `${i}`, gt: `gt/${id}.png`, ...rest })));
  const { stdout, stderr } = await uieval(["bench", "--pairs", "-", ...flags], { cwd, input });
  return { answers: parseLines(stdout).sort((a, b) => a.id - b.id), stderr };
}

const ssimOf = (answer) => answer.PerceptualScore?.ssim ?? answer.error;
const ownSource = (shots) => shots.map(({ id, code }) => ({ id, pred_code: code }));

const TEXT = "The reading room opens at nine every weekday and closes at eight, and the garden stays open until dusk.";
const APP = caseFile("window-height", "gt.html");
const LONG = `<body style="margin:0;font:16px/1.5 Arial"><header style="height:100vh;background:#cde">Library</header>${
  `<p style="margin:40px 24px">${TEXT}</p>`.repeat(14)
}`;
const COMPONENT = `export default () => <div className="min-h-screen flex flex-col justify-between bg-slate-100 p-6">
  <h1 className="text-2xl">Library</h1><p>${TEXT} ${TEXT}</p><nav className="text-sm">Home, Catalogue, Events</nav></div>`;
const SHORT_COMPONENT = `export default () => <div className="p-6"><p>${TEXT} ${TEXT}</p></div>`;

test("a page's own source matches its screenshot in common windows, with no flags", async () => {
  const windows = [
    ...["390x844@1", "390x844@3", "375x667@2", "360x800@3", "768x1024@1", "820x1180@2"],
    ...["1280x800@1", "1440x900@2", "1920x1080@1", "1100x640@2"],
  ];
  const shots = windows.flatMap((window, i) => {
    const [viewport, scale] = window.split("@");
    return [
      { id: `app-${window}`, code: APP, viewport, scale },
      ...i % 3 === 1 ? [{ id: `jsx-${window}`, code: COMPONENT, viewport, scale }] : [],
    ];
  });
  shots.push({ id: "long-phone", code: LONG, viewport: "390x844", scale: 2 });
  shots.push({ id: "long-laptop", code: LONG, viewport: "1440x900", scale: 1 });
  const { answers } = await against(shots, ownSource(shots));
  expect(answers.map((answer, i) => {
    const { viewport: { width, height }, scale } = answer.gt_window;
    return [shots[i].id, ssimOf(answer), `${width}x${height}`, scale];
  })).toEqual(shots.map(({ id, viewport, scale }) => [id, 1, viewport, Number(scale)]));
});

test.each([
  ["dense-screenshot", { viewport: "1100x640", scale: 2 }],
  ["window-height", { viewport: "390x844" }],
  ["class-widget", {}],
])("in %s, the exact copy scores 1 and ranks first", async (id, window) => {
  const [gt, better, worse] = ["gt", "better", "worse"].map((name) => caseFile(id, `${name}.html`));
  const pairs = [better, worse].map((pred_code) => ({ id, pred_code }));
  const { answers } = await against([{ id, code: gt, ...window }], pairs, ["--metrics", "reward"]);
  expect(answers[0].reward).toBeGreaterThan(0.99);
  expect(answers[1].reward).toBeLessThan(0.97);
  expect(answers[1].gt_window).toEqual(answers[0].gt_window);
});

test("a component that is compared with a whole screen is a page, and with a widget is not", async () => {
  const asPage = SHORT_COMPONENT.replace('"p-6"', '"p-6 min-h-screen"');
  const card = `export default () => <div className="m-4 w-72 p-4 bg-blue-200">${TEXT}</div>`;
  const fluid = `<div class="widget" style="padding:16px;background:#cde">${TEXT}</div>`;
  const { answers } = await against([
    { id: "screen", code: asPage, viewport: "390x844", scale: 2 },
    { id: "card", code: card },
    { id: "fluid", code: fluid, viewport: "356x400" },
    { id: "screen-sized", code: widget(TEXT, "width:800px;height:600px;background:#cde") },
  ], [
    { id: "screen", pred_code: SHORT_COMPONENT },
    { id: "card", pred_code: card },
    { id: "fluid", pred_code: fluid },
    { id: "screen-sized", pred_code: widget(TEXT, "width:800px;height:600px;background:#cde") },
  ]);
  expect(answers.map((answer) => [ssimOf(answer), answer.Geometry.geo_score])).toEqual(Array(4).fill([1, 100]));
});

test("code that is written in a dense screenshot's own pixels is drawn at scale 1", async () => {
  const sized = (k) => `width:${360 * k}px;height:${200 * k}px;font:${16 * k}px Arial;background:#cde`;
  const page = (k) => `<body style="margin:0;width:${390 * k}px;height:100vh;font:${16 * k}px Arial">${TEXT} ${TEXT}`;
  const { answers } = await against(
    [
      { id: "card", code: widget(`${TEXT} ${TEXT}`, sized(1)), scale: 2 },
      { id: "page", code: page(1), viewport: "390x844", scale: 2 },
    ],
    [1, 2].flatMap((
      k,
    ) => [{ id: "card", pred_code: widget(`${TEXT} ${TEXT}`, sized(k)) }, { id: "page", pred_code: page(k) }]),
  );
  expect(answers.map(({ Geometry }) => Geometry.geo_score)).toEqual(Array(4).fill(100));
  expect(answers[3].gt_window.scale).toBe(2);
  expect(answers[3].warnings).toEqual([expect.stringContaining("the screenshot's own pixels")]);
});

test("a widget with a few words, a resized window and a page that overflows find their windows", async () => {
  const weather = widget(
    '<b>San Francisco</b><div style="font-size:42px">64°</div><div>Partly cloudy</div><div>H:68° L:54° Wind 9 mph</div>',
    "width:364px;height:170px;background:#1c3d6e;color:#fff;font:13px Arial",
  );
  const wide = `${LONG}<p style="width:420px;margin:0;text-align:right">The end</p>`;
  const decorated = `${APP}<div style="position:absolute;top:0;width:900px;height:1px"></div>`;
  const { answers } = await against([
    { id: "weather", code: weather, scale: 3 },
    { id: "resized", code: APP, viewport: "1049x1027" },
    { id: "wide", code: wide, viewport: "390x844", scale: 2 },
    { id: "phone", code: APP, viewport: "390x844" },
  ], [
    { id: "weather", pred_code: weather },
    { id: "resized", pred_code: APP },
    { id: "wide", pred_code: wide, viewport: "390x844" },
    { id: "phone", pred_code: decorated },
    { id: "phone", pred_code: `${APP}<p style="position:absolute;top:0;left:800px">Far</p>` },
  ]);
  expect(answers.slice(0, 4).map((answer) => [ssimOf(answer), answer.Geometry.geo_score])).toEqual(
    Array(4).fill([1, 100]),
  );
  expect(answers[4].warnings).toEqual([expect.stringMatching(/the page is 8\d\d pixels wide, and its window 390/)]);
});

test("an uncertain pixel density warns once, and a given one is never inferred", async () => {
  // With no text, 2560x1440 may be a laptop at 2 or a monitor at 1.
  const code = '<body style="margin:0"><div style="width:300px;height:300px;background:red"></div>';
  const shots = [{ id: "a", code, viewport: "2560x1440" }];
  const unsure = await against(shots, [...ownSource(shots), ...ownSource(shots)]);
  expect(unsure.stderr.match(/density of .* is uncertain.*--scale/g)).toHaveLength(1);
  expect(unsure.answers[1].gt_window.in_doubt).toBe(true);

  const given = await against(
    shots,
    [{ scale: 1 }, { viewport: "2560x1440" }].map((window) => ({ ...ownSource(shots)[0], ...window })),
  );
  expect([given.answers.map(ssimOf), given.stderr]).toEqual([[1, 1], ""]);
});

test("a ground truth that is code is a page where .widget is only a part of it", async () => {
  const gt_code = caseFile("class-widget", "gt.html");
  const input = lines([{ id: "same", gt_code, pred_code: gt_code }, { id: "box", gt_code, pred_code: widget() }]);
  const { stdout } = await uieval(["bench", "--pairs", "-", "--metrics", "reward"], { input });
  const rewards = Object.fromEntries(parseLines(stdout).map(({ id, reward }) => [id, reward]));
  expect(rewards.same).toBe(1);
  expect(rewards.box).toBeLessThan(0.1);
});

test("a page is captured whole, as from its top", async () => {
  const cases = parseLines(readFileSync(join(TESTDATA, "render/pages.jsonl"), "utf8"));
  const results = await rendered(Object.fromEntries(cases.map(({ id, code }) => [id, code])));
  for (const { id, code: _, warns, ...expected } of cases) {
    expect(results[id]).toMatchObject({ id, ...expected });
    expect([id, results[id].warnings.length > 0]).toEqual([id, Boolean(warns)]);
  }
});

test(".widget is captured alone where all else is decoration, and a locked page is as large as its window", async () => {
  const results = await rendered({
    decorated: `<body style="background:#111"><div style="position:fixed;inset:0;background:#333"></div>
      <h1 style="position:absolute;width:1px;height:1px;overflow:hidden">Title</h1><main>${widget(widget())}</main>`,
    captioned: `${widget()}<p>A caption</p>`,
    hidden: `<div class="widget" hidden></div><p>A page</p>`,
    locked: '<body style="margin:0;overflow:hidden"><div style="width:3000px;height:3000px;background:red"></div>',
    fixed: `<body style="margin:0"><nav style="position:fixed;top:0;width:100%;height:50px;background:red"></nav>
      <div style="height:3000px"></div><input autofocus>`,
  });
  const sizes = Object.values(results).map(({ id, width, height }) => `${id} ${width}x${id === "fixed" ? "" : height}`);
  expect(sizes).toEqual([
    "decorated 200x120",
    "captioned 1280x720",
    "hidden 1280x720",
    "locked 1280x720",
    "fixed 1280x",
  ]);
  expect(results.fixed.at(600, 20)).toEqual([255, 0, 0, 255]);
});

test("adding Design2Code's metrics changes no other, nor the reverse, even where only one render fails", async () => {
  const cwd = scratch();
  const page = `<!doctype html><html><body>${widget("<p>Steps today</p>")}</body></html>`;
  const predictions = {
    same: page,
    other: page.replace("Steps today", "Steps this week"),
    crowded: page.replace("<p>", "<div>".repeat(2100)),
    talk: "<html><body><script>missing()</script></body></html>",
  };
  for (const [id, code] of Object.entries(predictions)) {
    put(join(cwd, `gt/${id}.html`), page);
    put(join(cwd, `pred/${id}.html`), code);
  }
  const means = async (metrics) => {
    const flags = ["--gt_dir", "gt", "--pred_dir", "pred", "--eval_dir", metrics, "--metrics", metrics, "--json"];
    const { stdout } = await uieval(["bench", ...flags], { cwd });
    expect(JSON.parse(stdout).errors).toBe(0);
    return Object.fromEntries(Object.entries(JSON.parse(stdout).modes.zero).filter(([, mean]) => mean !== null));
  };
  const [pictures, pages] = [await means("ssim,geo,reward"), await means("BlockMatch,Position")];
  expect(pictures.ssim).toBeGreaterThan(0.45);
  expect(pages.Position).toBeGreaterThan(0.45);
  for (const _ of ["scored", "resumed"]) {
    expect(await means("ssim,geo,reward,BlockMatch,Position")).toEqual({ ...pictures, ...pages });
  }
});

test("widget2code-baselines has Tailwind's preflight", async () => {
  const card = 'export default () => <div className="widget w-64 p-4"><h2>Title</h2><ul><li>One</li></ul></div>';
  const { card: { width, height } } = await rendered({ card }, ["--preset", "widget2code-baselines"]);
  expect([width, height]).toEqual([256, 80]);
});

test("missing libraries are reported in every output, and the exit status is 1", async () => {
  const cwd = scratch();
  const predictions = {
    "a.html": widget(),
    "b.jsx": 'import { Box } from "some-ui-kit"; export default () => <Box />',
    "c.html": `<script src="https://cdn.jsdelivr.net/npm/some-chart@2/dist/chart.js"></script>${widget()}`,
  };
  for (const [name, code] of Object.entries(predictions)) {
    put(join(cwd, `gt/${name[0]}.html`), widget());
    put(join(cwd, `pred/${name}`), code);
  }
  const run = (line) => uieval(line.split(" "), { cwd });
  const bench = "bench --gt_dir gt --pred_dir pred --metrics ssim";
  const { code, stdout } = await run(`${bench} --json`);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    missing: 1,
    render_failures: { unsupported: 1 },
    rendered_without_library: 1,
  });
  await run(`${bench} --run again`);

  const said = [
    /1 sample failed to render because of a missing library \(some-ui-kit; see --packages\): b/,
    /1 sample rendered without a required library \(some-chart\S*; see --packages\): c/,
  ];
  const merged = await run("bench --skip_eval --pred_dir pred");
  expect(merged.code).toBe(1);
  const report = readFileSync(join(cwd, "pred/.analysis/report.html"), "utf8");
  for (
    const text of [
      merged.stdout,
      report,
      (await run("stats pred")).stdout,
      (await run("stats compare pred again")).stderr,
    ]
  ) {
    for (const sentence of said) expect(text).toMatch(sentence);
  }
  for (
    const table of [
      "pred --format latex",
      ...["table", "markdown"].map((one) => `compare pred again --format ${one}`),
    ]
  ) {
    expect((await run(`stats ${table}`)).stdout).toContain(
      "In pred, 1 sample failed to render because of a missing library (some-ui-kit).",
    );
  }
  expect(JSON.parse((await run("stats compare pred again --json")).stdout)[0]).toMatchObject({ unsupported_a: 1 });
});
