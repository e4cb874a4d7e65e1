import { ValidationError } from "../../base/errors.ts";
import { inputName } from "../../base/input.ts";
import { readJsonLines } from "../../base/json-lines.ts";
import { closestName } from "../../base/suggest.ts";
import { refuseRepeatedNames } from "../read-replies.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Protocol } from "../versions/protocol.ts";
import data from "./builtin/data.json" with { type: "json" };
import displays from "./builtin/displays.json" with { type: "json" };
import forms from "./builtin/forms.json" with { type: "json" };
import protocol from "./builtin/protocol.json" with { type: "json" };
import { type Prompt, promptLine } from "./prompt.ts";
import { readYamlPrompts } from "./yaml-prompts.ts";

export function builtinPrompts({ prompts: { own, without } = { own: [], without: [] } }: Protocol): Prompt[] {
  const all = promptLine.array().parse([...forms, ...displays, ...data, ...protocol, ...own]);
  return [...new Map(all.map((prompt) => [prompt.name, prompt])).values()].filter(({ name }) =>
    !without.includes(name)
  );
}

/** The prompts in a user's file or, with no path, the version's built-in ones. */
export async function loadPrompts(path: string | undefined, protocol: Protocol): Promise<Prompt[]> {
  if (path === undefined) return builtinPrompts(protocol);
  const lines = /\.ya?ml$/i.test(path) ? await readYamlPrompts(path) : await readJsonLines(path, promptLine);
  if (lines.length === 0) throw new ValidationError(`${inputName(path)} holds no prompts`);
  refuseRepeatedNames(lines);
  return lines.map(({ value }) => value);
}

/** The prompts that `wanted` names, in their own order: each by its exact name, else by a prefix. None means all. */
export function selectPrompts(prompts: Prompt[], wanted: string[]): Prompt[] {
  if (wanted.length === 0) return prompts;
  const chosen = new Set(wanted.flatMap((text) => {
    const exact = prompts.filter(({ name }) => name === text);
    const matches = exact.length > 0 ? exact : prompts.filter(({ name }) => text !== "" && name.startsWith(text));
    if (matches.length > 0) return matches;
    const near = prompts.find(({ name }) => name.toLowerCase().includes(text.toLowerCase().slice(0, 5)));
    const hint = near && text ? `Did you mean ${near.name}? ` : "";
    throw new ValidationError(`--prompt ${text}: no prompt's name starts with that. ${hint}--list-prompts lists them`);
  }));
  return prompts.filter((prompt) => chosen.has(prompt));
}

/** Refuses a prompt that no model could pass, or a check that none could fail, because no catalog has what it names. */
export function refuseImpossible(prompts: Prompt[], catalogs: Catalog[]): void {
  const [components, functions] = (["components", "functions"] as const).map((group) =>
    catalogs.flatMap(({ schema }) => Object.keys(schema[group] ?? {}))
  );
  const { id, protocol } = catalogs[0];
  for (const { name, expect } of prompts) {
    const [expected, forbidden] = [Object.keys(expect.components ?? {}), expect.forbidden_components ?? []];
    const lacking = [
      ...expected.filter((component) => !components.includes(component)),
      ...(expect.functions ?? []).filter((call) =>
        !functions.includes(call) && !(protocol.reservesKeys && call === "@index")
      ),
    ];
    if (lacking.length > 0) {
      throw new ValidationError(
        `the prompt ${name} expects ${lacking.join(", ")}, which the catalog ${id} lacks. ` +
          "Choose prompts that fit it with --prompt or --prompts-file",
      );
    }
    for (const component of forbidden) {
      const meant = components.includes(component) ? undefined : closestName(component, components);
      const why = meant
        ? `which no catalog has. Did you mean ${meant}?`
        : expected.includes(component) && "and expects it too";
      if (why) throw new ValidationError(`the prompt ${name} forbids ${component}, ${why}`);
    }
  }
}
