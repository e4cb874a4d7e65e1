// Decides from the surrounding text whether each candidate is about the whole UI, scores one part, or is doubtful.
import { groupBy } from "../../base/group-by.ts";
import type { Candidate, ScopedVerdict } from "./candidate.ts";
import { findCue, findIntroduction, isAboutSomethingElse, REVISION } from "./cues.ts";
import { isPartElement } from "./markers.ts";
import type { ParsedReply } from "./reply.ts";
import { BOLD, type Heading, INLINE, locate, type Position } from "./sections.ts";
import { isClosingWord, isGeneralWord, isOverallWord, isPartWord, isRemark, splitWords } from "./words.ts";

/** How many characters before a candidate are searched for context. */
const LEAD_CHARS = 300;

interface Located extends Candidate, Position {
  /** The text between the previous candidate and this one. */
  gap: string;
  /** Whether this is the first candidate in its section. */
  opensSection: boolean;
}

interface Outline {
  reply: ParsedReply;
  headings: Heading[];
  /** For each form of verdict, the number of sections that contain that form. */
  scoredSections: Map<Candidate["form"], number>;
  /** Whether the target is a named field. A single heading does not turn a named field into a part's score. */
  isNamed: boolean;
}

/** Gives each candidate a scope. Drops examples of the reply format that come before a real verdict. */
export function scopeCandidates(
  reply: ParsedReply,
  candidates: readonly Candidate[],
  isNamed: boolean,
): ScopedVerdict[] {
  const { prose } = reply;
  const { positions, headings } = locate(prose, candidates);
  const seen = new Set<Heading | undefined>();
  const located = rankQualifiedScores(reply, candidates).map((candidate, i): Located => {
    const opensSection = !seen.has(positions[i].section);
    seen.add(positions[i].section);
    const gap = prose.slice(Math.min(candidates[i - 1]?.end ?? 0, candidate.start), candidate.start);
    return { ...candidate, ...positions[i], gap, opensSection };
  });
  const byForm = groupBy(located.filter(({ section, rank }) => section && rank === "plain"), ({ form }) => form);
  const countSections = (group: Located[]) => new Set(group.map(({ section }) => section)).size;
  const scoredSections = new Map([...byForm].map(([form, group]) => [form, countSections(group)]));
  const outline = { reply, headings, scoredSections, isNamed };
  const isInPartElement = partElementTest(reply);

  let passage = 0;
  const verdicts = located.map((candidate, i) => {
    const { gap, end, rank, value, section, form, lineStart, isInList } = candidate;
    const isRevision = REVISION.test(gap);
    if (i > 0 && changesSubject(located[i - 1], candidate, isRevision)) passage++;
    const cue = findCue(gap.slice(-LEAD_CHARS), prose.slice(end, end + 20));
    let scope = findScope(candidate, outline);
    if (scope === "part" && isRevision && rank === "plain") scope = "doubtful";
    if (cue === "final" && rank === "plain" && form !== "line") scope = "overall";
    if (isInPartElement(candidate)) scope = "part";
    if (scope !== "part" && (cue === "example" || cue === "quote")) scope = "doubtful";
    const textAbove = prose.slice(Math.max(0, lineStart - LEAD_CHARS), lineStart);
    const introduction = form === "line" ? findIntroduction(textAbove) : undefined;
    const isFromPage = introduction?.topic === "page" && (isInList || introduction.isJustAbove);
    if (scope !== "part" && isFromPage) scope = "doubtful";
    // An unsure candidate may be the verdict, but must not overrule or correct another.
    const isUnsure = cue === "unsure" || candidate.isInQuote || rank === "total";
    if (isUnsure && scope === "overall") scope = "plain";
    const series = isUnsure || scope === "doubtful" ? [] : candidate.series;
    const heading = scope === "part" && rank === "plain" ? section?.name : undefined;
    const verdict = { value, scope, series, passage, isRevision, heading };
    const mayBeCriterion = rank === "plain" && cue !== "final" && isUnderCriterion(candidate);
    return { verdict, cue, mayBeCriterion, mayBeQuoted: form === "line" && (isInList || introduction !== undefined) };
  });
  demoteContested(verdicts);
  const lastSure = verdicts.findLastIndex(({ verdict: { scope } }) => scope === "plain" || scope === "overall");
  return verdicts.filter(({ cue }, i) => cue !== "example" || i > lastSure).map(({ verdict }) => verdict);
}

