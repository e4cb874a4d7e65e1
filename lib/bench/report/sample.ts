// What the dialog shows about one `bench` sample.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { truncate } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { codeText } from "../../render/code-names.ts";
import { formatUsd } from "../../providers/prices.ts";
import { fieldList } from "../../report/fields.ts";
import { tintClass } from "../../report/item-table.ts";
import type { Content, Markup, Tone } from "../../report/parts.ts";
import { absent, badge, figures, grid, listing, listingLimit, markup, note, quoted } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { hashOfFile } from "../../base/sha256.ts";
import { measureTitle, scoreText } from "../../stats/formats/numbers.ts";
import type { RenderFacts } from "../result.ts";
import { atRound } from "../summary/outcomes.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";
import type { Evidence } from "./evidence.ts";
import { rewardDetails } from "./reward.ts";
import { type GroundTruthOptions, scoredFiles } from "./sample-images.ts";
import { badness, type Rank, type WorstCases } from "./worst-cases.ts";

const STATUS_TONES = { scored: "good", missing: "warn", error: "bad" } as const;
const MAX_WORDS = 200;
const ORDINAL_RULES = new Intl.PluralRules("en", { type: "ordinal" });
const ORDINAL_SUFFIXES: Record<string, string> = { one: "st", two: "nd", few: "rd", other: "th" };

export interface SampleContext extends SectionContext, GroundTruthOptions {
  run: LoadedBench;
  metrics: Metric[];
  worst: WorstCases<BenchItem>;
}

/** What the cards and the table show of a sample. */
export interface SampleView {
  item: BenchItem;
  /** The sample's full record, with what its evaluation files add. */
  record: BenchItem & Evidence;
  /** The ground truth and the prediction, without and with captions. */
  thumbnails: Markup[];
  figures: Content;
  /** Why the sample is missing or ended in an error, with the folders removed from any paths. */
  reason: string | null;
}

export function statusBadges(sample: BenchItem, { badOnMany }: WorstCases<BenchItem>): Content {
  return [
    badOnMany.has(sample) ? badge("bad on many", "bad") : badge(sample.status, STATUS_TONES[sample.status]),
    sample.error_code && [" ", badge(sample.error_code, "warn")],
  ];
}

/** Returns the tint of a score. Squaring keeps all but the really bad scores pale. */
export function scoreTint(metric: Metric, sample: BenchItem): number {
  return -(badness(metric, sample) ** 2);
}

/** Adds a sample to the dialog's details. */
export function addSample(
  item: BenchItem,
  record: SampleView["record"],
  isFeatured: boolean,
  context: SampleContext,
): SampleView {
  const { run, images, metrics } = context;
  const { gt_image, pred_image, renders = {}, notes = [], refused = {} } = record;
  const { truth, prediction } = scoredFiles(record, context);
  const thumbnails = [
    // Each run renders a ground truth that is code into a separate file, but a comparison should show it once.
    truth
      ? images.add(truth, "Ground truth", { isFeatured, sharedAs: renders.gt && `ground truth ${item.id}` })
      : absent(gt_image ? "Not kept" : "Needs --gt_dir"),
    // The file of a missing prediction, if there is one, could not be read as an image.
    prediction && item.status !== "missing"
      ? images.add(prediction, "Prediction", { isFeatured })
      : absent(whyNoPrediction(item)),
  ];
  const captioned = figures([["Ground truth", thumbnails[0]], ["Prediction", thumbnails[1]]]);
  let reason = record.reason ?? null;
  for (const path of [gt_image, pred_image]) if (path && reason) reason = reason.replaceAll(path, () => basename(path));
  const hasScore = (metric: string) => item.scores && metrics.some(({ name }) => name === metric);

  const content = [
    captioned,
    quoted("Reason", reason),
    item.scores && scoreButtons(item, record, context),
    item.rounds && roundGrid(item, metrics),
    record.words && wordLists(record.words),
    hasScore("BlockMatch") && quoted("Texts missed", record.unmatched_texts?.missed.join("\n")),
    hasScore("BlockMatch") && quoted("Texts added", record.unmatched_texts?.added.join("\n")),
    hasScore("reward") && record.reward_parts && rewardDetails(record.reward_parts),
    fieldList("Fields", context.itemFields, item),
    quoted("Not computed", Object.values(refused).join("\n")),
    quoted("Notes", notes.join("\n")),
    quoted("Window", record.gt_window && describeWindow(record.gt_window)),
    quoted("The ground truth's warnings", renders.gt?.warnings.join("\n")),
    renders.pred && codeDetails(renders.pred, record.pred_sha256, listingLimit(run.items.length)),
  ];
  const name = item.repeat ? `${run.name}, candidate ${item.repeat + 1}` : run.name;
  context.details.add(item, { name, badges: statusBadges(item, context.worst), content, thumbnails });
  return { item, record, thumbnails, figures: captioned, reason };
}

