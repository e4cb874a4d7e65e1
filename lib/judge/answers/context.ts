// Tells from its surroundings whether each candidate is about the whole, is a part's score, or is in doubt.
import { groupBy } from "../../base/group-by.ts";
import type { Candidate, Verdict } from "./candidate.ts";
import { cueOf, introductionOf, isAboutSomethingElse, REVISION } from "./cues.ts";
import { isPartElement } from "./markers.ts";
import { isClosingWord, isGeneralWord, isOverallWord, isPartWord, isRemark, wordsOf } from "./names.ts";
import type { Reply } from "./reply.ts";
import { BOLD, type Heading, INLINE, locate, type Position } from "./sections.ts";

/** How much of the text before a candidate is looked at. */
const LEAD_CHARS = 300;

interface Located extends Candidate, Position {
  /** The text since the candidate before. */
  gap: string;
  /** Whether no candidate comes before it in its section. */
  opensSection: boolean;
}

/** What is known of the reply as a whole. */
interface Outline {
  reply: Reply;
  headings: Heading[];
  /** For each form of verdict, how many sections have one. */
  scoredSections: Map<Candidate["form"], number>;
  /** Whether a named field is looked for, which a heading can't make a part's. */
  isNamed: boolean;
}

/** The verdicts among some candidates, each with its scope. An example of the format that a verdict follows is left out. */
export function inContext(reply: Reply, candidates: readonly Candidate[], isNamed: boolean): Verdict[] {
  const { prose } = reply;
  const { positions, headings } = locate(prose, candidates);
  const seen = new Set<Heading | undefined>();
  const located = withQualifiedRanked(reply, candidates).map((candidate, i): Located => {
    const opensSection = !seen.has(positions[i].section);
    seen.add(positions[i].section);
    const gap = prose.slice(Math.min(candidates[i - 1]?.end ?? 0, candidate.start), candidate.start);
    return { ...candidate, ...positions[i], gap, opensSection };
  });
  const byForm = groupBy(located.filter(({ section, rank }) => section && rank === "plain"), ({ form }) => form);
  const scoredSections = new Map([...byForm].map(([form, own]) => [form, new Set(own.map((c) => c.section)).size]));
  const outline = { reply, headings, scoredSections, isNamed };
  const isInPartElement = partElementTest(reply);

  let passage = 0;
  const verdicts = located.map((candidate, i) => {
    const { gap, end, rank, value, section } = candidate;
    const isRevision = REVISION.test(gap);
    if (i > 0 && changesSubject(located[i - 1], candidate, isRevision)) passage++;
    const cue = cueOf(gap.slice(-LEAD_CHARS), prose.slice(end, end + 20));
    let scope = scopeOf(candidate, outline);
    if (scope === "part" && isRevision && rank === "plain") scope = "doubtful";
    if (cue === "final" && rank === "plain" && candidate.form !== "line") scope = "overall";
    if (isInPartElement(candidate)) scope = "part";
    if (scope !== "part" && (cue === "example" || cue === "quote")) scope = "doubtful";
    const { form, lineStart, isInList } = candidate;
    const introduction = form === "line"
      ? introductionOf(prose.slice(Math.max(0, lineStart - LEAD_CHARS), lineStart))
      : undefined;
    const isFromPage = introduction?.topic === "page" && (isInList || introduction.isJustAbove);
    if (scope !== "part" && isFromPage) scope = "doubtful";
    // These may be the verdict, but overrule no other.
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

/** Whether its heading is like `Overall impression`, which may sum up the reply or be one criterion among others. */
function isUnderCriterion({ closing }: Located): boolean {
  return closing?.kind === "overall" &&
    !wordsOf(closing.name).every((word) =>
      isOverallWord(word) || isGeneralWord(word) || isClosingWord(word) || /^\d/.test(word)
    );
}

/**
 * A verdict that only looks overall overrules the scores of sections before it, and no other verdict. It changes the
 * verdicts that it is given.
 */
function demoteContested(all: readonly { verdict: Verdict; mayBeCriterion: boolean; mayBeQuoted: boolean }[]): void {
  const lastOf = (scope: Verdict["scope"]) => all.findLastIndex(({ verdict }) => verdict.scope === scope);
  const [lastPlain, lastDoubtful, lastPart] = [lastOf("plain"), lastOf("doubtful"), lastOf("part")];
  const hasSureOverall = all.some((one) => one.verdict.scope === "overall" && !one.mayBeCriterion && !one.mayBeQuoted);
  all.forEach(({ verdict, mayBeCriterion, mayBeQuoted }, i) => {
    if (verdict.scope !== "overall" || !mayBeCriterion && !mayBeQuoted) return;
    if (mayBeCriterion && (hasSureOverall || lastPart > i)) Object.assign(verdict, { scope: "doubtful", series: [] });
    else if (lastPlain >= 0 || lastDoubtful > i) Object.assign(verdict, { scope: "plain", series: [] });
  });
}

/** `Similarity score` is the verdict if the reply has no other kind of score. Beside `Clarity score`, it is a part's. */
function withQualifiedRanked({ prose, lines }: Reply, candidates: readonly Candidate[]): readonly Candidate[] {
  const first = candidates.find(({ rank }) => rank === "qualified");
  if (!first) return candidates;
  const isPartScored = lines.some(({ label, start, valueStart }) =>
    start > first.start && /^[ *_]*\d/.test(prose.slice(valueStart, valueStart + 8)) && wordsOf(label).some(isPartWord)
  );
  const isAlone = !isPartScored &&
    candidates.every(({ rank, series }) => rank === "qualified" && series.at(-1) === first.series.at(-1));
  return candidates.map((candidate) =>
    candidate.rank === "qualified" ? { ...candidate, rank: isAlone ? "plain" : "part" } : candidate
  );
}

function scopeOf(candidate: Located, outline: Outline): Verdict["scope"] {
  const { rank, section, closing, opensSection, headingsBefore } = candidate;
  if (rank === "plain") return scopeInSection(candidate, outline);
  if (rank !== "overall" && rank !== "total") return rank as Verdict["scope"];
  // `Final score` right under `### Layout`, or before the next such heading, is final only for that part.
  if (section?.kind === "part" && section.level <= BOLD && opensSection && !closing) {
    const next = outline.headings.at(headingsBefore);
    if (!hasTextBefore(candidate, outline) || next?.level === section.level) return "doubtful";
  }
  return rank === "total" ? "plain" : "overall";
}

/** Whether any words stand between a candidate and the heading of its section. */
function hasTextBefore({ section, start }: Located, { reply }: Outline): boolean {
  const between = reply.prose.slice(section!.end, Math.min(start, section!.end + LEAD_CHARS));
  return /\p{L}{2}/u.test(between.replace(/```\w*/g, ""));
}

function scopeInSection(candidate: Located, outline: Outline): Verdict["scope"] {
  const { section, closing, opensSection, form, headingsBefore } = candidate;
  const hasPeers = (outline.scoredSections.get(form) ?? 0) > 1;
  // A `Summary:` inside a section that has no score yet sums up only that section.
  if (closing && (!section || !opensSection || !hasPeers)) return closing.kind === "overall" ? "overall" : "plain";
  if (!section) return "plain";
  const { truncated } = outline.reply;
  const nextHeading = outline.headings.at(headingsBefore);
  const hasText = hasTextBefore(candidate, outline);
  const isSetApart = /\n\s*\n[^\n]*$/.test(candidate.gap.slice(-LEAD_CHARS));
  const isSection = section.kind === "part" || section.level <= BOLD;
  if (hasPeers) {
    // What ends the last section may be the verdict on the whole.
    const mayBeWhole = !opensSection || !nextHeading && hasText && isSetApart;
    return isSection && !mayBeWhole ? "part" : "doubtful";
  }

  // It is the only one of its form in any section: either that section's score, or a verdict that follows the analysis.
  if (!isSection || outline.isNamed) return truncated && nextHeading && !outline.isNamed ? "doubtful" : "plain";
  const isFollowed = nextHeading?.level === section.level && (nextHeading.kind === "part" || section.level <= BOLD);
  if (section.kind === "other") return isFollowed ? "doubtful" : "plain";
  // `The text again:` is less surely a section than `Text`.
  if (!hasText) return section.level <= BOLD || wordsOf(section.name).length <= 2 ? "part" : "doubtful";
  if (isFollowed || truncated) return "doubtful";
  if (section.level === INLINE) return candidate.isInList && candidate.start < section.lineEnd ? "doubtful" : "plain";
  return form === "json" || headingsBefore > 1 && (isSetApart || form === "marker") ? "plain" : "doubtful";
}

/** Whether a candidate may be about something other than the one before, and so is no correction of it. */
function changesSubject(before: Located, candidate: Located, isRevision: boolean): boolean {
  const { section, headingsBefore, lineStart, isInList } = candidate;
  const hasNewHeading = headingsBefore > before.headingsBefore;
  if (isRevision) return hasNewHeading && section !== undefined && (section.kind === "part" || section.level <= BOLD);
  if (hasNewHeading || isInList && lineStart > before.lineStart) return true;
  if (candidate.fencesBefore % 2 !== before.fencesBefore % 2) return true;
  if (candidate.form === "marker" && isAboutSomethingElse(candidate.gap.slice(-LEAD_CHARS))) return true;
  const [earlier, later] = [before, candidate].map(subjectOf);
  return earlier !== undefined && later !== undefined && earlier !== later;
}

const SHORT_LABEL = /(?:^|[\n,;])[ *_]*(\p{L}+(?: \p{L}+){0,2})[ *_]*[:=][ *_]*$/u;
const LONE_WORD = /^[\s*_]*(\p{L}+)[ *_(–—-]+$/u;
const TITLE_LINE = /^\s*([^\n.!]{1,100}|\p{L}+\.)\n\s*$/u;

/** What the text before a candidate speaks of: a known part, or a short label such as the `Polish` of `Polish [[4]]`. */
function subjectOf({ gap, start, lineStart }: Located): string | undefined {
  const lead = gap.slice(-LEAD_CHARS);
  const part = wordsOf(lead).find(isPartWord);
  if (part) return part;
  const line = start - lineStart <= Math.min(lead.length, 40) ? lead.slice(lead.length - (start - lineStart)) : "";
  const label = (SHORT_LABEL.exec(lead.slice(-40)) ?? LONE_WORD.exec(line) ?? TITLE_LINE.exec(lead))?.[1];
  return label === undefined || isRemark(wordsOf(label)) ? undefined : label;
}

/** Gives a test of whether a candidate is inside `<layout>…</layout>` or the like. It must be asked in order. */
function partElementTest({ elements }: Reply): (candidate: Candidate) => boolean {
  const parts = elements.filter(isPartElement);
  let [next, end] = [0, 0];
  return ({ start }) => {
    for (; parts[next]?.start < start; next++) end = Math.max(end, parts[next].end);
    return start < end;
  };
}
