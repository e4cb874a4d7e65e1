const THINKING_TAGS = ["think", "thinking", "thought", "reasoning", "seed:think", "mm:think"];
/** The markers that open-weight models put around their thinking, which some servers leave in the reply. */
export const MARKERS: [open: string, close: string][] = [
  ...THINKING_TAGS.map((tag): [string, string] => [`<${tag}>`, `</${tag}>`]),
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
/** A regex source for the special tokens that surround the answer itself. */
export const FRAMING = String
  .raw`<\|start\|>assistant|<\|constrain\|>\w*|<\|(?:message|end|return|(?:start|end)_response|(?:begin|end)_of_(?:box|solution))\|>|\[end final response\]`;
/** Matches a JSON string. A marker inside a string is quoted text, and must be kept. */
const JSON_STRING = String.raw`(?<=(?:^|[{[,:\n])[ \t]{0,80})"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=\s{0,80}[,:}\]])`;

/** Escapes a marker for use in a regular expression. */
export const escapeMarker = (text: string) => text.replace(/[|[\]]/g, "\\$&");
const ANY_MARKER = `${MARKERS.flat().map(escapeMarker).join("|")}|${FRAMING}`;
const HAS_MARKER = new RegExp(ANY_MARKER, "i");
const CLOSERS = new Map(MARKERS.map(([open, close]) => [open, new RegExp(escapeMarker(close), "gi")]));
/** Matches the start of an answer, to tell a real closing marker from a tag mentioned in mid-sentence. */
const STARTS_ANSWER = /^( ?[\r\n{[<`*A-Z]|\w|$)/;

/** Adds markers around gpt-oss's thinking, which has none when the server strips special tokens. */
export function withThinkingMarked(reply: string): string {
  return reply.replace(/^\s*analysis(?=\S)([^]*?)assistantfinal/, "<think>$1</think>");
}

/**
 * Removes the thinking from a reply, including any draft answers in it, but keeps its line breaks. The first block may
 * lack its opening marker (the chat template wrote it), and the last its closing marker (the token budget ran out). A
 * marker that is quoted in JSON, or appears unpaired inside a sentence, is kept.
 */
export function withoutThinking(rawReply: string): string {
  const reply = withThinkingMarked(rawReply);
  if (!HAS_MARKER.test(reply)) return reply;
  const tokens = new RegExp(`${JSON_STRING}|(${ANY_MARKER})`, "gi");
  const unclosed = new Set<string>();
  let kept = "";
  let from = 0;
  let hasThought = false;
  const drop = (start: number, end: number) => {
    kept += reply.slice(from, start) + reply.slice(start, end).replace(/[^\n]+/g, "");
    tokens.lastIndex = from = end;
  };
  for (let match; (match = tokens.exec(reply));) {
    const marker = match[1]?.toLowerCase();
    const start = match.index, end = tokens.lastIndex;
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
