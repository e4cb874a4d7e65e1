import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";

const COMMANDS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const MAC_APPS = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

export const INSTALL_BROWSER = "Install one (such as `apt-get install chromium`), or name it with --browser PATH";

/** The path of Chromium or Chrome in the folders of `searchPath`, which is written as PATH is; null if there is none. */
export function findBrowser(searchPath = ""): string | null {
  return [...COMMANDS.flatMap((command) => candidates(command, searchPath)), ...MAC_APPS].find(isProgram) ?? null;
}

/** The path of the browser that the user named, by path or by command, else of the one that {@link findBrowser} finds. */
export function requireBrowser(named: string | undefined, searchPath = ""): string {
  if (named === undefined) {
    const found = findBrowser(searchPath);
    if (found) return found;
    throw new ValidationError(`rendering needs Chromium or Chrome, and neither is on PATH. ${INSTALL_BROWSER}`);
  }
  const found = [...(named.includes("/") ? [] : candidates(named, searchPath)), resolve(named)].find(isProgram);
  if (!found) throw new ValidationError(`--browser ${named}: no such program. Give the path of Chromium or Chrome`);
  return found;
}

function candidates(command: string, searchPath: string): string[] {
  return searchPath.split(delimiter).filter(Boolean).map((folder) => join(folder, command));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
