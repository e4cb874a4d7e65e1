import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { resolveBaseUrl, resolveEndpoint } from "./endpoint.ts";
import { autoMaxTokens, defaultTemperature, resolveModel } from "./model.ts";
import { findPricing } from "./prices.ts";
import { makeUsage } from "./usage.ts";

const HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0";
const ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
const dollarsFor100k = (name, responseModel) =>
  findPricing(resolveModel(name))?.cost(makeUsage(100_000, 0), responseModel) ?? null;

test.each([
  ["azure/gpt-4o", "gpt-4o", 300, 0, 0.25],
  ["azure/prod=gpt-4o", "prod", 300, 0, 0.25],
  ["azure/gpt-4o=gpt-6-luna", "gpt-4o", 8000, undefined, 0.01],
  [`bedrock/us.${HAIKU}`, `us.${HAIKU}`, 300, undefined, 0.11],
  [`bedrock/converse/global.${HAIKU}`, `global.${HAIKU}`, 300, undefined, 0.1],
  [`bedrock/${ARN}=us.${HAIKU}`, ARN, 300, undefined, 0.11],
  ["bedrock/eu.anthropic.claude-opus-5-5", "eu.anthropic.claude-opus-5-5", 8000, undefined, 0.44],
  ["bedrock/us.anthropic.claude-opus-5-6", "us.anthropic.claude-opus-5-6", 8000, undefined, 0.44],
  ["bedrock/global.openai.gpt-6.2-sol", "global.openai.gpt-6.2-sol", 8000, undefined, 0.2],
  ["bedrock/openai.gpt-5.4", "openai.gpt-5.4", 8000, undefined, 0.275],
  ["bedrock/openai.gpt-oss-120b-1:0", "openai.gpt-oss-120b-1:0", 8000, 0, 0.015],
  ["vertex_ai/gemini-2.5-flash-lite", "gemini-2.5-flash-lite", 300, 0, 0.01],
  ["vertex/claude-haiku-4-5@20251001", "claude-haiku-4-5@20251001", 300, undefined, 0.1],
])("%s is sent as %s, with its model's defaults and price", (name, id, budget, temperature, usd) => {
  const model = resolveModel(name);
  expect([model.id, autoMaxTokens(model), defaultTemperature(model)]).toEqual([id, budget, temperature]);
  expect(dollarsFor100k(name, id)).toBeCloseTo(usd, 10);
});

test("the model that Azure reports sets the price, and the one that Bedrock reports does not", () => {
  expect(dollarsFor100k("azure/gpt-4o-mini", "gpt-4o-2024-08-06")).toBeCloseTo(0.25, 10);
  expect(dollarsFor100k(`bedrock/global.${HAIKU}`, "claude-haiku-4-5-20251001")).toBeCloseTo(0.1, 10);
});

test("a deployment of an unnamed model has no price, and the error gives both ways to set one", () => {
  expect(dollarsFor100k("azure/prod")).toBeNull();
  expect(() => findPricing(resolveModel("azure/prod"), { maxCost: 1 })).toThrow(/--price-in.*azure\/prod=MODEL/);
});

test.each([
  ["azure/prod=", "cannot read the model"],
  ["azure/../other", "cannot read the model"],
  ["bedrock/a?b", "cannot read the model"],
  ["azure/claude-haiku-4-5", "write anthropic/NAME"],
  ["vertex/llama-4", "serves Gemini and Claude"],
])("%s is refused", (name, message) => {
  expect(() => resolveModel(name)).toThrow(message);
});

test.each(["openai", "anthropic", "openai-compatible"])(
  "under --provider %s, azure/NAME is a proxy's model",
  (provider) => {
    expect(resolveModel("azure/gpt-4o", provider)).toEqual({ name: "azure/gpt-4o", provider, id: "azure/gpt-4o" });
  },
);

