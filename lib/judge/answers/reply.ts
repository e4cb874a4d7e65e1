import { type JsonBlock, jsonBlocks } from "./json-blocks.ts";
import { type LabelledLine, labelledLines } from "./labelled-lines.ts";
import { type Element, elementsOf, type Marker, plainMarkers } from "./markers.ts";

/** What stands in the prose for a block of JSON. */
export const BLOCK = "\ufffc";

/** A reply without its thinking, taken apart once for all the fields that are read from it. */
export interface Reply {
  /** In lower case, with one character for each block of JSON, so that nothing inside one is taken for a line or a marker. */
  prose: string;
  /** Each with its place in the prose. */
  blocks: [place: number, block: JsonBlock][];
  lines: LabelledLine[];
  markers: Marker[];
  elements: Element[];
  /** Whether the token budget cut it off. */
  truncated: boolean;
}

export function splitReply(text: string, truncated: boolean): Reply {
  const blocks: Reply["blocks"] = [];
  let [prose, from] = ["", 0];
  for (const block of jsonBlocks(text)) {
    prose += plain(text.slice(from, block.start));
    blocks.push([prose.length, block]);
    prose += BLOCK;
    from = block.end;
  }
  prose += plain(text.slice(from));
  return {
    prose,
    blocks,
    lines: labelledLines(prose),
    markers: plainMarkers(prose),
    elements: elementsOf(prose),
    truncated,
  };
}

/** Invisible characters and unusual spaces would hide a label. */
function plain(text: string): string {
  if (text === "") return text;
  return text.replace(/[\p{Cf}\ufffc]/gu, "").replace(/\r\n?|[\u2028\u2029\u0085]/g, "\n").replace(/\p{Zs}/gu, " ")
    .toLowerCase();
}
