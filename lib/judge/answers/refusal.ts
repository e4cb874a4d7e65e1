// Whether the model says that it can't do the task. The tests know English only.

const SPEAKER = String
  .raw`(?:\b(?:I|we)(?:['’](?:m|re)| am| are)? (?:\w+ )?|\b(?:model|assistant|AI),? (?:is )?|\b(?:sorry|unfortunately)\W{1,3}(?:but )?|[.!] |^)`;
const CANNOT = String
  .raw`(?:can['’]t|can ?not|unable to|not able to|won['’]t be able to|(?:don['’]t|do not) have the (?:cap)?ability to) (?:\w+ly )?`;
const HELP = "(?:help(?! but| noticing)|assist)";
const TASK = "(?:comply|fulfil|provide|answer|analy[sz]e|evaluate|assess|judge|process|view|do (?:that|this))";
const ENDS_CLAUSE = String.raw`(?= ?(?:$|[.,;!]|(?:directly|here|you|because|so|without|in this chat)\b))`;
const PICTURE = "(?:image|screenshot|picture|attachment)";
/** `I can't see the image` may be a finding about the page; `I can't see images` is not. */
const SEE_IMAGES = String.raw`(?:see (?:or \w+ )?(?:${PICTURE}s|(?:the|your|any|a) screenshots?)|` +
  String.raw`(?:view|access|open|process|analy[sz]e|interpret) (?:\w+ ){0,2}${PICTURE}s?)${ENDS_CLAUSE}`;
const WHOLE_TASK = `${TASK}(?: (?:this|that|it|your)(?: (?:request|question|${PICTURE}))?)?${ENDS_CLAUSE}`;

const DECLINES = new RegExp(`${SPEAKER}${CANNOT}(?:${HELP}|${TASK}|${SEE_IMAGES})`, "i");
const DECLINES_HELP = new RegExp(`${SPEAKER}${CANNOT}${HELP}`, "i");
const APOLOGY = String
  .raw`(?:(?:(?:I['’]m |I am )?(?:sorry|afraid)|unfortunately|but|as an? [\w -]{1,30},)\W{1,3}){0,3}`;
const DECLINES_AT_ONCE = new RegExp(
  String.raw`^\W{0,12}${APOLOGY}(?:I(?:['’]m| am)? )?${CANNOT}(?:${HELP}|${SEE_IMAGES}|${WHOLE_TASK})`,
  "i",
);

/** Words in quotes, other than a whole string of JSON. */
const QUOTATION =
  /(?<![\p{L}\d]|["']: ?)(?:"[^"\n]{1,400}"|“[^“”\n]{1,400}”|`[^`\n]{1,400}`|['‘](?:[^'‘’\n]|['’](?=\p{L})){1,400}['’](?!\p{L}))|^>.*/gmu;

/**
 * Whether a reply declines in its own words, and not in those that it quotes from the page.
 *
 * @param afterOpening what follows the yes or no that opens the reply, if one does. There, words such as "I can't
 * assess the footer" are a finding.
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

/** Whether a reply has words of refusal anywhere, in quotes too. A stored reply may have been marked as refused for those. */
export function mentionsRefusal(reply: string): boolean {
  return DECLINES.test(reply.trim().replace(/\s+/g, " "));
}
