// The clean-up that Design2Code's reference code applies to a prediction before rendering it.
import { setImmediate } from "node:timers/promises";
import { UievalError } from "../../base/errors.ts";
import { type Element, elementsIn, isElement, type Node, parse, serialise, startTagContent } from "./markup.ts";
import { Similarity } from "./similarity.ts";

const CHUNK = 100;
const MIN_SIMILARITY = 0.8;
const MIN_REPEATS = 5;
const MAX_COPIES = 50;
/** The limit on characters outside tags. Every chunk is compared with every other, which takes quadratic time. */
export const MAX_UNTAGGED = 400_000;

/** Cuts the page where it starts to repeat, then parses and rewrites it. Throws a UievalError past a size limit. */
export async function prepare(source: string): Promise<{ html: string; isCut: boolean }> {
  const kept = await cutAtRepetition(source);
  const start = kept.search(/<html/i);
  const page = parse(start >= 0 && kept.includes(">", start) ? kept : `<html><body><p>${kept}</p></body></html>`);
  const hasDropped = dropCopies(page);
  return { html: serialise(page), isCut: hasDropped || kept !== source };
}

/** Cuts the source at the first chunk of text, style or script that occurs five times, exactly or nearly. */
async function cutAtRepetition(source: string): Promise<string> {
  const text = [...source.replace(/<[^>\n]*>?/g, (tag) => tag.endsWith(">") ? "" : tag)];
  if (text.length > MAX_UNTAGGED) throw new UievalError(`it has over ${MAX_UNTAGGED} characters outside its tags`);
  const similarity = new Similarity();
  const codes = similarity.encode(text.join(""));
  const seen: { start: number; chunk: Int32Array; count: number }[] = [];
  let first = Infinity;
  for (let start = 0; start < codes.length; start += CHUNK) {
    const chunk = codes.subarray(start, start + CHUNK);
    const sharedLength = commonSubsequence(chunk);
    const similar = seen.find((other) =>
      2 * sharedLength(other.chunk) / (chunk.length + other.chunk.length) >= MIN_SIMILARITY &&
      similarity.against(other.chunk).ratio(chunk) >= MIN_SIMILARITY
    );
    if (!similar) seen.push({ start, chunk, count: 1 });
    else if (++similar.count >= MIN_REPEATS) first = Math.min(first, similar.start);
    // Yield to the event loop, because the browsers' timeouts run on this thread.
    if (seen.length % 64 === 0) await setImmediate();
  }
  if (first === Infinity) return source;
  // The reference maps the position back to the source by finding each character's next occurrence, even inside a tag.
  // It never cuts at a position beyond the length of the text.
  const letters = [...source];
  let place = -1;
  for (let i = 0; i <= first; i++) place = letters.indexOf(text[i], place + 1);
  return place < text.length ? letters.slice(0, place).join("") : source;
}

const WORDS = 4;
const BITS = CHUNK / WORDS;
const ONES = 2 ** BITS - 1;

/** Measures the longest common subsequence with `chunk` (Hyyrö 2004), a fast upper bound on difflib's matches. */
function commonSubsequence(chunk: Int32Array): (other: Int32Array) => number {
  const places = new Int32Array(WORDS * (Math.max(...chunk) + 1));
  chunk.forEach((letter, i) => places[WORDS * letter + Math.floor(i / BITS)] |= 1 << i % BITS);
  const state = new Int32Array(WORDS);
  return (other) => {
    state.fill(ONES);
    let length = 0;
    for (let j = 0; j < other.length; j++) {
      const at = WORDS * other[j];
      let carry = 0;
      for (let word = 0; word < WORDS && at < places.length; word++) {
        const matches = state[word] & places[at + word], sum = state[word] + matches + carry;
        state[word] = (sum | state[word] - matches) & ONES;
        carry = sum >> BITS;
      }
      length += carry;
    }
    return length;
  };
}

/** Removes the copies of an element's markup after the first {@link MAX_COPIES}. Returns true if any were removed. */
function dropCopies(page: Element): boolean {
  const numbers = new Map<string, number>();
  const kinds = new Map<Node, number>();
  for (const element of elementsIn(page).reverse()) {
    const inside = element.children.map((child) => isElement(child) ? `\0${kinds.get(child)}\0` : serialise(child));
    const markup = `${startTagContent(element)}>${inside.join("")}`;
    kinds.set(element, numbers.get(markup) ?? numbers.set(markup, numbers.size).size - 1);
  }
  const counts = new Int32Array(numbers.size);
  const prune = (element: Element) => {
    element.children = element.children.filter((child) =>
      !isElement(child) || ++counts[kinds.get(child)!] <= MAX_COPIES && (prune(child), true)
    );
  };
  prune(page);
  return counts.some((count) => count > MAX_COPIES);
}
