import { type Maker, MAX_REQUEST_BYTES, patches } from "../provider.ts";

export const OPENAI_COMPATIBLE: Maker = {
  keys: ["OPENAI_API_KEY"],
  urls: ["OPENAI_BASE_URL"],
  models: {
    // Self-hosted models often have too short a context for the token limit of a thinking model.
    policies: [
      [/think|reason|qwen-?3|qwq|qvq|\br1\b|gpt-(oss|5|6)|\bo\d\b|gemini-(2\.5|3|4)|claude-[a-z]+-5|glm-4\.\dv/, {
        temperature: "always",
        thinks: true,
      }],
      [/^/, { temperature: "always", thinks: false }],
    ],
    imageTokens: (size) => Math.min(16_384, patches(size, 28)),
  },
  imageLimits: { requestBytes: MAX_REQUEST_BYTES },
  schemaLimits: () => ({ bounds: true }),
  live: () => import("./live.ts"),
  batch: () => import("../openai/batch.ts"),
};
