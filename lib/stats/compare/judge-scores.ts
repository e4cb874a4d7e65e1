// Adds the scores of `judge --bench` runs to a table of the runs that they judged.
import { basename } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import type { ResultRecord } from "../../store/records.ts";
import type { Item, Kind, LoadedRun, Measure, MeasureOptions, System } from "../kind.ts";
import { candidateId, fullRecord, kindOf, runCaveats } from "../kind.ts";
import { readStoredRuns } from "../load-runs.ts";

const RESUME_HINT = "Run that `uieval judge` command again with --resume";

/** A system with the run that judged its predictions. */
type Judged = System & { judge: LoadedRun };

/**
 * Returns a measure for the judges' score, or for each numeric field of their rubric, with notes for the table.
 * Throws a ValidationError unless each system has exactly one judge run, and that run saw the system's current images.
 */
export function judgeScores(
  kinds: readonly Kind[],
  systems: readonly System[],
  judges: readonly LoadedRun[],
  { mode, lowerIsBetter }: MeasureOptions,
): { measures: Measure[]; notes: string[]; caveats: string[] } {
  const judged = matchJudges(kinds, systems, judges);
  const kind = kindOf(kinds, systems[0].run);
  const judgeKind = kindOf(kinds, judges[0]);
  const notes = new Set<string>();
  // The judge's kind refuses answers of different types here, and groups a rubric's measures by field.
  const { measures: answers } = judgeKind.measures(judges.map((run) => ({ name: run.name, run })), { mode: "raw" });
  const fields = new Set(answers.filter(({ isSecondary }) => !isSecondary).map(({ paper }) => paper?.group));

  const measures = [...fields].flatMap((field): Measure[] => {
    const ratings = judged.map(({ judge }) => judgeKind.ratings!(judge, field)!);
    const { type } = ratings[0];
    if (type?.kind !== "number") return [];
    const title = field === undefined ? "Judge" : `Judge (${field})`;
    const worst = lowerIsBetter ? type.max : type.min;
    notes.add(`${title} is the mean score on a scale of ${type.min} to ${type.max}.`);
    const values = judged.map(({ name, run, judge }, s) => {
      const scores = new Map(ratings[s].ids.map((id, i) => [id, ratings[s].cells[i] as number | null]));
      const missingCalls = judge.items.filter((call) => judgeKind.status(call) === "missing");
      const missingIds = new Set(missingCalls.map(({ id }) => id));
      const ids = run.items.map((item) => kind.status(item) === "failed" ? null : candidateId(item));
      const missing = ids.filter((id) => id !== null && missingIds.has(id)).length;
      const unscored = ids.filter((id) => id !== null && !missingIds.has(id) && (scores.get(id) ?? null) === null);
      const total = counted(ids.length, "prediction");
      const treatment = mode === "raw" ? "left out" : `scored ${worst}`;
      if (missing > 0) notes.add(`${title}, ${name}: ${missing} of ${total} missing, and ${treatment}.`);
      if (unscored.length > 0) notes.add(`${title}, ${name}: ${unscored.length} of ${total} unscored, and left out.`);
      const valueIfMissing = mode === "raw" ? null : worst;
      return ids.map((id) => id === null ? null : missingIds.has(id) ? valueIfMissing : scores.get(id) ?? null);
    });
    return [{
      name: field === undefined ? "judge" : `judge.${field}`,
      paper: field === undefined ? { title } : { title: field, group: "Judge" },
      better: lowerIsBetter ? "lower" : "higher",
      span: type.max - type.min,
      values,
    }];
  });
  if (measures.length === 0) {
    throw new ValidationError(`--judge ${judges[0].name}: its answers are not numbers. Pass --answer number:MIN..MAX`);
  }
  const caveats: string[] = [];
  for (const { name, judge } of judged) {
    const models = new Set(judge.items.map(({ model }) => model));
    notes.add(`Judged by ${[...models].join(" and ")}.`);
    for (const caveat of runCaveats(judge)) notes.add(`Judge of ${name}: ${caveat}.`);
    const failed = judge.items.filter((call) => judgeKind.status(call) === "failed").map(({ id }) => id);
    if (failed.length > 0) {
      const errors = `${counted(failed.length, "call")} ended in an error`;
      notes.add(`Judge of ${name}: The run is unfinished, since ${errors}.`);
      caveats.push(`${judge.name}: ${errors}: ${listNames([...new Set(failed)], 5)}. ${RESUME_HINT}`);
    }
    for (const how of judgeKind.unlike?.(judged[0].judge, judge) ?? []) {
      notes.add(`${judged[0].name} and ${name} ${how}.`);
    }
  }
  return { measures, notes: [...notes], caveats };
}

/**
 * Adds a caveat to each run of `judge --bench` whose run in the store has since got other images.
 *
 * @returns what is wrong with each such run, as a sentence without its subject
 */
