// Detects, without a browser, that the reference's rewriting cannot change how a page looks. This saves a render.
import { decodeHTMLStrict } from "entities/decode";

/** If a page has any of these, the whitespace between tags or the order of attributes may matter. */
const SENSITIVE =
  /<(script|link|xmp|listing|plaintext|pre|textarea|i?frame|noscript)|@import|\\|\bon[a-z]+\s*=|white-space[^;}"]*(pre|break|var)/i;
const PLAIN_TAG = /<([a-z][a-z\d]*)((?:[ \t\n]+[a-z][\w:-]*="[^"<>]*")*)[ \t\n]*(\/?)>/g;
const VOID = /^(br|hr|img|input|meta)$/;

/** Returns true only if the two sources certainly differ in nothing but ways that a browser ignores. */
export function isSameMarkup(a: string, b: string): boolean {
  return a === b || !SENSITIVE.test(a) && normalise(a) === normalise(b);
}

function normalise(html: string): string {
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
