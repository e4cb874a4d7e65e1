import { groupBy } from "../../base/group-by.ts";
import { clipped } from "../../base/text.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import type { Context } from "../../report/details.ts";
import { fieldCells, fieldColumns, fieldValuesOf } from "../../report/fields.ts";
import {
  type Column,
  condition,
  figureCell,
  filterLink,
  itemTable,
  listable,
  type Row,
  textCell,
} from "../../report/item-table.ts";
import { badge, block, cases, type Content, markup, notices, tabs } from "../../report/parts.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { byId, panelOf } from "../summary/by-id.ts";
import type { LabelOptions } from "../summary/field-stats.ts";
import { formatIn, type JudgeItem, type LoadedJudge } from "../summary/item.ts";
import { judgeOverview } from "./overview.ts";
import { positiveLabel } from "../summary/quality.ts";
import { agreementBlock } from "./agreement.ts";
import { answerBadges, callName, fileCall, knownPrompts } from "./verdict.ts";
import { summaryNotes } from "../summary/summary-text.ts";
import { summariseJudge } from "../summary/summary.ts";
import {
  answerFields,
  answerShown,
  labelShown,
  missOf,
  spreadOf,
  statusOf,
  valueCells,
  valueColumns,
} from "./verdict-cells.ts";

const MAX_VOTES = 12;
const ROWS_PER_CELL = 50;
/** A run with more prompts than this shows each only beside its verdicts. */
const MAX_PROMPTS = 8;
const MAX_PROMPT_CHARS = 20_000;

type ViewOf = (verdict: JudgeItem) => ReturnType<typeof fileCall>;

const callsOf = (verdict: JudgeItem) => verdict.calls ?? [verdict];

/** A `judge` run: each judge's figures and the panel's, the cases to look at, and its verdicts with their rationales. */
export function judgeSection(run: LoadedJudge, key: string, context: Context & LabelOptions): Content {
  const { items } = run;
  const summary = summariseJudge(run, positiveLabel(items, context.positiveLabel), context);
  const [format, panel, positive] = [formatIn(items), panelOf(items), summary.positive_label];
  const isPanel = summary.models.length > 1;
  const ofJudges = groupBy(items, ({ model }) => model);
  // The rows are what the figures count: each call, or with a type each id of each judge.
  const verdicts = format ? [...ofJudges.values()].flatMap((own) => byId(own)) : items;
  const worst = (among: readonly JudgeItem[], badness: (verdict: JudgeItem) => number) =>
    among.map((one) => [one, badness(one)] as const).filter(([, amount]) => amount > 0).sort((a, b) => b[1] - a[1])
      .slice(0, context.badPerMetric).map(([one]) => one);
  const mistakes = worst(verdicts, missOf);
  const split = worst(panel ?? (isPanel ? [] : byId(items)), spreadOf);
  const featured = new Set([...mistakes, ...split].flatMap(callsOf));
  const listed = listable([...panel ?? [], ...verdicts], interestIn(featured, format));
  const prompts = knownPrompts(run, context);
  const views = new Map([...new Set([...featured, ...listed.flatMap(callsOf)])].map((call) => [
    call,
    fileCall(run, call, { featured: featured.has(call), prompts }, context),
  ]));
  const viewOf: ViewOf = (verdict) => views.get(callsOf(verdict).find(({ error }) => !error) ?? callsOf(verdict)[0])!;
  const opener = (verdict: JudgeItem) => context.details.opener(verdict.id, callsOf(verdict));

  const mistakeCards = mistakes.map((verdict) =>
    markup`<div class="card case"><header>${opener(verdict)}<span><small>${callName(verdict, isPanel)}</small> ${
      !format && markup`<strong title="Confidence">${fixed(verdict.confidence, 2)}</strong>`
    }</span></header>
      ${viewOf(verdict).figures}<p class="tags">${answerBadges(verdict)}</p><p class="prose">${
      viewOf(verdict).excerpt
    }</p></div>`
  );
  const splitCards = split.map((verdict) => {
    const votes = verdict.calls!.slice(0, MAX_VOTES)
      .map((call) => badge(`${callName(call, isPanel) || "call 1"}: ${clipped(answerShown(call), 80)}`));
    return markup`<div class="card case"><header>${opener(verdict)}<strong>${
      !format?.isRubric && clipped(answerShown(verdict), 20)
    }</strong></header>${viewOf(verdict).figures}<p class="tags">${votes}</p></div>`;
  });

  const overviews = [...panel ? [summary.panel!] : [], ...summary.models].map((stats): [Content, Content] => [
    stats.model,
    judgeOverview(stats, stats === summary.panel ? panel! : ofJudges.get(stats.model)!, { positive, isPanel }),
  ]);
  const asked = [...new Set([...views.values()].map(({ prompt }) => prompt))].filter((prompt) => prompt !== undefined);
  const texts = asked.map((prompt, i): [Content, Content] => [
    `Prompt ${i + 1}`,
    markup`<p class="card quoted code" tabindex="0">${clipped(prompt, MAX_PROMPT_CHARS)}</p>${
      asked.length > 1 && filterLink("List its verdicts", [condition("prompt", i + 1)])
    }`,
  ]);
  const numbered = asked.length > 1 && asked.length <= MAX_PROMPTS ? asked : [];
  return [
    notices(summaryNotes(summary)),
    isPanel ? tabs(`${key}-judge`, "Judges", overviews) : overviews[0]?.[1],
    context.breakdown,
    agreementBlock(run, key, context),
    block(
      "Mistakes",
      format ? "The values furthest from their labels." : "The wrong answers given with the most confidence.",
      cases(mistakeCards),
    ),
    block("Split votes", "The ids on which the calls differ most, each with its combined value.", cases(splitCards)),
    block(
      "Verdicts",
      "Choose a row for its pictures, prompt and whole reply, or a heading to sort.",
      verdictTable(listed, viewOf, {
        ...context,
        run,
        isPanel,
        numbered,
        total: verdicts.length + (panel?.length ?? 0),
      }),
    ),
    block(
      "Prompt",
      null,
      numbered.length > 0 ? tabs(`${key}-prompt`, "Prompts", texts) : asked.length === 1 && texts[0][1],
    ),
  ];
}