export async function warnOfStaleJudges(
  kinds: readonly Kind[],
  runs: LoadedRun[],
  store: string,
): Promise<Map<LoadedRun, string>> {
  const problems = new Map<LoadedRun, string>();
  const followedName = ({ runRecords }: LoadedRun) => runRecords.at(-1)?.follows;
  const names = runs.flatMap((run) => followedName(run) ?? []);
  if (names.length === 0) return problems;
  const judgedKinds = kinds.filter(({ figure, screenshotHashes }) => figure || screenshotHashes);
  const stored = await readStoredRuns(judgedKinds, store, { run: names });
  for (const judge of runs) {
    const run = stored.find((run) =>
      run.name === followedName(judge) && isJudgedKind(kinds, judge, run) && run.updated! > judge.runRecords[0].at
    );
    const stale = run ? staleIds(kinds, run, judge) : [];
    if (stale.length === 0) continue;
    problems.set(judge, staleMessage(run!, stale));
    judge.caveats = [...judge.caveats ?? [], `It ${problems.get(judge)}`];
  }
  return problems;
}

/** Whether a run is of the kind that the judge was given. A run of `bench` and one of `check` may share a name. */
function isJudgedKind(kinds: readonly Kind[], judge: LoadedRun, run: LoadedRun): boolean {
  const judgedKind = judge.runRecords.at(-1)?.follows_kind;
  return judgedKind === undefined ? kindOf(kinds, run).figure !== undefined : judgedKind === run.kind;
}

function staleMessage({ name }: LoadedRun, ids: string[]): string {
  return `judged other images than ${name} now has for ${listNames(ids, 5)}. ${RESUME_HINT}`;
}

/** Pairs each system with the judge run that was made from it, whatever the order of `judges`. */
function matchJudges(kinds: readonly Kind[], systems: readonly System[], judges: readonly LoadedRun[]): Judged[] {
  // A folder is recorded by its last name alone, so two runs may match by name. Their images then tell them apart.
  const isMadeFrom = (judge: LoadedRun, run: LoadedRun) =>
    isJudgedKind(kinds, judge, run) &&
    judge.runRecords.some(({ follows }) => follows === run.name || follows === basename(run.name));
  if (!kindOf(kinds, systems[0].run).figure) throw new ValidationError("--judge adds a column to runs of bench");
  for (const judge of judges) {
    if (kindOf(kinds, judge).ratings && systems.some(({ run }) => isMadeFrom(judge, run))) continue;
    const names = listNames(systems.map(({ run }) => run.name));
    const isUnnamed = judge.runRecords.every(({ follows }) => follows === undefined);
    const hint = isUnnamed ? `. If uieval 0.3 made it, run that command again with --resume, which is free` : "";
    throw new ValidationError(`--judge ${judge.name} was not made by judge --bench from just one of ${names}${hint}`);
  }
  return systems.map((system) => {
    const { run } = system;
    const candidates = judges.filter((judge) => isMadeFrom(judge, run))
      .map((judge) => ({ judge, stale: staleIds(kinds, run, judge) }));
    if (candidates.length === 0) {
      throw new ValidationError(`--judge: ${run.name} has no judge run. Name one for each run`);
    }
    const current = candidates.filter(({ stale }) => stale.length === 0).map(({ judge }) => judge);
    if (current.length === 1) return { ...system, judge: current[0] };
    if (current.length > 1) {
      const names = listNames(current.map(({ name }) => name));
      throw new ValidationError(`--judge: ${names} all judge ${run.name}. Name one`);
    }
    const [{ judge, stale }] = candidates;
    throw new ValidationError(`--judge ${judge.name}: it ${staleMessage(run, stale)}`);
  });
}

/** Returns the ids whose images have changed, appeared or gone since the judge saw them. */
function staleIds(kinds: readonly Kind[], run: LoadedRun, judge: LoadedRun): string[] {
  const kind = kindOf(kinds, run);
  const judgeKind = kindOf(kinds, judge);
  const callsById = groupBy(judge.items, ({ id }) => id);
  return run.items.filter((item) => kind.status(item) !== "failed").filter((item) => {
    const hashes = hashesToJudge(kind, run, item);
    return callsById.get(candidateId(item))?.some((call) => {
      if (judgeKind.status(call) === "failed") return false;
      if (judgeKind.status(call) === "missing") return hashes !== undefined;
      const hashesSent = Object.values(judgeKind.paid!.inputs(fullRecord(judge, call) as ResultRecord));
      // Count matches, because a prediction that is identical to its ground truth must have been sent twice.
      const count = (list: unknown[], hash: string) => list.filter((other) => other === hash).length;
      return !hashes || hashes.some((hash) => count(hashesSent, hash) < count(hashes, hash));
    });
  }).map(candidateId);
}

/** Returns the hashes of the images that a judge would now be sent for an item, or undefined if it has no prediction. */
function hashesToJudge(kind: Kind, run: LoadedRun, item: Item): string[] | undefined {
  const screenshots = kind.screenshotHashes?.(run, item);
  if (screenshots) return screenshots.length > 0 ? screenshots : undefined;
  const { truth, prediction } = kind.figure!.images(run, item, {});
  return prediction && [truth, prediction].flatMap((image) => image?.sha256 ?? []);
}
