import { setTimeout } from "node:timers/promises";
import { CLOUD_ENDPOINTS, type LiveEndpoint } from "./clouds.ts";
import { Meter } from "./meter.ts";
import { DIALECTS, type FakeModels } from "./models.ts";
import type { Route } from "./route.ts";

export interface LiveOptions {
  latencyMs?: number;
  rpm?: number;
  tpm?: number;
}

const ENDPOINTS: LiveEndpoint[] = [
  { api: "responses", pattern: /^POST \/v1\/responses$/ },
  { api: "chat", pattern: /^POST \/v1\/chat\/completions$/ },
  { api: "messages", pattern: /^POST \/v1\/messages$/ },
  { api: "gemini", pattern: /^POST \/v1beta\/models\/(.+):generateContent$/ },
  ...CLOUD_ENDPOINTS,
];

/** Returns the live routes of the four APIs, at their makers and in the clouds. They share one rate limit. */
export function liveRoutes(models: FakeModels, { latencyMs = 0, rpm, tpm }: LiveOptions): Route[] {
  const meter = new Meter(rpm, tpm);
  return ENDPOINTS.map(({ api, pattern, isSignedIn, unwrap, check }) => ({
    api,
    step: "call",
    pattern,
    isSignedIn,
    async handle(request) {
      const { write, refuse } = DIALECTS[api];
      const body = JSON.parse(request.bytes.toString());
      const call = models.receive(api, unwrap?.(body, request) ?? body, false, request.captured);
      check?.(call);
      const { reply, charge } = await models.think(call);
      const { fault, retryAfter, error } = reply;
      if (error) return error;
      if (fault === "hang") return fault;
      if (fault === "garbage") return { headers: { "content-type": "text/html" }, body: "<h1>Sign in</h1>" };
      if (fault && fault !== "drop") return refuse(fault, `Scripted fault: ${fault}.`, retryAfter);
      const wait = meter.admit(call.at, charge.prompt + charge.completion);
      if (wait > 0) return refuse("rate_limit", "Rate limit reached.", wait);
      models.ledger.push(charge);
      if (latencyMs > 0) await setTimeout(latencyMs);
      return fault ?? { body: write(call.model, reply, charge) };
    },
  }));
}
