import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { cacheDir, homeDir } from "../base/cache-dir.ts";
import { ValidationError } from "../base/errors.ts";
import { fromProc } from "../base/processes.ts";

const COMMANDS = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "chrome",
  "chrome-headless-shell",
  "chromium-headless-shell",
];
const MAC_APPS = ["Chromium", "Google Chrome", "Google Chrome for Testing"];
const DOWNLOADED = /^(chrome|chrome-headless-shell|headless_shell|Chromium|Google Chrome for Testing)$/;
/** Puppeteer's `chrome/VERSION/PLATFORM/NAME.app/Contents/MacOS/NAME` is the deepest. */
const DOWNLOAD_DEPTH = 7;

/** The commands that get a browser, with root and without. `osRelease` is the text of `/etc/os-release`. */
export function installAdvice(
  env: NodeJS.ProcessEnv,
  osRelease: string = fromProc(() => readFileSync("/etc/os-release", "utf8")),
): string {
  const folder = join(cacheDir(env), "browser").replaceAll("'", "'\\''");
  // Later versions of this installer need Node 22.
  const download = `\`npx @puppeteer/browsers@2 install chrome-headless-shell@stable --path '${folder}'\``;
  return `Get one with \`${installCommand(osRelease)}\` or, without root, ${download}. Or name one with --browser PATH`;
}

function installCommand(osRelease: string): string {
  if (process.platform === "darwin") return "brew install --cask google-chrome";
  if (/^ID(_LIKE)?=.*\b(fedora|rhel)\b/m.test(osRelease)) return "sudo dnf install chromium";
  if (!/^ID="?ubuntu\b/m.test(osRelease)) return "sudo apt-get install chromium";
  // Ubuntu's own package is a snap, which does not run in a container and can't read the bundled fonts.
  const file = "google-chrome-stable_current_amd64.deb";
  return `curl -O https://dl.google.com/linux/direct/${file} && sudo apt-get install ./${file}`;
}

/** Every Chromium and Chrome, in the order in which to try them: on PATH, in macOS's folders, and then downloaded. */
export function findBrowsers(env: NodeJS.ProcessEnv): string[] {
  const home = homeDir(env);
  const apps = ["/Applications", join(home, "Applications")].flatMap((folder) =>
    MAC_APPS.map((app) => join(folder, `${app}.app/Contents/MacOS/${app}`))
  );
  const downloads = [
    join(cacheDir(env), "browser"),
    env.PUPPETEER_CACHE_DIR,
    // To Playwright, 0 means its own package's folder.
    env.PLAYWRIGHT_BROWSERS_PATH === "0" ? undefined : env.PLAYWRIGHT_BROWSERS_PATH,
    join(home, ".cache/puppeteer"),
    join(env.XDG_CACHE_HOME || join(home, ".cache"), "ms-playwright"),
    join(home, "Library/Caches/ms-playwright"),
  ].flatMap((folder) => folder ? downloadsIn(resolve(folder), DOWNLOAD_DEPTH) : []);
  const programs = [...COMMANDS.flatMap((command) => candidates(command, env)), ...apps, ...downloads].filter(
    isProgram,
  );
  const real = programs.map((path) => realpathSync(path));
  return programs.filter((_, i) => real.indexOf(real[i]) === i);
}

/** The browser that the user named, by path or by command, or else all that {@link findBrowsers} finds. Never none. */
export function requireBrowsers(given: string | undefined, env: NodeJS.ProcessEnv): string[] {
  const named = given ?? (env.UIEVAL_BROWSER || undefined);
  if (named === undefined) {
    const found = findBrowsers(env);
    if (found.length > 0) return found;
    throw new ValidationError(`rendering needs Chromium or Chrome, and neither is on PATH. ${installAdvice(env)}`);
  }
  const found = [...(named.includes("/") ? [] : candidates(named, env)), resolve(named)].find(isProgram);
  if (found) return [found];
  const source = given === undefined ? "UIEVAL_BROWSER" : "--browser";
  throw new ValidationError(`${source} ${named}: no such program. Give the path of Chromium or Chrome`);
}

/** The first of {@link requireBrowsers}, which has not been tried. */
export function requireBrowser(given: string | undefined, env: NodeJS.ProcessEnv): string {
  return requireBrowsers(given, env)[0];
}

function candidates(command: string, { PATH = "" }: NodeJS.ProcessEnv): string[] {
  return PATH.split(delimiter).filter(Boolean).map((folder) => resolve(folder, command));
}

/** The newest first. */
function downloadsIn(folder: string, depth: number): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => b.name.localeCompare(a.name, "en", { numeric: true }))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        const isWorthEntering = depth > 1 && !/^(firefox|webkit|Frameworks|Resources|locales)/.test(entry.name);
        if (entry.isDirectory()) return isWorthEntering ? downloadsIn(path, depth - 1) : [];
        return DOWNLOADED.test(entry.name) ? [path] : [];
      });
  } catch {
    return [];
  }
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
