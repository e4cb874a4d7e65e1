import { onTestFinished } from "bun:test";
import { type FakeOptions, startFake } from "./fake-providers/server.ts";

/** A model of each API, as the flags that name it. */
export const MODEL_FLAGS = {
  responses: ["--model", "gpt-4o"],
  messages: ["--model", "claude-haiku-4-5"],
  gemini: ["--model", "gemini-2.5-flash-lite"],
  chat: ["--model", "local/vlm", "--provider", "openai-compatible"],
};

/**
 * The fake providers, for the length of the running test.
 *
 * ```ts
 * const fake = await fakeProviders({ reply: (call) => call.system ? "text" : { fault: "rate_limit", retryAfter: 0.1 } });
 * await uieval(args, { env: fake.env });
 * ```
 */
export async function fakeProviders(options: FakeOptions = {}) {
  const fake = await startFake(options);
  onTestFinished(fake.close);
  return fake;
}
