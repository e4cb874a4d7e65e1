import { z } from "zod";
import { userId } from "../../base/json-lines.ts";
import { closestName } from "../../base/suggest.ts";
import { quote, withoutNulls } from "../json.ts";
import { conversation } from "./conversation.ts";
import { isUpstreamCase, upstreamInstructions, upstreamKeys } from "./upstream-case.ts";

const names = z.array(z.string().min(1));
const pointer = z.string().startsWith("/");
const patterns = z.array(z.record(z.string(), z.unknown()));
const text = z.string().trim().min(1);

/** The checks on a reply that need no grader. `check-expectations.ts` describes each field. */
const EXPECTATIONS = {
  components: z.union([
    names.transform((list) => Object.fromEntries(list.map((name) => [name, 1]))),
    z.record(z.string(), z.number().int().min(1)),
  ], { error: "expected a list of names, or an object of minimum counts by name" }),
  forbidden_components: names,
  properties: patterns,
  functions: names,
  bindings: z.array(pointer),
  actions: names,
  text: names,
  data: z.record(pointer, z.unknown()),
  messages: patterns,
};

/** Maps keys that other datasets use to their equivalents here, for error messages. */
const EQUIVALENT_KEYS = new Map([
  ["id", "name"],
  ["assertions", "expect"],
  ["required_components", "expect.components"],
  ["required_bindings", "expect.bindings"],
  ["required_actions", "expect.actions"],
  ["catalogs", "--catalog"],
  ["protocol", "--protocol"],
]);

/** Returns a schema that refuses unknown keys and suggests the closest known key, which may be one inside `expect`. */
function strictWithSuggestions<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const listedKeys = keys.filter((key) => !(key in upstreamKeys.shape)).join(", ");
  const suggest = (key: string) => {
    const expectKey = closestName(key, Object.keys(EXPECTATIONS));
    const closest = EQUIVALENT_KEYS.get(key) ?? closestName(key, keys) ?? (expectKey && `expect.${expectKey}`);
    return `unknown key ${quote(key)}. ${closest ? `Did you mean ${closest}?` : `The keys are ${listedKeys}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) => issue.code === "unrecognized_keys" ? suggest(issue.keys[0]) : undefined,
  });
}

const expectations = z.preprocess(withoutNulls, strictWithSuggestions(EXPECTATIONS).partial());

/** A prompt in the form that a run record stores. Optional fields are absent when unused. */
export const pinnedPrompt = z.object({
  name: userId,
  /** The user's last turn. */
  prompt: text,
  /** The ids of surfaces that exist before the reply. */
  surfaces: z.array(userId).default([]),
  expect: expectations.default({}),
  /** The turns before `prompt`. */
  history: z.array(z.object({ role: z.enum(["user", "assistant"]), text: z.string() })).optional(),
  /** Text to append to the shared system prompt. */
  system_prompt: text.optional(),
  /** A description of a good reply, which only the grader sees. */
  target: text.optional(),
  /** The path of the catalog, for a case from upstream's evals. */
  catalog: text.optional(),
});

export type Prompt = z.infer<typeof pinnedPrompt>;
export type Expectations = Prompt["expect"];

const { history: _, ...fields } = pinnedPrompt.shape;

/** Parses a line of a prompts file, or a case from upstream's evals. If both are given, `prompt` follows `messages`. */
export const promptLine = z.preprocess(
  withoutNulls,
  strictWithSuggestions({
    ...fields,
    prompt: text.optional(),
    messages: conversation.optional(),
    description: z.string().optional(),
    ...upstreamKeys.shape,
  }),
).transform((line, context): Prompt => {
  const { name, surfaces, expect, catalog, messages = [] } = line;
  if (line.prompt && line.promptText) {
    context.addIssue({ code: "custom", path: ["promptText"], message: "another name for prompt: keep one of them" });
    return z.NEVER;
  }
  // Upstream reads promptText only where there are no messages, and grades by the description where there is no target.
  const prompt = line.prompt ?? (messages.length === 0 ? line.promptText : undefined);
  const target = line.target ?? (isUpstreamCase(line) ? line.description?.trim() : undefined);
  const turns: { role: "user" | "assistant"; text: string }[] = [];
  const system = [...line.system_prompt ? [line.system_prompt] : [], ...upstreamInstructions(line)];
  for (const { role, text } of [...messages, ...prompt ? [{ role: "user" as const, text: prompt }] : []]) {
    if (role === "system") system.push(text);
    else if (turns.at(-1)?.role === role) turns.at(-1)!.text += `\n\n${text}`;
    else turns.push({ role, text });
  }
  const last = turns.pop();
  if (last?.role !== "user") {
    const [path, message] = last ? ["messages", "the last must be the user's or a tool's"] : ["prompt", "missing"];
    context.addIssue({ code: "custom", path: [path], message });
    return z.NEVER;
  }
  return {
    name,
    prompt: last.text,
    surfaces,
    expect,
    ...turns.length > 0 && { history: turns },
    ...system.length > 0 && { system_prompt: system.join("\n\n") },
    ...target && { target },
    ...catalog && { catalog },
  };
});
