import { stat } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readText } from "../base/input.ts";

export type Variables = Record<string, string | undefined>;

/** The process's variables and those in `.env`. They are kept apart because `.env` is trusted less. */
export interface Environment {
  real: Variables;
  dotenv: Variables;
}

/** A variable that has a value. */
export interface Setting {
  name: string;
  value: string;
  isFromDotenv: boolean;
}

/** Pairs a process's variables with those in `folder`'s `.env` file, if there is one. */
export async function loadEnvironment(real: Variables, folder = "."): Promise<Environment> {
  const path = join(folder, ".env");
  // Python users often give this name to a virtual environment's folder.
  const isFile = await stat(path).then((stats) => !stats.isDirectory(), () => false);
  return { real, dotenv: isFile ? parseDotenv(await readText(path)) : {} };
}

/** Temporarily replaces a `#` inside a value. `parseEnv` would silently cut the key `sk#1` to `sk`, unlike a shell. */
const HASH = "\ue000";

/** Parses `NAME=value` lines, with `export`, quotes and comments. `$NAME` is not expanded, so no secret can leak. */
export function parseDotenv(text: string): Variables {
  const variables = Object.entries(parseEnv(text.replace(/(?<=[^\s=#])#/g, HASH)));
  // Node 20 joins a line without a `=` to the next name.
  return Object.fromEntries(variables.map(([name, value]) => [name.split(/\s/).at(-1), value?.replaceAll(HASH, "#")]));
}

/** Returns the first of the variables that is set in the real environment, or else the first that is set in `.env`. */
export function findSetting(names: readonly string[], { real, dotenv }: Environment): Setting | undefined {
  for (const [variables, isFromDotenv] of [[real, false], [dotenv, true]] as const) {
    const name = names.find((name) => variables[name]?.trim());
    if (name) return { name, value: variables[name]!.trim(), isFromDotenv };
  }
  return undefined;
}

/** Describes where a setting comes from, without revealing its value. */
export function describeSource({ name, isFromDotenv }: Setting): string {
  return `${name} from ${isFromDotenv ? "./.env" : "the environment"}`;
}
