import { z } from "zod";
import { userId } from "../../base/json-lines.ts";
import { withoutNulls } from "../json.ts";

const names = z.array(z.string().min(1));
const pointer = z.string().startsWith("/");
const patterns = z.array(z.record(z.string(), z.unknown()));

/** What can be checked of a reply without a model. `check-expectations.ts` says what each field asks. */
const expectations = z.strictObject({
  components: z.union([
    names.transform((list) => Object.fromEntries(list.map((name) => [name, 1]))),
    z.record(z.string(), z.number().int().min(1)),
  ], { error: "expected a list of names, or an object of least counts by name" }),
  properties: patterns,
  functions: names,
  bindings: z.array(pointer),
  actions: names,
  text: names,
  data: z.record(pointer, z.unknown()),
  messages: patterns,
}).partial();

/** A line of a prompts file. */
export const promptLine = z.object({
  name: userId,
  prompt: z.string().trim().min(1),
  /** The ids of surfaces that exist before the reply. */
  surfaces: z.array(userId).nullish().transform((ids) => ids ?? []),
  expect: z.preprocess(withoutNulls, expectations).nullish().transform((expect) => expect ?? {}),
});

export type Prompt = z.infer<typeof promptLine>;
export type Expectations = Prompt["expect"];
