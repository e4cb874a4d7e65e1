import { z } from "zod";
import { withoutNulls } from "../json.ts";

const content = z.union([
  z.string(),
  z.array(z.object({ text: z.string() })).transform((parts) => parts.map(({ text }) => text).join("\n")),
], { error: "expected text" });

/** A tool call in OpenAI's nested form, or in Inspect's flat form. */
const toolCall = z.object({
  id: z.string().optional(),
  function: z.union([z.string(), z.object({ name: z.string(), arguments: z.unknown().optional() })]),
  arguments: z.unknown().optional(),
}).transform(({ id, function: tool, arguments: args }) =>
  typeof tool === "string" ? { id, name: tool, args } : { id, name: tool.name, args: tool.arguments }
);

const message = z.preprocess(
  withoutNulls,
  z.strictObject({
    role: z.string().trim().toLowerCase().pipe(z.enum(["system", "user", "assistant", "tool"])),
    content: content.default(""),
    tool_calls: z.array(toolCall).default([]),
    tool_call_id: z.string().optional(),
    name: z.string().optional(),
    function: z.string().optional(),
  }).refine(({ role, content, tool_calls }) => role === "tool" || content.trim() !== "" || tool_calls.length > 0, {
    path: ["content"],
    error: "missing",
  }),
);

/**
 * Parses a chat's messages into plain-text turns. Tool calls and results are written out in words, because providers
 * accept native tool messages only with the tools' definitions, and some only from their own models.
 */
export const conversation = z.array(message).transform((messages) => {
  const tools = new Map(messages.flatMap(({ tool_calls }) => tool_calls.map(({ id, name }) => [id, name])));
  return messages.map(({ role, content, tool_calls, tool_call_id, name, function: called }) => {
    if (role === "tool") {
      const tool = tools.get(tool_call_id) ?? name ?? called;
      return { role: "user" as const, text: `The tool ${tool ? `${tool} ` : ""}returned:\n${content}` };
    }
    const calls = tool_calls.map(({ name, args = {} }) =>
      `I called the tool ${name} with ${typeof args === "string" ? args : JSON.stringify(args)}.`
    );
    return { role, text: [content.trim(), ...calls].filter(Boolean).join("\n\n") };
  });
});
