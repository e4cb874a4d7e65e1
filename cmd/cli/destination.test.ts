import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { openDestination } from "./destination.ts";

test("a link is written through, and stays a link", async () => {
  const [link, file] = ["link", "file"].map((name) => join(scratch(), name));
  writeFileSync(file, "old");
  symlinkSync(file, link);
  await (await openDestination("--out", link))("new");
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readFileSync(file, "utf8")).toBe("new");
});

test("a pipe is written into, and stays a pipe", async () => {
  const pipe = join(scratch(), "pipe");
  execFileSync("mkfifo", [pipe]);
  const send = await openDestination("--out", pipe);
  const [received] = await Promise.all([readFile(pipe, "utf8"), send("rows")]);
  expect(received).toBe("rows");
  expect(lstatSync(pipe).isFIFO()).toBe(true);
});

test("a folder is refused before the work, by its flag", async () => {
  await expect(openDestination("--summary", scratch())).rejects.toThrow("it is a folder. Choose another --summary");
});
