import { type Maker, MB, patches, shrink, WEB_TYPES } from "../provider.ts";

export const ANTHROPIC: Maker = {
  keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  urls: ["ANTHROPIC_BASE_URL"],
  defaultUrl: "https://api.anthropic.com",
  versionPath: /\/v1(beta)?$/,
  family: /^claude-/i,
  priceCatalogue: "anthropic",
  models: {
    // The SDK's API version rejects a temperature for every Claude model.
    policies: [
      [/^claude-([a-z]+-)?[34]($|[.-])/, { temperature: "never", thinks: false }],
      [/^claude-[a-z]+-5($|[.-])/, { temperature: "never", thinks: true }],
    ],
    imageTokens: (size) => patches(shrink(size, 2576), 28),
  },
  successors: [[/haiku/, "claude-haiku-5-5"], [/opus/, "claude-opus-5-5"], [/^/, "claude-sonnet-5-5"]],
  imageLimits: { types: WEB_TYPES, imageBytes: 10 * MB, requestBytes: 32 * MB, side: 8000 },
  schemaLimits: () => ({ bounds: false }),
  live: () => import("./live.ts"),
  batch: () => import("./batch.ts"),
};