/** Whether the heading is like `Overall impression`, which may be a summary or just one more criterion. */
function isUnderCriterion({ closing }: Located): boolean {
  const namesNoCriterion = (word: string) =>
    isOverallWord(word) || isGeneralWord(word) || isClosingWord(word) || /^\d/.test(word);
  return closing?.kind === "overall" && !splitWords(closing.name).every(namesNoCriterion);
}

/** Demotes, in place, overall verdicts that may be a criterion or page text, so they overrule only earlier parts. */
function demoteContested(
  all: readonly { verdict: ScopedVerdict; mayBeCriterion: boolean; mayBeQuoted: boolean }[],
): void {
  const findLast = (scope: ScopedVerdict["scope"]) => all.findLastIndex(({ verdict }) => verdict.scope === scope);
  const [lastPlain, lastDoubtful, lastPart] = (["plain", "doubtful", "part"] as const).map(findLast);
  const hasSureOverall = all.some((entry) =>
    entry.verdict.scope === "overall" && !entry.mayBeCriterion && !entry.mayBeQuoted
  );
  all.forEach(({ verdict, mayBeCriterion, mayBeQuoted }, i) => {
    if (verdict.scope !== "overall" || !mayBeCriterion && !mayBeQuoted) return;
    if (mayBeCriterion && (hasSureOverall || lastPart > i)) Object.assign(verdict, { scope: "doubtful", series: [] });
    else if (lastPlain >= 0 || lastDoubtful > i) Object.assign(verdict, { scope: "plain", series: [] });
  });
}

/** `Similarity score` is the verdict if the reply has no other score. Next to `Clarity score`, it scores a part. */
function rankQualifiedScores({ prose, lines }: ParsedReply, candidates: readonly Candidate[]): readonly Candidate[] {
  const first = candidates.find(({ rank }) => rank === "qualified");
  if (!first) return candidates;
  const isPartScored = lines.some(({ label, start, valueStart }) =>
    start > first.start && /^[ *_]*\d/.test(prose.slice(valueStart, valueStart + 8)) &&
    splitWords(label).some(isPartWord)
  );
  const isAlone = !isPartScored &&
    candidates.every(({ rank, series }) => rank === "qualified" && series.at(-1) === first.series.at(-1));
  const rank = isAlone ? "plain" : "part";
  return candidates.map((candidate) => candidate.rank === "qualified" ? { ...candidate, rank } : candidate);
}

function findScope(candidate: Located, outline: Outline): ScopedVerdict["scope"] {
  const { rank, section, closing, opensSection, headingsBefore } = candidate;
  if (rank === "plain") return scopeInSection(candidate, outline);
  if (rank !== "overall" && rank !== "total") return rank as ScopedVerdict["scope"];
  // `Final score` right under `### Layout`, or before the next such heading, is final only for that part.
  if (section?.kind === "part" && section.level <= BOLD && opensSection && !closing) {
    const next = outline.headings.at(headingsBefore);
    if (!hasTextBefore(candidate, outline) || next?.level === section.level) return "doubtful";
  }
  return rank === "total" ? "plain" : "overall";
}

