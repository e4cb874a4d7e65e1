import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { requireBrowser } from "../../lib/render/find-browser.ts";
import { BINARY, CACHE, parseLines, scratch, start, uieval } from "../../testing/cli.ts";
import { BLUE, rendered, widget } from "../../testing/render.ts";

const REAL = requireBrowser(undefined, process.env);
const RUNS_REAL = `exec ${REAL} "$@"`;
const RENDER = ["render", "-", "--out", "out", "--workers", 1];
const ROW = JSON.stringify({ id: "a", code: widget("Text") }) + "\n";
const isLinux = process.platform === "linux";
const isRoot = isLinux && process.getuid() === 0;

/** A folder that the browser can enter when it runs as another user. */
function openFolder() {
  const folder = scratch();
  chmodSync(folder, 0o755);
  return folder;
}

function script(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** A `render` that has drawn one page, and waits for more. */
async function rendering(flags, env) {
  const run = start([...RENDER, ...flags], { env });
  run.child.stdin.write(ROW);
  await Promise.race([
    once(run.child.stdout, "data"),
    run.done.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  return run;
}

async function doctor(flags, env) {
  const { stdout } = await uieval(["doctor", "--json", ...flags], { env });
  return JSON.parse(stdout).find(({ check }) => check === "browser");
}

test.skipIf(!isLinux)(
  "it starts in a long TMPDIR, and only a killed run leaves a folder, which the next removes",
  async () => {
    const env = { TMPDIR: join(openFolder(), "scratch-".repeat(14)) };
    mkdirSync(join(env.TMPDIR, "org.chromium.Chromium.theirs"), { recursive: true });
    const ours = () => readdirSync(env.TMPDIR).filter((name) => !name.endsWith("theirs"));
    const [live, killed] = await Promise.all([rendering([], env), rendering([], env)]);
    killed.child.kill("SIGKILL");
    await killed.done;
    expect(ours()).toHaveLength(2);
    expect((await rendered({ a: widget() }, [], { env })).a.centre).toEqual(BLUE);
    expect(ours()).toEqual([expect.stringContaining(`-${live.child.pid}-`)]);
    live.child.stdin.end();
    expect((await live.done).code).toBe(0);
    expect(readdirSync(env.TMPDIR)).toEqual(["org.chromium.Chromium.theirs"]);
  },
);

test("a browser's last output appears in the error and in doctor", async () => {
  const words = "error while loading shared libraries: libnss3.so";
  const flags = ["--browser", script(join(openFolder(), "chrome"), `echo "${words}" >&2; exit 127`)];
  const { code, stderr } = await uieval([...RENDER, ...flags], { input: ROW });
  expect([code, stderr]).toEqual([2, expect.stringContaining(`status 127, after writing:\n  ${words}`)]);
  expect(await doctor(flags)).toMatchObject({ status: "broken", detail: expect.stringContaining(words) });
});

test("a stub on PATH is skipped in favour of a browser that works", async () => {
  const bin = openFolder();
  script(join(bin, "chromium"), 'echo "requires the chromium snap to be installed" >&2; exit 1');
  const works = script(join(bin, "google-chrome"), `PATH=${process.env.PATH}; ${RUNS_REAL}`);
  expect(await doctor([], { PATH: bin })).toMatchObject({ status: "ok", detail: expect.stringContaining(works) });
});

test.skipIf(!isLinux)("a browser that does not load the bundled fonts is refused", async () => {
  const flags = ["--browser", script(join(openFolder(), "chrome"), `unset FONTCONFIG_FILE; ${RUNS_REAL}`)];
  const { code, stderr } = await uieval([...RENDER, ...flags], { input: ROW });
  expect([code, stderr]).toEqual([2, expect.stringContaining("does not load the bundled fonts")]);
  expect((await rendered({ a: widget() }, [...flags, "--fonts", "system"])).a.centre).toEqual(BLUE);
});

test.each([
  ["has no sandbox", `case "$*" in *--no-sandbox*) ${RUNS_REAL};; esac; echo "No usable sandbox!" >&2; exit 1`],
  ["is started without its sandbox", `exec ${REAL} --no-sandbox "$@"`],
])("the user is told once of a browser that %s", async (_, body) => {
  const flags = ["--browser", script(join(openFolder(), "chrome"), body)];
  const { code, stderr } = await uieval([...RENDER, "--workers", 2, ...flags], { input: ROW.repeat(4) });
  expect([code, stderr.match(/without its sandbox/g)?.length]).toEqual([0, 1]);
  expect((await doctor(flags)).detail).toContain("\nwarning: the browser runs without its sandbox");
});

test.skipIf(!isRoot)(
  "as root it runs as nobody, though only root can enter the cache, TMPDIR and its folder",
  async () => {
    const closed = scratch();
    const browser = script(join(closed, "download/chrome"), RUNS_REAL);
    writeFileSync(join(closed, "download/icudtl.dat"), "");
    const run = await rendering(["--browser", browser], { TMPDIR: closed, UIEVAL_CACHE: join(closed, "cache") });
    const pid = execFileSync("pgrep", ["-P", `${run.child.pid}`], { encoding: "utf8" }).trim();
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    run.child.stdin.end();
    expect(status).toMatch(/^Uid:(\s+65534){4}\nGid:(\s+65534){4}\n[^]*^Groups:\s*$/m);
    expect(await run.done).toMatchObject({ code: 0, stderr: expect.not.stringContaining("as root") });
    expect(statSync(closed).mode & 0o777).toBe(0o700);
  },
);

const hasNamespaces = isLinux && spawnSync("unshare", ["-Ur", "true"]).status === 0;

test.skipIf(!hasNamespaces)("where root can't become another user, uieval warns and still renders", () => {
  const cwd = scratch();
  const env = { PATH: process.env.PATH, HOME: cwd, UIEVAL_CACHE: CACHE };
  const run = spawnSync("unshare", ["-Ur", BINARY, ...RENDER.map(String)], { cwd, env, input: ROW, encoding: "utf8" });
  expect(run.stderr).toContain("runs as root and without its sandbox: this process may not change to another user");
  expect(parseLines(run.stdout)).toMatchObject([{ width: 200, height: 120 }]);
});
