import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { cacheDir, homeDir } from "../base/cache-dir.ts";
import { ValidationError } from "../base/errors.ts";

const COMMANDS = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "chrome",
  "chrome-headless-shell",
];
const MAC_APPS = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

/** The one command that gets a browser, with root and without. */
export function installAdvice(env: NodeJS.ProcessEnv): string {
  const asRoot = process.platform === "darwin" ? "brew install --cask google-chrome" : "sudo apt-get install chromium";
  const folder = join(cacheDir(env), "browser").replaceAll("'", "'\\''");
  return `Get one with \`${asRoot}\` or, without root, ` +
    `\`npx @puppeteer/browsers install chrome-headless-shell@stable --path '${folder}'\`. Or name one with --browser PATH`;
}

/** The path of Chromium or Chrome: on PATH, or else downloaded to our cache, Puppeteer's or Playwright's. */
export function findBrowser(env: NodeJS.ProcessEnv): string | null {
  const onPath = [...COMMANDS.flatMap((command) => candidates(command, env)), ...MAC_APPS].find(isProgram);
  if (onPath) return onPath;
  const theirs = join(homeDir(env), ".cache");
  const folders = [join(cacheDir(env), "browser"), join(theirs, "puppeteer"), join(theirs, "ms-playwright")];
  return folders.flatMap((folder) => downloadsIn(folder, 4)).find(isProgram) ?? null;
}

/** The path of the browser that the user named, by path or by command, else of the one that {@link findBrowser} finds. */
export function requireBrowser(given: string | undefined, env: NodeJS.ProcessEnv): string {
  const named = given ?? (env.UIEVAL_BROWSER || undefined);
  if (named === undefined) {
    const found = findBrowser(env);
    if (found) return found;
    throw new ValidationError(`rendering needs Chromium or Chrome, and neither is on PATH. ${installAdvice(env)}`);
  }
  const found = [...(named.includes("/") ? [] : candidates(named, env)), resolve(named)].find(isProgram);
  if (found) return found;
  const source = given === undefined ? "UIEVAL_BROWSER" : "--browser";
  throw new ValidationError(`${source} ${named}: no such program. Give the path of Chromium or Chrome`);
}

function candidates(command: string, { PATH = "" }: NodeJS.ProcessEnv): string[] {
  return PATH.split(delimiter).filter(Boolean).map((folder) => join(folder, command));
}

/** The newest first. */
function downloadsIn(folder: string, depth: number): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => b.name.localeCompare(a.name, "en", { numeric: true }))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return depth > 1 ? downloadsIn(path, depth - 1) : [];
        return /^(chrome|chrome-headless-shell|headless_shell)$/.test(entry.name) ? [path] : [];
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
