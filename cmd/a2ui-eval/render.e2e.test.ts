import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "bun:test";
import sharp from "sharp";
import { sha256 } from "../../lib/base/sha256.ts";
import {
  asV1,
  BASIC_ID,
  catalogFile,
  column,
  create,
  fenced,
  officialExamples,
  remove,
  SCHEMAS_1,
  setData,
  surfaceOf,
  text,
  update,
} from "../../testing/a2ui.ts";
import { evalRig, MODEL } from "../../testing/a2ui-run.ts";
import { scratch, uieval } from "../../testing/cli.ts";
import { filesUnder, widget } from "../../testing/widgets.ts";

/** Renders replies, given by name, and gives the run with its PNGs by file name. */
async function render(replies, { flags = [], env } = {}) {
  const cwd = scratch();
  const input = replies.map(([name, reply]) => JSON.stringify({ name, reply })).join("\n");
  const result = await uieval(["a2ui-eval", "render", "-", "--out", "out", ...flags], { cwd, input, env });
  const files = readdirSync(join(cwd, "out")).sort();
  return {
    ...result,
    files,
    png: Object.fromEntries(files.map((file) => [file, readFileSync(join(cwd, "out", file))])),
  };
}

test("every other official example is drawn, to the same bytes in any order, zone and language", async () => {
  const replies = officialExamples().filter((_, i) => i % 2 === 1).map((
    { name, messages },
  ) => [name, fenced(...messages)]);
  const all = await render(replies);
  expect([all.code, all.files.length, all.stdout.split("\n").length]).toEqual([0, 25, 26]);
  for (const png of Object.values(all.png)) expect((await sharp(png).stats()).channels[0].min).toBeLessThan(128);

  const some = replies.filter(([name]) => /task|podcast|event|balance|markdown/.test(name)).reverse();
  const again = await render(some, { env: { TZ: "Pacific/Auckland", LANG: "de_DE.UTF-8", LANGUAGE: "de" } });
  expect(again.files.filter((file) => !again.png[file].equals(all.png[file]))).toEqual([]);
  expect(again.files.length).toBeGreaterThan(1);
});

test("live surfaces get a file each, nothing is fetched, and a failed render does not affect the others", async () => {
  let fetched = 0;
  const bait = createServer().on("connection", (socket) => (fetched++, socket.destroy()));
  await once(bait.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => bait.close());
  const url = `http://127.0.0.1:${bait.address().port}/bait`;
  const media = ["Image", "Video", "AudioPlayer"].map((component) => ({ id: component, component, url }));
  const bound = { id: "bound", component: "Image", url: { path: "/url" } };
  const markup = text("markup", `![a](${url}) <img src="${url}"> <script>fetch("${url}")</script>`);
  const fetching = [...media, bound, markup];
  const side = { surfaceId: "../side" };

  const { code, stderr, files, png } = await render([
    [
      "fetching",
      fenced(
        create(),
        update([column("root", fetching.map(({ id }) => id)), ...fetching]),
        setData({ value: { url } }),
      ),
    ],
    ["cycle", surfaceOf(column("root", ["root"]))],
    ["deleted", fenced(create(), update([text("root")]), remove())],
    ["refused", fenced(create(), update([text("root")]), setData({ path: "/constructor", value: 1 }))],
    ["two", fenced(create(), update([text("root")]), create(side), update([text("root", "Side")], side))],
    ["tall", surfaceOf(text("root", "line\n\n".repeat(60)))],
  ], { flags: ["--width", 300] });

  expect(files).toEqual([
    expect.stringMatching(/^\.two\._\._side-\w+\.png\.uieval$/),
    "fetching.png",
    "tall.png",
    expect.stringMatching(/^two\._\._side-\w+\.png$/),
    "two.png",
  ]);
  expect([code, fetched]).toEqual([1, 0]);
  expect(stderr).toMatch(
    /cycle is not rendered.*contains itself\n.*deleted is not rendered.*\n.*refused.*could not be drawn/,
  );
  const { width, height } = await sharp(png["tall.png"]).metadata();
  expect([width, height > 1000]).toEqual([300, true]);
});

