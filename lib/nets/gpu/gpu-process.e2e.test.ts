// The GPU's process, with ONNX Runtime's CPU provider in the place of a GPU.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, onTestFinished, test } from "bun:test";
import { liveProcesses } from "../../../testing/bench.ts";
import { BINARY, CACHE, ROOT, scratch, TESTDATA, WEIGHTS } from "../../../testing/cli.ts";
import { realNetworks } from "../../../testing/networks.ts";
import { expectClose, page } from "../../../testing/sample-network.ts";
import { ValidationError } from "../../base/errors.ts";
import { remoteNetworks } from "./calls.ts";
import { GpuProcess } from "./gpu-process.ts";

const RECOGNISER = { english_g2: { name: "english_g2", path: join(WEIGHTS, "english_g2.pth") } };
const children = () => liveProcesses(({ parent }) => parent === process.pid);

test("when the process dies, one new process answers every caller, and closing leaves nothing behind", async () => {
  const others = children();
  const ours = () => children().filter((pid) => !others.includes(pid));
  const gpu = await GpuProcess.start({ kind: "cpu" }, RECOGNISER);
  onTestFinished(() => gpu.close());
  const crops = [page(128, 64, 1, 1)];
  const [expected] = await realNetworks().recognise(crops);
  const callers = [1, 2, 3].map(() => remoteNetworks(gpu.locate));
  const callAll = async () => {
    for (const [logits] of await Promise.all(callers.map((caller) => caller.recognise(crops)))) {
      expectClose(logits, expected, 1e-3);
    }
  };
  await callAll();
  const [firstPid] = ours();
  const firstAddress = await gpu.locate();
  process.kill(firstPid, "SIGKILL");
  await callAll();
  expect(ours()).toHaveLength(1);
  expect(ours()).not.toContain(firstPid);

  const addresses = [firstAddress, await gpu.locate()];
  await gpu.close();
  expect([ours(), addresses.filter(existsSync)]).toEqual([[], []]);
});

test("a run that ends at once removes its sockets, and the next run removes those of a killed one", () => {
  const env = { ...process.env, TMPDIR: mkdtempSync("/tmp/sockets-") };
  onTestFinished(() => rmSync(env.TMPDIR, { recursive: true }));
  const foldersAfter = (ending) => {
    const script = `import { GpuProcess } from "${import.meta.dir}/gpu-process.ts";
      await GpuProcess.start({ kind: "cpu" }, {}); ${ending}`;
    spawnSync(process.execPath, ["--eval", script], { env });
    return readdirSync(env.TMPDIR).filter((name) => name.startsWith("uieval-"));
  };
  expect(foldersAfter("process.kill(process.pid, 'SIGKILL')")).toHaveLength(1);
  expect(foldersAfter("process.exit(130)")).toEqual([]);
});

test("a device that cannot run the networks is refused, with the reason and the supported GPUs", async () => {
  const error = await GpuProcess.start({ kind: "cuda", index: 999 }, RECOGNISER).catch((error) => error);
  expect(error).toBeInstanceOf(ValidationError);
  expect(error.message).toMatch(
    /^--cuda cannot be used: the GPU could not run a network \(.+\)\.\n.*H100.*not the V100/s,
  );
});

test("damaged weights are not blamed on the device", async () => {
  const weights = { craft: { name: "craft", path: join(TESTDATA, "demo/gt.png") } };
  await expect(GpuProcess.start({ kind: "cpu" }, weights)).rejects.toThrow(/^cannot read the weights/);
});

test("an abort while the device is being checked ends its process", async () => {
  const others = children();
  const controller = new AbortController();
  const starting = GpuProcess.start({ kind: "cpu" }, RECOGNISER, controller.signal);
  controller.abort();
  await expect(starting).rejects.toMatchObject({ name: "AbortError" });
  expect(children()).toEqual(others);
});

test.each([
  ["the executable", [BINARY, "gpu-worker"]],
  ["the npm package", ["node", join(ROOT, "dist/npm/gpu-worker.js")]],
])("in %s, the process starts its threads and passes its check", async (_, [command, ...args]) => {
  const address = scratch();
  const env = { PATH: process.env.PATH, UIEVAL_CACHE: CACHE };
  const child = spawn(command, args, { env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
  onTestFinished(() => child.kill("SIGKILL"));
  await once(child, "message");
  child.send({ device: { kind: "cpu" }, weights: RECOGNISER, address });
  const [outcome] = await once(child, "message");
  expect(outcome).not.toHaveProperty("error");
  expect(readdirSync(address)).toEqual(["recognise"]);
});
