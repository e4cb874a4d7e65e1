/** A part of a model's reply: a fenced code block, or the prose between blocks. */
export interface Segment {
  /** The block's language in lower case. It is empty for an unlabelled block, and null for prose. */
  language: string | null;
  text: string;
  /** The line of the reply on which the text starts, counting from 1. */
  line: number;
}

/**
 * Splits Markdown at its backtick or tilde code fences. An unclosed block runs to the end. Models also write blocks
 * that open at the end of a sentence, close at the end of their last line, or fit on one line, so these are accepted
 * too. Such a fence cannot be inside a JSON string, which has no line breaks and ends in a quote.
 */
export function splitFences(markdown: string): Segment[] {
  const segments: Segment[] = [];
  let current = { language: null as string | null, fence: "", lines: [] as string[], line: 1 };
  const begin = (language: string | null, fence: string, line: number) => {
    segments.push({ language: current.language, text: current.lines.join("\n"), line: current.line });
    current = { language, fence, lines: [], line };
  };
  const lines = markdown.includes("\r") ? markdown.split(/\r\n?|\n/) : markdown.split("\n");
  for (let index = 0; index < lines.length; index++) {
    let line = lines[index].trimEnd();
    const opening = current.fence ? undefined : findOpening(line);
    if (opening) {
      current.lines.push(opening.before);
      begin(opening.language.toLowerCase(), opening.fence, index + 1);
      line = opening.after;
    }
    const closes = current.fence !== "" && line.endsWith(current.fence);
    current.lines.push(closes ? line.slice(0, runStart(line, line.length)) : line);
    if (closes) begin(null, "", index + 2);
  }
  begin(null, "", 0);
  return segments;
}

function findOpening(line: string): { before: string; fence: string; language: string; after: string } | undefined {
  if (line.length < 3) return undefined;
  const atStart = /^\s*(`{3,}|~{3,})[ \t]*([\w+#.-]*)/.exec(line);
  if (atStart) {
    const [matched, fence, language] = atStart;
    const after = line.slice(matched.length);
    const isInlineCode = after.includes(fence) && !after.endsWith(fence) && !/^\s*[[{]/.test(after);
    return isInlineCode ? undefined : { before: "", fence, language, after };
  }
  const last = line.lastIndexOf("```");
  const language = line.slice(last + 3);
  if (last < 0 || !/^\w+$/.test(language)) return undefined;
  const start = runStart(line, last + 3);
  return { before: line.slice(0, start), fence: line.slice(start, last + 3), language, after: "" };
}

/** Returns the start of the run of identical characters that ends just before `end`. */
function runStart(line: string, end: number): number {
  let start = end - 1;
  while (line[start - 1] === line[end - 1]) start--;
  return start;
}
