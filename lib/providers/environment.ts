import { stat } from "node:fs/promises";
import { join } from "node:path";
import { readText } from "../base/input.ts";

export type Variables = Record<string, string | undefined>;

/** The two places that keys come from, kept apart because a `.env` lying in a folder is trusted less. */
export interface Environment {
  real: Variables;
  dotenv: Variables;
}

/** Pairs a process's variables with those of the `.env` file in `folder`, if it has one. */
export async function loadEnvironment(real: Variables, folder = "."): Promise<Environment> {
  const path = join(folder, ".env");
  // Python users often give this name to a virtual environment's folder.
  const isFile = await stat(path).then((found) => !found.isDirectory(), () => false);
  return { real, dotenv: isFile ? parseDotenv(await readText(path)) : {} };
}

const ASSIGNMENT = /^[^\S\n]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*))/gm;

/** Reads `NAME=value` lines, with `export`, quotes and comments. `$NAME` is not expanded, so no secret is pulled in. */
export function parseDotenv(text: string): Variables {
  return Object.fromEntries(
    [...text.matchAll(ASSIGNMENT)].map(([, name, double, single, bare]) => [
      name,
      double ?? single ?? bare.replace(/(^|\s)#.*/, "").trim(),
    ]),
  );
}
