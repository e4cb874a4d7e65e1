import { groupBy } from "../../base/group-by.ts";
import { counted, truncate } from "../../base/text.ts";
import { fieldColumns, fieldValues } from "../../report/fields.ts";
import { condition } from "../../report/filter.ts";
import { filterLink, itemTable, selectRows } from "../../report/item-table.ts";
import type { Content, Tab } from "../../report/parts.ts";
import { badge, block, cardList, caseCard, markup, note, notices, tabsIfSeveral } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { hasVerdict } from "../summary/answers.ts";
import { combineById, panelVerdicts } from "../summary/by-id.ts";
import type { LabelOptions } from "../summary/field-stats.ts";
import { comparedRuns, type JudgeItem, type LoadedJudge, runFormat } from "../summary/item.ts";
import { positiveLabel } from "../summary/quality.ts";
import { summaryNotes } from "../summary/summary-text.ts";
import { summariseJudge } from "../summary/summary.ts";
import { agreementBlock } from "./agreement.ts";
import { addCall, answerBadges, callName, type CallView, knownPrompts } from "./call.ts";
import { judgeOverview } from "./overview.ts";
import { answerColumns, answerFields, describeAnswer, describeLabel, filterNames } from "./verdict-values.ts";
import { mistakeSize, verdictStatus, voteSpread } from "./verdict-values.ts";

const MAX_VOTES_ON_CARD = 12;
/** When the table can't list every verdict, it lists this many from each cell of a confusion matrix. */
const ROWS_PER_CELL = 50;
/** A run with more prompts than this shows them only in the dialog. */
const MAX_PROMPTS = 8;
const MAX_PROMPT_CHARS = 20_000;

/** A verdict, with the view of one of its calls. */
type VerdictView = CallView & { item: JudgeItem };

const callsOf = (verdict: JudgeItem) => verdict.calls ?? [verdict];
const shownCall = (calls: JudgeItem[]) => calls.find(hasVerdict) ?? calls.find(({ error }) => !error) ?? calls[0];

/** Builds the tab of a `judge` run: the figures of each judge and the panel, notable cases, and a table of verdicts. */
export function judgeSection(run: LoadedJudge, context: SectionContext & LabelOptions): Content {
  const { items } = run;
  const { key, details, badPerMetric } = context;
  const summary = summariseJudge(run, positiveLabel(items, context.positiveLabel), context);
  const format = runFormat(items);
  const panel = panelVerdicts(items);
  const isPanel = summary.models.length > 1;
  const callsByJudge = groupBy(items, ({ model }) => model);
  // The table's rows are what the figures count: calls or, with typed answers, each judge's combined verdict for an id.
  const verdicts = format ? [...callsByJudge.values()].flatMap((calls) => combineById(calls)) : items;
  const allMistakes = largestFirst(verdicts, mistakeSize);
  const mistakes = allMistakes.slice(0, badPerMetric);
  const splitVotes = largestFirst(panel ?? (isPanel ? [] : combineById(items)), voteSpread).slice(0, badPerMetric);
  const featured = new Set([...mistakes, ...splitVotes].flatMap(callsOf));
  const allRows = [...panel ?? [], ...verdicts];
  const listed = selectRows(allRows, rowPriority(featured, format));

  const prompts = knownPrompts(run, context);
  const [a, b] = comparedRuns(run) ?? [];
  const captions = a ? ["Ground truth", `A (${a})`, `B (${b})`] : [];
  const callViews = new Map<JudgeItem, CallView>();
  for (const call of new Set([...featured, ...listed.flatMap(callsOf)])) {
    callViews.set(call, addCall(run, call, { isFeatured: featured.has(call), prompts, captions }, context));
  }
  const toView = (item: JudgeItem): VerdictView => {
    return { ...callViews.get(shownCall(callsOf(item)))!, item };
  };

  const mistakeCards = mistakes.map(toView).map(({ item, figures, excerpt }) => {
    const title = markup`${details.opener(item.id, callsOf(item))} <small>${callName(item, isPanel)}</small>`;
    const confidence = !format && markup`<span title="Confidence">${fixed(item.confidence, 2)}</span>`;
    return caseCard(title, confidence, markup`${figures}<p class="tags">${answerBadges(item)}</p>${note(excerpt)}`);
  });
  const mistakeLead = [
    format
      ? "The values furthest from their labels, and the replies without a value. "
      : "The most confident wrong answers. ",
    filterLink(`List all (${counted(allMistakes.length, "mistake")})`, [condition("flag", "mistake")]),
  ];
  const splitCards = splitVotes.map(toView).map(({ item, figures }) => {
    const votes = item.calls!.slice(0, MAX_VOTES_ON_CARD)
      .map((call) => badge(`${callName(call, isPanel) || "call 1"}: ${truncate(describeAnswer(call), 80)}`));
    const combined = !format?.isRubric && truncate(describeAnswer(item), 20);
    return caseCard(details.opener(item.id, callsOf(item)), combined, markup`${figures}<p class="tags">${votes}</p>`);
  });
  const overviews = [...panel ? [summary.panel!] : [], ...summary.models].map((stats): Tab => {
    const judged = stats === summary.panel ? panel! : callsByJudge.get(stats.model)!;
    const conditions = isPanel ? [condition("model", stats.model)] : [];
    return [stats.model, judgeOverview(stats, judged, { positive: summary.positive_label, conditions })];
  });
  const allPrompts = [...new Set([...callViews.values()].flatMap(({ prompt }) => prompt ?? []))];
  const shownPrompts = allPrompts.length <= MAX_PROMPTS ? allPrompts : [];
  const promptTabs = shownPrompts.map((prompt, i): Tab => [`Prompt ${i + 1}`, [
    markup`<p class="card quoted code" tabindex="0">${truncate(prompt, MAX_PROMPT_CHARS)}</p>`,
    shownPrompts.length > 1 && filterLink("List its verdicts", [condition("prompt", i + 1)]),
  ]]);
  const table = verdictTable(run, listed.map(toView), context, {
    total: allRows.length,
    isPanel,
    prompts: shownPrompts,
    mistakes: new Set(allMistakes),
  });
  return [
    notices(summaryNotes(summary)),
    tabsIfSeveral(`${key}-judge`, "Judges", overviews),
    context.breakdown,
    agreementBlock(run, context),
    block("Mistakes", mistakeLead, cardList(mistakeCards)),
    block("Split votes", "The ids on which the calls differ most, each with its combined value.", cardList(splitCards)),
    block("Verdicts", "Choose a row for its images, prompt and whole reply, or a heading to sort.", table),
    block("Prompt", null, tabsIfSeveral(`${key}-prompt`, "Prompts", promptTabs)),
  ];
}

