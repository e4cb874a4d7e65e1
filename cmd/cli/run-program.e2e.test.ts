import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "bun:test";
import { VERSION } from "../../lib/base/version.ts";
import { BINARY, parseLines, scratch, start, uieval } from "../../testing/cli.ts";
import { record, sample, storeIn, times } from "../../testing/runs.ts";
import { idOf } from "../../testing/widgets.ts";

/** Its export is far more than a pipe holds. */
const largeRun = () => record(scratch(), "r", times(3000, (i) => sample(idOf(i), 0.5)));
const shell = (cwd, pipeline) =>
  spawnSync("bash", ["-o", "pipefail", "-c", pipeline, BINARY], { cwd, encoding: "utf8" });

test("flags take either case and either way of giving a value, and values stay as typed", async () => {
  const cwd = record(scratch(), "--my_run", [sample("1", 0.5)]);
  for (
    const flags of [
      ["--run", "--my_run", "--fail_if", "geo_score<60"],
      ["--", "--run=--my_run", "--fail-if=geo_score<60"],
      ["--run=--my_run", "--fail_if=geo_score<60", "--log_level", "error"],
    ]
  ) {
    expect(await uieval(["stats", ...flags], { cwd })).toMatchObject({
      code: 3,
      stderr: "error: --my_run: gate 'geo_score<60' failed: geo_score is 50 in mode zero\n",
    });
  }
});

test.each([
  [["stat"], "Did you mean stats?"],
  [["stats", "--skip_evl"], "Did you mean --skip-eval?"],
  [["stats", "compare", "--sed", "1"], "Did you mean --seed?"],
  [["stats", "comprae", "a", "b"], "'comprae' is not export, compare, agree, figure or report"],
  [["stats", "compare", "--seed", "0x10"], "Expected a whole number from 0 to"],
  [["stats", "--decimals"], "--decimals <n>' argument missing"],
  [["stats", "--mode", "none"], "raw, black, white, zero"],
  [["stats", "--json", "export"], "stats export has no option --json"],
])("%j is exit 2, with the way out on stderr", async (args, message) => {
  expect(await uieval(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("help and the version go to stdout, with exit 0", async () => {
  expect(await uieval(["--version"])).toMatchObject({ code: 0, stdout: `${VERSION}\n` });
  expect(await uieval(["stats", "report", "--help"]))
    .toMatchObject({ code: 0, stdout: expect.stringContaining("Examples:"), stderr: "" });
});

test("an error is one line that can't steer a terminal, and has a stack only under --log-level debug", async () => {
  expect((await uieval(["stats", "\x1b[2J"])).stderr).toMatch(/^error: \\x1b\[2J is neither a folder .*\n$/);
  expect((await uieval(["stats", "none", "--log-level", "debug"])).stderr).toMatch(/\n +at /);
});

test("the store is that of --store, before or after the subcommand, else of UIEVAL_STORE", async () => {
  const [store, other] = ["r", "s"].map((run) => storeIn(record(scratch(), run, [sample("1", 1)])));
  const runIn = async (...args) => JSON.parse((await uieval(args, { env: { UIEVAL_STORE: other } })).stdout).run;
  expect(await runIn("stats", "export")).toBe("s");
  expect(await runIn("stats", "export", "--store", store)).toBe("r");
  expect(await runIn("stats", "--store", store, "export")).toBe("r");
});

test("a slow reader gets every line", async () => {
  const { child, done } = start(["stats", "export"], { cwd: largeRun() });
  child.stdout.on("data", () => {
    child.stdout.pause();
    sleep(40).then(() => child.stdout.resume());
  });
  const { code, stdout } = await done;
  expect([code, parseLines(stdout).length]).toEqual([0, 3000]);
});

test("| head -1 ends quietly, but hides no failed gate", () => {
  const cwd = largeRun();
  const { status, stdout, stderr } = shell(cwd, '"$0" stats export r | head -1');
  expect([status, JSON.parse(stdout).id, stderr]).toEqual([0, "0000", ""]);
  expect(shell(cwd, `"$0" stats export r --fail-if 'ssim < 0.9' | head -1`).status).toBe(3);
});

test("a full disk behind stdout is an error", () => {
  expect(shell(largeRun(), '"$0" stats export r > /dev/full'))
    .toMatchObject({ status: 1, stderr: "error: cannot write to stdout: the disk is full\n" });
});
