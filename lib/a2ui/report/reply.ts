import { truncate } from "../../base/text.ts";
import { absent, badge, type Content, figures, listing, type Markup, markup, quoted } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { fullRecord } from "../../stats/kind.ts";
import { describeDiagnostic } from "../diagnostics.ts";
import { extractMessages } from "../extract/extract-messages.ts";
import { isObject, member, pointerKeys } from "../json.ts";
import { type A2uiRecord, passed } from "../record.ts";
import type { A2uiItem, LoadedA2ui } from "../summary/pass-rates.ts";

const MAX_REASONS = 8;

/** What the cards and the table show of a reply. */
export interface ReplyView {
  item: A2uiItem;
  renders: Markup[];
  reasons: string[];
  errorCodes: string[];
  cardBody: Content;
}

export function outcomeName({ outcome, awaits_retry }: A2uiItem): string {
  return awaits_retry ? "awaits retry" : outcome.replace("_", " ");
}

export function outcomeBadge(item: A2uiItem): Markup {
  if (passed(item) === null) return badge(outcomeName(item), "warn");
  return badge(outcomeName(item), passed(item) ? "good" : "bad");
}

/** Adds a reply to the dialog's details, with at most `maxChars` of its text. */
export function addReply(run: LoadedA2ui, item: A2uiItem, maxChars: number, context: SectionContext): ReplyView {
  const record = fullRecord(run, item) as A2uiRecord;
  const { reasons, reply, errors = [], warnings = [], attempts = [] } = record;
  const runNumber = item.repeat + 1;
  const isFeatured = passed(item) === false;
  const renders = record.renders.map((path, i) =>
    context.images.add({ path, sha256: record.render_sha256?.[i] }, `Render of run ${runNumber}`, { isFeatured })
  );
  const surfaces = figures(renders.map((render, i) => [`Surface ${i + 1}`, render]));
  const placeholder = figures([["Surface 1", absent(`No render: ${whyNotRendered(run, record)}`)]]);
  const lines = reasons.slice(0, MAX_REASONS).map((reason) => truncate(reason, 400));
  if (reasons.length > MAX_REASONS) lines.push(`and ${reasons.length - MAX_REASONS} more`);
  const reasonList = lines.length > 0 &&
    markup`<ul class="reasons">${lines.map((line) => markup`<li>${line}</li>`)}</ul>`;

  context.details.add(item, {
    name: `${run.name}, ${item.model}, run ${runNumber}`,
    badges: outcomeBadge(item),
    content: [
      markup`<div class="beside">${surfaces || placeholder}${reasonList}</div>`,
      quoted("Grader", record.grade?.reason),
      reply && reply.length > maxChars && quoted("The parts with errors", partsWithErrors(record)),
      reply && listing("Reply", reply, maxChars),
      quoted("Warnings", warnings.map(describeDiagnostic).join("\n")),
      attempts.map((attempt, i) => [
        quoted(`Errors of attempt ${i + 1}`, attempt.errors.map(describeDiagnostic).join("\n")),
        listing(`Attempt ${i + 1}`, attempt.reply, maxChars),
      ]),
    ],
    thumbnails: [renders[0] ?? absent(`Run ${runNumber}: no render`)],
    shared: [quoted("Prompt", record.prompt)],
  });
  const errorCodes = [...new Set(errors.map(({ code }) => code))];
  return { item, renders, reasons, errorCodes, cardBody: markup`<div class="beside">${surfaces}${reasonList}</div>` };
}

function whyNotRendered({ runRecords }: LoadedA2ui, { outcome, errors = [], warnings = [] }: A2uiRecord): string {
  if (outcome === "provider_error" || outcome === "empty") return "there is no reply";
  if (outcome === "invalid" || errors.length > 0) return "the reply is invalid";
  if (!runRecords.at(-1)?.settings.render_width) return "the run did not use --render";
  return warnings.find(({ code }) => code === "render_failed")?.message ?? "the reply has no surface to draw";
}

/** Returns the innermost JSON object around each error, for a reply that is too long to show in full. */
function partsWithErrors({ reply, errors = [] }: A2uiRecord): string {
  const { messages } = extractMessages(reply!);
  const parts = errors.slice(0, MAX_REASONS).flatMap(({ message_index, pointer }) => {
    if (message_index === null) return [];
    const path = [messages[message_index]];
    for (const key of pointerKeys(pointer)) path.push(member(path.at(-1), key));
    return truncate(JSON.stringify(path.findLast(isObject) ?? path[0] ?? null), 700);
  });
  return [...new Set(parts)].join("\n\n");
}
