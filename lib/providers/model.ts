import { ValidationError } from "../base/errors.ts";
import { type ProviderName, PROVIDERS } from "./provider-names.ts";

export interface Model {
  /** As the user wrote it. */
  name: string;
  provider: ProviderName;
  /** As the provider is told. */
  id: string;
}

const FAMILIES: [RegExp, ProviderName][] = [
  [/^(ft:)?(gpt-|chatgpt-|o\d+($|[-:]))/i, "openai"],
  [/^claude-/i, "anthropic"],
  [/^(models\/)?gemini-/i, "gemini"],
];

/** Reads `provider/id`, or a bare id. A compatible server gets the name whole, since its names have slashes of their own. */
export function resolveModel(name: string, provider?: ProviderName): Model {
  if (typeof name !== "string" || name.trim() === "") throw new ValidationError("no model was named: pass --model");
  if (provider !== undefined && !PROVIDERS.includes(provider)) {
    throw new ValidationError(`unknown provider ${provider}: expected one of ${PROVIDERS.join(", ")}`);
  }
  const prefix = PROVIDERS.find((candidate) => name.startsWith(`${candidate}/`));
  if (provider === "openai-compatible" && prefix !== provider) return { name, provider, id: name };
  if (prefix && provider && prefix !== provider) {
    throw new ValidationError(
      `the model ${name} belongs to ${prefix}, but --provider is ${provider}: drop one of them`,
    );
  }
  const id = prefix ? name.slice(prefix.length + 1) : name;
  const found = prefix ?? provider ?? FAMILIES.find(([family]) => family.test(id))?.[1];
  if (!found || id === "") {
    throw new ValidationError(
      `cannot tell which provider serves the model ${name}: write openai/NAME, anthropic/NAME or gemini/NAME, ` +
        "or for your own server pass --provider openai-compatible --api-base URL",
    );
  }
  return { name, provider: found, id: found === "gemini" ? id.replace(/^models\//, "") : id };
}
