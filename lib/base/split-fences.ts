/** A stretch of a reply: a fenced block, with its language in lower case, or the prose between blocks. */
export interface Segment {
  /** Empty for an unlabelled block, null for prose. */
  language: string | null;
  text: string;
  /** The reply's line, from 1, on which the text starts. */
  line: number;
}

/**
 * Splits Markdown at its code fences, in either character; an unclosed block runs to the end. As models write them, a
 * block may also open at the end of a sentence, close at the end of its last line, or stand on one line. None of these
 * can be inside a JSON string, which holds no line break and ends in a quote.
 */
export function splitFences(markdown: string): Segment[] {
  const segments: Segment[] = [];
  let open = { language: null as string | null, fence: "", lines: [] as string[], line: 1 };
  const begin = (language: string | null, fence: string, line: number) => {
    segments.push({ language: open.language, text: open.lines.join("\n"), line: open.line });
    open = { language, fence, lines: [], line };
  };
  const all = markdown.includes("\r") ? markdown.split(/\r\n?|\n/) : markdown.split("\n");
  for (let index = 0; index < all.length; index++) {
    let line = all[index].trimEnd();
    const opening = open.fence ? undefined : findOpening(line);
    if (opening) {
      open.lines.push(opening.before);
      begin(opening.language.toLowerCase(), opening.fence, index + 1);
      line = opening.after;
    }
    const closes = open.fence !== "" && line.endsWith(open.fence);
    open.lines.push(closes ? line.slice(0, runStart(line, line.length)) : line);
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

/** Where the run of equal characters that ends before `end` begins. */
function runStart(line: string, end: number): number {
  let start = end - 1;
  while (line[start - 1] === line[end - 1]) start--;
  return start;
}