/** Says of each verdict in turn how much it needs a row. Every cell of a confusion matrix has some, and then mistakes come first. */
function interestIn(featured: ReadonlySet<JudgeItem>, format?: AnswerFormat): (verdict: JudgeItem) => number {
  const counts = new Map<string, number>();
  return (verdict) => {
    if (callsOf(verdict).some((call) => featured.has(call))) return 4;
    const cell = JSON.stringify([verdict.model, answerFields(verdict, format)]);
    counts.set(cell, (counts.get(cell) ?? 0) + 1);
    const need = missOf(verdict) > 0 ? 2 : Number(statusOf(verdict)[1] !== "good");
    return counts.get(cell)! <= ROWS_PER_CELL ? 3 + 1 / (1 + counts.get(cell)!) + need / 10 : need;
  };
}

/** @param options `numbered` are the prompts that a filter can name by their number */
function verdictTable(
  verdicts: JudgeItem[],
  viewOf: ViewOf,
  options: Context & { run: LoadedJudge; isPanel: boolean; numbered: string[]; total: number },
): Content {
  const { run: { items }, isPanel, numbered, itemFields, details } = options;
  const format = formatIn(items);
  const hasLabels = items.some((item) => labelShown(item));
  const hasConfidence = verdicts.some(({ confidence }) => confidence > 0);
  const columns: (Column | false)[] = [
    { title: "Id", kind: "text" },
    { title: "Images", kind: "pictures" },
    isPanel && { title: "Model", kind: "text" },
    { title: "Status", kind: "text" },
    ...fieldColumns(itemFields),
    ...valueColumns(format),
    hasLabels && { title: "Label", kind: "text" },
    hasConfidence && { title: "Confidence", kind: "figure", example: true },
    { title: "Rationale", kind: "prose" },
  ];
  const rows = verdicts.map((verdict): Row => {
    const { pictures, excerpt, prompt } = viewOf(verdict);
    const { id, model, calls, confidence, error } = verdict;
    const votes = calls && calls.length > 1 && calls.map(answerShown).join(" | ");
    return {
      status: statusOf(verdict)[0],
      cells: [
        textCell([details.opener(id, callsOf(verdict)), markup` <small>${callName(verdict, false)}</small>`]),
        textCell(pictures, "pictures"),
        isPanel && textCell(model),
        textCell(badge(...statusOf(verdict))),
        ...fieldCells(itemFields, verdict),
        ...valueCells(verdict, format),
        hasLabels && textCell(clipped(labelShown(verdict), format ? 120 : 40)),
        hasConfidence && figureCell(error || calls ? null : confidence, fixed(confidence, 2)),
        textCell(votes ? [markup`<b>${clipped(votes, 120)}</b><br>`, excerpt] : excerpt, "prose"),
      ].filter((cell) => cell !== false),
      fields: {
        ...fieldValuesOf(itemFields, verdict),
        ...answerFields(verdict, format),
        id,
        ...isPanel && { model },
        ...numbered.length > 0 && { prompt: prompt === undefined ? null : numbered.indexOf(prompt) + 1 },
      },
    };
  });
  const example = valueColumns(format).find(({ kind }) => kind === "figure");
  const type = format?.fields.find(({ type }) => type.kind === "number")?.type;
  const bound = example && type?.kind === "number"
    ? condition(example.name!, (type.min + type.max) / 2, "<")
    : undefined;
  return itemTable(columns.filter((column) => column !== false), rows, options.total, bound);
}
