// Turns the samples of `bench` runs into requests. It lies here because neither feature imports the other.
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { counted, nameSome } from "../../lib/base/text.ts";
import type { Side } from "../../lib/bench/result.ts";
import type { BenchItem } from "../../lib/bench/summary/summary.ts";
import { PREDICTION_MISSING } from "../../lib/judge/defaults.ts";
import type { JudgeRequest, RequestList } from "../../lib/judge/requests.ts";
import { loadRuns } from "../../lib/kinds.ts";
import { candidateId, fullRecord } from "../../lib/stats/kind.ts";

interface Picture {
  path?: string | null;
  sha256?: string | null;
}

/**
 * A request for each sample: its ground truth, then its prediction in one run, or in each of two. Where a side was code,
 * the picture is the render that was scored.
 */
export async function benchRequests(
  names: string[],
  prompt: string,
  options: { store: string; reporter: Reporter },
): Promise<RequestList> {
  if (names.length > 2) throw new ValidationError("--bench takes one run, or two to set against each other");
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
      ? [...missing, `No figure counts ${counted(unshared.length, "id")} that only one run has: ${nameSome(unshared)}`]
      : missing,
  };
}

function imagesOf(samples: BenchItem[]): Pick<JudgeRequest, "images" | "recorded" | "fixed" | "error"> {
  const truth = pictureOf(samples[0], "gt");
  const pictures = [truth, ...samples.map((sample) => pictureOf(sample, "pred"))];
  const shown = pictures.filter(({ path }) => path);
  const request = {
    images: shown.map(({ path }) => path!),
    recorded: shown.map(({ sha256 }) => sha256 ?? undefined),
    fixed: samples.length - 1,
  };
  if (shown.length === pictures.length) return request;
  const lacking = samples.filter((sample) => sample.status === "missing" || sample.renders?.pred?.error_code);
  if (truth.path && lacking.length > 0) {
    const sideOf = (sample: BenchItem) => samples.length > 1 ? `${"AB"[samples.indexOf(sample)]}: ` : "";
    const message = lacking.map((one) => sideOf(one) + (one.reason ?? "its code gave no picture")).join("; ");
    return { ...request, error: { code: PREDICTION_MISSING, message } };
  }
  const message = samples.find(({ reason }) => reason)?.reason ?? "bench kept no picture of it";
  return { ...request, error: { code: "image_missing", message } };
}

function pictureOf(sample: BenchItem, side: Side): Picture {
  const render = sample.renders?.[side];
  if (side === "pred" && sample.status === "missing") return {};
  return render
    ? { path: render.image, sha256: render.sha256 }
    : { path: sample[`${side}_image`], sha256: sample[`${side}_sha256`] };
}