/** Returns the verdicts whose size is above 0, the largest first. */
function largestFirst(verdicts: readonly JudgeItem[], sizeOf: (verdict: JudgeItem) => number): JudgeItem[] {
  return verdicts.map((verdict) => ({ verdict, size: sizeOf(verdict) })).filter(({ size }) => size > 0)
    .sort((a, b) => b.size - a.size).map(({ verdict }) => verdict);
}

/**
 * Returns a function to call once for each verdict, which gives its priority for a row. Verdicts on cards come first,
 * then some from every cell of a confusion matrix, then the other mistakes, and last the correct verdicts.
 */
function rowPriority(featured: ReadonlySet<JudgeItem>, format?: AnswerFormat): (verdict: JudgeItem) => number {
  const countsByCell = new Map<string, number>();
  return (verdict) => {
    if (callsOf(verdict).some((call) => featured.has(call))) return 4;
    const cell = JSON.stringify([verdict.model, answerFields(verdict, format)]);
    const count = (countsByCell.get(cell) ?? 0) + 1;
    countsByCell.set(cell, count);
    const severity = mistakeSize(verdict) > 0 ? 2 : Number(verdictStatus(verdict)[0] !== "correct");
    return count <= ROWS_PER_CELL ? 3 + 1 / (1 + count) + severity / 10 : severity;
  };
}

/** @param options `prompts` are those that a filter can name by number */
function verdictTable(
  { items }: LoadedJudge,
  views: VerdictView[],
  { details, itemFields }: SectionContext,
  options: { total: number; isPanel: boolean; prompts: string[]; mistakes: ReadonlySet<JudgeItem> },
): Content {
  const { total, isPanel, prompts, mistakes } = options;
  const format = runFormat(items);
  const hasConfidence = views.some(({ item }) => item.confidence > 0);
  let example = hasConfidence ? condition("confidence", 0.5, "<") : undefined;
  for (const { name, type } of format?.fields.toReversed() ?? []) {
    if (type.kind === "number") example = condition(filterNames(name).answer, (type.min + type.max) / 2, "<");
  }
  const idCell = ({ item }: VerdictView) =>
    markup`${details.opener(item.id, callsOf(item))} <small>${callName(item, false)}</small>`;
  const confidenceCell = ({ item: { error, calls, confidence } }: VerdictView) => {
    return { value: error || calls ? null : confidence, text: fixed(confidence, 2) };
  };
  const rationaleCell = ({ item: { calls = [] }, excerpt }: VerdictView) => {
    const votes = calls.length > 1 && markup`<b>${truncate(calls.map(describeAnswer).join(" | "), 120)}</b><br>`;
    return [votes, excerpt];
  };
  const fields = ({ item, prompt }: VerdictView) => ({
    status: verdictStatus(item)[0],
    ...isPanel && { model: item.model },
    ...fieldValues(itemFields, item),
    ...answerFields(item, format),
    id: item.id,
    ...mistakes.has(item) && { flag: "mistake" },
    ...prompts.length > 1 && { prompt: prompt === undefined ? null : prompts.indexOf(prompt) + 1 },
  });
  return itemTable(views, [
    { title: "Id", content: idCell },
    { title: "Images", style: "images", content: ({ thumbnails }) => thumbnails },
    isPanel && { title: "Model", content: ({ item }) => item.model },
    { title: "Status", content: ({ item }) => badge(...verdictStatus(item)) },
    ...fieldColumns(itemFields),
    ...answerColumns(format),
    items.some(describeLabel) &&
    { title: "Label", content: ({ item }) => truncate(describeLabel(item), format ? 120 : 40) },
    hasConfidence && { title: "Confidence", figure: confidenceCell },
    { title: "Rationale", style: "prose", content: rationaleCell },
  ], { fields, total, example });
}
