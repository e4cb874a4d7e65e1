import type { ReportedKind } from "../report/section.ts";
import { COST_FIELDS, costMeasures, costValue, furtherCosts } from "../stats/costs.ts";
import { computeGateValue, toGateField, total } from "../stats/quantities.ts";
import { GENERATE_RUN, type GenerateRecord } from "./record.ts";
import { generateSection } from "./report.ts";
import { listedResults } from "./stored.ts";
import type { GenerateItem, GenerateSummary, LoadedGenerate } from "./summary.ts";
import { candidatesOf, generateSummaryText, lastRound, summariseGeneration } from "./summary.ts";

const ERRORS = total<GenerateItem>("errors", "lower", ({ error }) => error !== null);
/** Stands in for a call's `meta`, which is read from its record only when needed. */
const IN_RECORD = { meta: {} };

/** How `stats` reads a `generate` run. Its items are calls, but comparisons and gates work on candidates. */
export const GENERATE: ReportedKind<GenerateRecord, LoadedGenerate, GenerateSummary> = {
  ...GENERATE_RUN,
  yieldsName: true,
  item({ id, model, repeat, round, usage, cost_usd, truncated, refused, error, meta }) {
    const paid = { usage, cost_usd, truncated, refused };
    return { id, model, repeat, round, ...paid, error: error?.code ?? null, ...meta && IN_RECORD };
  },
  complete(loaded) {
    const run = loaded as LoadedGenerate;
    const { items, gaps } = listedResults(run);
    for (const item of items) item.isLast = item.round === lastRound(run);
    return { ...run, items, gaps };
  },
  status: ({ error }) => error ? "failed" : "scored",
  summarise: summariseGeneration,
  summaryText: generateSummaryText,
  gateFields: [...COST_FIELDS, toGateField(ERRORS)],
  gateItems: (_, items) => candidatesOf(items),
  gateValue: (field, candidates) => costValue(field, candidates) ?? computeGateValue(ERRORS, candidates),
  systems: (runs) => runs.map((run) => ({ name: run.name, run: { ...run, items: candidatesOf(run.items) } })),
  measures(systems) {
    const measures = costMeasures(systems);
    return {
      measures,
      further: furtherCosts(systems).filter(({ name }) => !measures.some((measure) => measure.name === name)),
      isCounted: (system) => (index) => !systems[system].run.items[index].isUnfinished,
    };
  },
  report: { content: generateSection, imageColumns: () => [] },
};
