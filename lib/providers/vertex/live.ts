import { ValidationError } from "../../base/errors.ts";
import { ANTHROPIC } from "../anthropic/provider.ts";
import { cloudFetch, PLACEHOLDER_KEY } from "../cloud-fetch.ts";
import type { Endpoint } from "../endpoint.ts";
import { makerOf, type Model } from "../model.ts";
import type { Send } from "../request.ts";
import { findAccount } from "./account.ts";
import { signIn } from "./sign-in.ts";

/** Calls Gemini through `generateContent`, and Claude through `rawPredict`. */
export async function sender(model: Model, { baseUrl, key, environment }: Endpoint): Promise<Send> {
  const account = key === null ? findAccount(environment) : undefined;
  const withKey = () => ({ headers: { "x-goog-api-key": key! }, secret: key! });
  const fetch = cloudFetch(baseUrl, account ? signIn(account) : withKey);
  if (makerOf(model).maker === ANTHROPIC) {
    if (!account) throw new ValidationError(`${model.name} takes no API key: set GOOGLE_CLOUD_PROJECT`);
    const { anthropicClient, cloudMessagesSender } = await import("../anthropic/live.ts");
    const client = anthropicClient({ baseUrl, key: PLACEHOLDER_KEY }, fetch);
    const publisher = `/v1/projects/${account.project}/locations/${account.location}/publishers/anthropic`;
    return cloudMessagesSender(model, client, `${publisher}/models/${model.id}:rawPredict`, "vertex-2023-10-16");
  }
  const { contentSender, quietClient } = await import("../gemini/live.ts");
  const client = quietClient({
    vertexai: true,
    apiKey: PLACEHOLDER_KEY,
    // Without these two, the SDK reads the process's variables and prints a note on stdout.
    project: account?.project ?? "",
    location: account?.location ?? "global",
    apiVersion: "v1beta1",
    httpOptions: { baseUrl, fetch },
  });
  return contentSender(model, client);
}
