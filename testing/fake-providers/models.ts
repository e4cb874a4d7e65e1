import { messages } from "./anthropic.ts";
import { gemini } from "./gemini.ts";
import { chat, responses } from "./openai.ts";
import type { Api, Call, Dialect, Reply, Script, Tokens } from "./script.ts";

export const DIALECTS: Record<Api, Dialect> = { responses, chat, messages, gemini };
export const DEFAULT_REPLY = '{"answer":"yes","confidence":0.9,"rationale":"Looks right."}';

/** One billed request. */
export interface Charge extends Tokens {
  model: string;
  batch: boolean;
  /** The request's text parts, joined. */
  text: string;
}

/** Runs the test's scripted replies, and records what a provider would bill for them. */
export class FakeModels {
  /** Every well-formed request, in order of arrival. */
  readonly calls: Call[] = [];
  /** What a provider would have billed. */
  readonly ledger: Charge[] = [];
  readonly #script: Script;
  readonly #keepCalls: boolean;
  readonly #started = performance.now();

  constructor(script: Script, keepCalls: boolean) {
    this.#script = script;
    this.#keepCalls = keepCalls;
  }

  /** Throws if the provider would refuse the request as malformed. */
  receive(api: Api, body: unknown, batch: boolean, model?: string): Call {
    const call = { ...DIALECTS[api].read(body, model), api, batch, body, at: performance.now() - this.#started };
    if (this.#keepCalls) this.calls.push(call);
    return call;
  }

  /** Returns the scripted reply and its usage: one token for every four characters, and 250 for each image. */
  async think(call: Call): Promise<{ reply: Reply; charge: Charge }> {
    const scripted = await this.#script(call) ?? DEFAULT_REPLY;
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    const text = call.texts.join("\n");
    const charge = {
      model: call.model,
      batch: call.batch,
      text,
      prompt: Math.ceil([text, call.system ?? "", ...call.history.map(({ text }) => text)].join("").length / 4) +
        250 * call.images.length,
      completion: Math.min(call.maxTokens, Math.ceil((reply.text?.length ?? 0) / 4)),
      thought: 0,
      cached: 0,
      ...reply.tokens,
    };
    return { reply, charge };
  }
}
