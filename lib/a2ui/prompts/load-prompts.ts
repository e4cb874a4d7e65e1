import { reasonOf, ValidationError } from "../../base/errors.ts";
import { inputName, readText } from "../../base/input.ts";
import { checkItem, readJsonLines } from "../../base/json-lines.ts";
import { closestName } from "../../base/suggest.ts";
import { refuseRepeatedNames } from "../read-replies.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Protocol } from "../versions/protocol.ts";
import data from "./builtin/data.json" with { type: "json" };
import displays from "./builtin/displays.json" with { type: "json" };
import forms from "./builtin/forms.json" with { type: "json" };
import protocol from "./builtin/protocol.json" with { type: "json" };
import { type Prompt, promptLine } from "./prompt.ts";

/** Returns a version's built-in prompts. A version's extra prompt replaces a shared prompt of the same name. */
export function builtinPrompts({ prompts: { extra, omitted } = { extra: [], omitted: [] } }: Protocol): Prompt[] {
  const all = promptLine.array().parse([...forms, ...displays, ...data, ...protocol, ...extra]);
  const byName = new Map(all.map((prompt) => [prompt.name, prompt]));
  return [...byName.values()].filter(({ name }) => !omitted.includes(name));
}

/** Reads the prompts in a user's file. With no path, returns the version's built-in prompts. */
export async function loadPrompts(path: string | undefined, protocol: Protocol): Promise<Prompt[]> {
  if (path === undefined) return builtinPrompts(protocol);
  const lines = /\.ya?ml$/i.test(path) ? await readYamlPrompts(path) : await readJsonLines(path, promptLine);
  if (lines.length === 0) throw new ValidationError(`${inputName(path)} holds no prompts`);
  refuseRepeatedNames(lines);
  return lines.map(({ value }) => value);
}

/** The start of a file encrypted by OpenSSL, in base64. Upstream stores its datasets that way. */
const ENCRYPTED_PREFIX = "U2FsdGVk";

/** Reads a YAML list of prompts, the format of upstream's datasets. Throws a ValidationError at the first bad prompt. */
async function readYamlPrompts(path: string): Promise<{ where: string; value: Prompt }[]> {
  const text = await readText(path);
  if (text.startsWith(ENCRYPTED_PREFIX)) {
    throw new ValidationError(`${path} is encrypted: unlock it with transcrypt first`);
  }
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

/** Selects prompts by exact name or else by prefix, keeping their original order. An empty list selects them all. */
export function selectPrompts(prompts: Prompt[], selectors: string[]): Prompt[] {
  if (selectors.length === 0) return prompts;
  const chosen = new Set(selectors.flatMap((text) => {
    const exact = prompts.filter(({ name }) => name === text);
    const matches = exact.length > 0 ? exact : prompts.filter(({ name }) => text !== "" && name.startsWith(text));
    if (matches.length > 0) return matches;
    const near = prompts.find(({ name }) => name.toLowerCase().includes(text.toLowerCase().slice(0, 5)));
    const hint = near && text ? `Did you mean ${near.name}? ` : "";
    throw new ValidationError(`--prompt ${text}: no prompt's name starts with that. ${hint}--list-prompts lists them`);
  }));
  return prompts.filter((prompt) => chosen.has(prompt));
}

/** Refuses a prompt that names something in no catalog, since no model could pass it or no reply could fail its check. */
export function refuseImpossible(prompts: Prompt[], catalogs: Catalog[]): void {
  const [components, functions] = (["components", "functions"] as const).map((group) =>
    catalogs.flatMap(({ schema }) => Object.keys(schema[group] ?? {}))
  );
  const { id, protocol } = catalogs[0];
  for (const { name, expect } of prompts) {
    const expected = Object.keys(expect.components ?? {});
    const isKnownFunction = (call: string) => functions.includes(call) || protocol.reservesKeys && call === "@index";
    const unknown = [
      ...expected.filter((component) => !components.includes(component)),
      ...(expect.functions ?? []).filter((call) => !isKnownFunction(call)),
    ];
    if (unknown.length > 0) {
      throw new ValidationError(
        `the prompt ${name} expects ${unknown.join(", ")}, which the catalog ${id} lacks. ` +
          "Choose prompts that fit it with --prompt or --prompts-file",
      );
    }
    for (const component of expect.forbidden_components ?? []) {
      const forbids = `the prompt ${name} forbids ${component}`;
      const suggestion = components.includes(component) ? undefined : closestName(component, components);
      if (suggestion) throw new ValidationError(`${forbids}, which no catalog has. Did you mean ${suggestion}?`);
      if (expected.includes(component)) throw new ValidationError(`${forbids}, and expects it too`);
    }
  }
}
