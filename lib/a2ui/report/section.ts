import { clipped } from "../../base/text.ts";
import { cellText, type Table } from "../../stats/formats/table.ts";
import { fullRecord } from "../../stats/kind.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import type { Context } from "../../report/details.ts";
import { fieldValuesOf } from "../../report/fields.ts";
import { type Column, itemTable, listable, textCell } from "../../report/item-table.ts";
import {
  badge,
  block,
  cases,
  type Content,
  figures,
  grid,
  intervalBar,
  markup,
  notices,
  quoted,
  tabs,
} from "../../report/parts.ts";
import { describeDiagnostic } from "../diagnostics.ts";
import { type A2uiRecord, passed } from "../record.ts";
import {
  type A2uiItem,
  a2uiTable,
  type LoadedA2ui,
  passAtKTable,
  retriesTable,
  summariseA2ui,
  summaryNotes,
} from "../summary/pass-rates.ts";

const COLUMNS: Column[] = [
  { title: "Prompt", kind: "text" },
  { title: "Model", kind: "text" },
  { title: "Run", kind: "text" },
  { title: "Render", kind: "pictures" },
  { title: "Outcome", kind: "text" },
  { title: "Reasons", kind: "prose" },
];
const MAX_REASONS = 8;

/** An `a2ui-eval` run: its pass rates, each model's failures beside their renders, and a table of its replies. */
export function a2uiSection(run: LoadedA2ui, key: string, context: Context): Content {
  const summary = summariseA2ui(run);
  const { models } = summary;
  const listed = listable(run.items, (reply) => Number(passed(reply) !== true));
  const views = listed.map((reply) => ({ reply, ...describeReply(run, reply, context) }));
  const opener = (reply: A2uiItem) => context.details.opener(reply.id, [reply]);

  const panels = summary.models.flatMap(({ model }): [Content, Content][] => {
    const failures = views.filter(({ reply }) => reply.model === model && passed(reply) === false);
    const cards = failures.slice(0, context.badPerMetric).map(({ reply, beside }) =>
      markup`<div class="card case"><header><span>${opener(reply)} <small>run ${reply.repeat + 1}</small></span>${
        outcomeBadge(reply)
      }</header>${beside}</div>`
    );
    return cards.length > 0 ? [[`${model} (${failures.length})`, cases(cards, { wide: true })]] : [];
  });
  const rows = views.map(({ reply, pictures, reasons }) => ({
    status: outcomeName(reply),
    fields: fieldValuesOf(context.itemFields, reply),
    cells: [
      textCell(opener(reply)),
      textCell(reply.model),
      textCell(reply.repeat + 1),
      textCell(pictures.slice(0, 2), "pictures"),
      textCell(outcomeBadge(reply)),
      textCell(clipped(reasons.join(" · "), 280), "prose"),
    ],
  }));
  return [
    notices(summaryNotes(summary)),
    block(
      "Pass rates",
      `A2UI ${summary.protocol} (${summary.snapshot}). The interval treats a prompt's runs as one cluster. Errors of a provider or the grader count neither way.`,
      withBars(a2uiTable(summary), models.map(({ pass_rate, ci }) => ({ value: pass_rate, ci }))),
    ),
    block(
      "pass@k",
      "The chance that at least one of k replies to a prompt passes.",
      withBars(passAtKTable(models), models.flatMap(({ pass_at_k }) => pass_at_k)),
    ),
    block(
      "Retries",
      "An invalid reply was answered with its errors, and asked for again.",
      withBars(retriesTable(models), models.map((one) => ({ value: one.first_try_pass_rate, ci: one.first_try_ci }))),
    ),
    context.breakdown,
    block(
      "Failures",
      `Up to ${context.badPerMetric} for each model.`,
      panels.length > 0 && tabs(key, "Failures", panels),
    ),
    block(
      "Replies",
      "Choose a prompt for the whole reply, or a heading to sort.",
      itemTable(COLUMNS, rows, run.items.length),
    ),
  ];
}

/** A table with each row's rate drawn after its first cell. */
function withBars(table: Table | undefined, rates: { value: number | null; ci: Interval | null }[]): Content {
  if (!table) return false;
  const { header: [first, ...rest], rows } = table;
  const bars = rates.map(({ value, ci }) => value !== null && intervalBar(value, ci, [0, 1]));
  return grid(
    [first, "", ...rest],
    rows.map(([model, ...cells], i) => [cellText(model), bars[i], ...cells.map(cellText)]),
    2,
  );
}

function outcomeName({ outcome, awaits_retry }: A2uiItem): string {
  return awaits_retry ? "awaits retry" : outcome.replace("_", " ");
}

function outcomeBadge(reply: A2uiItem): Content {
  return badge(outcomeName(reply), passed(reply) === null ? "warn" : passed(reply) ? "good" : "bad");
}

/** Files a reply's details, and gives its renders, its reasons, and the two beside each other. */
function describeReply(run: LoadedA2ui, item: A2uiItem, context: Context) {
  const { renders, render_sha256: hashes, reasons, prompt, reply, grade, warnings = [], attempts = [] } = fullRecord(
    run,
    item,
  ) as A2uiRecord;
  const pictures = renders.map((path, i) =>
    context.pictures.show({ path, sha256: hashes?.[i] }, "Render", { featured: passed(item) === false })
  );
  const lines = reasons.slice(0, MAX_REASONS).map((reason) => markup`<li>${clipped(reason, 400)}</li>`);
  const more = reasons.length > MAX_REASONS && markup`<li>and ${reasons.length - MAX_REASONS} more</li>`;
  const beside = markup`<div class="beside">${figures(pictures.map((picture, i) => [`Surface ${i + 1}`, picture]))}${
    lines.length > 0 && markup`<ul class="reasons">${lines}${more}</ul>`
  }</div>`;
  const content = markup`<h4>${item.model} <small>${run.name}, run ${item.repeat + 1}</small> ${outcomeBadge(item)}</h4>
    ${beside}${quoted("Grader", grade?.reason)}${quoted("Prompt", prompt)}${quoted("Reply", reply)}${
    quoted("Warnings", warnings.map(describeDiagnostic).join("\n") || undefined)
  }${
    attempts.map(({ reply, errors }, i) =>
      quoted(`Refused attempt ${i + 1}`, [...errors.map(describeDiagnostic), "", reply].join("\n"))
    )
  }`;
  context.details.add(item, content, pictures.slice(0, 1));
  return { pictures, reasons, beside };
}
