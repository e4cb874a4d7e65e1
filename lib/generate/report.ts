import { formatUsd } from "../providers/prices.ts";
import { fieldColumns, fieldList, fieldValues } from "../report/fields.ts";
import { type Column, itemTable, selectRows } from "../report/item-table.ts";
import type { Content } from "../report/parts.ts";
import { badge, block, figures, listing, listingLimit, notices, quoted, tiles } from "../report/parts.ts";
import { costTiles } from "../report/rounds.ts";
import type { SectionContext } from "../report/section.ts";
import { fullRecord } from "../stats/kind.ts";
import type { GenerateRecord } from "./record.ts";
import { type GenerateItem, type LoadedGenerate, summariseGeneration } from "./summary.ts";

const STATUS_TONES = { "replied": "good", "cut off": "warn", "refused": "warn", "error": "bad" } as const;

function statusOf({ error, refused, truncated }: GenerateItem): keyof typeof STATUS_TONES {
  if (error) return "error";
  if (refused) return "refused";
  return truncated ? "cut off" : "replied";
}

const statusBadge = (item: GenerateItem) => badge(statusOf(item), STATUS_TONES[statusOf(item)]);

/** Builds the tab of a `generate` run: its costs, and each reply with the render or error that the model was shown. */
export function generateSection(run: LoadedGenerate, context: SectionContext): Content {
  const { images, details, itemFields } = context;
  const summary = summariseGeneration(run);
  const rows = selectRows(run.items, (item) => Number(statusOf(item) !== "replied")).map((item) => {
    const { reply, feedback, error } = fullRecord(run, item) as GenerateRecord;
    const thumbnails = feedback?.image ? [images.add({ path: feedback.image }, "The previous round's render")] : [];
    const content = [
      figures(thumbnails.map((image) => ["Shown the previous round's render", image])),
      quoted("Shown the previous round's error", feedback?.error),
      quoted("The call's error", error?.message),
      fieldList("Fields", itemFields, item),
      reply !== undefined && listing("Reply", reply, listingLimit(run.items.length)),
    ];
    const name = `${run.name}, candidate ${(item.repeat ?? 0) + 1}, round ${item.round}`;
    details.add(item, { name, badges: statusBadge(item), content, thumbnails });
    return { item, shown: feedback?.error ? badge("an error", "warn") : thumbnails };
  });
  type Row = typeof rows[number];
  const numberColumn = (title: string, name: string, valueOf: (item: GenerateItem) => number | null | undefined) => {
    const figure = ({ item }: Row) => {
      const value = valueOf(item) ?? null;
      return { value, text: value !== null && name === "cost_usd" ? formatUsd(value) : value };
    };
    return { title, name, figure } satisfies Column<Row>;
  };
  const table = itemTable(rows, [
    { title: "Id", content: ({ item }) => details.opener(item.id, [item]) },
    summary.rounds > 1 && { title: "Shown", style: "images", content: ({ shown }) => shown },
    { title: "Status", content: ({ item }) => statusBadge(item) },
    ...fieldColumns(itemFields),
    numberColumn("Candidate", "candidate", ({ repeat = 0 }) => repeat + 1),
    numberColumn("Round", "round", ({ round }) => round),
    numberColumn("Tokens in", "prompt_tokens", ({ usage }) => usage?.prompt_tokens),
    numberColumn("Tokens out", "completion_tokens", ({ usage }) => usage?.completion_tokens),
    numberColumn("Cost", "cost_usd", ({ cost_usd }) => cost_usd),
  ], { fields: ({ item }) => ({ status: statusOf(item), ...fieldValues(itemFields, item) }), total: run.items.length });
  return [
    tiles([
      ["Model", summary.model],
      ["Candidates", summary.candidates],
      ["Rounds", summary.rounds],
      ["Errors", summary.errors, null, summary.errors > 0 ? "bad" : undefined],
    ]),
    costTiles(summary),
    notices(summary.caveats),
    context.breakdown,
    block("Replies", "Choose a row to read its reply.", table),
  ];
}
