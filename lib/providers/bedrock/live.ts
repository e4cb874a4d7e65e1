import { ValidationError } from "../../base/errors.ts";
import { ANTHROPIC } from "../anthropic/provider.ts";
import { bearer, cloudFetch, PLACEHOLDER_KEY } from "../cloud-fetch.ts";
import type { Endpoint } from "../endpoint.ts";
import { makerOf, type Model } from "../model.ts";
import type { Send } from "../request.ts";
import { isOnMantle } from "./provider.ts";

/** Calls Claude through InvokeModel, which supports its schemas, and other models through the OpenAI-style APIs. */
export async function sender(model: Model, { baseUrl, key }: Endpoint): Promise<Send> {
  const fetch = cloudFetch(baseUrl, () => bearer(key!));
  if (makerOf(model).maker === ANTHROPIC) {
    if (new URL(baseUrl).hostname.startsWith("bedrock-mantle.")) {
      throw new ValidationError(`${model.name} is called at bedrock-runtime, not ${baseUrl}: set only AWS_REGION`);
    }
    const { anthropicClient, cloudMessagesSender } = await import("../anthropic/live.ts");
    const client = anthropicClient({ baseUrl, key: PLACEHOLDER_KEY }, fetch);
    return cloudMessagesSender(model, client, `/model/${encodeURIComponent(model.id)}/invoke`, "bedrock-2023-05-31");
  }
  const { openaiClient, responsesSender } = await import("../openai/live.ts");
  const { chatSender } = await import("../openai-compatible/live.ts");
  const client = openaiClient({ baseUrl: `${baseUrl}/openai/v1`, key: PLACEHOLDER_KEY }, fetch);
  return isOnMantle(model.id) ? responsesSender(model, client) : chatSender(model, client);
}
