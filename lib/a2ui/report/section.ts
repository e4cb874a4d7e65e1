import { truncate } from "../../base/text.ts";
import { intervalBar } from "../../report/charts.ts";
import { fieldValues } from "../../report/fields.ts";
import { condition } from "../../report/filter.ts";
import { filterLink, itemTable, selectRows } from "../../report/item-table.ts";
import type { Content, Tab } from "../../report/parts.ts";
import { block, cardList, caseCard, grid, listingLimit, markup, notices, tabs } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { cellText, type Table } from "../../stats/formats/table.ts";
import { fullRecord } from "../../stats/kind.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import { type A2uiRecord, passed } from "../record.ts";
import { type FailureCause, failureCauses } from "../summary/failure-causes.ts";
import type { A2uiItem, LoadedA2ui } from "../summary/pass-rates.ts";
import { a2uiTable, passAtKTable, retriesTable, summariseA2ui, summaryNotes } from "../summary/pass-rates.ts";
import { addReply, outcomeBadge, outcomeName, type ReplyView } from "./reply.ts";

type Failure = A2uiRecord & { item: A2uiItem };

/** Builds the tab of an `a2ui-eval` run: its pass rates, each model's failures by cause, and a table of its replies. */
export function a2uiSection(run: LoadedA2ui, context: SectionContext): Content {
  const { key, details, badPerMetric, itemFields } = context;
  const summary = summariseA2ui(run);
  const { models } = summary;
  const failures = run.items.filter((item) => passed(item) === false)
    .map((item): Failure => ({ ...fullRecord(run, item) as A2uiRecord, item }));
  const causesByModel = models.map(({ model }) => failureCauses(failures.filter((reply) => reply.model === model)));
  const examplesByModel = causesByModel.map((causes) => examplesOfEach(causes, badPerMetric));
  const examples = new Set(examplesByModel.flat());
  const causeNames = new Map<A2uiItem, string[]>();
  for (const { cause, replies } of causesByModel.flat()) {
    for (const { item } of replies) causeNames.set(item, [...causeNames.get(item) ?? [], cause]);
  }

  // Failed replies are the ones that get read, so they have an allowance of text to themselves.
  const views = new Map(
    selectRows(run.items, (item) => Number(examples.has(item)) + Number(passed(item) !== true)).map((item) => {
      const maxChars = listingLimit(passed(item) === false ? failures.length : run.items.length);
      return [item, addReply(run, item, maxChars, context)];
    }),
  );
  const opener = ({ item }: ReplyView) => details.opener(item.id, [item]);
  const failureTabs = models.flatMap(({ model }, m): Tab[] => {
    const ofModel = models.length > 1 ? [condition("model", model)] : [];
    const rows = causesByModel[m].map(({ cause, replies, example }) => [
      filterLink(cause, [...ofModel, condition("cause", cause)]),
      markup`<small class="wrap">${truncate(example, 280)}</small>`,
      replies.length,
    ]);
    const cards = examplesByModel[m].flatMap((item) => views.get(item) ?? []).map((view) =>
      caseCard(
        markup`${opener(view)} <small>run ${view.item.repeat + 1}</small>`,
        outcomeBadge(view.item),
        view.cardBody,
      )
    );
    const title = `${model} (${failures.filter((reply) => reply.model === model).length})`;
    const content = [grid(["Cause", "Example", "Replies"], rows, 2), cardList(cards, { wide: true })];
    return rows.length > 0 ? [[title, content]] : [];
  });

  const hasRenders = [...views.values()].some(({ renders }) => renders.length > 0);
  const replyTable = itemTable([...views.values()], [
    { title: "Prompt", content: opener },
    { title: "Model", content: ({ item }) => item.model },
    { title: "Run", content: ({ item }) => item.repeat + 1 },
    hasRenders && { title: "Render", style: "images", content: ({ renders }) => renders.slice(0, 2) },
    { title: "Outcome", content: ({ item }) => outcomeBadge(item) },
    { title: "Reasons", style: "prose", content: ({ reasons }) => truncate(reasons.join(" · "), 280) },
  ], {
    fields: ({ item, errorCodes, reasons }) => ({
      status: outcomeName(item),
      model: item.model,
      cause: causeNames.get(item) ?? null,
      ...fieldValues(itemFields, item),
      error_code: errorCodes.length > 0 ? errorCodes : null,
      reason: reasons,
    }),
    total: run.items.length,
  });
  const firstTryRates = models.map((model) => ({ value: model.first_try_pass_rate, ci: model.first_try_ci }));
  return [
    notices(summaryNotes(summary)),
    block(
      "Pass rates",
      `A2UI ${summary.protocol} (${summary.snapshot}). The interval treats a prompt's runs as one cluster. ` +
        "Provider and grader errors count neither as passes nor as failures.",
      tableWithBars(a2uiTable(summary), models.map(({ pass_rate, ci }) => ({ value: pass_rate, ci }))),
    ),
    block(
      "pass@k",
      "The chance that at least one of k replies to a prompt passes.",
      tableWithBars(passAtKTable(models), models.flatMap(({ pass_at_k }) => pass_at_k)),
    ),
    block(
      "Retries",
      "When a reply was invalid, the model was shown its errors and tried again.",
      tableWithBars(retriesTable(models), firstTryRates),
    ),
    context.breakdown,
    block(
      "Failures",
      `Choose a cause to list its replies. The cards show up to ${badPerMetric} examples, taken from each cause in turn.`,
      tabs(key, "Failures", failureTabs),
    ),
    block("Replies", "Choose a row for the whole reply, or a heading to sort.", replyTable),
  ];
}

/** Picks up to `count` replies, taking one from each cause in turn. */
function examplesOfEach(causes: FailureCause<Failure>[], count: number): A2uiItem[] {
  const ranked = causes.flatMap(({ replies }) => replies.slice(0, count).map(({ item }, rank) => ({ item, rank })));
  return [...new Set(ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item))].slice(0, count);
}

/** Shows a table that `stats` also prints, with each row's rate drawn after its first cell. */
function tableWithBars(table: Table | undefined, rates: { value: number | null; ci: Interval | null }[]): Content {
  if (!table) return null;
  const bars = rates.map(({ value, ci }) => value !== null && intervalBar(value, ci, [0, 1]));
  const rows = table.rows.map(([model, ...cells], i) => [cellText(model), bars[i], ...cells.map(cellText)]);
  return grid(table.header.toSpliced(1, 0, ""), rows, 2);
}
