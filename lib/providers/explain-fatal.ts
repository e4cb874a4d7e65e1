import { SOURCES } from "./endpoint.ts";
import type { Model } from "./model.ts";
import { ProviderError } from "./provider-error.ts";

/** Words a refused key or a spent quota for the user, with the way out. */
export function explainFatal({ name, provider }: Model, fault: ProviderError): ProviderError {
  const message = fault.code === "auth"
    ? `the key for ${name} was refused (${fault.message}). Check ${SOURCES[provider].keys[0]}`
    : `the quota for ${name} is spent (${fault.message}). Add credit, or wait until it resets`;
  return new ProviderError(fault.code, message, fault);
}
