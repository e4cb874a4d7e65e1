import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { nameSome } from "../base/text.ts";
import type { ReportedKind } from "../report/section.ts";
import type { MetricOptions } from "../stats/choose-metrics.ts";
import { type Measured, shareMeasure, type System } from "../stats/kind.ts";
import { furtherMeasure } from "../stats/quantities.ts";
import { migrateA2uiSettings } from "../store/migrate.ts";
import { A2UI_RUN, type A2uiRecord, isSettled, passed } from "./record.ts";
import { underLatestSettings } from "./summary/latest-settings.ts";
import { passAtK, passAtKByReply } from "./summary/pass-at-k.ts";
import {
  type A2uiItem,
  type A2uiSummary,
  itemOf,
  type LoadedA2ui,
  passedFirstTry,
  passRatesText,
  summariseA2ui,
} from "./summary/pass-rates.ts";
import { COUNTS, GATE_FIELDS, gateValue } from "./summary/quantities.ts";
import { a2uiSection } from "./report/section.ts";
import { systemNotes } from "./summary/system-notes.ts";

/** How `stats` reads a run of `a2ui-eval`. */
export const A2UI: ReportedKind<A2uiRecord, LoadedA2ui, A2uiSummary> = {
  ...A2UI_RUN,
  item: (record, _options, runRecord) => ({ ...itemOf(record), runRecord }),
  complete: (run) => underLatestSettings(run as LoadedA2ui),
  status: (reply) => isSettled(reply) ? "scored" : "failed",
  summarise: summariseA2ui,
  summaryText: passRatesText,
  gateFields: GATE_FIELDS,
  gateValue,
  measures: (systems, options) => ({ ...measures(systems, options), ...systemNotes(systems) }),
  unlike,
  report: { content: a2uiSection, pictureColumns: () => [{ from: 0, to: 1 }] },
};

/** The pass rate alone, unless `metrics` may ask for the first try's, pass@k or a count. */
function measures(systems: System<LoadedA2ui>[], { metrics }: MetricOptions): Measured {
  const rate = shareMeasure("pass_rate", "higher", systems, passed);
  if (metrics === undefined) return { measures: [rate] };
  const atK = [...new Set([metrics].flat().join().match(/(?<=pass@|pass_at_k\.)[1-9]\d*/gi))].map((k) => {
    const values = systems.map(({ run }) => passAtKByReply(run.items, Number(k)));
    const lacking = systems.find((_, s) => values[s].every((value) => value === null));
    if (lacking) throw new ValidationError(`--metrics pass@${k}: ${lacking.name} has no prompt with ${k} replies`);
    const estimateOf = (replies: readonly A2uiItem[]) => {
      const found = passAtK(replies, Number(k));
      return found && { ...found, n: found.prompts };
    };
    return { ...rate, name: `pass@${k}`, title: `pass@${k}`, values, estimateOf };
  });
  const further = COUNTS.map((count) => furtherMeasure(count, systems.map(({ run }) => run.items)));
  return { measures: [rate, shareMeasure("first_try_pass_rate", "higher", systems, passedFirstTry), ...atK], further };
}

const standards = z.object({
  protocol: z.string(),
  snapshot: z.string(),
  strict: z.boolean(),
  repair_retries: z.number(),
  catalog_sha256: z.unknown().optional(),
  grader: z.unknown(),
  render_width: z.unknown(),
  prompts: z.array(z.looseObject({ name: z.string() })),
});

/** How two runs hold their models to different standards, which would show as a difference between the models. */
function unlike(...runs: LoadedA2ui[]): string[] {
  const [a, b] = runs.map(({ runRecords }) =>
    standards.safeParse(migrateA2uiSettings(runRecords.at(-1)?.settings)).data
  );
  if (!a || !b) return [];
  const others = new Map(b.prompts.map((prompt) => [prompt.name, prompt]));
  const changed = a.prompts.filter((prompt) => !isDeepStrictEqual(prompt, others.get(prompt.name) ?? prompt));
  const gradedAlike = isDeepStrictEqual(a.grader, b.grader) && (!a.grader || a.render_width === b.render_width);
  const [first, second] = [a, b].map(({ protocol, snapshot }) => `${protocol} (${snapshot})`);
  return [
    ...first === second ? [] : [`are of different versions of A2UI, ${first} and ${second}`],
    ...first !== second || a.catalog_sha256 === b.catalog_sha256 ? [] : ["have different catalogs"],
    ...a.strict === b.strict ? [] : ["differ in --strict"],
    ...a.repair_retries === b.repair_retries ? [] : ["differ in --repair-retries"],
    ...gradedAlike ? [] : ["were not graded alike; `a2ui-eval --regrade` can give them one grader"],
    ...changed.length > 0 ? [`word or check ${nameSome(changed.map(({ name }) => name))} differently`] : [],
  ];
}
