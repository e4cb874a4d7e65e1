import { type JsonBlock, jsonBlocks } from "./json-blocks.ts";
import { type LabelledLine, labelledLines } from "./labelled-lines.ts";
import { type Element, findElements, type Marker, plainMarkers } from "./markers.ts";

/** The character that replaces each JSON block in the prose. */
export const JSON_MARK = "\ufffc";

/** A reply, without its thinking, split up once so that several fields can be read from it. */
export interface ParsedReply {
  /** The lower-case text with each JSON block replaced, so that JSON content is never read as a line or a marker. */
  prose: string;
  /** The JSON blocks, each with its offset in `prose`. */
  blocks: [offset: number, block: JsonBlock][];
  lines: LabelledLine[];
  markers: Marker[];
  elements: Element[];
  /** Whether the token limit cut the reply off. */
  truncated: boolean;
}

export function splitReply(text: string, truncated: boolean): ParsedReply {
  const blocks: ParsedReply["blocks"] = [];
  let prose = "";
  let from = 0;
  for (const block of jsonBlocks(text)) {
    prose += cleanProse(text.slice(from, block.start));
    blocks.push([prose.length, block]);
    prose += JSON_MARK;
    from = block.end;
  }
  prose += cleanProse(text.slice(from));
  const lines = labelledLines(prose);
  return { prose, blocks, lines, markers: plainMarkers(prose), elements: findElements(prose), truncated };
}

/** Lower-cases text, and removes the invisible characters and unusual spaces that would hide a label. */
function cleanProse(text: string): string {
  if (text === "") return text;
  return text.replace(/[\p{Cf}\ufffc]/gu, "").replace(/\r\n?|[\u2028\u2029\u0085]/g, "\n").replace(/\p{Zs}/gu, " ")
    .toLowerCase();
}
