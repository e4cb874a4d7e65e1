// What the dialog shows about one call to a judge.
import { basename } from "node:path";
import { sha256 } from "../../base/sha256.ts";
import { truncate } from "../../base/text.ts";
import { fieldList } from "../../report/fields.ts";
import { badge, type Content, figures, type Markup, markup, note, quoted } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import { fullRecord } from "../../stats/kind.ts";
import { EXAMPLES } from "../examples.ts";
import type { JudgeRecord } from "../record.ts";
import type { JudgeItem, LoadedJudge } from "../summary/item.ts";
import { inSentOrder } from "../swap.ts";
import { describeAnswer, describeLabel, verdictStatus } from "./verdict-values.ts";

/** Enough for a ground truth and two candidates. */
const MAX_THUMBNAILS = 3;
const NO_PROMPT = "This run did not record the prompt. To show it, pass the file of requests as --meta.";

/** What the cards and the table show of a call. */
export interface CallView {
  thumbnails: Markup[];
  figures: Content;
  prompt?: string;
  /** The start of its error, rationale or reply. */
  excerpt: string;
}

/** Maps hashes to the prompts that are known: those that the run recorded, those in `--meta`, and the examples. */
export function knownPrompts({ runRecords }: LoadedJudge, { extra }: SectionContext): Map<string, string> {
  const texts = new Set([
    ...runRecords.flatMap(({ prompts = [] }) => prompts),
    ...[...extra?.values() ?? []].map(({ prompt }) => prompt).filter((prompt) => typeof prompt === "string"),
    ...Object.values(EXAMPLES).map(({ prompt }) => prompt),
  ]);
  return new Map([...texts].map((text) => [sha256(text), text]));
}

/** Returns a name such as `gpt-4o, call 2, swapped`. Without the model, a first call's name is empty. */
export function callName({ model, repeat, swapped }: JudgeItem, withModel: boolean): string {
  return [withModel && model, repeat > 0 && `call ${repeat + 1}`, swapped && "swapped"].filter(Boolean).join(", ");
}

export function answerBadges(verdict: JudgeItem): Content {
  const label = describeLabel(verdict);
  const [, tone] = verdictStatus(verdict);
  return [
    badge(`answer: ${truncate(describeAnswer(verdict), 200)}`, tone),
    label && badge(`label: ${truncate(label, 200)}`),
  ];
}

/** Adds a call to the dialog's details. An image without one of the `captions` is captioned with its file name. */
export function addCall(
  run: LoadedJudge,
  call: JudgeItem,
  { isFeatured, prompts, captions }: { isFeatured: boolean; prompts: ReadonlyMap<string, string>; captions: string[] },
  { images, details, itemFields }: SectionContext,
): CallView {
  const record = fullRecord(run, call) as JudgeRecord;
  const { images: paths = [], image_sha256 = [], prompt_sha256 = "", rationale, raw, error } = record;
  const hashes = inSentOrder(image_sha256, call.swapped);
  const shown = paths.map((path, i) => images.add({ path, sha256: hashes[i] }, `Image ${i + 1}`, { isFeatured }));
  const fileNames = paths.map((path, i) => (paths.length > 1 ? `${i + 1}: ` : "") + basename(path));
  const names = captions.length === paths.length ? captions : fileNames;
  const captioned = figures(shown.map((image, i) => [names[i], image]));
  const confidence = (!call.format || call.confidence > 0) && badge(`confidence: ${fixed(call.confidence, 2)}`);
  const prompt = prompts.get(prompt_sha256);
  const thumbnails = shown.slice(0, MAX_THUMBNAILS);
  details.add(call, {
    name: `${run.name}, ${callName(call, true)}`,
    content: markup`${captioned}<p class="tags">${answerBadges(call)}${confidence}</p>
      ${quoted("Error", error?.message)}${quoted("Rationale", rationale)}${quoted("Reply", raw)}`,
    thumbnails,
    shared: [
      fieldList("Request", itemFields, call),
      quoted("Prompt", prompt) ?? markup`<h5>Prompt</h5>${note(NO_PROMPT)}`,
    ],
  });
  return { thumbnails, figures: captioned, prompt, excerpt: truncate(error?.message ?? (rationale || raw), 280) };
}