test.each([
  ["azure/a", { AZURE_API_BASE: "https://r.openai.azure.com/openai/v1/" }, "https://r.openai.azure.com"],
  [
    `bedrock/us.${HAIKU}`,
    { AWS_REGION_NAME: "us-west-2", AWS_REGION: "eu-west-1" },
    "https://bedrock-runtime.us-west-2.amazonaws.com",
  ],
  ["bedrock/openai.gpt-5.4", { AWS_DEFAULT_REGION: "us-east-2" }, "https://bedrock-mantle.us-east-2.api.aws"],
  ["vertex/gemini-3.8-flash", {}, "https://aiplatform.googleapis.com"],
  ["vertex/gemini-3.8-flash", { VERTEXAI_LOCATION: "europe-west4" }, "https://europe-west4-aiplatform.googleapis.com"],
  ["vertex/gemini-3.8-flash", { GOOGLE_CLOUD_LOCATION: "eu" }, "https://aiplatform.eu.rep.googleapis.com"],
])("%s under %j is at %s", (name, real, baseUrl) => {
  const { provider, id } = resolveModel(name);
  expect(resolveBaseUrl(provider, { real, dotenv: {} }, undefined, id)).toBe(baseUrl);
});

test("the address that Azure's portal shows gives the resource and the API's version", () => {
  const apiBase = "https://r.openai.azure.com/openai/deployments/a/chat/completions?api-version=2025-01-01-preview";
  expect(resolveEndpoint("azure", { real: { AZURE_API_KEY: "k" }, dotenv: {} }, { apiBase }))
    .toMatchObject({ baseUrl: "https://r.openai.azure.com", apiVersion: "2025-01-01-preview" });
});

test.each([
  ["azure", { AZURE_API_KEY: "secret" }, { AZURE_OPENAI_ENDPOINT: "http://one.invalid" }, "is not sent there"],
  [
    "bedrock",
    { AWS_BEARER_TOKEN_BEDROCK: "secret" },
    { AWS_BEDROCK_RUNTIME_ENDPOINT: "http://one.invalid" },
    "is not sent there",
  ],
  ["bedrock", { AWS_BEARER_TOKEN_BEDROCK: "secret" }, { AWS_REGION: "one.invalid/" }, "is not a region"],
  ["vertex", { GOOGLE_API_KEY: "secret" }, { GOOGLE_VERTEX_BASE_URL: "http://one.invalid" }, "is not sent there"],
  ["vertex", {}, { VERTEXAI_PROJECT: "p", VERTEXAI_API_BASE: "http://one.invalid" }, "is not sent there"],
  ["vertex", { VERTEXAI_PROJECT: "p" }, { VERTEXAI_LOCATION: "one.invalid/" }, "is not a location"],
  [
    "vertex",
    { VERTEXAI_PROJECT: "p" },
    { VERTEXAI_CREDENTIALS: '{"type":"external_account"}' },
    "any file to any address",
  ],
])("%s with %j is not led elsewhere by a .env of %j", (provider, real, dotenv, message) => {
  expect(() => resolveEndpoint(provider, { real, dotenv })).toThrow(message);
});

test("an address in the environment beats one in .env, whichever variable holds it", () => {
  const real = { AZURE_API_KEY: "secret", AZURE_API_BASE: "http://mine.invalid" };
  const dotenv = { AZURE_OPENAI_ENDPOINT: "http://theirs.invalid" };
  expect(resolveEndpoint("azure", { real, dotenv })).toMatchObject({ baseUrl: "http://mine.invalid", key: "secret" });
});

test.each([
  ["azure", { AZURE_API_BASE: "http://one.invalid" }, "set AZURE_OPENAI_API_KEY"],
  ["bedrock", { AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b" }, "IAM access keys"],
  ["vertex", {}, "set GOOGLE_CLOUD_PROJECT"],
])("%s does not take a model maker's key", (provider, variables, message) => {
  const real = { ...variables, OPENAI_API_KEY: "a", ANTHROPIC_API_KEY: "b", GEMINI_API_KEY: "c" };
  expect(() => resolveEndpoint(provider, { real, dotenv: {} })).toThrow(message);
});

test("damaged Google credentials are refused without being repeated", () => {
  const path = join(scratch(), "key.json");
  writeFileSync(path, '{"private_key": secret}');
  for (const value of [path, '{"private_key": secret}', "secret"]) {
    expect(() => resolveEndpoint("vertex", { real: { VERTEXAI_CREDENTIALS: value }, dotenv: {} }))
      .toThrow(/^VERTEXAI_CREDENTIALS from the environment (?!.*secret)/);
  }
});
