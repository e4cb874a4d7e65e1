import type { Endpoint } from "../endpoint.ts";
import type { Model } from "../model.ts";
import type { BatchApi } from "./batch-api.ts";

const APIS = {
  openai: () => import("./openai.ts"),
  anthropic: () => import("./anthropic.ts"),
  gemini: () => import("./gemini.ts"),
  "openai-compatible": () => import("./openai.ts"),
};

/** Loads the one SDK that the model needs. Nothing is sent yet. */
export async function connectBatch(model: Model, endpoint: Endpoint): Promise<BatchApi> {
  return (await APIS[model.provider]()).batchApi(model, endpoint);
}
