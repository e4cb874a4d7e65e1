import { VERSION } from "../base/version.ts";
import type { ImageFile } from "../image/decode.ts";
import type { MetricName } from "../metrics/metrics.ts";
import { type Evaluated, type ImageFacts, type SampleResult, withNotes } from "./result.ts";
import type { ImageRead } from "./sources/read-side.ts";
import type { Scorer } from "./pool/scorer.ts";
import type { RenderSettings } from "../render/settings.ts";
import type { Page } from "../metrics/metric.ts";
import { NOTHING_SHOWN } from "../metrics/reward/reward.ts";

export const NO_PREDICTION = "no prediction has this id";

export interface Images {
  gt: ImageRead;
  /** Null if there is not even a place for it. */
  pred: ImageRead | null;
  /** The HTML of a ground truth that is an image. */
  gtPage?: ImageRead;
  /** For the metrics that read pages. */
  pages?: { gt: Page; pred?: Page; hashes: ImageFacts["pages"] };
  /** How the sides that were code have been rendered. */
  render?: RenderSettings;
}

export interface EvaluateOptions {
  /** Default: all of the scorer's. */
  metrics?: readonly MetricName[];
  pictures?: boolean;
  /** Score the fills of a prediction that is missing: absent, unreadable or too large. */
  fills?: boolean;
}

export function imageFacts({ gt, pred, render, pages }: Images): ImageFacts {
  return {
    gt_image: gt.path,
    pred_image: pred && pred.error !== "absent" ? pred.path : null,
    gt_sha256: gt.sha256,
    pred_sha256: pred?.sha256 ?? null,
    ...render && { renders: { gt: gt.render, pred: pred?.render }, render, error_code: pred?.render?.error_code },
    ...pages && { pages: pages.hashes },
  };
}

type Outcome = Pick<SampleResult, "status"> & Partial<SampleResult>;

export function resultOf({ settings }: Scorer, id: string, facts: ImageFacts, outcome: Outcome): SampleResult {
  const { profile, device, weights } = settings;
  const blank = { reason: null, scores: null, fills: null, ...withNotes([]), refused: {} };
  return { id, version: VERSION, profile, device, weights, ...facts, ...blank, ...outcome };
}

/** Scores one sample. Whatever is wrong with its images, or befalls its worker, is in the result. */
export async function evaluate(
  scorer: Scorer,
  id: string,
  images: Images,
  { metrics = scorer.settings.metrics, pictures = false, fills = false }: EvaluateOptions = {},
): Promise<Evaluated> {
  const { gt, pred, pages } = images;
  const hasFailed = pred?.render?.error_code !== undefined;
  const result = (outcome: Outcome) =>
    resultOf(scorer, id, imageFacts(images), {
      ...outcome.status === "missing" && hasFailed && metrics.includes("reward") && { reward_parts: NOTHING_SHOWN },
      ...outcome,
    });
  const fail = (reason: string) => ({ result: result({ status: "error", reason }) });
  if (gt.error) return fail(`ground truth ${gt.reason}`);
  if (pred?.error === "failed") return fail(`prediction ${pred.reason}`);

  // An error is laid to a side by its name, and two `data:` URIs have the same.
  const truth = gt.file.name === pred?.file?.name ? { ...gt.file, name: `${gt.file.name} (ground truth)` } : gt.file;
  const score = (file: ImageFile | null) =>
    scorer.score({
      gt: { ...truth, page: pages?.gt, artwork: gt.artwork },
      pred: file && { ...file, page: pages?.pred, artwork: pred!.artwork, hasFailed },
      metrics,
      pictures,
    });
  let answer = pred?.file ? await score(pred.file) : undefined;
  let whyMissing = pred?.error ? pred.reason : NO_PREDICTION;
  if (answer?.status === "bad_image" && answer.side === "prediction" && answer.kind !== "out_of_memory") {
    [whyMissing, answer] = [answer.reason, undefined];
  }
  if (!answer && !fills) {
    // The code's 0 must not hide a ground truth that is no image. Without metrics, a task only decodes it.
    const check = hasFailed && metrics.includes("reward") &&
      await scorer.score({ gt: truth, pred: null, metrics: [], pictures: false });
    if (!check || check.status === "filled") return { result: result({ status: "missing", reason: whyMissing }) };
    answer = check;
  }
  answer ??= await score(null);
  switch (answer.status) {
    case "scored": {
      const { ocr, notes, ...scored } = answer.scored;
      const outcome = { ...scored, ...withNotes(notes) };
      return { result: result({ status: "scored", ...outcome }), ocr, pictures: answer.pictures };
    }
    case "filled": {
      const { black, white } = answer;
      const fills = { black: black.scores, white: white.scores };
      const notes = withNotes([...black.notes, ...white.notes]);
      return { result: result({ status: "missing", reason: whyMissing, fills, ...notes, refused: black.refused }) };
    }
    case "bad_image":
      return fail(`${answer.side} ${answer.reason}`);
    case "failed":
      return fail(answer.reason);
  }
}
