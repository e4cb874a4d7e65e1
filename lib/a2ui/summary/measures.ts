import { groupBy } from "../../base/group-by.ts";
import { counted } from "../../base/text.ts";
import type { MetricOptions } from "../../stats/choose-metrics.ts";
import { type Measured, shareMeasure, type System } from "../../stats/kind.ts";
import { furtherMeasure } from "../../stats/quantities.ts";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import { isSettled, passed } from "../record.ts";
import { defaultK, passAtKMeasure } from "./pass-at-k.ts";
import { awaitingRetry, type LoadedA2ui, passedFirstTry, unfinishedNote } from "./pass-rates.ts";
import { COUNTS } from "./quantities.ts";

type Systems = System<LoadedA2ui>[];

/** Returns the figures that A2UI systems can be compared on, with notes on unfinished runs and differing versions. */
export function a2uiMeasures(systems: Systems, options: MetricOptions & { failOnRegression?: boolean }): Measured {
  const caveats = systems.flatMap(({ name, run: { items } }) => {
    const errors = items.filter((item) => !isSettled(item)).length;
    return [...unfinishedNote(errors, items.length), ...awaitingRetry(items)].map((note) => `${name}: ${note}`);
  });
  const notes = { caveats, paperNotes: [...caveats, ...versionsNote(systems)] };
  const passRate = shareMeasure("pass_rate", "higher", systems, passed);
  if (options.metrics === undefined) {
    // A regression gate tests pass@k only on request: one provider error can leave a group without any value for it.
    const addsPassAtK = systems.length > 1 && !options.failOnRegression;
    const k = addsPassAtK ? Math.min(...systems.map(({ run }) => defaultK(run.items))) : 1;
    if (k < 2) return { measures: [passRate], ...notes };
    const passAt = { ...passAtKMeasure(systems, k), isSecondary: true };
    systems.forEach(({ name, run: { items } }, s) => {
      const unused = items.filter((item, i) => isSettled(item) && passAt.values[s][i] === null).length;
      const replies = `${counted(unused, "reply", "replies")} to prompts that have fewer than ${k} outcomes`;
      if (unused > 0) notes.paperNotes.push(`${name}: pass@${k} also leaves out ${replies}.`);
    });
    return { measures: [passRate, passAt], ...notes };
  }
  const ks = new Set([options.metrics].flat().join().match(/(?<=pass@|pass_at_k\.)[1-9]\d*/gi));
  const firstTryRate = shareMeasure("first_try_pass_rate", "higher", systems, passedFirstTry);
  return {
    measures: [passRate, firstTryRate, ...[...ks].map((k) => passAtKMeasure(systems, Number(k)))],
    further: COUNTS.map((count) => furtherMeasure(count, systems.map(({ run }) => run.items))),
    ...notes,
  };
}

function versionsNote(systems: Systems): string[] {
  const byVersion = groupBy(systems, ({ run }) => {
    const { protocol, snapshot } = migrateA2uiSettings(run.runRecords.at(-1)?.settings);
    return `${protocol} (${snapshot})`;
  });
  if (byVersion.size < 2) return [];
  const phrases = [...byVersion].map(([version, group]) =>
    `${version} for ${group.map(({ name }) => name).join(", ")}`
  );
  return [`The versions of A2UI differ: ${phrases.join("; ")}.`];
}
