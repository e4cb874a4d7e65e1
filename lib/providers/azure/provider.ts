import { ValidationError } from "../../base/errors.ts";
import { OPENAI } from "../openai/provider.ts";
import type { Provider } from "../provider.ts";

/** The variables that hold a Microsoft Entra token instead of an API key. */
export const TOKEN_VARIABLES = ["AZURE_OPENAI_AD_TOKEN", "AZURE_AD_TOKEN"];

/** Azure OpenAI. In each pair of variables, the first is the OpenAI SDK's name and the second is LiteLLM's. */
export const AZURE: Provider = {
  keys: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY", ...TOKEN_VARIABLES],
  keyAdvice: "AZURE_OPENAI_API_KEY (or AZURE_API_KEY)",
  urls: ["AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"],
  defaultUrl() {
    throw new ValidationError(
      "azure needs the address of your resource: set AZURE_OPENAI_ENDPOINT to https://NAME.openai.azure.com, or pass --api-base",
    );
  },
  versionVariables: ["OPENAI_API_VERSION", "AZURE_API_VERSION"],
  versionPath: /\/openai(\/v1)?(\/deployments\/[^/]+)?(\/responses|\/chat\/completions)?$/,
  priceCatalogue: "azure",
  models: {
    addresses: /\.(azure\.(com|us|cn)|microsoft\.com|azure-api\.net)(\/|$)/,
    makerOf(id) {
      if (/^claude-/i.test(id)) {
        throw new ValidationError(
          `azure/ is for Azure OpenAI, which does not serve ${id}: write anthropic/NAME, with your resource's /anthropic address as --api-base`,
        );
      }
      return { maker: OPENAI, id: id.replace(/^gpt-35/, "gpt-3.5") };
    },
  },
  imageLimits: OPENAI.imageLimits,
  schemaLimits: (id) => ({ ...OPENAI.schemaLimits(id), bounds: false }),
  live: () => import("./live.ts"),
};
