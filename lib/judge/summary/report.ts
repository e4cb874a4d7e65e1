import { basename } from "node:path";
import { clipped } from "../../base/text.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import { fullRecord } from "../../stats/kind.ts";
import type { Context } from "../../stats/report/details.ts";
import { type Column, figureCell, itemTable, listable, textCell } from "../../stats/report/item-table.ts";
import { badge, block, cases, type Content, figures, markup, notices, quoted } from "../../stats/report/parts.ts";
import type { JudgeRecord } from "../record.ts";
import { inSentOrder } from "../swap.ts";
import { byId, panelOf } from "./by-id.ts";
import type { LabelOptions } from "./field-stats.ts";
import { formatIn, type JudgeItem, type LoadedJudge } from "./item.ts";
import { judgeOverview } from "./overview.ts";
import { positiveLabel } from "./quality.ts";
import { summariseJudge } from "./summary.ts";
import { answerShown, labelShown, missOf, spreadOf, statusOf, valueCells, valueColumns } from "./verdict-cells.ts";

/** A ground truth and two candidates. */
const MAX_THUMBNAILS = 3;

/** A `judge` run: each judge's figures and the panel's, the cases to look at, and its verdicts with their rationales. */
export function judgeSection(run: LoadedJudge, _key: string, context: Context & LabelOptions): Content {
  const { items } = run;
  const summary = summariseJudge(run, positiveLabel(items, context.positiveLabel), context);
  const [format, panel, positive] = [formatIn(items), panelOf(items), summary.positive_label];
  const isPanel = summary.models.length > 1;
  const worst = (among: readonly JudgeItem[], badness: (verdict: JudgeItem) => number) =>
    among.map((one) => [one, badness(one)] as const).filter(([, amount]) => amount > 0).sort((a, b) => b[1] - a[1])
      .slice(0, context.badPerMetric).map(([one]) => one);
  const mistakes = worst(items, missOf);
  const combined = panel ?? (format && !isPanel ? byId(items) : []);
  const split = worst(combined, spreadOf);
  const featured = new Set([...mistakes, ...split.flatMap(({ calls }) => calls!)]);
  const listed = listable(items, (v) => featured.has(v) ? 2 : Number(["bad", "warn"].includes(statusOf(v)[1])));
  const views = new Map(listed.map((one) => [one, describeVerdict(run, one, featured.has(one), context)]));
  const opener = (verdict: JudgeItem) => context.details.opener(verdict.id, verdict.calls ?? [verdict]);

  const mistakeCards = mistakes.map((verdict) =>
    markup`<div class="card case"><header>${opener(verdict)}${
      format
        ? markup`<small>${callName(verdict, isPanel)}</small>`
        : markup`<strong>${fixed(verdict.confidence, 2)}</strong>`
    }</header>
      ${views.get(verdict)?.figures}<p class="tags">${answerBadges(verdict)}</p><p class="prose">${
      views.get(verdict)?.excerpt
    }</p></div>`
  );
  const splitCards = split.map((verdict) => {
    const votes = verdict.calls!.slice(0, MAX_VOTES)
      .map((call) => badge(`${callName(call, isPanel) || "call 1"}: ${clipped(answerShown(call), 80)}`));
    return markup`<div class="card case"><header>${opener(verdict)}<strong>${
      !format?.isRubric && clipped(answerShown(verdict), 20)
    }</strong></header>${views.get(verdict.calls![0])?.figures}<p class="tags">${votes}</p></div>`;
  });
  const hasLabels = !format || items.some(({ labels }) => labels);
  const hasConfidence = !format || items.some(({ confidence }) => confidence > 0);
  const columns: (Column | false)[] = [
    { title: "Id", kind: "text" },
    { title: "Images", kind: "pictures" },
    { title: "Status", kind: "text" },
    ...valueColumns(format),
    hasLabels && { title: "Label", kind: "text" },
    hasConfidence && { title: "Confidence", kind: "figure", example: true },
    { title: "Rationale", kind: "prose" },
  ];
  const rows = [...views].map(([verdict, { pictures, excerpt }]) => ({
    status: statusOf(verdict)[0],
    cells: [
      textCell([opener(verdict), markup` <small>${callName(verdict, isPanel)}</small>`]),
      textCell(pictures, "pictures"),
      textCell(badge(...statusOf(verdict))),
      ...valueCells(verdict, format),
      hasLabels && textCell(clipped(labelShown(verdict), format ? 120 : 40)),
      hasConfidence && figureCell(verdict.error ? null : verdict.confidence, fixed(verdict.confidence, 2)),
      textCell(excerpt, "prose"),
    ].filter((cell) => cell !== false),
  }));
  const title = format ? "Figures" : "Quality";
  return [
    notices(summary.caveats),
    panel && judgeOverview(summary.panel!, panel, { positive, title: `${title} of the panel`, isOneOfSeveral: true }),
    summary.models.map((stats) =>
      judgeOverview(stats, items.filter(({ model }) => model === stats.model), {
        positive,
        title: isPanel ? `${title} of ${stats.model}` : title,
        isOneOfSeveral: isPanel,
      })
    ),
    block(
      "Mistakes",
      format ? "The values furthest from their labels." : "The wrong answers given with the most confidence.",
      cases(mistakeCards),
    ),
    block("Split votes", "The ids on which the calls differ most, each with its combined value.", cases(splitCards)),
    block(
      "Verdicts",
      "Choose an id for the whole reply, or a heading to sort.",
      itemTable(columns.filter((column) => column !== false), rows, items.length),
    ),
  ];
}

const MAX_VOTES = 12;

function callName({ model, repeat, swapped }: JudgeItem, withModel: boolean): string {
  return [withModel && model, repeat > 0 && `call ${repeat + 1}`, swapped && "swapped"].filter(Boolean).join(", ");
}

function answerBadges(verdict: JudgeItem): Content {
  const label = labelShown(verdict);
  return [
    badge(`answer: ${clipped(answerShown(verdict), 200)}`, statusOf(verdict)[1]),
    label && badge(`label: ${clipped(label, 200)}`),
  ];
}

/** Files a verdict's details, and gives its pictures and the start of its rationale. */
function describeVerdict(run: LoadedJudge, verdict: JudgeItem, featured: boolean, context: Context) {
  const { images = [], image_sha256: sent = [], rationale, raw, error } = fullRecord(run, verdict) as JudgeRecord;
  const hashes = inSentOrder(sent, verdict.swapped);
  const pictures = images.map((path, i) =>
    context.pictures.show({ path, sha256: hashes[i] }, `Image ${i + 1}`, { featured })
  );
  const captioned = figures(pictures.map((picture, i) => [basename(images[i]), picture]));
  const confidence = (!verdict.format || verdict.confidence > 0) &&
    badge(`confidence: ${fixed(verdict.confidence, 2)}`);
  const content = markup`<h4>${run.name} <small>${callName(verdict, true)}</small></h4>${captioned}
    <p class="tags">${answerBadges(verdict)}${confidence}</p>
    ${quoted("Error", error?.message)}${quoted("Rationale", rationale)}${quoted("Reply", raw)}`;
  context.details.add(verdict, content, pictures.slice(0, 2));
  return {
    pictures: pictures.slice(0, MAX_THUMBNAILS),
    figures: captioned,
    excerpt: clipped(error?.message ?? (rationale || raw), 280),
  };
}
