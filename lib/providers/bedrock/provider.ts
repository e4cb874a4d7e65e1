import { ValidationError } from "../../base/errors.ts";
import { ANTHROPIC } from "../anthropic/provider.ts";
import { findSetting, sourceOf } from "../environment.ts";
import { OPENAI_COMPATIBLE } from "../openai-compatible/provider.ts";
import { OPENAI } from "../openai/provider.ts";
import { MAX_REQUEST_BYTES, type Provider, WEB_TYPES } from "../provider.ts";

/** The first is LiteLLM's, which prefers it too. */
const REGION_VARIABLES = ["AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION"];

/** An id such as `us.anthropic.claude-haiku-4-5-20251001-v1:0`, alone or at the end of an ARN. */
const MAKERS_MODEL = /(?:^|[./])(?:anthropic|openai)\.(.+?)(?:-v?\d+:\d+|-v\d+)?$/;

/** OpenAI's hosted models, named without an inference profile, are served only by the endpoint called Mantle. */
export function isOnMantle(id: string): boolean {
  return /^openai\.gpt-\d/.test(id);
}

/** Amazon Bedrock, with one of its API keys. */
export const BEDROCK: Provider = {
  keys: ["AWS_BEARER_TOKEN_BEDROCK"],
  keyNote: "It holds a Bedrock API key: IAM access keys, profiles and roles are not supported",
  urls: ["AWS_BEDROCK_BASE_URL", "AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
  home(environment, id) {
    const region = findSetting(REGION_VARIABLES, environment);
    if (!region) throw new ValidationError("bedrock needs a region: set AWS_REGION, for example to us-east-1");
    // It becomes part of the host that is shown the key.
    if (!/^[a-z]{2}(-gov)?-[a-z]+-\d+$/.test(region.value)) {
      throw new ValidationError(
        `${sourceOf(region)} is not a region such as us-east-1: correct it, or pass --api-base`,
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
      return { maker: id.startsWith("claude-") ? ANTHROPIC : /^gpt-\d/.test(id) ? OPENAI : OPENAI_COMPATIBLE, id };
    },
    // Recent models cost a tenth more unless any region may serve them.
    markup: (id) => /(^|\/)global\./.test(id) ? 1 : 1.1,
    // A reply leaves out the inference profile, on which the price depends.
    renamesModels: true,
  },
  imageLimits: { types: WEB_TYPES, requestBytes: MAX_REQUEST_BYTES },
  schemaLimits: () => ({ bounds: false }),
  live: () => import("./live.ts"),
};
