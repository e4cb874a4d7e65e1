import { z } from "zod";
import { envelope } from "./envelope.ts";

/** One reply of an `a2ui-eval` run; its id is the prompt's name. */
export const a2uiRecord = envelope.extend({
  kind: z.literal("a2ui"),
  model: z.string(),
  repeat: z.number().int(),
  /** `provider_error` and `grader_error` are not the model's doing, and count neither for nor against it. */
  outcome: z.enum([
    "passed",
    "invalid",
    "empty",
    "truncated",
    "checks_failed",
    "graded_failed",
    "provider_error",
    "grader_error",
  ]),
  /** Why it did not pass, a line a fault. */
  reasons: z.array(z.string()),
  /** The paths of its rendered surfaces. */
  renders: z.array(z.string()),
});

export type A2uiRecord = z.infer<typeof a2uiRecord>;
