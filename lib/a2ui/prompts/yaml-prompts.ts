import { reasonOf, ValidationError } from "../../base/errors.ts";
import { readText } from "../../base/input.ts";
import { checkItem } from "../../base/json-lines.ts";
import { type Prompt, promptLine } from "./prompt.ts";

/** How OpenSSL's encrypted files begin, in base64. Upstream keeps its datasets so. */
const ENCRYPTED = "U2FsdGVk";

/** Reads a YAML list of prompts, as upstream's datasets are. Throws a ValidationError at the first bad one. */
export async function readYamlPrompts(path: string): Promise<{ where: string; value: Prompt }[]> {
  const text = await readText(path);
  if (text.startsWith(ENCRYPTED)) throw new ValidationError(`${path} is encrypted: unlock it with transcrypt first`);
  const { parse } = await import("yaml");
  let list: unknown;
  try {
    list = parse(text, { merge: true, logLevel: "error" }) ?? [];
  } catch (cause) {
    throw new ValidationError(`${path} is not valid YAML: ${reasonOf(cause).split(/:?\n/)[0]}`, { cause });
  }
  if (!Array.isArray(list)) throw new ValidationError(`${path} must hold a list of prompts, each beginning with "- "`);
  return list.map((raw, i) => {
    const item = checkItem(`${path}, item ${i + 1}`, raw, promptLine);
    if (item.error !== undefined) throw new ValidationError(`${item.where}: ${item.error}`);
    return item;
  });
}
