import type { ValueType } from "../../stats/values.ts";
import { type Candidate, isAside } from "./candidate.ts";
import { fieldKey } from "./format.ts";
import type { JsonBlock } from "./json-blocks.ts";
import {
  DEFAULT_FIELDS,
  isGeneralWord,
  isOverallWord,
  isWrapperWord,
  type Name,
  verdictNames,
  wordsOf,
} from "./names.ts";
import { readStatedValue } from "./read-value.ts";
import { statesOtherScale } from "./scale.ts";

export type JsonCandidate = Pick<Candidate, "value" | "rank" | "isBlank">;
type Member = [key: string, value: unknown];

/** How many objects such as `{"result": …}` may be around a verdict. */
const MAX_WRAPPERS = 3;
const PART: JsonCandidate = { value: null, rank: "part" };

/**
 * The verdicts in one block of JSON.
 *
 * @param field the key that holds the verdict. Default: one marked as overall or final, and the first of the usual ones.
 */
export function jsonCandidates(block: JsonBlock, type: ValueType, field?: string): JsonCandidate[] {
  if (block.isFragment) return writtenCandidates(block, type, field).map((found) => ({ ...found, rank: "doubtful" }));
  if (!block.value) return writtenCandidates(block, type, field);
  if (Array.isArray(block.value)) return listCandidates(block.value, type, field);
  const found = objectCandidates(block.value, type, field, 0);
  if (found.length === 0) return holdsVerdict(Object.values(block.value), field) ? [PART] : [];
  // JSON.parse keeps only the last value of a key that is there twice.
  const hasTwins = block.members.length > Object.keys(block.value).length;
  return hasTwins ? [...found, ...writtenCandidates(block, type, field)] : found;
}

/** The members that may hold the verdict, with what their keys say. */
function chosen<M extends Member>(members: M[], type: ValueType, field?: string): [Name, M[1]][] {
  const keys = members.map(([key]) => fieldKey(key));
  const wanted = field === undefined ? DEFAULT_FIELDS.find((key) => keys.includes(key)) : fieldKey(field);
  const noun = field === undefined ? wanted! : "answer";
  return members.flatMap(([key, value], i): [Name, M[1]][] => {
    if (keys[i] === wanted) return [[{ rank: "plain", noun, key }, value]];
    const name = field === undefined && /overall|final/.test(keys[i]) ? verdictNames(type.kind)(key) : undefined;
    // `"final": true` is a flag, not a yes.
    return name?.rank === "overall" && (name.noun || typeof value !== "boolean") ? [[name, value]] : [];
  });
}

function objectCandidates(object: object, type: ValueType, field: string | undefined, depth: number): JsonCandidate[] {
  if (depth > MAX_WRAPPERS) return [];
  const members = Object.entries(object);
  const found = memberCandidates(members, type, field, depth);
  const isOtherScale = members.some(([key, given]) =>
    fieldKey(key) !== fieldKey(field ?? "") && statesOtherScale(key, given, type)
  );
  return isOtherScale ? found.map((one) => ({ ...one, value: null })) : found;
}

function memberCandidates(
  members: Member[],
  type: ValueType,
  field: string | undefined,
  depth: number,
): JsonCandidate[] {
  const found = chosen(members, type, field).flatMap(([name, given]): JsonCandidate[] => {
    const inner = isRecord(given) ? objectCandidates(given, type, undefined, depth + 1) : [];
    if (inner.length > 0) return name.rank === "overall" ? inner.map((one) => ({ ...one, rank: "overall" })) : inner;
    const value = readStatedValue(given, type);
    const text = typeof given === "string" ? given : JSON.stringify(given);
    const isComment = name.noun === "" && (typeof given === "object" || text.split(" ", 4).length > 3);
    return value === null && (isComment || isAside(name, text, type)) ? [] : [{ value, rank: name.rank }];
  });
  if (found.length > 0) return found;
  const holders = members.filter(([, value]) => isRecord(value) && holdsVerdict(value, field));
  const wrappers = holders.filter(([key]) => field !== undefined && wordsOf(key).some(isOverallWord));
  const [key, inner] = (wrappers.length === 1 ? wrappers : holders.length === 1 ? holders : [])[0] ?? [];
  const hasTotal = members.some(([name]) => /^(?:total|average|mean)/i.test(name));
  const isWrapper = key !== undefined && wordsOf(key).every(isWrapperWord) && (field !== undefined || !hasTotal);
  return isWrapper ? objectCandidates(inner as object, type, field, depth + 1) : [];
}

/** Some models put their one answer in a list. Whatever else a list holds is about parts. */
function listCandidates(list: unknown[], type: ValueType, field?: string): JsonCandidate[] {
  const [only] = list;
  const isLoneAnswer = list.length === 1 && type.kind !== "number" && isRecord(only) && "answer" in only &&
    Object.keys(only).every((key) => wordsOf(key).every(isGeneralWord));
  if (isLoneAnswer) return objectCandidates(only, type, field, 1);
  return holdsVerdict(list, field) ? [PART] : [];
}

const SCALAR = /^\s*(?:"([^"\n]*)"|'([^'\n]*)'|([\w.+/-]+))\s*[,}\r\n]/;

/** What an object's own members seem to say, where it can't be parsed. It is enough to cast doubt on another verdict. */
function writtenCandidates({ members }: JsonBlock, type: ValueType, field?: string): JsonCandidate[] {
  return chosen(members, type, field).map(([name, text]) => {
    const scalar = SCALAR.exec(text)?.slice(1).find((group) => group !== undefined);
    const value = readStatedValue(scalar, type);
    // A final verdict that can't be trusted leaves none, whatever else the reply says.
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
