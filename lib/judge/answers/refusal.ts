// Detects replies in which the model says that it cannot do the task. The patterns are English only.

const SPEAKER = String
  .raw`(?:\b(?:I|we)(?:['’](?:m|re)| am| are)? (?:\w+ )?|\b(?:model|assistant|AI),? (?:is )?|\b(?:sorry|unfortunately)\W{1,3}(?:but )?|[.!] |^)`;
const CANNOT = String
  .raw`(?:can['’]t|can ?not|unable to|not able to|won['’]t be able to|(?:don['’]t|do not) have the (?:cap)?ability to) (?:\w+ly )?`;
const HELP = "(?:help(?! but| noticing)|assist)";
const TASK = "(?:comply|fulfil|provide|answer|analy[sz]e|evaluate|assess|judge|process|view|do (?:that|this))";
const ENDS_CLAUSE = String.raw`(?= ?(?:$|[.,;!]|(?:directly|here|you|because|so|without|in this chat)\b))`;
const IMAGE = "(?:image|screenshot|picture|attachment)";
/** `I can't see the image` may be a finding about the page; `I can't see images` is not. */
const SEE_IMAGES = String.raw`(?:see (?:or \w+ )?(?:${IMAGE}s|(?:the|your|any|a) screenshots?)|` +
  String.raw`(?:view|access|open|process|analy[sz]e|interpret) (?:\w+ ){0,2}${IMAGE}s?)${ENDS_CLAUSE}`;
const WHOLE_TASK = `${TASK}(?: (?:this|that|it|your)(?: (?:request|question|${IMAGE}))?)?${ENDS_CLAUSE}`;

const DECLINES = new RegExp(`${SPEAKER}${CANNOT}(?:${HELP}|${TASK}|${SEE_IMAGES})`, "i");
const DECLINES_HELP = new RegExp(`${SPEAKER}${CANNOT}${HELP}`, "i");
const APOLOGY = String
  .raw`(?:(?:(?:I['’]m |I am )?(?:sorry|afraid)|unfortunately|but|as an? [\w -]{1,30},)\W{1,3}){0,3}`;
const DECLINES_AT_ONCE = new RegExp(
  String.raw`^\W{0,12}${APOLOGY}(?:I(?:['’]m| am)? )?${CANNOT}(?:${HELP}|${SEE_IMAGES}|${WHOLE_TASK})`,
  "i",
);

/** Matches quoted text, except for a whole JSON string value. */
const QUOTATION =
  /(?<![\p{L}\d]|["']: ?)(?:"[^"\n]{1,400}"|“[^“”\n]{1,400}”|`[^`\n]{1,400}`|['‘](?:[^'‘’\n]|['’](?=\p{L})){1,400}['’](?!\p{L}))|^>.*/gmu;

/**
 * Whether the model declines the task. Text quoted from the page is ignored. If the reply starts with yes or no,
 * pass the rest as `afterOpening`: after an answer, "I can't assess the footer" is a finding and not a refusal.
 */
export function isRefusal(reply: string, afterOpening?: string): boolean {
  const unquoted = reply.replace(QUOTATION, '""');
  const prose = (/\p{L}/u.test(unquoted) ? unquoted : reply).trim().replace(/\s+/g, " ");
  return afterOpening === undefined ? DECLINES.test(prose) : DECLINES_HELP.test(prose) || declinesAtOnce(afterOpening);
}

/** Whether the text after a choice starts with a refusal, as in `No, I can't view images.` */
export function declinesAtOnce(rest: string): boolean {
  const start = rest.slice(0, 300);
  return !/^\W*\s["'“‘`]/.test(start) && DECLINES_AT_ONCE.test(start.replace(/\s+/g, " "));
}

/** Like {@link isRefusal}, but includes quoted text, which may be why a stored reply was marked as refused. */
export function mentionsRefusal(reply: string): boolean {
  return DECLINES.test(reply.trim().replace(/\s+/g, " "));
}
