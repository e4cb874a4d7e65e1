import { AzureOpenAI } from "openai";
import { bearer, cloudFetch, PLACEHOLDER_KEY } from "../cloud-fetch.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Model } from "../model.ts";
import { chatSender } from "../openai-compatible/live.ts";
import { CLIENT_OPTIONS, openaiClient, responsesSender } from "../openai/live.ts";
import type { Send } from "../request.ts";
import { TOKEN_VARIABLES } from "./provider.ts";

/** Calls Responses under `/openai/v1`. With a dated API version, calls Chat Completions, which all versions have. */
export function sender(model: Model, { baseUrl, key, keySource, apiVersion = "v1" }: Endpoint): Send {
  const isToken = TOKEN_VARIABLES.includes(keySource?.name ?? "");
  const credential = isToken ? bearer(key!) : { headers: { "api-key": key! }, secret: key! };
  const fetch = cloudFetch(baseUrl, () => credential);
  if (["v1", "latest", "preview"].includes(apiVersion)) {
    return responsesSender(model, openaiClient({ baseUrl: `${baseUrl}/openai/v1`, key: PLACEHOLDER_KEY }, fetch));
  }
  const baseURL = `${baseUrl}/openai`;
  return chatSender(model, new AzureOpenAI({ ...CLIENT_OPTIONS, baseURL, apiVersion, apiKey: PLACEHOLDER_KEY, fetch }));
}