test("a surface that never settles times out", async () => {
  const value = { call: "regex", args: { value: "a".repeat(60) + "!", pattern: "^(a+)+$" } };
  const input = surfaceOf({ id: "root", component: "CheckBox", label: "On", value });
  expect(await uieval(["a2ui-eval", "render", "-", "--out", ".", "--timeout", 1], { input })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("took over 1 s"),
  });
});

test("each version is drawn by its own renderer, a user's components as boxes, and a blank render gets a warning", async () => {
  const catalog = catalogFile({ catalogId: "mine", components: { Text: {}, Gauge: {} } });
  const hello = [
    create(),
    update([column("root", ["a-1"]), text("a-1", { path: "/a" })]),
    setData({ value: { a: "Hello" } }),
  ];
  const own = (...components) => [create({ catalogId: "mine" }), update(components), hello[2]];
  const gauge = own({ id: "root", component: "Gauge", value: { path: "/a" }, children: ["a"] }, text("a"));
  const examples = officialExamples(["basic"], SCHEMAS_1).filter((_, i) => i % 6 === 0);
  const { code, stderr, files, png } = await render(
    [
      ["old", hello],
      ["new", asV1(hello)],
      [
        "current",
        [create({ catalogId: BASIC_ID.replace("v0_9", "v0_9_1") }), ...hello.slice(1)].map((each) => ({
          ...each,
          version: "v0.9.1",
        })),
      ],
      ["text", own({ ...text("root", { path: "/a" }), glow: true })],
      ["gauge", gauge],
      ["gauge1", asV1(gauge)],
      ["blank", hello.slice(0, 2)],
      ...examples.map(({ name, messages }) => [name, messages]),
    ].map(([name, messages]) => [name, fenced(...messages)]),
    { flags: ["--catalog", catalog] },
  );
  expect([code, files.length]).toEqual([0, 7 + examples.length]);
  expect([png["current.png"], png["text.png"]]).toEqual([png["old.png"], png["old.png"]]);
  expect(stderr.match(/\w+: (surface|the renderer has no) \S+ \w+ \w+/g)).toEqual([
    "gauge: the renderer has no Gauge, so a",
    "gauge1: the renderer has no Gauge, so a",
    'blank: surface "main" renders blank',
  ]);
});

test("a file of messages is one reply, named for the file", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "card.json"), JSON.stringify([create(), update([text("root")])], null, 2));
  expect(await uieval(["a2ui-eval", "render", "card.json", "--out", "."], { cwd })).toMatchObject({
    code: 0,
    stdout: "card.png\n",
  });
});

/** Renders one reply, named `card`, into the folder `cwd`. */
const renderCard = (cwd, reply, ...flags) =>
  uieval(["a2ui-eval", "render", "-", "--out", ".", ...flags], { cwd, input: JSON.stringify({ name: "card", reply }) });

test.each([
  ["is invalid", surfaceOf(column("root", ["root"])), 0, []],
  ["cannot be drawn", fenced(create(), update([text("root")]), setData({ path: "/constructor", value: 1 })), 1, [
    "--pred-name",
    "output.png",
  ]],
])("a reply that now %s loses its earlier image", async (_, reply, code, flags) => {
  const cwd = scratch();
  await renderCard(cwd, surfaceOf(text("root")), ...flags);
  expect(filesUnder(cwd)).toHaveLength(1);
  expect(await renderCard(cwd, reply, ...flags)).toMatchObject({ code, stdout: "" });
  expect(filesUnder(cwd)).toEqual([]);
});

test.each([["card.png", 2], ["card.side.png", 1]])("the user's own %s is kept, with exit %d", async (file, code) => {
  const [cwd, side, mine] = [scratch(), { surfaceId: "side" }, await widget(1)];
  writeFileSync(join(cwd, file), mine);
  const reply = fenced(create(), update([text("root")]), create(side), update([text("root")], side));
  expect(await renderCard(cwd, reply)).toMatchObject({
    code,
    stderr: expect.stringContaining(`would replace ${file}, which uieval did not make`),
  });
  await renderCard(cwd, "No messages");
  expect(readFileSync(join(cwd, file)).equals(mine)).toBe(true);
});

