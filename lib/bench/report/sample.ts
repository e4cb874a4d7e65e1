import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { clipped } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import type { RewardParts } from "../../metrics/reward/reward.ts";
import { codeText } from "../../render/code-names.ts";
import { hashOfFile } from "../../run/identity.ts";
import { fixed, measureTitle, scoreText } from "../../stats/formats/numbers.ts";
import type { Context } from "../../report/details.ts";
import { fieldFacts } from "../../report/fields.ts";
import { tintClass } from "../../report/item-table.ts";
import { absent, badge, type Content, figures, markup, quoted, type Tone } from "../../report/parts.ts";
import type { RenderFacts } from "../result.ts";
import type { Evidence } from "./evidence.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";
import { badness, type Rank, type WorstCases } from "./worst-cases.ts";

/** A sample's whole record, with what its files add. */
export type Described = BenchItem & Evidence;

export interface SampleOptions extends Context {
  run: LoadedBench;
  metrics: Metric[];
  worst: WorstCases<BenchItem>;
  groundTruths?: ReadonlyMap<string, string>;
}

/** The reward is the product of these. */
export const REWARD_FACTORS = ["content", "authored", "clean", "background", "aspect"] as const;
/** What `content` is made of. */
export const CONTENT_PARTS = ["found", "shape", "layout", "colour"] as const;

const TONES = { scored: "good", missing: "warn", error: "bad" } as const;
const MAX_WORDS = 200;
/** All the code in a report, so that one of 1,000 samples stays quick to open. */
const CODE_BUDGET = 6e6;

export function statusBadges(sample: BenchItem, { badOnMany }: WorstCases<BenchItem>): Content {
  return [
    badOnMany.has(sample) ? badge("bad on many", "bad") : badge(sample.status, TONES[sample.status]),
    sample.error_code && [" ", badge(sample.error_code, "warn")],
  ];
}

/** Files what the dialog shows of a sample, and gives its two pictures both bare and captioned. */
export function fileSample(sample: BenchItem, whole: Described, featured: boolean, options: SampleOptions) {
  const { gt_image, gt_sha256, pred_image, pred_sha256, renders = {}, reason, notes = [], refused = {} } = whole;
  const { run, worst, itemFields } = options;
  const show = (alt: string, path?: string | null, sha256?: string | null) =>
    path ? options.pictures.show({ path, sha256 }, alt, { featured }) : null;
  const truth = renders.gt
    ? show("Ground truth", renders.gt.image, renders.gt.sha256)
    : show("Ground truth", options.groundTruths?.get(sample.id) ?? gt_image, gt_sha256);
  const prediction = renders.pred
    ? show("Prediction", renders.pred.image, renders.pred.sha256)
    : show("Prediction", pred_image, pred_sha256);
  const whyNone = sample.error_code
    ? `No render: ${sample.error_code}`
    : sample.status === "missing"
    ? "Missing prediction"
    : "Not kept";
  const pictures = [truth ?? absent(gt_image ? "Not kept" : "Needs --gt_dir"), prediction ?? absent(whyNone)];
  const pair = figures([["Ground truth", pictures[0]], ["Prediction", pictures[1]]]);
  const paths = [gt_image, pred_image].filter((path) => typeof path === "string");
  const why = reason && paths.reduce((text, path) => text.replaceAll(path, () => basename(path)), reason);
  const name = sample.repeat ? `${run.name}, candidate ${sample.repeat + 1}` : run.name;
  const fields = fieldFacts(itemFields, sample);
  const content = [
    markup`<h4>${name} ${statusBadges(sample, worst)}</h4>`,
    pair,
    quoted("Reason", why),
    sample.scores && scoreButtons(sample, whole, options),
    whole.words && aboutWords(whole.words),
    sample.scores && options.metrics.some(({ name }) => name === "reward") && whole.reward_parts &&
    aboutReward(whole.reward_parts),
    fields && markup`<h5>Fields</h5>${fields}`,
    quoted("Not computed", Object.values(refused).join("\n")),
    quoted("Notes", notes.join("\n")),
    quoted("Window", whole.gt_window && describeWindow(whole.gt_window)),
    quoted("The ground truth's warnings", renders.gt?.warnings.join("\n")),
    renders.pred && aboutCode(renders.pred, pred_sha256, run.items.length),
  ];
  options.details.add(sample, content, pictures);
  return { pictures, pair, why };
}

