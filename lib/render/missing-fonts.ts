// Warns about text that the bundled fonts would draw as empty boxes.
import type { CDPSession } from "puppeteer-core";
import { evaluate } from "./browser.ts";

/** The Unicode names of the writing systems in everyday use that no font in `shipped-fonts.ts` covers. */
const SCRIPTS =
  ("Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Tibetan Myanmar Khmer Ethiopic " +
    "Mongolian Syriac Thaana Cherokee Javanese Balinese Sundanese Ol_Chiki Meetei_Mayek Yi Vai Adlam").split(" ");

const ANY_LETTER = new RegExp(`[${SCRIPTS.map((name) => `\\p{Script=${name}}`).join("")}]`, "u");
/** Matches source that could produce such letters without containing them: escapes and calls of `fetch`. */
const MAY_HIDE_LETTERS = /\\u\{?[01a]|&#(\d{4}|x0?[79a-f1][\da-f]{2})|\bfetch\(/i;

const SHOWN_TEXT = `[document.body?.innerText, ...[...document.querySelectorAll("input, textarea")]
  .flatMap((field) => field.value || field.placeholder)].join(" ").replace(/[\\0-\\u06ff]+/g, "")`;

/** Returns a warning for each uncovered writing system on the page. Checks `source` first, to skip most pages. */
export async function missingFontWarnings(tab: CDPSession, source: string): Promise<string[]> {
  const isOnCanvas = /echarts|chart\.?js|fillText/i.test(source) && ANY_LETTER.test(source);
  if (!ANY_LETTER.test(source) && !MAY_HIDE_LETTERS.test(source)) return [];
  const shown = String(await evaluate(tab, `try { ${SHOWN_TEXT} } catch { "" }`)) + (isOnCanvas ? source : "");
  const missing = SCRIPTS.filter((name) => new RegExp(`\\p{Script=${name}}`, "u").test(shown));
  const consequence = "so they may be empty boxes. --fonts system uses the machine's fonts";
  return missing.map((name) => `no bundled font has ${name.replace("_", " ")} letters, ${consequence}`);
}
