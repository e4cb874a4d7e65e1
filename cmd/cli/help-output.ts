import { writeSync } from "node:fs";
import type { OutputConfiguration } from "commander";

const STDOUT = 1;

/** Prints `--help` and `--version` without `process.stdout`, whose streams take a third of their time to load. */
export const HELP_OUTPUT: OutputConfiguration = {
  writeOut(text) {
    try {
      writeSync(STDOUT, text);
    } catch {
      // The reader has gone.
    }
  },
  getOutHelpWidth: () => 80,
  getOutHasColors: () => false,
};
