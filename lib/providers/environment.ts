export type Variables = Record<string, string | undefined>;

/** The two places that keys come from, kept apart because a `.env` lying in a folder is trusted less. */
export interface Environment {
  real: Variables;
  dotenv: Variables;
}

/** A variable that is set. */
export interface Setting {
  name: string;
  value: string;
  isFromDotenv: boolean;
}

/** The first of these variables that the real environment has, or else the first that `.env` has. */
export function findSetting(names: readonly string[], { real, dotenv }: Environment): Setting | undefined {
  for (const [variables, isFromDotenv] of [[real, false], [dotenv, true]] as const) {
    const name = names.find((name) => variables[name]?.trim());
    if (name) return { name, value: variables[name]!.trim(), isFromDotenv };
  }
  return undefined;
}

/** Says where a setting is, and not what it holds. */
export function sourceOf({ name, isFromDotenv }: Setting): string {
  return `${name} from ${isFromDotenv ? "./.env" : "the environment"}`;
}
