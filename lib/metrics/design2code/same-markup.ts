// Tells without a browser that the reference's rewriting of a page cannot change its look, which saves a render.
import { decodeHTMLStrict } from "entities/decode";

/** With any of these, the blanks between tags or the order of attributes may matter. */
const SENSITIVE =
  /<(script|link|xmp|listing|plaintext|pre|textarea|i?frame|noscript)|@import|\\|\bon[a-z]+\s*=|white-space[^;}"]*(pre|break|var)/i;
const PLAIN_TAG = /<([a-z][a-z\d]*)((?:[ \t\n]+[a-z][\w:-]*="[^"<>]*")*)[ \t\n]*(\/?)>/g;
const VOID = /^(br|hr|img|input|meta)$/;

/** Whether two sources differ only in ways that a browser ignores. False if that is not certain. */
export function isSameMarkup(a: string, b: string): boolean {
  return a === b || !SENSITIVE.test(a) && normalised(a) === normalised(b);
}

function normalised(html: string): string {
  return html
    .replace(/>([ \t\n]+)(?=<|$)/g, (_, blank) => blank.includes("\n") ? ">\n" : "> ")
    .replace(PLAIN_TAG, (_, name, attributes: string, slash) => {
      const sorted = attributes.match(/[\w:-]+="[^"]*"/g)?.sort() ?? [];
      return `<${[name, ...sorted].join(" ")}${VOID.test(name) ? "" : slash}>`;
    })
    .replace(/&[a-z]+;/gi, (reference) => {
      const character = decodeHTMLStrict(reference);
      return character > "\x7f" ? character : reference;
    });
}
