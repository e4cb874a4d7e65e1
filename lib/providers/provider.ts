import type { BatchApi } from "./batch-api.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Environment } from "./environment.ts";
import type { Model } from "./model.ts";
import type { ImageDetail, ImageSize, Send } from "./request.ts";

/** Everything specific to one model API. The SDK is loaded on demand, so listing providers is quick. */
export interface Provider {
  /** The variables that may hold the key. The first that is set wins. */
  keys: string[];
  /** The variables to mention when the key is missing or rejected. Default: the first of `keys`. */
  keyAdvice?: string;
  /** A sentence to add to the error when the key is missing. */
  keyNote?: string;
  /**
   * For a provider that can sign in without a key: describes the credentials that it will use, or returns undefined if
   * it needs a key. Sends no request. Throws a ValidationError for unusable credentials.
   */
  signsInWith?(environment: Environment): string | undefined;
  /** The variables that may hold the base URL. */
  urls: string[];
  /**
   * The default base URL. A cloud builds it from the user's variables, and throws a ValidationError if one is missing.
   * A provider without a default is the user's own server, which needs no key and receives model names unchanged.
   */
  defaultUrl?: string | ((environment: Environment, modelId: string) => string);
  /** The variables that may hold the API version. A base URL may also give it as `?api-version=`. */
  versionVariables?: string[];
  /** Matches a suffix to strip from the base URL, because the SDK adds it. */
  versionPath?: RegExp;
  /** Matches the model names that select this provider without a `provider/` prefix. */
  family?: RegExp;
  /** Matches a prefix to strip from a model's id before sending it. */
  idPrefix?: RegExp;
  /** The provider's id in the price catalogue. */
  priceCatalogue?: string;
  /** Describes the provider's models or, for a cloud, how to find each model's maker. */
  models: ModelFacts | Cloud;
  /** The model to suggest when a model is retired, by family. The first match wins. */
  successors?: [RegExp, string][];
  imageLimits: ImageLimits;
  schemaLimits(modelId: string): SchemaLimits;
  live(): Promise<{ sender(model: Model, endpoint: Endpoint): Send | Promise<Send> }>;
  /** Absent where batches are not supported. */
  batch?(): Promise<{ batchApi(model: Model, endpoint: Endpoint): BatchApi }>;
}

/** A provider that is not a cloud. */
export interface Maker extends Provider {
  models: ModelFacts;
}

export interface ModelFacts {
  /** Each family's policy, by a pattern of model ids. The first match wins. */
  policies: [RegExp, Policy][];
  imageTokens(size: ImageSize, modelId: string, detail?: ImageDetail): number;
}

/** A provider that serves other makers' models. */
export interface Cloud {
  /** Other model name prefixes that select this provider. */
  aliases?: string[];
  /** Matches the cloud's own URLs, as opposed to a proxy's. */
  addresses: RegExp;
  /** Returns a model's maker and the maker's id for it. Throws a ValidationError if the cloud cannot serve it. */
  makerOf(modelId: string): { maker: Maker; id: string };
  /** For a model that the cloud's price list lacks: the multiple of the maker's price to charge. Default 1. */
  markup?(modelId: string): number;
  /** Whether the model name in a reply differs from the name in the cloud's price list. */
  renamesModels?: boolean;
}

/** What a provider accepts in the JSON schema of a reply. */
export interface SchemaLimits {
  /** Whether `minimum`, `maximum` and `maxItems` are accepted. */
  bounds: boolean;
  /** The maximum number of values in all of a schema's enums together. */
  enumValues?: number;
}

export interface Policy {
  /** When the model accepts a temperature. */
  temperature: "always" | "without-thinking" | "never";
  /** Whether the model may spend output tokens on thinking. */
  thinks: boolean;
  /** Whether a shared prefix is cached only up to a marked breakpoint. */
  cacheBreakpoints?: boolean;
}

export interface ImageLimits {
  /** The accepted MIME types. Absent if any type may work. */
  types?: string[];
  /** The maximum size of one image, as base64. */
  imageBytes?: number;
  /** The maximum size of all the images in a request, as base64. */
  requestBytes: number;
  /** The maximum width and height, in pixels. */
  side?: number;
}

export const MB = 2 ** 20;
export const WEB_TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];

/** The size limit for any request. The body is one string, and runtimes limit strings to about 512 MB. */
export const MAX_REQUEST_BYTES = 256 * MB;

/** Returns the number of squares with this side that it takes to cover an image. */
export function patches({ width, height }: ImageSize, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

/** Scales a size down until `side`, by default the longer side, is at most `limit`. */
export function shrink({ width, height }: ImageSize, limit: number, side = Math.max(width, height)): ImageSize {
  const scale = Math.min(1, limit / side);
  return { width: width * scale, height: height * scale };
}
