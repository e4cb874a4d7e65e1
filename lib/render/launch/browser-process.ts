// Starts the browser's process. Puppeteer's launcher can't change its user, and loses its last words when it uses a pipe.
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
import { clipped } from "../../base/text.ts";
import { shippedDir } from "../../packaging/shipped-dir.ts";
import type { FontSet } from "../settings.ts";
import { BrowserFolder, isOpenToAll, NOBODY } from "./browser-folder.ts";
import { browserFlags } from "./flags.ts";

/** Chromium adds up to 48 bytes to TMPDIR for the path of a socket, which may have 107. */
const MAX_TMPDIR_BYTES = 58;
const LAST_LINES = 6;
const EXIT_WAIT_MS = 2000;
/** Where a user's own fonts and their settings are, in the home folder. */
const USER_FONTS = [".fonts", ".local/share/fonts", ".config/fontconfig"];

/** How a browser is kept from the machine. */
export interface Isolation {
  hasSandbox: boolean;
  /** Whether it runs as `nobody`, which only root can arrange. */
  isNobody: boolean;
}

const running = new Set<BrowserProcess>();

function endAll(): void {
  for (const browser of running) browser.endNow();
}

/** It opens no port, and ends with this process. */
export class BrowserProcess {
  readonly transport: ConnectionTransport;
  /** Settles when it has ended, with how. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #folder: BrowserFolder;
  readonly #outputEnded: Promise<unknown>;
  #output = "";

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
        (status, signal) => resolve(signal ? `it got ${signal}` : `it exited with status ${status}`),
      );
    });
    const [, stdout, stderr, commands, replies] = this.#child.stdio ?? [];
    for (const stream of [stdout, stderr]) {
      stream?.on("error", () => {}).on("data", (bytes) => this.#output = (this.#output + bytes).slice(-8000));
    }
    this.#outputEnded = new Promise((resolve) => stderr ? stderr.on("close", resolve) : resolve(undefined));
    this.transport = pipeTransport(commands as Writable | undefined, replies as Readable | undefined);
  }

  /** Why a browser that has stopped answering did so: how it ended, and the last lines that it wrote. */
  async lastWords(): Promise<string | undefined> {
    const ending = await briefly(this.ended);
    if (ending === undefined) return undefined;
    this.#kill();
    await briefly(this.#outputEnded);
    // Every headless browser complains of D-Bus, and a stack trace would crowd out the message before it.
    const isNoise = (line: string) =>
      /^\s*$|dbus|^#\d+ 0x|^\s+(r\w+|di|dx|ip|trp): [\da-f]{16}|^\[end of stack/.test(line);
    const lines = this.#output.split("\n").filter((line) => !isNoise(line)).slice(-LAST_LINES);
    const said = lines.map((line) => `\n  ${clipped(line.trim(), 400)}`).join("");
    return said ? `${ending}, after writing:${said}` : ending;
  }

  /** Ends it at once, whatever it is doing, and removes its folder. */
  async end(): Promise<void> {
    this.#kill();
    await briefly(this.ended);
    this.endNow();
  }

  /** The same without waiting, for when this process exits. */
  endNow(): void {
    if (!running.delete(this)) return;
    if (running.size === 0) process.off("exit", endAll);
    this.#kill();
    for (const stream of this.#child.stdio ?? []) stream?.destroy();
    this.#folder.remove();
  }

  #isKilled = false;

  /** Only once, since the group's id may later be another's. */
  #kill(): void {
    if (this.#isKilled || this.#child.pid === undefined) return;
    this.#isKilled = true;
    try {
      process.kill(-this.#child.pid, "SIGKILL");
    } catch { /* It has ended already. */ }
  }
}

async function briefly<T>(work: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout>;
  const late = new Promise<undefined>((resolve) => timer = setTimeout(() => resolve(undefined), EXIT_WAIT_MS));
  return await Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** A downloaded browser is one folder, with Chromium's data beside the program, and can run from anywhere. */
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
  // The user's keys are none of the browser's business, and root's folders are closed to nobody.
  const isWithheld = (name: string) => /KEY|TOKEN|SECRET/i.test(name) || isNobody && /^(XDG_|DBUS_)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isWithheld(name)));
  env.TZ = "UTC";
  // The browser starts in its home, so a relative path names the same folder.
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

/** The machine's fonts include root's own, so `nobody` must see the same ones. */
function shareUserFonts(folder: BrowserFolder): void {
  const { FONTCONFIG_FILE, FONTCONFIG_PATH, XDG_DATA_HOME, XDG_CONFIG_HOME } = process.env;
  const closed = [FONTCONFIG_FILE, FONTCONFIG_PATH].find((path) => path && existsSync(path) && !isOpenToAll(path));
  if (closed) throw new Error(`only root can read ${closed}`);
  const moved = [
    undefined,
    XDG_DATA_HOME && join(XDG_DATA_HOME, "fonts"),
    XDG_CONFIG_HOME && join(XDG_CONFIG_HOME, "fontconfig"),
  ];
  for (const [i, place] of USER_FONTS.entries()) {
    const source = moved[i] || join(homeDir(process.env), place);
    if (!existsSync(source)) continue;
    const link = join(folder.home, place);
    makeForNobody(dirname(link), folder.home);
    symlinkSync(folder.share(source, { mayCopy: true }), link);
  }
}

function makeForNobody(path: string, home: string): void {
  if (path === home) return;
  makeForNobody(dirname(path), home);
  mkdirSync(path, { recursive: true });
  chownSync(path, NOBODY, NOBODY);
}

/** The DevTools protocol over two pipes, on which each message ends in a zero byte. */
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
      // Whoever awaits one message must run before the next is handled.
      setImmediate(() => transport.onmessage?.(message));
    }
    pending.push(bytes);
  });
  return transport;
}
