import { reasonOf, UievalError, ValidationError } from "./errors.ts";

/** A promise's result in a form that survives a structured clone, which drops the class of an error. */
export type Settled<T> = { value: T } | { error: keyof typeof ERRORS; message: string };

const ERRORS = { ValidationError, UievalError, Error };

export async function settle<T>(work: () => Promise<T>): Promise<Settled<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof ValidationError) return { error: "ValidationError", message: reasonOf(error) };
    return { error: error instanceof UievalError ? "UievalError" : "Error", message: reasonOf(error) };
  }
}

export function unwrap<T>(outcome: Settled<T>): T {
  if ("error" in outcome) throw new ERRORS[outcome.error](outcome.message);
  return outcome.value;
}
