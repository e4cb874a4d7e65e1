// Turns the samples of `bench` runs into requests. It is in cmd/ because no feature may import another.
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { counted, nameSome } from "../../lib/base/text.ts";
import type { Side } from "../../lib/bench/result.ts";
import type { BenchItem } from "../../lib/bench/summary/summary.ts";
import { PREDICTION_MISSING } from "../../lib/judge/defaults.ts";
import type { JudgeRequest, RequestList } from "../../lib/judge/requests.ts";
import { loadRuns } from "../../lib/kinds.ts";
import { candidateId, fullRecord } from "../../lib/stats/kind.ts";

interface ImageFile {
  path?: string | null;
  sha256?: string | null;
}

/**
 * Makes a request for each sample. Its images are the ground truth, and then the prediction of each run. For a side that
 * was code, the image is the render that was scored.
 */
export async function benchRequests(
  names: string[],
  prompt: string,
  options: { store: string; reporter: Reporter },
): Promise<RequestList> {
  if (names.length > 2) throw new ValidationError("--bench takes one run, or two to compare");
  const runs = await loadRuns(names, { ...options, kind: "bench" });
  const [first, second] = runs.map((run) =>
    new Map(run.items.map((item) => [candidateId(item), fullRecord(run, item) as BenchItem]))
  );
  const unshared = second ? [...first.keys(), ...second.keys()].filter((id) => first.has(id) !== second.has(id)) : [];
  const pairs = [...first].filter(([id]) => second?.has(id) ?? true)
    .map(([id, sample]) => ({ id, samples: second ? [sample, second.get(id)!] : [sample] }));
  if (pairs.length === 0) throw new ValidationError(`--bench: ${names.join(" and ")}: there is no sample to judge`);
  const unlike = pairs.filter(({ samples: [a, b] }) => a.gt_sha256 && b?.gt_sha256 && a.gt_sha256 !== b.gt_sha256);
  if (unlike.length > 0) {
    const ids = nameSome(unlike.map(({ id }) => id));
    throw new ValidationError(`--bench: ${names.join(" and ")} were scored against different ground truths for ${ids}`);
  }
  if (pairs.every(({ samples }) => samples.some(({ gt_image }) => !gt_image))) {
    throw new ValidationError(
      `--bench ${names.join(" and ")}: no ground truth is recorded. Run \`uieval bench\` first`,
    );
  }
  const missing = runs.flatMap(({ name }, i) => {
    const count = pairs.filter(({ samples }) => samples[i].status === "missing").length;
    return second && count > 0
      ? `The shares leave out ${counted(count, "id")} for which ${"AB"[i]} (${name}) has no prediction`
      : [];
  });
  return {
    requests: pairs.map(({ id, samples }) => ({ id, prompt, meta: { sample: samples[0].id }, ...imagesOf(samples) })),
    sharedPrompt: prompt,
    follows: runs.map(({ name }) => name).join(" "),
    caveats: unshared.length > 0
      ? [...missing, `Skipped ${counted(unshared.length, "id")} that only one run has: ${nameSome(unshared)}`]
      : missing,
  };
}

function imagesOf(samples: BenchItem[]): Pick<JudgeRequest, "images" | "recordedHashes" | "fixed" | "error"> {
  const truth = scoredImage(samples[0], "gt");
  const images = [truth, ...samples.map((sample) => scoredImage(sample, "pred"))];
  const shown = images.filter(({ path }) => path);
  const request = {
    images: shown.map(({ path }) => path!),
    recordedHashes: shown.map(({ sha256 }) => sha256 ?? undefined),
    fixed: samples.length - 1,
  };
  if (shown.length === images.length) return request;
  const lacking = samples.filter((sample) => sample.status === "missing" || sample.renders?.pred?.error_code);
  if (truth.path && lacking.length > 0) {
    const sideOf = (sample: BenchItem) => samples.length > 1 ? `${"AB"[samples.indexOf(sample)]}: ` : "";
    const message = lacking.map((sample) => sideOf(sample) + (sample.reason ?? "its code did not render")).join("; ");
    return { ...request, error: { code: PREDICTION_MISSING, message } };
  }
  const message = samples.find(({ reason }) => reason)?.reason ?? "bench kept no image of it";
  return { ...request, error: { code: "image_missing", message } };
}

function scoredImage(sample: BenchItem, side: Side): ImageFile {
  const render = sample.renders?.[side];
  if (side === "pred" && sample.status === "missing") return {};
  return render
    ? { path: render.image, sha256: render.sha256 }
    : { path: sample[`${side}_image`], sha256: sample[`${side}_sha256`] };
}
