import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { afterAll, beforeAll, expect, test } from "bun:test";
import { parseLines, TESTDATA, uieval } from "../testing/cli.ts";
import { check, widget } from "../testing/render.ts";
import { startServer } from "../testing/serve.ts";

const top = mkdtempSync(join(tmpdir(), "uieval-test-"));
const root = join(top, "root");
const IMAGES = ["0001", "0029", "0030"].map((id) => `gt_${id}.png`);
const [GT, PRED] = IMAGES.slice(1);
let server;

beforeAll(async () => {
  // This one's name starts with the root's.
  for (const folder of [root, `${root}-not`]) {
    mkdirSync(folder);
    for (const name of IMAGES) cpSync(join(TESTDATA, "parity/gt", name), join(folder, name));
  }
  const flags = ["--root", "root", "--metrics", "ssim,geo", "--max-body", 0.25, "--queue", 80, "--offline"];
  server = await startServer(flags, { cwd: top, env: { UIEVAL_CACHE: undefined } });
});

afterAll(async () => {
  await server.stop();
  rmSync(top, { recursive: true });
});

test("it prints one line, with a URL on loopback, and answers /health", async () => {
  expect(server.output.stdout).toMatch(/^\{"url":"http:\/\/127\.0\.0\.1:\d+"\}\n$/);
  const response = await fetch(`${server.url}/health`);
  expect(await response.json()).toMatchObject({ status: "ok", metrics: ["ssim", "geo_score"], queue: 80 });
});

test("a --pairs line is answered as --pairs answers it, alone or in a group, however many come at once", async () => {
  const uri = `data:image/png;base64,${readFileSync(join(root, PRED)).toString("base64")}`;
  const candidates = [...IMAGES.map((pred) => ({ pred })), { pred_image: uri }, { pred: null }, {
    pred: "data:image/png;base64,AAAA",
  }].map((candidate, id) => ({ id, ...candidate }));
  const lines = candidates.map((candidate) => ({ gt: GT, ...candidate }));
  const { stdout } = await uieval(["bench", "--pairs", "-", "--metrics", "ssim,geo", "--workers", 1], {
    cwd: root,
    env: { HOME: top },
    input: lines.map((line) => JSON.stringify(line)).join("\n"),
  });
  const expected = parseLines(stdout).sort((a, b) => a.id - b.id);
  expect(new Set(expected.map((answer) => answer.PerceptualScore?.ssim)).size).toBe(4);

  // More than one batch, as bare paths.
  const many = Array.from({ length: 66 }, (_, i) => i % 7 === 0 ? 1 : 2);
  const [group, large, ...singles] = await Promise.all([
    server.score({ id: "g", gt: GT, candidates }),
    server.score({ gt: GT, candidates: many.map((i) => IMAGES[i]) }),
    ...lines.map(server.score),
  ]);
  expect(singles).toEqual(expected);
  expect(group).toEqual({ id: "g", results: expected });
  expect(large).toEqual({ id: null, results: many.map((i, place) => ({ ...expected[i], id: `${place}` })) });
});

test("a request may choose its metrics, and missing weights are an error for that request only", async () => {
  const { LayoutScore, PerceptualScore } = await server.score({ gt: GT, pred: GT, metrics: ["layout"] });
  expect([LayoutScore.MarginAsymmetry, PerceptualScore.ssim]).toEqual([100, null]);
  for (const metrics of ["lpips", "available"]) {
    const { status, body } = await server.send("/score", { gt: GT, pred: GT, metrics });
    expect([status, body.error]).toEqual([500, expect.stringContaining("these weights are missing")]);
  }
  expect((await server.score({ gt: GT, pred: GT })).PerceptualScore.ssim).toBe(1);
  expect(server.workers()).toHaveLength(1);
});

test.each([
  ["{", /not valid JSON/],
  ["[]", /expected object/],
  [{ pred: PRED }, /gt_image: missing/],
  [{ gt: GT }, /pred_image: missing/],
  [{ gt: GT, pred: PRED, candidates: [] }, /candidates and pred are both given/],
  [{ gt: GT, candidates: [PRED, { pred: PRED, pred_code: "<p>" }] }, /^candidates\.1: pred and pred_code/],
  [{ gt: GT, candidates: [{ code: "<p>" }] }, /^candidates\.0: pred_image: missing/],
  [{ id: 7, gt: GT, pred: PRED, metrics: "sim" }, /^metrics: there is no metric sim/],
])("%j is a bad request", async (request, error) => {
  const { status, body } = await server.send("/score", request);
  expect([status, body]).toEqual([400, { id: request.id ? "7" : null, error: expect.stringMatching(error) }]);
});

