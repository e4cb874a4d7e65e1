import { ValidationError } from "../../base/errors.ts";
import { ANTHROPIC } from "../anthropic/provider.ts";
import { GEMINI } from "../gemini/provider.ts";
import { MAX_REQUEST_BYTES, type Provider } from "../provider.ts";
import { findAccount, findLocation } from "./account.ts";

/** Google's Vertex AI. Uses a project's credentials or, for Gemini without a project, an API key. */
export const VERTEX: Provider = {
  keys: ["GOOGLE_API_KEY"],
  keyAdvice: "GOOGLE_CLOUD_PROJECT and GOOGLE_APPLICATION_CREDENTIALS",
  keyNote:
    "`gcloud auth application-default login` can replace the second. A Vertex key in GOOGLE_API_KEY can replace both",
  signsInWith(environment) {
    const account = findAccount(environment);
    return account && `${account.source}, in the project ${account.project}`;
  },
  urls: ["GOOGLE_VERTEX_BASE_URL", "VERTEXAI_API_BASE"],
  defaultUrl(environment) {
    const location = findLocation(environment);
    if (location === "global") return "https://aiplatform.googleapis.com";
    if (location === "us" || location === "eu") return `https://aiplatform.${location}.rep.googleapis.com`;
    return `https://${location}-aiplatform.googleapis.com`;
  },
  versionPath: /\/v1(beta1)?$/,
  idPrefix: /^(publishers\/(google|anthropic)\/models|google|anthropic)\//,
  priceCatalogue: "google",
  models: {
    aliases: ["vertex_ai"],
    addresses: /\.googleapis\.com(\/|$)/,
    makerOf(id) {
      if (id.startsWith("claude-")) return { maker: ANTHROPIC, id: id.replace("@", "-") };
      if (id.startsWith("gemini-")) return { maker: GEMINI, id };
      throw new ValidationError(
        `vertex/ serves Gemini and Claude, and ${id} is neither. For a tuned Gemini, write vertex/RESOURCE_NAME=gemini-…`,
      );
    },
  },
  imageLimits: { types: GEMINI.imageLimits.types, requestBytes: MAX_REQUEST_BYTES },
  schemaLimits: (id) => (id.startsWith("claude-") ? ANTHROPIC : GEMINI).schemaLimits(id),
  live: () => import("./live.ts"),
};