/** Shows each round's outcome, scores and cost. */
function roundGrid(sample: BenchItem, metrics: Metric[]): Content {
  const rows = sample.rounds!.map(({ cost_usd, usage, truncated, refused }, round) => {
    const { status, error_code, scores } = atRound(sample, round);
    const outcome = [error_code ?? status, truncated && "cut off", refused && "refused"].filter(Boolean).join(", ");
    const cells = metrics.map((metric) => scoreText(metric, scores?.[metric.name] ?? null));
    const cost = cost_usd === null ? "unknown" : formatUsd(cost_usd);
    return [round, outcome, ...cells, cost, usage?.prompt_tokens, usage?.completion_tokens];
  });
  const header = ["Round", "Outcome", ...metrics.map(measureTitle), "Cost", "Tokens in", "Tokens out"];
  return [markup`<h5>Rounds</h5>`, grid(header, rows, 2)];
}

function whyNoPrediction({ status, error_code }: BenchItem): string {
  if (error_code) return `No render: ${error_code}`;
  return status === "missing" ? "Missing prediction" : "Not kept";
}

function describeWindow({ viewport, scale, in_doubt }: NonNullable<BenchItem["gt_window"]>): string {
  const doubt = in_doubt ? ", whose density is in doubt" : "";
  return `${viewport.width}x${viewport.height} at scale ${scale}, worked out from the ground truth${doubt}`;
}

/** Shows each score with its rank in the run. A score whose metric has a picture is a button that shows the picture. */
function scoreButtons(sample: BenchItem, { pictures }: Evidence, { metrics, worst, images }: SampleContext): Content {
  const ranked = metrics.flatMap((metric) => {
    const rank = worst.rankOf(sample, metric);
    return rank ? { metric, rank, severity: badness(metric, sample) * (1 - rank.worse / rank.total) } : [];
  });
  // The dialog opens on the picture of a score that is both bad and unusual for its metric.
  const [mostSevere] = ranked.filter(({ metric }) => pictures.has(metric.name)).sort((a, b) => b.severity - a.severity);
  const buttons = ranked.map(({ metric, rank }) => {
    const tint = tintClass(scoreTint(metric, sample));
    const score = scoreText(metric, sample.scores![metric.name]!);
    const position = badness(metric, sample) > 0 && describeRank(rank);
    const label = markup`<span>${measureTitle(metric)}</span><b>${score}</b><small>${position}</small>`;
    const path = pictures.get(metric.name);
    if (!path) return markup`<div class="${tint}">${label}</div>`;
    const opensFirst = metric === mostSevere.metric;
    // Pictures are embedded in the order of the lists of worst cases. A flagged sample's first picture tops a list too.
    const listIndex = opensFirst && worst.badOnMany.has(sample) ? 0 : worst.lists.get(metric)!.indexOf(sample);
    const image = images.addPicture(path, listIndex >= 0 ? listIndex : rank.worseOrEqual);
    return markup`<button class="${tint}${opensFirst && " worst"}" data-metric="${metric.name}"
      data-image="${image}">${label}</button>`;
  });
  return [
    markup`<div class="scores">${buttons}</div>`,
    pictures.size === 0 &&
    note("The metrics' pictures were not made, as with --minimal, or a later run replaced them."),
  ];
}

function describeRank({ worse, total }: Rank): string {
  if (total < 2) return "";
  return worse === 0 ? "worst" : `${worse + 1}${ORDINAL_SUFFIXES[ORDINAL_RULES.select(worse + 1)]} worst`;
}

function wordLists({ missed, added, shared }: NonNullable<Evidence["words"]>): Content {
  const list = (title: string, words: string[], tone: Tone) => {
    const badges = words.slice(0, MAX_WORDS).map((word) => badge(truncate(word, 60), tone));
    const more = words.length > MAX_WORDS && `and ${words.length - MAX_WORDS} more`;
    return markup`<h5>${title}</h5><p class="tags words">${badges}${more}</p>`;
  };
  return [
    missed.length + shared > 0 && list(`Words missed: ${missed.length} of ${missed.length + shared}`, missed, "bad"),
    added.length > 0 && list(`Words added: ${added.length}`, added, "warn"),
  ];
}

function codeDetails(render: RenderFacts, hash: string | null | undefined, maxChars: number): Content {
  const { code: path, warnings, console: consoleErrors } = render;
  return [
    quoted("Warnings", warnings.join("\n")),
    quoted("Console errors", consoleErrors.join("\n")),
    path && hashOfFile(path) === hash
      ? listing("Code", codeText(readFileSync(path)), maxChars)
      : [markup`<h5>Code</h5>`, note("The file has been changed or removed since this run.")],
  ];
}
