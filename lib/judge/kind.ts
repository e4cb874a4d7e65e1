import type { ReportedKind } from "../report/section.ts";
import { JUDGE_RUN, type JudgeRecord } from "./record.ts";
import { hasVerdict } from "./summary/answers.ts";
import { panelVerdicts } from "./summary/by-id.ts";
import type { LabelOptions } from "./summary/field-stats.ts";
import { GATE_FIELDS, gateValue } from "./summary/gates.ts";
import { hasFailed, isMissing, type LoadedJudge, mixedFormats, storedItem } from "./summary/item.ts";
import { judgeMeasures, judgeSystems, unlikeJudging } from "./summary/measures.ts";
import { judgePaperScores } from "./summary/paper-scores.ts";
import { positiveLabel } from "./summary/quality.ts";
import { judgeRatings } from "./summary/ratings.ts";
import { judgeSection } from "./report/section.ts";
import { judgeSummaryText } from "./summary/summary-text.ts";
import { type JudgeSummary, summariseJudge } from "./summary/summary.ts";

/** Tells `stats` how to read, summarise, gate and compare the runs of `judge` and `judge-batch`. */
export const JUDGE: ReportedKind<JudgeRecord, LoadedJudge, JudgeSummary> = {
  ...JUDGE_RUN,
  item: storedItem,
  complete(loaded) {
    const run = loaded as LoadedJudge;
    return { ...run, conflict: run.conflict ?? mixedFormats(run.items) };
  },
  status(item) {
    if (isMissing(item)) return "missing";
    return hasFailed(item) ? "failed" : "scored";
  },
  isMeasured: hasVerdict,
  // Choose the positive label from the whole run, since a single group may not contain it.
  summarise: (part, { items }, options: LabelOptions) =>
    summariseJudge(part, positiveLabel(items, options.positiveLabel), options),
  summaryText: judgeSummaryText,
  paperScores: judgePaperScores,
  gateFields: GATE_FIELDS,
  gateValue,
  pool: panelVerdicts,
  systems: judgeSystems,
  measures: judgeMeasures,
  unlike: unlikeJudging,
  ratings: judgeRatings,
  report: {
    content: judgeSection,
    imageColumns(a, b) {
      const inputHashes = new Map(a.items.map(({ id, inputsHash: asked }) => [id, asked]));
      const sawOtherInputs = b.items.some(({ id, inputsHash: asked }) => asked !== (inputHashes.get(id) ?? asked));
      return [{ shared: sawOtherInputs ? undefined : "Images", from: 0, to: 2 }];
    },
  },
};