test.each([
  [{ Origin: "null" }, 403],
  [{ "Sec-Fetch-Site": "cross-site" }, 403],
  [{ Host: "rebound.example:80" }, 403],
  [{ Host: "127.0.0.1.example" }, 403],
  [{ "Content-Type": "text/plain" }, 415],
  [{ "Content-Type": "text/plain; application/json" }, 415],
  [{ Host: "LOCALHOST:1", "Content-Type": "application/json; charset=utf-8" }, 200],
])("a request with %j gets %d", async (headers, status) => {
  expect((await server.send("/score", { gt: PRED, pred: PRED }, headers)).status).toBe(status);
});

test("other routes and methods are refused", async () => {
  expect([(await server.send("/")).status, (await server.send("/score")).status]).toEqual([404, 405]);
});

test("a path outside the root gets the same error as an absent one", async () => {
  symlinkSync(`../root-not/${PRED}`, join(root, "link.png"));
  symlinkSync("../root-not", join(root, "folder"));
  symlinkSync(join(root, PRED), `${root}-not/back.png`);
  const outside = [`../root-not/${PRED}`, `${root}-not/${PRED}`, "link.png", `folder/${PRED}`, "folder/back.png"];
  const paths = ["absent.png", "../root-not/absent.png", "\0", ...outside];
  const { results } = await server.score({ gt: GT, candidates: paths });
  const truths = await Promise.all(paths.map((gt) => server.score({ gt, pred: PRED })));
  const refusal = results[0].error.replace("prediction absent.png", "");
  expect(refusal).toStartWith(": no such file under the server's --root");
  expect(results).toEqual(paths.map((path, i) => ({ id: `${i}`, error: `prediction ${path}${refusal}` })));
  expect(truths).toEqual(paths.map((path) => ({ id: null, error: `ground truth ${path}${refusal}` })));

  symlinkSync(PRED, join(root, "inside.png"));
  expect((await server.score({ gt: join(root, PRED), pred: "inside.png" })).PerceptualScore.ssim).toBe(1);
});

test("code is rendered, and a page loads no file from outside the root", async () => {
  for (const folder of [root, `${root}-not`]) writeFileSync(join(folder, "pass.js"), "pass()");
  symlinkSync("../root-not/pass.js", join(root, "link.js"));
  const pages = ["pass.js", "link.js"].map((script) => {
    writeFileSync(join(root, `${script}.html`), `${check("")}<script src="${script}"></script>`);
    return `${script}.html`;
  });
  const { results } = await server.score({ gt_code: widget(), candidates: [...pages, { pred_code: "" }] });
  expect(results[0].PerceptualScore.ssim).toBe(1);
  expect(results[1].PerceptualScore.ssim).toBeLessThan(0.9);
  expect(results[2].error_code).toBe("no_code");
});

test("a body, a file or a group past its limit is refused", async () => {
  const large = JSON.stringify({ gt: GT, pred_code: "x".repeat(2 ** 22) });
  const [chunked, unsent] = [
    server.open("/score", { "Transfer-Encoding": "chunked" }),
    server.open("/score", { "Content-Length": 2 ** 40, Expect: "100-continue" }),
  ];
  chunked.sent.end(large);
  unsent.sent.flushHeaders();
  for (const { status, body } of await Promise.all([server.send("/score", large), chunked.reply, unsent.reply])) {
    expect([status, body.error]).toEqual([413, "the body is over --max-body, 0.25 MB"]);
  }
  const { status, body } = await server.send("/score", { gt: GT, candidates: Array(81).fill(PRED) });
  expect([status, body.error]).toEqual([413, "there are 81 candidates, and --queue is 80"]);
  writeFileSync(join(root, "large.png"), large);
  expect((await server.score({ gt: GT, pred: "large.png" })).error).toContain("over --max-body");
  await server.holds(0);
});

test("a full queue answers 503, and drops the work of clients that hang up", async () => {
  const [worker] = server.workers();
  process.kill(worker, "SIGSTOP");
  try {
    // The first two are handed to the worker, and the others wait.
    const requests = [];
    let held = 0;
    for (const count of [1, 1, 70, 7]) {
      requests.push(server.open("/score"));
      requests.at(-1).sent.end(JSON.stringify({ gt: GT, candidates: Array(count).fill(GT) }));
      await server.holds(held += count);
    }
    const overflow = await server.send("/score", { gt: GT, candidates: [GT, GT] });
    expect([overflow.status, overflow.headers["retry-after"]]).toEqual([503, "1"]);

    // A request counts from its head, and is refused by it.
    const [slow, refused] = [1, 2].map(() => server.open("/score", { "Content-Length": 100 }));
    slow.sent.write("{");
    await server.holds(80);
    refused.sent.write("{");
    expect((await refused.reply).status).toBe(503);

    for (const { sent } of [refused, slow, ...requests.splice(2)]) sent.destroy();
    await server.holds(2);
    process.kill(worker, "SIGCONT");
    for (const { reply } of requests) expect((await reply).body.results[0].PerceptualScore.ssim).toBe(1);
  } finally {
    process.kill(worker, "SIGCONT");
  }
  await server.holds(0);
});
