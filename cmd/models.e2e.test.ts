import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, uieval, WEIGHTS } from "../testing/cli.ts";
import { mirror } from "../testing/mirror.ts";
import { zip } from "../testing/zip.ts";

const FILES = ["craft_mlt_25k.pth", "english_g2.pth", "model.safetensors"];
const real = (file) => readFileSync(join(WEIGHTS, file));
const zipped = (file) => zip({ [file]: real(file) }, { deflate: false });
const statuses = ({ stdout }) => JSON.parse(stdout).map(({ status }) => status);

test("processes that start together on an empty cache all get the weights, and fix a damaged file", async () => {
  const server = await mirror({
    "model.safetensors": real("model.safetensors"),
    "craft_mlt_25k.zip": zipped("craft_mlt_25k.pth"),
    "english_g2.zip": zipped("english_g2.pth"),
  });
  const env = { ...server.env, UIEVAL_CACHE: scratch() };
  const weights = join(env.UIEVAL_CACHE, "weights");
  mkdirSync(weights);
  writeFileSync(join(weights, "english_g2.pth"), "damaged");
  const runs = await Promise.all([1, 2, 3, 4].map(() => uieval(["models", "pull", "--json"], { env })));
  for (const run of runs) expect([run.code, statuses(run)]).toEqual([0, ["verified", "verified", "verified"]]);
  expect(readdirSync(weights).sort()).toEqual(FILES);
});

test("pull --to makes a folder that works on another machine", async () => {
  const [cwd, server] = [scratch(), await mirror({})];
  const env = { ...server.env, UIEVAL_CACHE: scratch() };
  expect((await uieval(["models", "pull", "--to", "carry", "--weights", WEIGHTS], { cwd, env })).code).toBe(0);
  expect(readdirSync(join(cwd, "carry")).sort()).toEqual(FILES);
  const listed = await uieval(["models", "list", "--json"], { env: { ...env, UIEVAL_WEIGHTS: join(cwd, "carry") } });
  expect(statuses(listed)).toEqual(["verified", "verified", "verified"]);
  expect(server.requests).toEqual([]);
});

test("list and --offline never touch the network", async () => {
  const server = await mirror({});
  const env = { ...server.env, UIEVAL_CACHE: scratch() };
  const listed = await uieval(["models", "list", "--json"], { env });
  expect([listed.code, statuses(listed)]).toEqual([0, ["missing", "missing", "missing"]]);
  const pulled = await uieval(["models", "pull", "--cuda", "--offline"], { env });
  expect(pulled.code).toBe(2);
  expect(pulled.stderr).toMatch(/craft_mlt_25k.pth: .*--offline[^]*CUDA/);
  expect((await uieval(["models", "pull"], { env: { ...env, UIEVAL_OFFLINE: "1" } })).code).toBe(2);
  expect(server.requests).toEqual([]);
});

test("downloads go through the proxy that the environment names", async () => {
  const [origin, proxy] = [await mirror({}), await mirror({ "english_g2.zip": zipped("english_g2.pth") })];
  const env = { ...origin.env, HTTP_PROXY: proxy.url, UIEVAL_CACHE: scratch() };
  expect(statuses(await uieval(["models", "pull", "--json"], { env }))).toEqual(["missing", "missing", "verified"]);
  expect(origin.requests).toEqual([]);
});

test("a cache that can't be written is named, with its variable", async () => {
  const cache = join(scratch(), "file");
  writeFileSync(cache, "");
  const { code, stderr } = await uieval(["models", "pull"], {
    env: { ...(await mirror({})).env, UIEVAL_CACHE: cache },
  });
  expect(code).toBe(2);
  expect(stderr).toMatch(/cannot write to .*UIEVAL_CACHE/);
});

test("HF_TOKEN is sent only to the hub, and the file is requested by commit", async () => {
  const [storage, github] = [await mirror({ "model.safetensors": real("model.safetensors") }), await mirror({})];
  const hub = await mirror({}, {
    intercept: (_, response) => response.writeHead(302, { location: `${storage.url}/model.safetensors` }).end(),
  });
  const env = { ...github.env, HF_ENDPOINT: hub.url, HF_TOKEN: "hf_secret", UIEVAL_CACHE: scratch() };
  const pulled = await uieval(["models", "pull", "--json", "--log-level", "debug"], { env });
  expect(statuses(pulled)[0]).toBe("verified");
  expect(hub.requests).toMatchObject([{
    url: expect.stringMatching(/resolve\/[\da-f]{40}\//),
    token: "Bearer hf_secret",
  }]);
  expect([...storage.requests, ...github.requests].map(({ token }) => token)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(pulled.stdout + pulled.stderr).not.toContain("hf_secret");
});

test("HF_HUB_OFFLINE blocks hub requests, but the hub's local cache is still used", async () => {
  const server = await mirror({});
  const env = { ...server.env, HF_HUB_OFFLINE: "1", HF_HOME: scratch(), UIEVAL_CACHE: scratch() };
  expect((await uieval(["models", "pull"], { env })).stderr).toMatch(/model.safetensors: .*HF_HUB_OFFLINE/);
  const snapshot = join(env.HF_HOME, "hub/models--timm--vgg16.tv_in1k/snapshots/any");
  mkdirSync(snapshot, { recursive: true });
  symlinkSync(join(WEIGHTS, "model.safetensors"), join(snapshot, "model.safetensors"));
  expect(statuses(await uieval(["models", "pull", "--json"], { env }))[0]).toBe("verified");
  expect(server.requests.filter(({ url }) => url.includes("timm"))).toEqual([]);
});
