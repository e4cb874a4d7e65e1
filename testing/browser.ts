import process from "node:process";
import { requireBrowser } from "../lib/browser/find-browser.ts";
import { launchBrowser } from "../lib/browser/launch-browser.ts";

/** Starts the machine's Chromium, or fails the test with the command that installs one. The caller closes it. */
export function chromium() {
  return launchBrowser(requireBrowser(undefined, process.env.PATH));
}
