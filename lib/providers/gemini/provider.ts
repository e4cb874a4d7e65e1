import { type Maker, MB, patches, shrink, WEB_TYPES } from "../provider.ts";

export const GEMINI: Maker = {
  keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
  urls: ["GOOGLE_GEMINI_BASE_URL"],
  defaultUrl: "https://generativelanguage.googleapis.com",
  versionPath: /\/v1(beta)?$/,
  family: /^(models\/)?gemini-/i,
  idPrefix: /^models\//,
  priceCatalogue: "google",
  models: {
    policies: [
      [/^gemini-(1\.5|2\.0|2\.5-flash-lite)/, { temperature: "always", thinks: false }],
      [/^gemini-2\.5/, { temperature: "always", thinks: true }],
      // Google advises against setting a temperature from Gemini 3 on.
      [/^gemini-[34]($|[.-])/, { temperature: "never", thinks: true }],
    ],
    imageTokens: (size, id) => /^gemini-[12]\./.test(id) ? 258 * patches(shrink(size, 3072), 768) : 1120,
  },
  successors: [[/lite|^gemini-[12]\.\d-flash/, "gemini-3.5-flash-lite"], [/^/, "gemini-3.8-flash"]],
  imageLimits: { types: [...WEB_TYPES, "image/heic"], requestBytes: 20 * MB },
  schemaLimits: () => ({ bounds: true }),
  live: () => import("./live.ts"),
  batch: () => import("./batch.ts"),
};
