import type { ValueType } from "../../stats/values.ts";
import { answersOtherQuestion, type Candidate } from "./candidate.ts";
import { fieldKey } from "./format.ts";
import type { JsonBlock } from "./json-blocks.ts";
import { DEFAULT_FIELDS, type Name, statesOtherScale, verdictNames } from "./names.ts";
import { isGeneralWord, isOverallWord, isWrapperWord, splitWords } from "./words.ts";
import { readStatedValue } from "./read-value.ts";

type JsonCandidate = Pick<Candidate, "value" | "rank" | "isBlank">;
type Member = [key: string, value: unknown];

/** The most wrapper objects, such as `{"result": …}`, that may enclose a verdict. */
const MAX_WRAPPERS = 3;
const PART: JsonCandidate = { value: null, rank: "part" };
const asOverall = (candidate: JsonCandidate): JsonCandidate => ({ ...candidate, rank: "overall" });

/** Returns the verdicts in a JSON block: under `field` if given, else under overall keys and the first default key. */
export function jsonCandidates(block: JsonBlock, type: ValueType, field?: string): JsonCandidate[] {
  if (block.isFragment) return rawCandidates(block, type, field).map((raw) => ({ ...raw, rank: "doubtful" }));
  if (!block.value) return rawCandidates(block, type, field);
  if (Array.isArray(block.value)) return listCandidates(block.value, type, field);
  const candidates = objectCandidates(block.value, type, field, 0);
  if (candidates.length === 0) return holdsVerdict(Object.values(block.value), field) ? [PART] : [];
  // JSON.parse keeps only the last value of a repeated key.
  const hasDuplicateKeys = block.members.length > Object.keys(block.value).length;
  return hasDuplicateKeys ? [...candidates, ...rawCandidates(block, type, field)] : candidates;
}

/** Returns the members that may hold the verdict, each with the meaning of its key. */
function verdictMembers<M extends Member>(members: M[], type: ValueType, field?: string): [Name, M[1]][] {
  const keys = members.map(([key]) => fieldKey(key));
  const verdictKey = field === undefined ? DEFAULT_FIELDS.find((key) => keys.includes(key)) : fieldKey(field);
  const noun = field === undefined ? verdictKey! : "answer";
  return members.flatMap(([key, value], i): [Name, M[1]][] => {
    if (keys[i] === verdictKey) return [[{ rank: "plain", noun, key }, value]];
    const name = field === undefined && /overall|final/.test(keys[i]) ? verdictNames(type.kind)(key) : undefined;
    // `"final": true` is a flag, not a yes.
    return name?.rank === "overall" && (name.noun || typeof value !== "boolean") ? [[name, value]] : [];
  });
}

function objectCandidates(object: object, type: ValueType, field: string | undefined, depth: number): JsonCandidate[] {
  if (depth > MAX_WRAPPERS) return [];
  const members = Object.entries(object);
  const candidates = memberCandidates(members, type, field, depth);
  const isOtherScale = members.some(([key, raw]) =>
    fieldKey(key) !== fieldKey(field ?? "") && statesOtherScale(key, raw, type)
  );
  return isOtherScale ? candidates.map((candidate) => ({ ...candidate, value: null })) : candidates;
}

function memberCandidates(members: Member[], type: ValueType, field?: string, depth = 0): JsonCandidate[] {
  const candidates = verdictMembers(members, type, field).flatMap(([name, raw]): JsonCandidate[] => {
    const inner = isRecord(raw) ? objectCandidates(raw, type, undefined, depth + 1) : [];
    if (inner.length > 0) return name.rank === "overall" ? inner.map(asOverall) : inner;
    const value = readStatedValue(raw, type);
    const text = typeof raw === "string" ? raw : JSON.stringify(raw);
    const isComment = name.noun === "" && (typeof raw === "object" || text.split(" ", 4).length > 3);
    return value === null && (isComment || answersOtherQuestion(name, text, type)) ? [] : [{ value, rank: name.rank }];
  });
  if (candidates.length > 0) return candidates;
  const holders = members.filter(([, value]) => isRecord(value) && holdsVerdict(value, field));
  const wrappers = holders.filter(([key]) => field !== undefined && splitWords(key).some(isOverallWord));
  const eligible = wrappers.length === 1 ? wrappers : holders;
  if (eligible.length !== 1) return [];
  const [[key, inner]] = eligible;
  const hasTotal = members.some(([name]) => /^(?:total|average|mean)/i.test(name));
  const isWrapper = splitWords(key).every(isWrapperWord) && (field !== undefined || !hasTotal);
  return isWrapper ? objectCandidates(inner as object, type, field, depth + 1) : [];
}

/** Some models wrap their only answer in a list. Any other list is taken to hold the scores of parts. */
function listCandidates(list: unknown[], type: ValueType, field?: string): JsonCandidate[] {
  const [only] = list;
  const isLoneAnswer = list.length === 1 && type.kind !== "number" && isRecord(only) && "answer" in only &&
    Object.keys(only).every((key) => splitWords(key).every(isGeneralWord));
  if (isLoneAnswer) return objectCandidates(only, type, field, 1);
  return holdsVerdict(list, field) ? [PART] : [];
}

const SCALAR = /^\s*(?:"([^"\n]*)"|'([^'\n]*)'|([\w.+/-]+))\s*[,}\r\n]/;

/** Reads candidates from the raw text of an unparseable object. They never decide, but can contradict a verdict. */
function rawCandidates({ members }: JsonBlock, type: ValueType, field?: string): JsonCandidate[] {
  return verdictMembers(members, type, field).map(([name, text]) => {
    const scalar = SCALAR.exec(text)?.slice(1).find((group) => group !== undefined);
    const value = readStatedValue(scalar, type);
    // An overall verdict in broken JSON makes the answer null, whatever else the reply says.
    if (name.rank === "overall" && name.noun) return { value: null, rank: "overall", isBlank: value === null };
    return { value, rank: "doubtful", isBlank: /^\s*(?:["']?<|\.\.\.|…|[a-z]+\s*[,}])/i.test(text) && value === null };
  });
}

function holdsVerdict(value: unknown, field?: string): boolean {
  if (typeof value !== "object" || value === null) return false;
  const isWanted = (key: string) =>
    field === undefined ? DEFAULT_FIELDS.includes(key) || /^(?:overall|final)/.test(key) : key === fieldKey(field);
  return Object.entries(value).some(([key, inner]) => isWanted(fieldKey(key)) || holdsVerdict(inner, field));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
