import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { listNames } from "../base/text.ts";
import type { ReportedKind } from "../report/section.ts";
import { migrateA2uiSettings } from "../store/migrate.ts";
import { A2UI_RUN, type A2uiRecord, isSettled } from "./record.ts";
import { underLatestSettings } from "./summary/latest-settings.ts";
import { type A2uiSummary, itemOf, type LoadedA2ui, passRatesText, summariseA2ui } from "./summary/pass-rates.ts";
import { GATE_FIELDS, gateValue } from "./summary/quantities.ts";
import { a2uiSection } from "./report/section.ts";
import { a2uiMeasures } from "./summary/measures.ts";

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
  measures: a2uiMeasures,
  unlike: describeSettingDifferences,
  report: { content: a2uiSection, imageColumns: () => [{ from: 0, to: 1 }] },
};

const comparedSettings = z.object({
  protocol: z.string(),
  snapshot: z.string(),
  strict: z.boolean(),
  repair_retries: z.number(),
  catalog_sha256: z.unknown().optional(),
  grader: z.unknown(),
  render_width: z.unknown(),
  prompts: z.array(z.looseObject({ name: z.string() })),
});

/** Lists the settings in which two runs differ, since those would be mistaken for differences between the models. */
function describeSettingDifferences(...runs: LoadedA2ui[]): string[] {
  const [a, b] = runs.map(({ runRecords }) =>
    comparedSettings.safeParse(migrateA2uiSettings(runRecords.at(-1)?.settings)).data
  );
  if (!a || !b) return [];
  const promptsOfB = new Map(b.prompts.map((prompt) => [prompt.name, prompt]));
  const changed = a.prompts.filter((prompt) => !isDeepStrictEqual(prompt, promptsOfB.get(prompt.name) ?? prompt));
  const gradedAlike = isDeepStrictEqual(a.grader, b.grader) && (!a.grader || a.render_width === b.render_width);
  const [versionA, versionB] = [a, b].map(({ protocol, snapshot }) => `${protocol} (${snapshot})`);
  return [
    versionA !== versionB && `are of different versions of A2UI, ${versionA} and ${versionB}`,
    versionA === versionB && a.catalog_sha256 !== b.catalog_sha256 && "have different catalogs",
    a.strict !== b.strict && "differ in --strict",
    a.repair_retries !== b.repair_retries && "differ in --repair-retries",
    !gradedAlike && "were not graded alike; `a2ui-eval --regrade` can give them one grader",
    changed.length > 0 && `word or check ${listNames(changed.map(({ name }) => name))} differently`,
  ].filter((phrase) => phrase !== false);
}
