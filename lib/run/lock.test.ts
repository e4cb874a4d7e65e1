import { readdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { HOST } from "../base/processes.ts";
import { lockManifest } from "../calls/batch/manifest.ts";
import { BusyError } from "./lock.ts";

test("takers hold the lock one at a time, and leave nothing behind", async () => {
  const dir = scratch();
  const holders = [];
  await Promise.all([1, 2, 3].map(async () => {
    const lock = await lockManifest(join(dir, "m.json"), { waitMs: 60_000 });
    holders.push(readdirSync(dir).length);
    await Bun.sleep(20);
    lock.release();
  }));
  expect([holders, readdirSync(dir)]).toEqual([[1, 1, 1], []]);
});

test("another machine's claim holds until it lapses, and its owner then learns that it has lost", async () => {
  const dir = scratch();
  const path = join(dir, "m.json");
  const first = await lockManifest(path, { waitMs: 0 });
  const [name] = readdirSync(dir);
  const foreign = join(dir, name.replace(HOST, "faraway0"));
  renameSync(join(dir, name), foreign);
  await expect(lockManifest(path, { waitMs: 0, signal: AbortSignal.timeout(100) })).rejects.toThrow("aborted");
  utimesSync(foreign, 0, 0);
  const second = await lockManifest(path, { waitMs: 0 });
  expect(first.check).toThrow(BusyError);
  expect(second.check).not.toThrow();
  for (const lock of [first, second]) lock.release();
});
