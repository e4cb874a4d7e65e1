// Starts the browser process. Puppeteer's launcher cannot change the user, and loses a crash's output over a pipe.
import { Buffer } from "node:buffer";
import { type ChildProcess, spawn } from "node:child_process";
import { chownSync, existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import type { Readable, Writable } from "node:stream";
import { setImmediate } from "node:timers";
import type { ConnectionTransport } from "puppeteer-core";
import { cacheDir, homeDir } from "../../base/cache-dir.ts";
import { reasonOf } from "../../base/errors.ts";
import { truncate } from "../../base/text.ts";
import { shippedDir } from "../../packaging/shipped-dir.ts";
import type { FontSet } from "../settings.ts";
import { BrowserFolder, isOpenToAll, NOBODY } from "./browser-folder.ts";
import { browserFlags } from "./flags.ts";

/** A socket path may have 107 bytes, and Chromium appends up to 48 to TMPDIR. */
const MAX_TMPDIR_BYTES = 58;
const LAST_LINES = 6;
const EXIT_WAIT_MS = 2000;

/** How a browser is isolated from the machine. */
export interface Isolation {
  hasSandbox: boolean;
  /** Whether the browser runs as `nobody`, which requires that uieval runs as root. */
  isNobody: boolean;
}

const running = new Set<BrowserProcess>();

function endAll(): void {
  for (const browser of running) browser.endNow();
}

/** A browser process that opens no port, and is killed when this process exits. */
export class BrowserProcess {
  readonly transport: ConnectionTransport;
  /** Resolves with a description of how the process ended. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #folder: BrowserFolder;
  readonly #outputEnded: Promise<unknown>;
  #output = "";
  #isKilled = false;

  constructor(path: string, fonts: FontSet | undefined, { hasSandbox, isNobody }: Isolation) {
    const folder = this.#folder = BrowserFolder.create(isNobody);
    try {
      const program = isNobody ? sharedProgram(path, folder) : path;
      this.#child = spawn(program, browserFlags(join(folder.home, "profile"), fonts, hasSandbox), {
        cwd: folder.home,
        env: environment(folder, fonts, isNobody),
        detached: true,
        stdio: ["ignore", "pipe", "pipe", "pipe", "pipe"],
        ...isNobody && { uid: NOBODY, gid: NOBODY },
      });
    } catch (error) {
      folder.remove();
      throw error;
    }
    if (running.size === 0) process.on("exit", endAll);
    running.add(this);
    this.ended = new Promise((resolve) => {
      this.#child.on("error", (error) => resolve(reasonOf(error)));
      this.#child.on(
        "exit",
        (status, signal) => resolve(signal ? `killed by ${signal}` : `exited with status ${status}`),
      );
    });
    const [, stdout, stderr, commands, replies] = this.#child.stdio ?? [];
    for (const stream of [stdout, stderr]) {
      stream?.on("error", () => {}).on("data", (bytes) => this.#output = (this.#output + bytes).slice(-8000));
    }
    this.#outputEnded = new Promise((resolve) => stderr ? stderr.on("close", resolve) : resolve(undefined));
    this.transport = pipeTransport(commands as Writable | undefined, replies as Readable | undefined);
  }

  /** Describes how the process ended, with its last lines of output. Returns undefined if it is still running. */
  async describeExit(): Promise<string | undefined> {
    const exitReason = await waitBriefly(this.ended);
    if (exitReason === undefined) return undefined;
    this.#kill();
    await waitBriefly(this.#outputEnded);
    // Every headless browser logs D-Bus errors, and a stack trace would push out the message before it.
    const isNoise = (line: string) =>
      /^\s*$|dbus|^#\d+ 0x|^\s+(r\w+|di|dx|ip|trp): [\da-f]{16}|^\[end of stack/.test(line);
    const lines = this.#output.split("\n").filter((line) => !isNoise(line)).slice(-LAST_LINES);
    const output = lines.map((line) => `\n  ${truncate(line.trim(), 400)}`).join("");
    return output ? `${exitReason}, after writing:${output}` : exitReason;
  }

  /** Kills the process, waits for it to exit, and removes its folder. */
  async end(): Promise<void> {
    this.#kill();
    await waitBriefly(this.ended);
    this.endNow();
  }

  /** Like `end`, but without waiting, for use in an exit handler. */
  endNow(): void {
    if (!running.delete(this)) return;
    if (running.size === 0) process.off("exit", endAll);
    this.#kill();
    for (const stream of this.#child.stdio ?? []) stream?.destroy();
    this.#folder.remove();
  }

  /** Kills the process group, only once, since its id may later be reused. */
  #kill(): void {
    if (this.#isKilled || this.#child.pid === undefined) return;
    this.#isKilled = true;
    try {
      process.kill(-this.#child.pid, "SIGKILL");
    } catch { /* It has ended already. */ }
  }
}

async function waitBriefly<T>(work: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout>;
  const late = new Promise<undefined>((resolve) => timer = setTimeout(() => resolve(undefined), EXIT_WAIT_MS));
  return await Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Returns a path at which `nobody` can run the browser. A downloaded one is self-contained, so it can be mirrored. */
function sharedProgram(path: string, folder: BrowserFolder): string {
  if (isOpenToAll(path)) return path;
  const real = realpathSync(path);
  if (isOpenToAll(real)) return real;
  if (!existsSync(join(dirname(real), "icudtl.dat"))) throw new Error(`only root can read ${path}`);
  try {
    return join(folder.share(dirname(real), { mayCopy: false }), basename(real));
  } catch (cause) {
    throw new Error(`only root can read ${path}, and it can't be linked into the temporary folder`, { cause });
  }
}

function environment(folder: BrowserFolder, fonts: FontSet | undefined, isNobody: boolean): NodeJS.ProcessEnv {
  // The browser must not see the user's keys, and `nobody` cannot read the folders that root's XDG variables name.
  const isWithheld = (name: string) => /KEY|TOKEN|SECRET/i.test(name) || isNobody && /^(XDG_|DBUS_)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isWithheld(name)));
  env.TZ = "UTC";
  // The browser starts in its home folder, so "." is a shorter name for it.
  env.TMPDIR = Buffer.byteLength(folder.home) > MAX_TMPDIR_BYTES ? "." : folder.home;
  if (isNobody) Object.assign(env, { HOME: folder.home, USER: "nobody", LOGNAME: "nobody" });
  if (fonts !== "bundled") {
    if (isNobody) shareUserFonts(folder);
    return env;
  }
  const shipped = join(shippedDir("web"), "fonts");
  return {
    ...env,
    FONTCONFIG_FILE: join(isNobody ? folder.share(shipped, { mayCopy: true }) : shipped, "fonts.conf"),
    XDG_CACHE_HOME: isNobody ? folder.home : cacheDir(),
    LC_ALL: "C.UTF-8",
    LANGUAGE: "en_US",
  };
}

/** Links root's personal fonts into `nobody`'s home, so that `--fonts system` means the same fonts for both. */
function shareUserFonts(folder: BrowserFolder): void {
  const { FONTCONFIG_FILE, FONTCONFIG_PATH, XDG_DATA_HOME, XDG_CONFIG_HOME } = process.env;
  const unreadable = [FONTCONFIG_FILE, FONTCONFIG_PATH].find((path) => path && existsSync(path) && !isOpenToAll(path));
  if (unreadable) throw new Error(`only root can read ${unreadable}`);
  const overrides = {
    ".fonts": undefined,
    ".local/share/fonts": XDG_DATA_HOME && join(XDG_DATA_HOME, "fonts"),
    ".config/fontconfig": XDG_CONFIG_HOME && join(XDG_CONFIG_HOME, "fontconfig"),
  };
  for (const [place, override] of Object.entries(overrides)) {
    const source = override || join(homeDir(process.env), place);
    if (!existsSync(source)) continue;
    const link = join(folder.home, place);
    makeForNobody(dirname(link), folder.home);
    symlinkSync(folder.share(source, { mayCopy: true }), link);
  }
}

function makeForNobody(path: string, homeFolder: string): void {
  if (path === homeFolder) return;
  makeForNobody(dirname(path), homeFolder);
  mkdirSync(path, { recursive: true });
  chownSync(path, NOBODY, NOBODY);
}

/** Carries the DevTools protocol over two pipes. Each message ends with a zero byte. */
function pipeTransport(commands?: Writable, replies?: Readable): ConnectionTransport {
  const transport: ConnectionTransport = {
    send: (message) => void commands?.write(`${message}\0`),
    close: () => void commands?.destroy(),
  };
  let pending: Buffer[] = [];
  commands?.on("error", () => {});
  replies?.on("error", () => {}).on("close", () => setImmediate(() => transport.onclose?.()));
  replies?.on("data", (bytes: Buffer) => {
    for (let end; (end = bytes.indexOf(0)) >= 0; bytes = bytes.subarray(end + 1)) {
      const message = Buffer.concat([...pending, bytes.subarray(0, end)]).toString();
      pending = [];
      // Defer, so that code which awaits one message runs before the next is handled.
      setImmediate(() => transport.onmessage?.(message));
    }
    pending.push(bytes);
  });
  return transport;
}
