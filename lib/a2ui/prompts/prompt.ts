import { z } from "zod";
import { userId } from "../../base/json-lines.ts";
import { closestName } from "../../base/suggest.ts";
import { quote, withoutNulls } from "../json.ts";
import { conversation } from "./conversation.ts";
import { instructionsOf, isUpstreamCase, upstreamKeys } from "./upstream-case.ts";

const names = z.array(z.string().min(1));
const pointer = z.string().startsWith("/");
const patterns = z.array(z.record(z.string(), z.unknown()));
const text = z.string().trim().min(1);

/** What can be checked of a reply without a model. `check-expectations.ts` says what each field asks. */
const EXPECTATIONS = {
  components: z.union([
    names.transform((list) => Object.fromEntries(list.map((name) => [name, 1]))),
    z.record(z.string(), z.number().int().min(1)),
  ], { error: "expected a list of names, or an object of least counts by name" }),
  forbidden_components: names,
  properties: patterns,
  functions: names,
  bindings: z.array(pointer),
  actions: names,
  text: names,
  data: z.record(pointer, z.unknown()),
  messages: patterns,
};

/** What other datasets call things, and where they go here. */
const UPSTREAM_KEYS = new Map([
  ["id", "name"],
  ["assertions", "expect"],
  ["required_components", "expect.components"],
  ["required_bindings", "expect.bindings"],
  ["required_actions", "expect.actions"],
  ["catalogs", "--catalog"],
  ["protocol", "--protocol"],
]);

/** An object that has no other keys than these. A stray one is told the nearest, which may be one of `expect`'s. */
function only<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const ourKeys = keys.filter((key) => !(key in upstreamKeys.shape));
  const suggest = (key: string) => {
    const [own, expected] = [keys, Object.keys(EXPECTATIONS)].map((known) => closestName(key, known));
    const meant = UPSTREAM_KEYS.get(key) ?? own ?? (expected && `expect.${expected}`);
    return `unknown key ${quote(key)}. ${meant ? `Did you mean ${meant}?` : `The keys are ${ourKeys.join(", ")}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) => issue.code === "unrecognized_keys" ? suggest(issue.keys[0]) : undefined,
  });
}

const expectations = z.preprocess(withoutNulls, only(EXPECTATIONS).partial());

/** A prompt, as a run's record pins it. A field that a prompt does not use is absent. */
export const pinnedPrompt = z.object({
  name: userId,
  /** The user's last turn. */
  prompt: text,
  /** The ids of surfaces that exist before the reply. */
  surfaces: z.array(userId).default([]),
  expect: expectations.default({}),
  /** The turns before it. */
  history: z.array(z.object({ role: z.enum(["user", "assistant"]), text: z.string() })).optional(),
  /** Follows the protocol's own. */
  system_prompt: text.optional(),
  /** What a good reply does. Only the grader is told. */
  target: text.optional(),
  /** The path by which a case of upstream's evals names its catalog. */
  catalog: text.optional(),
});

export type Prompt = z.infer<typeof pinnedPrompt>;
export type Expectations = Prompt["expect"];

const { history: _, ...fields } = pinnedPrompt.shape;

/**
 * A line of a prompts file, or a case of upstream's evals. `messages` are a chat's, and a `prompt` beside them is its
 * last turn.
 */
export const promptLine = z.preprocess(
  withoutNulls,
  only({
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
  const system = [...line.system_prompt ? [line.system_prompt] : [], ...instructionsOf(line)];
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
