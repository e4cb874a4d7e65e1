import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./cli.ts";

/** The code blocks of one language in a page of the manual. */
export function codeBlocks(page, language) {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w*)\n([^]*?)^```/gm);
  return [...blocks].filter((block) => block[1] === language).map((block) => block[2]);
}

/** A `console` block as its commands, each with what it prints. A command's further lines are indented, or follow a backslash. */
export function commandsOf(block) {
  return block.split(/^\$ /m).slice(1).map((part) => {
    const [, command, output] = /^((?:.*\\\n)*.*\n(?:(?<=; do\n)[^]*?^ *done\n)?)([^]*)/m.exec(part);
    return { command, output };
  });
}
