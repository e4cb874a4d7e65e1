import { z } from "zod";
import { callInputs } from "../calls/call.ts";
import type { Fields } from "../inputs/sample.ts";
import { storedUsage } from "../calls/batch/manifest.ts";
import type { RunKind } from "../run/identity.ts";
import { envelope } from "../store/records.ts";
import { type Place, recordAt } from "../store/scan.ts";

const generated = z.object({
  id: z.string(),
  model: z.string(),
  /** The candidate's number among those for its id, from 0. */
  repeat: z.number().int(),
  /** 0 for the first attempt, and 1 and up for revisions. */
  round: z.number().int(),
  /** The model's whole text. Absent if the call failed. */
  reply: z.string().optional(),
  reply_sha256: z.string().optional(),
  truncated: z.boolean(),
  refused: z.boolean(),
  /** Null if the server reported none. */
  usage: storedUsage.nullable(),
  /** Null if the model's price or the usage is not known. */
  cost_usd: z.number().nullable(),
  /** The model's name as the provider reported it. */
  response_model: z.string().nullable(),
  /** The hash of the user's text as it was sent. */
  prompt_sha256: z.string(),
  /** The hash of what the reply depends on, apart from the target's image: the prompts, and the reply that it revises. */
  inputs_sha256: z.string(),
  /** The hash of the target's image, if there is one. */
  image_sha256: z.array(z.string()),
  /** The hash of the ground truth's file, which differs from the image's if it is code. */
  gt_sha256: z.string().optional(),
  /** The hash of the row's fields that the prompt uses. */
  fields_sha256: z.string().optional(),
  /** For a revision: the path of the render that the model was shown, or else the error. */
  feedback: z.object({ image: z.string().optional(), error: z.string().optional() }).optional(),
  /** The row's short fields. */
  meta: z.custom<Fields>().optional(),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
});

/** One call of a `generate` run: one round of one candidate. */
export const generateRecord = envelope.extend({ kind: z.literal("generate"), ...generated.shape });

export type GenerateRecord = z.infer<typeof generateRecord>;

/** A call's result. Once it is in the store, it holds its `place` there instead of its `reply`, to save memory. */
export type Generated = z.infer<typeof generated> & { place?: Place };

/** Returns a result's reply, reading it from the store if necessary. */
export function readReply({ reply, place }: Generated): string {
  return reply ?? (recordAt(place!) as GenerateRecord).reply!;
}

export const GENERATE_RUN: RunKind<GenerateRecord> = {
  name: "generate",
  schema: generateRecord,
  // The same model may be served at another address, and candidates, rounds or the tasks' steps may be added.
  pinned: (
    {
      base_url: _url,
      repeat: _repeat,
      revise: _revise,
      has_steps: _steps,
      template_sha256,
      system_sha256,
      ...settings
    },
  ) => ({
    ...settings,
    "the prompt": template_sha256,
    "the system prompt": system_sha256,
  }),
  replacesEarlier: () => true,
  paid: {
    hasReply: ({ error }) => !error,
    inputs: ({ inputs_sha256, image_sha256 }) => callInputs({ promptHash: inputs_sha256, imageHashes: image_sha256 }),
    charge: ({ id, repeat, round, model, reply_sha256, usage, cost_usd }) => ({
      call: JSON.stringify([model, id, repeat, round, usage?.total_tokens, reply_sha256]),
      model,
      usd: cost_usd,
      usage: usage ?? undefined,
    }),
    slim: (record, place) => ({ ...record, reply: undefined, place }),
  },
};
