import { basename } from "node:path";
import { sha256 } from "../../base/sha256.ts";
import { clipped } from "../../base/text.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import { fullRecord } from "../../stats/kind.ts";
import type { Context } from "../../report/details.ts";
import { fieldFacts } from "../../report/fields.ts";
import { badge, type Content, figures, markup, quoted } from "../../report/parts.ts";
import { EXAMPLES } from "../examples.ts";
import type { JudgeRecord } from "../record.ts";
import { inSentOrder } from "../swap.ts";
import type { JudgeItem, LoadedJudge } from "../summary/item.ts";
import { answerShown, labelShown, statusOf } from "./verdict-cells.ts";

/** A ground truth and two candidates. */
const MAX_THUMBNAILS = 3;

const NO_PROMPT = "This run did not record the prompt. To show it, pass the file of requests as --meta.";

/** The prompts that are known, by their hashes: those that the run recorded, those of `--meta`, and the examples. */
export function knownPrompts({ runRecords }: LoadedJudge, { extra }: Context): Map<string, string> {
  const texts = new Set([
    ...runRecords.flatMap(({ prompts = [] }) => prompts),
    ...[...extra?.values() ?? []].map(({ prompt }) => prompt).filter((prompt) => typeof prompt === "string"),
    ...Object.values(EXAMPLES).map(({ prompt }) => prompt),
  ]);
  return new Map([...texts].map((text) => [sha256(text), text]));
}

export function callName({ model, repeat, swapped }: JudgeItem, withModel: boolean): string {
  return [withModel && model, repeat > 0 && `call ${repeat + 1}`, swapped && "swapped"].filter(Boolean).join(", ");
}

export function answerBadges(verdict: JudgeItem): Content {
  const label = labelShown(verdict);
  return [
    badge(`answer: ${clipped(answerShown(verdict), 200)}`, statusOf(verdict)[1]),
    label && badge(`label: ${clipped(label, 200)}`),
  ];
}

/** Files what the dialog shows of a call, and gives its pictures, its prompt and the start of its rationale. */
export function fileCall(
  run: LoadedJudge,
  call: JudgeItem,
  { featured, prompts }: { featured: boolean; prompts: ReadonlyMap<string, string> },
  context: Context,
) {
  const record = fullRecord(run, call) as JudgeRecord;
  const { images = [], image_sha256: sent = [], prompt_sha256 = "", rationale, raw, error } = record;
  const hashes = inSentOrder(sent, call.swapped);
  const pictures = images.map((path, i) =>
    context.pictures.show({ path, sha256: hashes[i] }, `Image ${i + 1}`, { featured })
  );
  const caption = (i: number) => (images.length > 1 ? `${i + 1}: ` : "") + basename(images[i]);
  const captioned = figures(pictures.map((picture, i) => [caption(i), picture]));
  const confidence = (!call.format || call.confidence > 0) && badge(`confidence: ${fixed(call.confidence, 2)}`);
  const content = markup`<h4>${run.name} <small>${callName(call, true)}</small></h4>${captioned}
    <p class="tags">${answerBadges(call)}${confidence}</p>
    ${quoted("Error", error?.message)}${quoted("Rationale", rationale)}${quoted("Reply", raw)}`;
  const [prompt, fields] = [prompts.get(prompt_sha256), fieldFacts(context.itemFields, call)];
  context.details.add(call, content, pictures.slice(0, MAX_THUMBNAILS), [
    fields && markup`<h5>Request</h5>${fields}`,
    quoted("Prompt", prompt) ?? markup`<h5>Prompt</h5><p class="prose">${NO_PROMPT}</p>`,
  ]);
  return {
    pictures: pictures.slice(0, MAX_THUMBNAILS),
    figures: captioned,
    prompt,
    excerpt: clipped(error?.message ?? (rationale || raw), 280),
  };
}
