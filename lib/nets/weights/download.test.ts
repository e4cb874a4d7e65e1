import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { mirror } from "../../../testing/mirror.ts";
import { zip } from "../../../testing/zip.ts";
import { sha256 } from "../../base/sha256.ts";
import { SILENT } from "../../base/reporter.ts";
import { download } from "./download.ts";
import { hubToken } from "./hub.ts";

const WHOLE = Buffer.concat(Array.from({ length: 9000 }, (_, i) => Buffer.from(sha256(`${i}`), "hex")));
const WANTED = WHOLE.subarray(0, 200_000);
const FILES = { "net.bin": WHOLE, "net.zip": zip({ "README": Buffer.from("hi"), "inner/net.bin": WANTED }) };
const PATIENT = { connectMs: 60_000, stallMs: 60_000, retryMs: 1 };

function fetchInto(dir, server, { path = "net.bin", ...options } = {}) {
  const files = [{ file: "net.bin", size: WANTED.length, sha256: sha256(WANTED) }];
  const release = { host: { url: server.url, variable: "MIRROR" }, path, zipped: path.endsWith(".zip"), files };
  return download(release, dir, { env: {}, retryPolicy: PATIENT, ...options });
}

function expectArrived(dir) {
  expect(readdirSync(dir)).toEqual(["net.bin"]);
  expect(readFileSync(join(dir, "net.bin")).equals(WANTED)).toBe(true);
}

function leavePart(dir, name, bytes) {
  writeFileSync(join(dir, `.${name}.part`), bytes);
  utimesSync(join(dir, `.${name}.part`), 0, 0);
}

test("only the needed first bytes are requested", async () => {
  const [dir, server] = [scratch(), await mirror(FILES)];
  await fetchInto(dir, server);
  expectArrived(dir);
  expect(server.requests).toEqual([{ url: "/net.bin", range: "bytes=0-199999" }]);
});

test.each([[true, "net.bin"], [false, "net.bin"], [true, "net.zip"], [false, "net.zip"]])(
  "a killed process's partial download is resumed (ranges: %p, %s)",
  async (ranges, path) => {
    const [dir, server] = [scratch(), await mirror(FILES, { ranges })];
    leavePart(dir, path, FILES[path].subarray(0, 5000));
    await fetchInto(dir, server, { path });
    expectArrived(dir);
    expect(server.requests.map(({ range }) => range.split("-")[0])).toEqual(["bytes=5000"]);
  },
);

test("an archive that was whole when its process was killed is only unpacked", async () => {
  const dir = scratch();
  leavePart(dir, "net.zip", FILES["net.zip"]);
  await fetchInto(dir, await mirror(FILES), { path: "net.zip" });
  expectArrived(dir);
});

test("a damaged part is dropped and the download starts over", async () => {
  const dir = scratch();
  leavePart(dir, "net.bin", Buffer.alloc(5000));
  await fetchInto(dir, await mirror(FILES));
  expectArrived(dir);
});

test("a redirect, a 503 and a short body do not fail the download", async () => {
  const answers = [
    (response) => response.writeHead(503).end(),
    (response) => response.writeHead(200).end(WHOLE.subarray(0, 7000)),
    (response) => response.writeHead(302, { location: "/cdn/net.bin" }).end(),
  ];
  const [dir, server] = [scratch(), await mirror(FILES, { intercept: (_, response, n) => answers[n - 1]?.(response) })];
  await fetchInto(dir, server);
  expectArrived(dir);
  expect(server.requests.at(-1)).toEqual({ url: "/cdn/net.bin", range: "bytes=7000-199999" });
});

test("a stalled body is resumed", async () => {
  const intercept = (_, response, n) => n === 1 && (response.writeHead(200).write(WHOLE.subarray(0, 7000)), true);
  const [dir, server] = [scratch(), await mirror(FILES, { intercept })];
  await fetchInto(dir, server, { retryPolicy: { ...PATIENT, stallMs: 1000 } });
  expectArrived(dir);
});

test("a server that never answers times out, and no file is left", async () => {
  const [dir, server] = [scratch(), await mirror({}, { intercept: () => true })];
  await expect(fetchInto(dir, server, { retryPolicy: { ...PATIENT, connectMs: 20 } })).rejects.toThrow(
    "no answer within",
  );
  expect(readdirSync(dir)).toEqual([]);
});

