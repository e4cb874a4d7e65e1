// Predictions that come from a `generate` run, perhaps while it is still going on.
import { join } from "node:path";
import type { DataRow } from "../../inputs/data-rows.ts";
import type { ListedSample } from "../../inputs/sample.ts";
import { type Inputs, requirePages } from "../../inputs/samples.ts";
import { parseWindow } from "../../inputs/window.ts";
import { ItemMap } from "../../run/identity.ts";
import type { PlacedSample } from "../outputs/sample-folders.ts";
import type { Round } from "../record.ts";
import type { SampleResult } from "../result.ts";

/** One round of one candidate. */
export interface GeneratedReply extends Pick<Round, "usage" | "cost_usd" | "truncated" | "refused"> {
  id: string;
  repeat: number;
  round: number;
  readCode(): string;
}

export interface GeneratedSource {
  /** The name of the `generate` run. */
  run: string;
  /** The ground truths that the run covers. */
  rows: DataRow[];
  /** The number of candidates for each. */
  repeat: number;
  /** The round whose scores are the result. The rounds before it are scored too. */
  lastRound: number;
  /** A candidate's rounds come in order. One whose last round never comes leaves the run unfinished. */
  replies: AsyncIterable<GeneratedReply> | Iterable<GeneratedReply>;
  description: string;
  caveats: string[];
}

/** Each round has its own folder of per-sample files, so that its scores are reused when more rounds are added. */
export function roundFolder(runFolder: string, round: number): string {
  return join(runFolder, `round-${round}`);
}

/** Lists a sample for each candidate. Its code is filled in when its reply comes. */
export function listGenerated({ rows, repeat, description, caveats }: GeneratedSource, needsPages: boolean): Inputs {
  const samples = rows.flatMap(({ id, truth, fields }) => {
    const { path: gt, page: gtPage, error } = truth!;
    const sample = { id, gt, gtPage, pred: { code: "" }, window: fields && parseWindow(fields, id), fields, error };
    return Array.from({ length: repeat }, (_, repeat): ListedSample => ({ ...sample, ...repeat > 0 && { repeat } }));
  });
  if (needsPages) requirePages(samples);
  return { samples, description, layout: "table", caveats };
}

/**
 * Returns a function that scores a reply in its round's folder. For a candidate's last round it resolves to the result,
 * whose `rounds` has the cost of every round and the scores of the earlier ones.
 */
export function roundScorer<Scored extends { result: SampleResult }>(
  { lastRound }: GeneratedSource,
  samples: readonly PlacedSample[],
  evalDir: string,
  score: (sample: PlacedSample & Pick<SampleResult, "rounds">, isLast: boolean) => Promise<Scored>,
): (reply: GeneratedReply) => Promise<Scored | undefined> {
  const candidates = new ItemMap<{ sample: PlacedSample; earlier: Promise<Round[]> }>();
  for (const sample of samples) candidates.set(sample, { sample, earlier: Promise.resolve([]) });
  return async ({ id, repeat, round, readCode, ...call }) => {
    const candidate = candidates.get({ id, repeat });
    // It belongs to another shard, or is of a later round than the one asked for.
    if (!candidate || round > lastRound) return;
    const { sample, earlier } = candidate;
    const sampleDir = join(roundFolder(join(evalDir, ".."), round), sample.sampleDir.slice(evalDir.length));
    const scoring = earlier.then(async (rounds) => {
      const scored = await score(
        { ...sample, sampleDir, pred: { code: readCode() }, rounds: [...rounds, call] },
        round === lastRound,
      );
      const { status, scores, fills, error_code } = scored.result;
      return { scored, rounds: [...rounds, { ...call, status, scores, fills, error_code }] };
    });
    candidate.earlier = scoring.then(({ rounds }) => rounds, () => []);
    const { scored } = await scoring;
    return round === lastRound ? scored : undefined;
  };
}