test.each([[[]], [["--pred-name", "output.png"]]])(
  "with %j, bench scores only the first surface, and a later run removes the others",
  async (flags) => {
    const [cwd, gt, second] = [scratch(), scratch(), { surfaceId: "2" }];
    writeFileSync(join(gt, "card.png"), await widget(1));
    const reply = fenced(create(), update([text("root")]), create(second), update([text("root")], second));
    await renderCard(cwd, reply, ...flags);
    expect(filesUnder(cwd).filter((path) => path.endsWith(".png"))).toHaveLength(2);
    const inputs = ["--gt_dir", gt, "--pred_dir", cwd, "--eval_dir", scratch()];
    const { stdout } = await uieval(["bench", ...inputs, "--metrics", "geo", "--minimal", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ total: 1, scored: 1 });
    await renderCard(cwd, "No messages", ...flags);
    expect(filesUnder(cwd)).toEqual([]);
  },
);

test.each([[[]], [["--pred-name", "output.png"]]])(
  "with %j, bench counts an invalid candidate as missing",
  async (flags) => {
    const [cwd, gt] = [scratch(), scratch()];
    writeFileSync(join(gt, "card.png"), await widget(1));
    const replies = [{ name: "card_0", reply: "No messages" }, { name: "card_1", reply: surfaceOf(text("root")) }];
    const input = replies.map((reply) => JSON.stringify(reply)).join("\n");
    await uieval(["a2ui-eval", "render", "-", "--out", ".", ...flags], { cwd, input });
    const bench = ["bench", "--gt_dir", gt, "--pred_dir", cwd, "--minimal", "--json"];
    for (const flags of [["--metrics", "geo"], ["--skip_eval"]]) {
      expect(JSON.parse((await uieval([...bench, ...flags])).stdout)).toMatchObject({ scored: 1, missing: 1 });
    }
  },
);

test("a further surface is scored against a ground truth of its own name", async () => {
  const [gt, pred, second] = [scratch(), scratch(), { surfaceId: "2" }];
  const reply = fenced(create(), update([text("root")]), create(second), update([text("root", "Other")], second));
  for (const folder of [gt, pred]) await renderCard(folder, reply);
  const { stdout } = await uieval([
    "bench",
    "--gt_dir",
    gt,
    "--pred_dir",
    pred,
    "--metrics",
    "ssim",
    "--minimal",
    "--json",
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ total: 2, scored: 2, modes: { zero: { ssim: 1 } } });
});

test("candidates that are rendered under numbered --pred-names count their failures, but not their further surfaces", async () => {
  const [cwd, gt, second] = [scratch(), scratch(), { surfaceId: "side" }];
  writeFileSync(join(gt, "card.png"), await widget(1));
  const reply = fenced(create(), update([text("root")]), create(second), update([text("root")], second));
  await renderCard(cwd, "No messages", "--pred-name", "try_1.png");
  await renderCard(cwd, reply, "--pred-name", "try_2.png");
  const inputs = ["--gt_dir", gt, "--pred_dir", cwd, "--pred_name", "try_*.png"];
  const { stdout, stderr } = await uieval(["bench", ...inputs, "--metrics", "geo", "--minimal", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ scored: 1, missing: 1 });
  expect(stderr).toContain("try_1.failed: its code failed to render");
});

test("without a browser it says how to get one", async () => {
  const result = await uieval(["a2ui-eval", "render", "-", "--out", "."], {
    input: surfaceOf(text("root")),
    env: { PATH: "" },
  });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("--browser PATH") });
});

test("--render saves a valid reply's PNG and shows it to the grader; a later run does not keep it", async () => {
  let broken = "b";
  const { run, files, records, gradings } = await evalRig(["a", "b"], {
    generate: (name) => name === broken ? "No." : undefined,
  });
  const pictures = () => files("out").filter((path) => path.endsWith(".png"));
  expect((await run("--model", MODEL, "--results", "out", "--render")).code).toBe(0);
  expect(pictures()).toEqual([`details/${MODEL}/a.1.png`]);
  const { renders, render_sha256 } = (await records()).find(({ id }) => id === "a");
  expect(gradings()).toMatchObject([{ images: [{ mime: "image/png", bytes: readFileSync(renders[0]) }] }]);
  expect(render_sha256).toEqual([sha256(readFileSync(renders[0]))]);
  broken = "a";
  await run("--model", MODEL, "--results", "out");
  expect(pictures()).toEqual([]);
});
