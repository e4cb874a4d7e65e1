// `check --pred_run`. It is in cmd/ because `check` and `generate` may not import each other.
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { counted } from "../../lib/base/text.ts";
import type { Source } from "../../lib/check/items.ts";
import { type Generated, readReply } from "../../lib/generate/record.ts";
import { ItemMap } from "../../lib/run/identity.ts";
import type { CheckFlags } from "../check.ts";
import { readPredictionRun } from "../generate/prediction-run.ts";

/** Lists the last round of each candidate of a `generate` run. A candidate that has no reply yet is pending. */
export async function generatedSources(name: string, { store, tasks, steps }: CheckFlags, reporter: Reporter) {
  const stored = await readPredictionRun(store, name, { reporter });
  const { ids, settings: { model, repeat: candidates, revise: round } } = stored;
  if (stored.settings.has_steps && tasks === undefined && steps === undefined) {
    throw new ValidationError(
      `the tasks of run ${name} have steps, which the run does not store. Give --tasks FILE too`,
    );
  }
  const finals = stored.items.filter((result) => result.round === round && !result.error);
  const replies = new ItemMap<Generated>();
  for (const result of finals) replies.set({ id: result.id, repeat: result.repeat }, result);

  function* sources(): Generator<Source> {
    for (const id of ids) {
      for (let repeat = 0; repeat < candidates; repeat++) {
        const result = replies.get({ id, repeat });
        yield result ? { id, code: readReply(result), fields: result.meta } : { id, code: "", isPending: true };
      }
    }
  }
  const truncated = finals.filter((result) => result.truncated).length;
  const caveats = truncated > 0
    ? [`${counted(truncated, "reply was", "replies were")} cut off at the token limit`]
    : [];
  return { sources, settings: { model, pred_run: name }, caveats: [...stored.caveats, ...caveats] };
}