function describeWindow({ viewport, scale, in_doubt }: NonNullable<BenchItem["gt_window"]>): string {
  const doubt = in_doubt ? ", whose density is in doubt" : "";
  return `${viewport.width}x${viewport.height} at scale ${scale}, worked out from the ground truth${doubt}`;
}

/** Each score with its rank in the run, as a button that shows the metric's picture if there is one. */
function scoreButtons(sample: BenchItem, { pictures }: Evidence, options: SampleOptions): Content {
  const { metrics, worst } = options;
  const ranked = metrics.flatMap((metric) => {
    const rank = worst.rankOf(sample, metric);
    return rank ? { metric, rank } : [];
  });
  // The picture that opens first is of a score that is both low and unusual for its metric.
  const interest = ({ metric, rank }: typeof ranked[number]) => badness(metric, sample) * (1 - rank.worse / rank.of);
  const [lowest] = ranked.filter(({ metric }) => pictures.has(metric.name)).sort((a, b) => interest(b) - interest(a));
  const buttons = ranked.map(({ metric, rank }) => {
    const [path, isLowest] = [pictures.get(metric.name), metric === lowest?.metric];
    const tint = tintClass(-(badness(metric, sample) ** 2));
    const inside = markup`<span>${measureTitle(metric)}</span><b>${
      scoreText(metric, sample.scores![metric.name]!)
    }</b><small>${badness(metric, sample) > 0 && rankText(rank)}</small>`;
    if (!path) return markup`<div class="${tint}">${inside}</div>`;
    // A flagged sample's first picture has as good a claim to be embedded as the top of any list.
    const isFirst = isLowest && worst.badOnMany.has(sample);
    const picture = options.pictures.optional(path, isFirst ? 0 : rank.worse + (rank.asBad - rank.worse) / 2);
    return markup`<button class="${tint}${
      isLowest && " worst"
    }" data-metric="${metric.name}" data-picture="${picture}">${inside}</button>`;
  });
  const hint = pictures.size === 0 &&
    markup`<p class="prose">The metrics' own pictures were not made, as under --minimal, or have been replaced.</p>`;
  return [markup`<div class="scores">${buttons}</div>`, hint];
}

const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });

function rankText({ worse, of }: Rank): string {
  const ending = { one: "st", two: "nd", few: "rd" }[ORDINALS.select(worse + 1) as string] ?? "th";
  return of < 2 ? "" : worse === 0 ? "worst" : `${worse + 1}${ending} worst`;
}

function aboutWords({ missed, added, shared }: NonNullable<Evidence["words"]>): Content {
  const list = (title: string, words: string[], tone: Tone) =>
    markup`<h5>${title}</h5><p class="tags words">${
      words.slice(0, MAX_WORDS).map((word) => badge(clipped(word, 60), tone))
    }${words.length > MAX_WORDS && `and ${words.length - MAX_WORDS} more`}</p>`;
  return [
    missed.length + shared > 0 && list(`Words missed: ${missed.length} of ${missed.length + shared}`, missed, "bad"),
    added.length > 0 && list(`Words added: ${added.length}`, added, "warn"),
  ];
}

function aboutReward(parts: RewardParts): Content {
  const cells = (names: readonly (keyof RewardParts)[]) =>
    markup`<div class="scores">${
      names.map((name) =>
        markup`<div class="${tintClass(parts[name] - 1)}"><span>${name}</span><b>${fixed(parts[name], 3)}</b></div>`
      )
    }</div>`;
  return markup`<h5>The reward is the product of</h5>${cells(REWARD_FACTORS)}<h5>Its content is made of</h5>${
    cells(CONTENT_PARTS)
  }`;
}

function aboutCode(
  { code: path, warnings, console: logged }: RenderFacts,
  hash: string | null | undefined,
  samples: number,
): Content {
  const code = path && hashOfFile(path) === hash
    ? codeText(readFileSync(path))
    : "The file has changed or gone since this run";
  const most = Math.floor(Math.max(3000, Math.min(100_000, CODE_BUDGET / samples)));
  return [
    quoted("Warnings", warnings.join("\n")),
    quoted("Console errors", logged.join("\n")),
    markup`<h5>Code${code.length > most && `: the first ${most} of ${code.length} characters`}</h5>
      <pre class="quoted code" tabindex="0">\n${clipped(code, most)}</pre>`,
  ];
}
