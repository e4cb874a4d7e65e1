import { type Maker, MAX_REQUEST_BYTES, patches, shrink, WEB_TYPES } from "../provider.ts";

export const OPENAI: Maker = {
  keys: ["OPENAI_API_KEY"],
  urls: ["OPENAI_BASE_URL"],
  defaultUrl: "https://api.openai.com/v1",
  family: /^(ft:)?(gpt-|chatgpt-|o\d+($|[-:]))/i,
  priceCatalogue: "openai",
  models: {
    policies: [
      [/^(ft:)?(gpt-3\.5|gpt-4(o|\.1|\.5)?($|[-:])|chatgpt-4o)/, { temperature: "always", thinks: false }],
      [/^gpt-6($|[.-])/, { temperature: "without-thinking", thinks: true, cacheBreakpoints: true }],
      [/^gpt-5\.[6-9]/, { temperature: "never", thinks: true, cacheBreakpoints: true }],
      [/^(gpt-5|o\d)/, { temperature: "never", thinks: true }],
    ],
    imageTokens(size, id, detail) {
      if (/gpt-4(?!\.1-(mini|nano))/.test(id)) {
        const fitted = shrink(size, 2048);
        const tiles = detail === "low" ? 0 : patches(shrink(fitted, 768, Math.min(fitted.width, fitted.height)), 512);
        return id.includes("gpt-4o-mini") ? 2833 + 5667 * tiles : 85 + 170 * tiles;
      }
      const tokensPerPatch = { nano: 2.46, mini: 1.72 };
      const maxPatches = { low: 256, high: 2500, auto: 30_000, original: 30_000 }[detail ?? "auto"];
      const factor = Object.entries(tokensPerPatch).find(([variant]) => id.includes(variant))?.[1] ?? 1.2;
      return factor * Math.min(maxPatches, patches(size, 32));
    },
  },
  successors: [[/mini|nano|luna|3\.5/, "gpt-6-luna"], [/^/, "gpt-6.1-sol"]],
  imageLimits: { types: WEB_TYPES, requestBytes: MAX_REQUEST_BYTES },
  // Fine-tuned models do not accept bounds.
  schemaLimits: (id) => ({ bounds: !id.startsWith("ft:"), enumValues: 1000 }),
  live: () => import("./live.ts"),
  batch: () => import("./batch.ts"),
};