/** Whether there are words between a candidate and its section's heading. */
function hasTextBefore({ section, start }: Located, { reply }: Outline): boolean {
  const between = reply.prose.slice(section!.end, Math.min(start, section!.end + LEAD_CHARS));
  return /\p{L}{2}/u.test(between.replace(/```\w*/g, ""));
}

function scopeInSection(candidate: Located, outline: Outline): ScopedVerdict["scope"] {
  const { section, closing, opensSection, form, headingsBefore } = candidate;
  const hasPeers = (outline.scoredSections.get(form) ?? 0) > 1;
  // A `Summary:` inside a section that has no score yet summarises only that section.
  if (closing && (!section || !opensSection || !hasPeers)) return closing.kind === "overall" ? "overall" : "plain";
  if (!section) return "plain";
  const { truncated } = outline.reply;
  const nextHeading = outline.headings.at(headingsBefore);
  const hasText = hasTextBefore(candidate, outline);
  const isSetApart = /\n\s*\n[^\n]*$/.test(candidate.gap.slice(-LEAD_CHARS));
  const isSection = section.kind === "part" || section.level <= BOLD;
  if (hasPeers) {
    // A score at the end of the last section may be the overall verdict.
    const mayBeWhole = !opensSection || !nextHeading && hasText && isSetApart;
    return isSection && !mayBeWhole ? "part" : "doubtful";
  }

  // No other section has a score in this form, so this is either the section's score or the verdict after an analysis.
  if (!isSection || outline.isNamed) return truncated && nextHeading && !outline.isNamed ? "doubtful" : "plain";
  const isFollowed = nextHeading?.level === section.level && (nextHeading.kind === "part" || section.level <= BOLD);
  if (section.kind === "other") return isFollowed ? "doubtful" : "plain";
  // A short heading such as `Text` is more likely to start a section than `The text again:`.
  if (!hasText) return section.level <= BOLD || splitWords(section.name).length <= 2 ? "part" : "doubtful";
  if (isFollowed || truncated) return "doubtful";
  if (section.level === INLINE) return candidate.isInList && candidate.start < section.lineEnd ? "doubtful" : "plain";
  return form === "json" || headingsBefore > 1 && (isSetApart || form === "marker") ? "plain" : "doubtful";
}

/** Whether a candidate may have a different subject from the previous one, in which case it is not a correction. */
function changesSubject(before: Located, candidate: Located, isRevision: boolean): boolean {
  const { section, headingsBefore, lineStart, isInList } = candidate;
  const hasNewHeading = headingsBefore > before.headingsBefore;
  if (isRevision) return hasNewHeading && section !== undefined && (section.kind === "part" || section.level <= BOLD);
  if (hasNewHeading || isInList && lineStart > before.lineStart) return true;
  if (candidate.fencesBefore % 2 !== before.fencesBefore % 2) return true;
  if (candidate.form === "marker" && isAboutSomethingElse(candidate.gap.slice(-LEAD_CHARS))) return true;
  const [earlier, later] = [before, candidate].map(findSubject);
  return earlier !== undefined && later !== undefined && earlier !== later;
}

const SHORT_LABEL = /(?:^|[\n,;])[ *_]*(\p{L}+(?: \p{L}+){0,2})[ *_]*[:=][ *_]*$/u;
const LONE_WORD = /^[\s*_]*(\p{L}+)[ *_(–—-]+$/u;
const TITLE_LINE = /^\s*([^\n.!]{1,100}|\p{L}+\.)\n\s*$/u;

/** Returns the subject named before a candidate: a known part, or a short label such as `Polish` in `Polish [[4]]`. */
function findSubject({ gap, start, lineStart }: Located): string | undefined {
  const lead = gap.slice(-LEAD_CHARS);
  const part = splitWords(lead).find(isPartWord);
  if (part) return part;
  const line = start - lineStart <= Math.min(lead.length, 40) ? lead.slice(lead.length - (start - lineStart)) : "";
  const label = (SHORT_LABEL.exec(lead.slice(-40)) ?? LONE_WORD.exec(line) ?? TITLE_LINE.exec(lead))?.[1];
  return label === undefined || isRemark(splitWords(label)) ? undefined : label;
}

/** Returns a test for candidates inside an element such as `<layout>…</layout>`. Call the test in reading order. */
function partElementTest({ elements }: ParsedReply): (candidate: Candidate) => boolean {
  const parts = elements.filter(isPartElement);
  let next = 0;
  let end = 0;
  return ({ start }) => {
    for (; parts[next]?.start < start; next++) end = Math.max(end, parts[next].end);
    return start < end;
  };
}
