import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { cacheDir, homeDir } from "../base/cache-dir.ts";
import { ValidationError } from "../base/errors.ts";
import { emptyOnError } from "../base/processes.ts";

const COMMANDS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const HEADLESS_COMMANDS = ["chrome-headless-shell", "chromium-headless-shell"];
const MAC_APPS = ["Chromium", "Google Chrome", "Google Chrome for Testing"];
const DOWNLOADED = /^(chrome|chrome-headless-shell|headless_shell|Chromium|Google Chrome for Testing)$/;
/** How deep to search download folders: Puppeteer uses `chrome/VERSION/PLATFORM/NAME.app/Contents/MacOS/NAME`. */
const DOWNLOAD_DEPTH = 7;

/** Returns advice on installing a browser, with and without root. `osRelease` is the text of `/etc/os-release`. */
export function installAdvice(
  env: NodeJS.ProcessEnv,
  osRelease: string = emptyOnError(() => readFileSync("/etc/os-release", "utf8")),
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
  // Ubuntu's package is a snap, which does not run in a container and cannot read the bundled fonts.
  const file = "google-chrome-stable_current_amd64.deb";
  return `curl -O https://dl.google.com/linux/direct/${file} && sudo apt-get install ./${file}`;
}

/** Lists every Chromium and Chrome in order of preference: on PATH, in macOS's folders, then in download caches. */
export function findBrowsers(env: NodeJS.ProcessEnv): string[] {
  const userHome = homeDir(env);
  const apps = ["/Applications", join(userHome, "Applications")].flatMap((folder) =>
    MAC_APPS.map((app) => join(folder, `${app}.app/Contents/MacOS/${app}`))
  );
  const downloads = [
    join(cacheDir(env), "browser"),
    env.PUPPETEER_CACHE_DIR,
    // For Playwright, "0" is not a path: it means the folder of Playwright's package.
    env.PLAYWRIGHT_BROWSERS_PATH === "0" ? undefined : env.PLAYWRIGHT_BROWSERS_PATH,
    join(userHome, ".cache/puppeteer"),
    join(env.XDG_CACHE_HOME || join(userHome, ".cache"), "ms-playwright"),
    join(userHome, "Library/Caches/ms-playwright"),
  ].flatMap((folder) => folder ? downloadsIn(resolve(folder), DOWNLOAD_DEPTH) : []);
  const onPath = [...COMMANDS, ...HEADLESS_COMMANDS].flatMap((command) => candidates(command, env));
  const programs = [...onPath, ...apps, ...downloads].filter(isProgram);
  const real = programs.map((path) => realpathSync(path));
  return programs.filter((_, i) => real.indexOf(real[i]) === i);
}

/** Returns the browser that the user named, or else all installed ones. Throws a ValidationError if there is none. */
export function requireBrowsers(flag: string | undefined, env: NodeJS.ProcessEnv): string[] {
  const requested = flag ?? (env.UIEVAL_BROWSER || undefined);
  if (requested === undefined) {
    const installed = findBrowsers(env);
    if (installed.length > 0) return installed;
    throw new ValidationError(`rendering needs Chromium or Chrome, and neither is on PATH. ${installAdvice(env)}`);
  }
  const program = [...(requested.includes("/") ? [] : candidates(requested, env)), resolve(requested)].find(isProgram);
  if (program) return [program];
  const source = flag === undefined ? "UIEVAL_BROWSER" : "--browser";
  throw new ValidationError(`${source} ${requested}: no such program. Give the path of Chromium or Chrome`);
}

/** Returns the first of {@link requireBrowsers}, without checking that it starts. */
export function requireBrowser(flag: string | undefined, env: NodeJS.ProcessEnv): string {
  return requireBrowsers(flag, env)[0];
}

function candidates(command: string, { PATH = "" }: NodeJS.ProcessEnv): string[] {
  return PATH.split(delimiter).filter(Boolean).map((folder) => resolve(folder, command));
}

/** Lists the browsers under a folder, newest first. */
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
