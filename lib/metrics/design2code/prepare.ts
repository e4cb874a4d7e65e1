// What the reference does to a prediction before it renders it.
import { setImmediate } from "node:timers/promises";
import { UievalError } from "../../base/errors.ts";
import { type Element, elementsIn, isElement, type Node, openingOf, parse, serialise } from "./markup.ts";
import { Similarity } from "./similarity.ts";

const CHUNK = 100;
const ALIKE = 0.8;
const REPEATS = 5;
const MAX_COPIES = 50;
/** Every chunk is compared with every other. */
export const MAX_UNTAGGED = 400_000;

/** The page cut where it starts to repeat itself, and parsed and written again. Throws a UievalError past a limit. */
export async function prepare(source: string): Promise<{ html: string; isCut: boolean }> {
  const kept = await untilRepeats(source);
  const start = kept.search(/<html/i);
  const page = parse(start >= 0 && kept.includes(">", start) ? kept : `<html><body><p>${kept}</p></body></html>`);
  const hasDropped = dropCopies(page);
  return { html: serialise(page), isCut: hasDropped || kept !== source };
}

/** Up to the first stretch of text, style or script that occurs five times, or nearly so. */
async function untilRepeats(source: string): Promise<string> {
  const text = [...source.replace(/<[^>\n]*>?/g, (tag) => tag.endsWith(">") ? "" : tag)];
  if (text.length > MAX_UNTAGGED) throw new UievalError(`it has over ${MAX_UNTAGGED} characters outside its tags`);
  const similarity = new Similarity();
  const codes = similarity.encode(text.join(""));
  const seen: { start: number; chunk: Int32Array; count: number }[] = [];
  let first = Infinity;
  for (let start = 0; start < codes.length; start += CHUNK) {
    const chunk = codes.subarray(start, start + CHUNK);
    const mostShared = subsequenceWith(chunk);
    const like = seen.find((other) =>
      2 * mostShared(other.chunk) / (chunk.length + other.chunk.length) >= ALIKE &&
      similarity.against(other.chunk).ratio(chunk) >= ALIKE
    );
    if (!like) seen.push({ start, chunk, count: 1 });
    else if (++like.count >= REPEATS) first = Math.min(first, like.start);
    // The browsers' time limits are watched on this thread.
    if (seen.length % 64 === 0) await setImmediate();
  }
  if (first === Infinity) return source;
  // The reference finds the place by taking each character's next occurrence, in a tag or not, and never cuts past the
  // length of the text.
  const letters = [...source];
  let place = -1;
  for (let i = 0; i <= first; i++) place = letters.indexOf(text[i], place + 1);
  return place < text.length ? letters.slice(0, place).join("") : source;
}

const WORDS = 4;
const BITS = CHUNK / WORDS;
const ONES = 2 ** BITS - 1;

/** The length of a chunk's longest common subsequence with others (Hyyrö 2004), which difflib's matches never exceed. */
function subsequenceWith(chunk: Int32Array): (other: Int32Array) => number {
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

/** Removes each element whose markup has occurred too often, and says whether there was one. */
function dropCopies(page: Element): boolean {
  const [numbers, kinds] = [new Map<string, number>(), new Map<Node, number>()];
  for (const element of elementsIn(page).reverse()) {
    const inside = element.children.map((child) => isElement(child) ? `\0${kinds.get(child)}\0` : serialise(child));
    const markup = `${openingOf(element)}>${inside.join("")}`;
    kinds.set(element, numbers.get(markup) ?? numbers.set(markup, numbers.size).size - 1);
  }
  const counts = new Int32Array(numbers.size);
  const sift = (element: Element) => {
    element.children = element.children.filter((child) =>
      !isElement(child) || ++counts[kinds.get(child)!] <= MAX_COPIES && (sift(child), true)
    );
  };
  sift(page);
  return counts.some((count) => count > MAX_COPIES);
}
