import { groupBy } from "../../base/group-by.ts";
import type { Measured, System } from "../../stats/kind.ts";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import { isSettled } from "../record.ts";
import { awaitingRetry, type LoadedA2ui, unfinishedNote } from "./pass-rates.ts";

/** What goes beside a table of systems: which are unfinished, and whether they are of different versions of A2UI. */
export function systemNotes(systems: System<LoadedA2ui>[]): Pick<Measured, "caveats" | "paperNotes"> {
  const caveats = systems.flatMap(({ name, run: { items } }) => {
    const errors = items.filter((item) => !isSettled(item)).length;
    return [...unfinishedNote(errors, items.length), ...awaitingRetry(items)].map((note) => `${name}: ${note}`);
  });
  return { caveats, paperNotes: [...caveats, ...versionsNote(systems)] };
}

function versionsNote(systems: System<LoadedA2ui>[]): string[] {
  const byVersion = groupBy(systems, ({ run }) => {
    const { protocol, snapshot } = migrateA2uiSettings(run.runRecords.at(-1)?.settings);
    return `${protocol} (${snapshot})`;
  });
  if (byVersion.size < 2) return [];
  const phrases = [...byVersion].map(([version, same]) => `${version} for ${same.map(({ name }) => name).join(", ")}`);
  return [`The versions of A2UI differ: ${phrases.join("; ")}.`];
}
