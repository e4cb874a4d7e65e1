import type { BatchApi } from "./batch-api.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Environment } from "./environment.ts";
import type { Model } from "./model.ts";
import type { ImageDetail, ImageSize, Send } from "./request.ts";

/** All that is particular to one model API. It loads its SDK only when asked to, so listing providers is quick. */
export interface Provider {
  /** The variables that may hold its key; the first that is set wins. */
  keys: string[];
  /** What to set or check when there is no key, or it is refused. Default: the first of `keys`. */
  keyAdvice?: string;
  /** A sentence to add when there is no key. */
  keyNote?: string;
  /**
   * For a provider that can sign in without a key: says what it will sign in with, or gives undefined if it needs a key.
   * It makes no request, and throws a ValidationError for credentials that can't be used.
   */
  signsInWith?(environment: Environment): string | undefined;
  /** The variables that may hold its base URL. */
  urls: string[];
  /**
   * Its own base URL. A cloud's follows from the user's variables, and a ValidationError names one that is missing. A
   * provider without one is the user's server: it needs no key, and takes a model's name whole.
   */
  home?: string | ((environment: Environment, modelId: string) => string);
  /** The variables that may hold the version of its API, which a base URL may also give as `?api-version=`. */
  versionVariables?: string[];
  /** The end of a base URL that its SDK adds itself. */
  versionPath?: RegExp;
  /** The bare model names that show this provider. */
  family?: RegExp;
  /** What may stand before a model's id, and is not sent. */
  idPrefix?: RegExp;
  /** Its id in the price catalogue. */
  priceCatalogue?: string;
  /** What is known of its models, or for a cloud, whose they are. */
  models: ModelFacts | Cloud;
  /** What to use instead of a model that is gone, by family; the first match wins. */
  successors?: [RegExp, string][];
  imageLimits: ImageLimits;
  schemaLimits(modelId: string): SchemaLimits;
  live(): Promise<{ sender(model: Model, endpoint: Endpoint): Send | Promise<Send> }>;
  /** Absent where batches are not supported. */
  batch?(): Promise<{ batchApi(model: Model, endpoint: Endpoint): BatchApi }>;
}

/** A provider that describes its models itself. */
export interface Maker extends Provider {
  models: ModelFacts;
}

export interface ModelFacts {
  /** By family of model ids; the first match wins. */
  policies: [RegExp, Policy][];
  imageTokens(size: ImageSize, modelId: string, detail?: ImageDetail): number;
}

/** A provider that serves other makers' models. */
export interface Cloud {
  /** Other prefixes of a model's name that mean this provider. */
  aliases?: string[];
  /** Matches the addresses of the service itself. */
  addresses: RegExp;
  /** Who made a model, and its id there. Throws a ValidationError for a model that can't be called in this cloud. */
  makerOf(modelId: string): { maker: Maker; id: string };
  /** For a model that its price list lacks: its price as a multiple of the maker's. Default 1. */
  markup?(modelId: string): number;
  /** Whether a reply names its model otherwise than the cloud's price list does. */
  renamesModels?: boolean;
}

/** What a provider accepts in the JSON schema of a reply. */
export interface SchemaLimits {
  /** Whether it takes `minimum`, `maximum` and `maxItems`. */
  bounds: boolean;
  /** The most values in all of a schema's enums together. */
  enumValues?: number;
}

export interface Policy {
  /** When the model takes a temperature. */
  temperature: "always" | "without-thinking" | "never";
  /** Whether it may spend part of its budget on thinking. */
  thinks: boolean;
  /** Whether a shared prefix is cached only up to a marked breakpoint. */
  cacheBreakpoints?: boolean;
}

export interface ImageLimits {
  /** Absent where any may work. */
  types?: string[];
  /** Of one image, as base64. */
  imageBytes?: number;
  /** Of a request's images together, as base64. */
  requestBytes: number;
  side?: number;
}

export const MB = 2 ** 20;
export const WEB_TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];

/** The most that any request may hold. Its body is one string, and runtimes cap those at about 512 MB. */
export const MAX_REQUEST_BYTES = 256 * MB;

/** How many squares of this side cover an image. */
export function patches({ width, height }: ImageSize, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

/** Scales a size down until `side`, by default the longer, is at most `limit`. */
export function shrink({ width, height }: ImageSize, limit: number, side = Math.max(width, height)): ImageSize {
  const scale = Math.min(1, limit / side);
  return { width: width * scale, height: height * scale };
}
