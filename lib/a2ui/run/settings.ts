import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { promptLine } from "../prompts/prompt.ts";

const modelSettings = z.object({
  name: z.string(),
  provider: z.string(),
  max_tokens: z.number(),
  reasoning_effort: z.string().nullable(),
});

/** All that decides a run's results, as its `run` record pins it. */
export const evalSettings = z.object({
  models: z.array(modelSettings),
  prompts: z.array(promptLine),
  runs_per_prompt: z.number(),
  system_prompt_sha256: z.string(),
  catalog_sha256: z.string(),
  grader: modelSettings.extend({ instructions_sha256: z.string() }).nullable(),
  /** Null if replies are not rendered. */
  render_width: z.number().nullable(),
});

export type EvalSettings = z.infer<typeof evalSettings>;

const SET_BY: Record<keyof EvalSettings, string> = {
  models: "the models (--model, --max-tokens, --config)",
  prompts: "the prompts (--prompt, --prompts-file)",
  runs_per_prompt: "--runs-per-prompt",
  catalog_sha256: "--catalog",
  system_prompt_sha256: "the system prompt (--system-prompt-file)",
  grader: "the grader (--eval-model, --no-grade)",
  render_width: "the rendering (--render, --width)",
};

/** Refuses to add to a run what was made under other settings. */
export function refuseChangedSettings(run: string, saved: EvalSettings, now: EvalSettings): void {
  const changed = (Object.keys(SET_BY) as (keyof EvalSettings)[])
    .filter((key) => JSON.stringify(saved[key]) !== JSON.stringify(now[key]));
  if (changed.length === 0) return;
  const regradable = changed.every((key) => key === "grader" || key === "render_width");
  throw new ValidationError(
    `the run ${run} was made with other settings. These differ: ${changed.map((key) => SET_BY[key]).join("; ")}. ` +
      `Repeat its flags, or ${regradable ? "pass --regrade" : "start another --run"}`,
  );
}
