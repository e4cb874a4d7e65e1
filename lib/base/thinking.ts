/** How open models mark their thinking, where a server leaves it in the reply. */
export const MARKERS: [open: string, close: string][] = [
  ...["think", "thinking", "thought", "reasoning", "seed:think", "mm:think"].map((
    tag,
  ): [string, string] => [`<${tag}>`, `</${tag}>`]),
  ["[think]", "[/think]"],
  ["◁think▷", "◁/think▷"],
  ["<|think|>", "<|/think|>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|start_thinking|>", "<|end_thinking|>"],
  ["<|inner_prefix|>", "<|inner_suffix|>"],
  ["<|channel>thought", "<channel|>"],
  ["<unused94>", "<unused95>"],
  ["<|channel|>analysis", "<|channel|>final"],
  ["here are my reasoning steps:", "[begin final response]"],
];
/** Tokens around the answer itself. */
export const FRAMING = String
  .raw`<\|start\|>assistant|<\|constrain\|>\w*|<\|(?:message|end|return|(?:start|end)_response|(?:begin|end)_of_(?:box|solution))\|>|\[end final response\]`;
/** A marker in one of these is only quoted. */
const JSON_STRING = String.raw`(?<=(?:^|[{[,:\n])[ \t]{0,80})"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=\s{0,80}[,:}\]])`;

/** A marker as the source of a regular expression. */
export const literal = (text: string) => text.replace(/[|[\]]/g, "\\$&");
const ANY_MARKER = `${MARKERS.flat().map(literal).join("|")}|${FRAMING}`;
const HAS_MARKER = new RegExp(ANY_MARKER, "i");
const CLOSERS = new Map(MARKERS.map(([open, close]) => [open, new RegExp(literal(close), "gi")]));
/** What follows the end of thinking, and not a tag in the middle of a sentence. */
const STARTS_ANSWER = /^( ?[\r\n{[<`*A-Z]|\w|$)/;

/** Puts markers around the thinking of gpt-oss, which has none when it comes from a server that drops special tokens. */
export function withThinkingMarked(reply: string): string {
  return reply.replace(/^\s*analysis(?=\S)([^]*?)assistantfinal/, "<think>$1</think>");
}

/**
 * Drops a reply's thinking, drafts and all, but for its line breaks. A chat template may have opened the first block, and
 * the budget may have cut off the last. A marker that is quoted in JSON, or stands unpaired in a sentence, stays.
 */
export function withoutThinking(given: string): string {
  const reply = withThinkingMarked(given);
  if (!HAS_MARKER.test(reply)) return reply;
  const tokens = new RegExp(`${JSON_STRING}|(${ANY_MARKER})`, "gi");
  const unclosed = new Set<string>();
  let [kept, from, hasThought] = ["", 0, false];
  const drop = (start: number, end: number) => {
    kept += reply.slice(from, start) + reply.slice(start, end).replace(/[^\n]+/g, "");
    tokens.lastIndex = from = end;
  };
  for (let match; (match = tokens.exec(reply));) {
    const [marker, start, end] = [match[1]?.toLowerCase(), match.index, tokens.lastIndex];
    if (marker === undefined) continue;
    const opensLine = /(^|\n)[ \t]*$/.test(reply.slice(Math.max(from, start - 80), start));
    const closer = CLOSERS.get(marker);
    if (closer) {
      closer.lastIndex = end;
      if (!unclosed.has(marker) && closer.test(reply)) drop(start, closer.lastIndex);
      else if (opensLine) drop(start, reply.length);
      else unclosed.add(marker);
      hasThought ||= !unclosed.has(marker);
    } else if (!MARKERS.some(([, close]) => close === marker)) drop(start, end);
    else if (!hasThought && (opensLine || STARTS_ANSWER.test(reply.slice(end, end + 2)))) {
      [kept, from, hasThought] = ["", 0, true];
      drop(0, end);
    }
  }
  return kept + reply.slice(from);
}
