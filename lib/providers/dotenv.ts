import { stat } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readText } from "../base/input.ts";
import type { Environment, Variables } from "./environment.ts";

/** Pairs a process's variables with those of the `.env` file in `folder`, if it has one. */
export async function loadEnvironment(real: Variables, folder = "."): Promise<Environment> {
  const path = join(folder, ".env");
  // Python users often give this name to a virtual environment's folder.
  const isFile = await stat(path).then((found) => !found.isDirectory(), () => false);
  return { real, dotenv: isFile ? parseDotenv(await readText(path)) : {} };
}

/** Stands in for a `#` inside a value, which a shell keeps and `parseEnv` would take for a comment. */
const HASH = "\ue000";

/** Reads `NAME=value` lines, with `export`, quotes and comments. `$NAME` is not expanded, so no secret is pulled in. */
export function parseDotenv(text: string): Variables {
  const variables = Object.entries(parseEnv(text.replace(/(?<=[^\s=#])#/g, HASH)));
  // Node 20 joins a line without a `=` to the next name.
  return Object.fromEntries(variables.map(([name, value]) => [name.split(/\s/).at(-1), value?.replaceAll(HASH, "#")]));
}
