// One request to a model: what it contains, what it may cost, and sending it.
import process from "node:process";
import { AuthenticationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import {
  type Endpoint,
  type EndpointOptions,
  loadEnvironment,
  resolveBaseUrl,
  resolveEndpoint,
  type Variables,
} from "../providers/endpoint.ts";
import type { Model } from "../providers/model.ts";
import type { PriceOverrides } from "../providers/prices.ts";
import { ProviderError } from "../providers/provider-error.ts";
import { type ModelReply, type ModelRequest, textPart } from "../providers/request.ts";
import { estimateTokens, type TokenEstimate } from "../providers/tokens.ts";
import type { LimitedModel } from "../ratelimit/limited-model.ts";
import type { Fingerprint } from "../run/identity.ts";
import type { StopOptions } from "../run/stop.ts";
import type { ItemId } from "../store/records.ts";
import { type InspectedImage, loadImage, UnsendableImage } from "./image-file.ts";
import type { CallSettings, ModelOptions } from "./settings.ts";

/** The options of every function that calls a model. */
export interface CallOptions extends ModelOptions, EndpointOptions, PriceOverrides, StopOptions {
  /** How many seconds one attempt may take. @default 120 */
  timeout?: number;
  /** How many times to retry after a transient error. @default 5 */
  maxRetries?: number;
  /** Variables to search for keys and base URLs, before `./.env`. @default process.env */
  env?: Variables;
  /** Receives messages and progress. @default one that prints nothing */
  reporter?: Reporter;
}

/** Why a call has no reply. */
export type CallError = { code: string; message: string };

/** A text or an image. A long text may be given as a function, so that it is in memory only while it is sent. */
export type MessagePart = string | (() => string) | InspectedImage;

export interface Call extends ItemId {
  model: string;
  /** The call's number among those for its id, from 0. */
  repeat: number;
  settings: CallSettings;
  /** The user's message. It has no images if the call has an `error`. */
  parts: MessagePart[];
  /** A stored reply is reused only while this and `imageHashes` are unchanged. */
  promptHash: string;
  /** In the order sent, with undefined for an image that can't be read. */
  imageHashes: (string | undefined)[];
  /** Why the call can't be sent. */
  error: CallError | null;
}

/** A call's reply, or the reason that it has none. */
export type CallOutcome = { reply: ModelReply; costUsd: number | null; error?: undefined } | { error: CallError };

/** The fingerprint of a call's inputs. An image that can't be read has no hash, and so never counts as changed. */
export function callInputs(
  { promptHash, imageHashes = [] }: Partial<Pick<Call, "promptHash" | "imageHashes">>,
): Fingerprint {
  return { ...imageHashes, prompt: promptHash, images: imageHashes.length || undefined };
}

export function isImage(part: MessagePart): part is InspectedImage {
  return typeof part === "object";
}

export function partText(part: Exclude<MessagePart, InspectedImage>): string {
  return typeof part === "string" ? part : part();
}

/** Reads a call's images, and returns the request to send. Throws an {@link UnsendableImage}. */
export async function loadRequest({ settings, parts }: Call): Promise<ModelRequest> {
  const { model: _, ...parameters } = settings;
  const loaded = parts.map((part) => isImage(part) ? loadImage(part) : textPart(partText(part)));
  return { ...parameters, parts: await Promise.all(loaded) };
}

export function estimateCall({ settings, parts }: Pick<Call, "settings" | "parts">): TokenEstimate {
  const outline = parts.map((part) =>
    isImage(part) ? { type: "image" as const, size: part.size } : textPart(partText(part))
  );
  return estimateTokens(settings.model, { ...settings, parts: outline }, settings.usualReplyTokens);
}

/** Sends one call. An error that affects only this call is returned, and one that must end the run is thrown. */
export async function sendCall(call: Call, model: LimitedModel): Promise<CallOutcome> {
  const failure = ({ code, message }: CallError) => ({ error: { code, message } });
  const knownError = call.error ?? model.givenUp;
  if (knownError) return failure(knownError);
  try {
    const reply = await model.call(await loadRequest(call));
    return { reply, costUsd: reply.costUsd };
  } catch (error) {
    if (error instanceof UnsendableImage || (error instanceof ProviderError && !error.fatal)) return failure(error);
    throw error;
  }
}

type AddressOptions = Pick<CallOptions, "env" | "apiBase" | "apiKey">;

/** Finds a model's base URL and key. Throws an AuthenticationError if the key is missing. */
export async function findEndpoint(
  { provider, id }: Pick<Model, "provider"> & Partial<Model>,
  options: AddressOptions,
): Promise<Endpoint> {
  return resolveEndpoint(provider, await loadEnvironment(options.env ?? process.env), options, id);
}

/** Finds a model's base URL, which needs no key. */
export async function findBaseUrl({ provider, id }: Model, options: AddressOptions): Promise<string> {
  return resolveBaseUrl(provider, await loadEnvironment(options.env ?? process.env), options.apiBase, id);
}

/** Converts the error for a rejected key to an AuthenticationError, as for a missing key. Other errors are unchanged. */
export function asKeyError(error: unknown): unknown {
  return error instanceof ProviderError && error.code === "auth" ? new AuthenticationError(error.message) : error;
}
