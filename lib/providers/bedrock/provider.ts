import { ValidationError } from "../../base/errors.ts";
import { ANTHROPIC } from "../anthropic/provider.ts";
import { describeSource, findSetting } from "../environment.ts";
import { OPENAI_COMPATIBLE } from "../openai-compatible/provider.ts";
import { OPENAI } from "../openai/provider.ts";
import { MAX_REQUEST_BYTES, type Provider, WEB_TYPES } from "../provider.ts";

/** The first name is LiteLLM's, and LiteLLM also gives it priority. */
const REGION_VARIABLES = ["AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION"];

/** Extracts the maker's id from `us.anthropic.claude-haiku-4-5-20251001-v1:0`, alone or at the end of an ARN. */
const MAKERS_MODEL = /(?:^|[./])(?:anthropic|openai)\.(.+?)(?:-v?\d+:\d+|-v\d+)?$/;

/** Whether a model is served only by Bedrock's Mantle endpoint: an OpenAI model without an inference profile. */
export function isOnMantle(id: string): boolean {
  return /^openai\.gpt-\d/.test(id);
}

/** Amazon Bedrock, authenticated with a Bedrock API key. */
export const BEDROCK: Provider = {
  keys: ["AWS_BEARER_TOKEN_BEDROCK"],
  keyNote: "It holds a Bedrock API key: IAM access keys, profiles and roles are not supported",
  urls: ["AWS_BEDROCK_BASE_URL", "AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
  defaultUrl(environment, id) {
    const region = findSetting(REGION_VARIABLES, environment);
    if (!region) throw new ValidationError("bedrock needs a region: set AWS_REGION, for example to us-east-1");
    // The region becomes part of the host name that receives the key.
    if (!/^[a-z]{2}(-gov)?-[a-z]+-\d+$/.test(region.value)) {
      throw new ValidationError(
        `${describeSource(region)} is not a region such as us-east-1: fix it, or pass --api-base`,
      );
    }
    return isOnMantle(id)
      ? `https://bedrock-mantle.${region.value}.api.aws`
      : `https://bedrock-runtime.${region.value}.amazonaws.com`;
  },
  versionPath: /(\/openai|\/anthropic)?(\/v1)?$/,
  // LiteLLM's names for its routes.
  idPrefix: /^(converse|invoke)\//,
  priceCatalogue: "aws",
  models: {
    addresses: /\.(amazonaws\.com|api\.aws)(\/|$)/,
    makerOf(bedrockId) {
      const id = MAKERS_MODEL.exec(bedrockId)?.[1] ?? bedrockId;
      if (id.startsWith("claude-")) return { maker: ANTHROPIC, id };
      return { maker: /^gpt-\d/.test(id) ? OPENAI : OPENAI_COMPATIBLE, id };
    },
    // Recent models cost 10% more unless they use a `global.` inference profile.
    markup: (id) => /(^|\/)global\./.test(id) ? 1 : 1.1,
    // The model name in a reply omits the inference profile, which the price depends on.
    renamesModels: true,
  },
  imageLimits: { types: WEB_TYPES, requestBytes: MAX_REQUEST_BYTES },
  schemaLimits: () => ({ bounds: false }),
  live: () => import("./live.ts"),
};