test("a 404 is not tried again", async () => {
  const server = await mirror({});
  await expect(fetchInto(scratch(), server)).rejects.toThrow("answered 404");
  expect(server.requests).toHaveLength(1);
});

test.each(["net.bin", "net.zip"])("the wrong content never gets the file's name (%s)", async (path) => {
  const [dir, server] = [scratch(), await mirror({ [path]: Buffer.alloc(300_000) })];
  await expect(fetchInto(dir, server, { path })).rejects.toThrow("not the published file");
  expect(readdirSync(dir)).toEqual([]);
});

test("a short page in the file's place is refused, and not kept as a part", async () => {
  const [dir, server] = [scratch(), await mirror({ "net.bin": Buffer.from("<h1>Sign in</h1>") }, { ranges: false })];
  await expect(fetchInto(dir, server)).rejects.toThrow("not the published file");
  expect(readdirSync(dir)).toEqual([]);
});

test("callers that start together fetch the bytes once", async () => {
  const [dir, server] = [scratch(), await mirror(FILES)];
  await Promise.all(Array.from({ length: 8 }, () => fetchInto(dir, server)));
  expectArrived(dir);
  expect(server.requests).toHaveLength(1);
});

function fetchFromHub(dir, server, env = {}, options = {}) {
  const files = [{ file: "net.bin", size: WANTED.length, sha256: sha256(WANTED) }];
  const hub = { repo: "a/b", commit: "c0ffee", file: "net.bin" };
  const release = { host: { url: server.url, variable: "MIRROR" }, path: "a/b/resolve/c0ffee/net.bin", hub, files };
  return download(release, dir, { env, retryPolicy: PATIENT, ...options });
}

test.each([
  [{ ratelimit: '"resolvers";r=0;t=7' }, 7],
  [{ ratelimit: '"resolvers";r=0;t=9000', "retry-after": "2" }, 300],
  [{ "retry-after": "12" }, 12],
])("after a 429 with %j, the wait is %d s", async (headers, seconds) => {
  const server = await mirror(FILES, { intercept: (_, response) => response.writeHead(429, headers).end() });
  const [stop, said] = [new AbortController(), []];
  const reporter = { ...SILENT, log: (_, text) => said.push(text) && text.includes("again") && stop.abort() };
  await expect(fetchFromHub(scratch(), server, {}, { reporter, signal: stop.signal })).rejects.toThrow();
  expect([said.at(-1), server.requests.length]).toEqual([expect.stringContaining(`trying again in ${seconds} s`), 1]);
});

test("a download resumes once the rate limit has passed, and no sooner", async () => {
  let opensAt;
  const intercept = (_, response) =>
    Date.now() < (opensAt ??= Date.now() + 1000) && response.writeHead(429, { ratelimit: '"r";r=0;t=1' }).end();
  const [dir, server] = [scratch(), await mirror(FILES, { intercept })];
  await fetchFromHub(dir, server);
  expectArrived(dir);
  expect(server.requests).toHaveLength(2);
});

test("a mirror without the pinned commit gives its main branch, and a refused token is dropped", async () => {
  const intercept = ({ url, headers }, response) =>
    (headers.authorization || url.includes("c0ffee")) && response.writeHead(headers.authorization ? 401 : 404).end();
  const [dir, server] = [scratch(), await mirror(FILES, { intercept })];
  await fetchFromHub(dir, server, { HF_TOKEN: "hf_old" });
  expectArrived(dir);
  expect(server.requests.map(({ url, token }) => `${url.split("/")[4]} ${token}`))
    .toEqual(["c0ffee Bearer hf_old", "c0ffee undefined", "main undefined"]);
});

test("a token is never sent in the clear, and a saved one never to a mirror", () => {
  const HF_HOME = scratch();
  writeFileSync(join(HF_HOME, "token"), "hf_saved\n");
  expect(hubToken("https://huggingface.co/a", { HF_HOME })).toBe("hf_saved");
  expect(hubToken("https://huggingface.co/a", { HF_HOME, HF_HUB_DISABLE_IMPLICIT_TOKEN: "1" })).toBeUndefined();
  expect(hubToken("https://hub.example/a", { HF_HOME })).toBeUndefined();
  expect(hubToken("https://hub.example/a", { HF_HOME, HF_TOKEN: "hf_given" })).toBe("hf_given");
  expect(hubToken("http://hub.example/a", { HF_TOKEN: "hf_given" })).toBeUndefined();
});
