import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import type { Incoming, Route } from "./route.ts";
import { ANTHROPIC_KEYWORDS, checkSchema } from "./schema.ts";
import type { Api, Prompt } from "./script.ts";

export const CLOUD_KEYS = {
  azure: "fake-azure-key",
  entra: "fake-entra-token",
  // Bedrock's short-term keys are this long.
  bedrock: `fake-bedrock-key-${"0123456789".repeat(120)}`,
  vertex: "fake-vertex-key",
  google: "fake-google-token",
};

/** A synchronous endpoint: one of the four APIs, at some path. */
export interface LiveEndpoint extends Pick<Route, "pattern" | "isSignedIn"> {
  api: Api;
  /** Converts the body to the model maker's format. Throws if the cloud would refuse it. */
  unwrap?(body: Record<string, unknown>, request: Incoming): unknown;
  /** Throws for a request that the maker accepts but the cloud would refuse. */
  check?(prompt: Prompt): void;
}

const hasBearer = (token: string) => (headers: IncomingHttpHeaders) => headers.authorization === `Bearer ${token}`;
const withoutBounds = ({ schema }: Prompt) => void checkSchema(schema, ANTHROPIC_KEYWORDS);

const AZURE = {
  isSignedIn: (headers: IncomingHttpHeaders) =>
    headers["api-key"] === CLOUD_KEYS.azure || hasBearer(CLOUD_KEYS.entra)(headers),
  check: withoutBounds,
};
const BEDROCK = { isSignedIn: hasBearer(CLOUD_KEYS.bedrock), check: withoutBounds };
const VERTEX_PROJECT = String.raw`projects/fake-project/locations/[\w-]+`;

/** In a cloud, Claude's model is in the path and the API's version in the body. */
function claudeOfVersion(version: string): LiveEndpoint["unwrap"] {
  const envelope = z.looseObject({ anthropic_version: z.literal(version), model: z.never().optional() });
  return (body, { captured }) => {
    const { anthropic_version: _, ...request } = envelope.parse(body);
    return { ...request, model: decodeURIComponent(captured) };
  };
}

/** Each cloud is served under its own name, since two of them have the same paths. */
export const CLOUD_ENDPOINTS: LiveEndpoint[] = [
  { ...AZURE, api: "responses", pattern: /^POST \/azure\/openai\/v1\/responses$/ },
  {
    ...AZURE,
    api: "chat",
    pattern: /^POST \/azure\/openai\/deployments\/([^/]+)\/chat\/completions$/,
    unwrap(body, { url, captured }) {
      z.string().regex(/^\d{4}-\d\d-\d\d(-preview)?$/).parse(url.searchParams.get("api-version"));
      return { ...body, model: captured };
    },
  },
  { ...BEDROCK, api: "responses", pattern: /^POST \/bedrock\/openai\/v1\/responses$/ },
  { ...BEDROCK, api: "chat", pattern: /^POST \/bedrock\/openai\/v1\/chat\/completions$/ },
  {
    ...BEDROCK,
    api: "messages",
    pattern: /^POST \/bedrock\/model\/([^/]+)\/invoke$/,
    unwrap: claudeOfVersion("bedrock-2023-05-31"),
  },
  {
    api: "gemini",
    pattern: new RegExp(`^POST /vertex/v1beta1/${VERTEX_PROJECT}/publishers/google/models/(.+):generateContent$`),
    isSignedIn: (headers) => hasBearer(CLOUD_KEYS.google)(headers) && !headers["x-goog-api-key"],
  },
  {
    api: "gemini",
    pattern: /^POST \/vertex\/v1beta1\/publishers\/google\/models\/(.+):generateContent$/,
    isSignedIn: (headers) => headers["x-goog-api-key"] === CLOUD_KEYS.vertex,
  },
  {
    api: "messages",
    pattern: new RegExp(`^POST /vertex/v1/${VERTEX_PROJECT}/publishers/anthropic/models/(.+):rawPredict$`),
    isSignedIn: hasBearer(CLOUD_KEYS.google),
    unwrap: claudeOfVersion("vertex-2023-10-16"),
  },
];

const TOKEN = { access_token: CLOUD_KEYS.google, token_type: "Bearer", expires_in: 3600 };
const FROM_METADATA_SERVER = { "metadata-flavor": "Google" };

/** The routes from which Google's library gets a token: the token exchange and the metadata server. */
export const TOKEN_ROUTES: Route[] = [
  { pattern: /^POST \/google\/token$/, handle: () => ({ body: TOKEN }) },
  {
    pattern: /^GET \/computeMetadata\/v1\/instance(\/service-accounts\/default\/token)?$/,
    handle: () => ({ headers: FROM_METADATA_SERVER, body: TOKEN }),
  },
].map((route) => ({ ...route, api: "gemini", step: "token", isSignedIn: () => true }));

/** Returns variables that point the product at the fake clouds, and Google's library at the fake metadata server. */
export function cloudVariables(url: string) {
  return {
    AZURE_OPENAI_API_KEY: CLOUD_KEYS.azure,
    AZURE_OPENAI_ENDPOINT: `${url}/azure`,
    AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEYS.bedrock,
    AWS_BEDROCK_BASE_URL: `${url}/bedrock`,
    GOOGLE_CLOUD_PROJECT: "fake-project",
    GOOGLE_VERTEX_BASE_URL: `${url}/vertex`,
    GCE_METADATA_HOST: new URL(url).host,
  };
}
