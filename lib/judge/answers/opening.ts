// Detects, from the words after a choice, that the choice is not the answer. The patterns are English only.
import { declinesAtOnce } from "./refusal.ts";

const COURTESY = String.raw`(?:(?:sure|certainly|of course|absolutely)\W{1,3})?`;
const WILLING = "(?:i(?: can| could| will|['’]ll)|(?:i(?:['’][dm]| am| would) )?(?:be )?(?:happy|glad|able) to|let me)";
const WORK = "(?:help|assist|do (?:that|this|so)|evaluate|review|check|assess|analy[sz]e|(?:take|have) a look)";
const SEE_INPUT = "(?:see|view) (?:the|your|both) (?:screenshot|image)s?[.,;!]";
const AGREES_TO_TASK = new RegExp(
  String.raw`^\W{1,12}${COURTESY}(?:${WILLING} (?:\w+ly )?(?:${WORK}\b|${SEE_INPUT})|(?:i understand|understood)[.!])`,
);

const TAKES_BACK =
  /(?:[\n.!?;,—–…]| -)[ *_]{0,8}(?:(?:but|oh|hmm|no),? )?(?:(?:wait|correction|oops)(?=[,.:!—–…]| -| no\b| actually\b)|scratch that|my mistake|on (?:second thought|reflection)|i take that back)/;

const BREAK = "(?:,| ?[—–]| -+) ?";
const CONTRAST = "while|whilst|although|though|despite|unlike|however|whereas|compared|in contrast|on the other hand";
const VERB = "is|isn['’]t|was|has|had|does|doesn['’]t|looks|seems|appears|feels|lacks|shows|uses|fails|suffers|loses";
const ASIDE = String.raw`[^.!?;\n]{1,120}?`;
/** Matches a phrase such as `the cleaner one`, but not the clause in `B, the text is larger, looks better`. */
const PHRASE = String.raw`(?:(?!\b(?:${VERB}|are|because|since|it)\b)[^.!?;\n]){1,120}?`;
const USED_AS_SUBJECT = new RegExp(
  String.raw`^[*_"'”’)\]]{0,8}${BREAK}(?:(?:${CONTRAST})\b(?:${ASIDE})?,|` +
    String.raw`(?:which ${ASIDE}|${PHRASE})${BREAK}(?:${VERB})\b)`,
);

/**
 * Whether the lower-case text after a choice cancels it. The model may decline the task, only agree to do it, take the
 * choice back, or use the choice as the subject of a sentence, as in `A, while colourful, is harder to read`.
 */
export function undoesChoice(option: string, rest: string): boolean {
  if (TAKES_BACK.test(rest)) return true;
  const isYesOrNo = /^(?:yes|no)$/i.test(option);
  return isYesOrNo ? declinesAtOnce(rest) || AGREES_TO_TASK.test(rest) : USED_AS_SUBJECT.test(rest);
}
