import { printable, truncate } from "../../base/text.ts";

const MAX_CHARS = 2000;

const GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau " +
  "upsilon phi chi psi omega";

/** These commands give the same character in every TeX engine and font encoding. */
const COMMANDS = new Map(Object.entries({
  ...Object.fromEntries([..."&%$#_{}"].map((char) => [char, `\\${char}`])),
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  "`": "\\textasciigrave{}",
  '"': "\\texttt{\\char34}",
  // At the start of a row, these would be read as options of the line break before them.
  "[": "{[}",
  "*": "{*}",
  "↑": "$\\uparrow$",
  "↓": "$\\downarrow$",
  "−": "$-$",
  "±": "$\\pm$",
  "×": "$\\times$",
  "…": "\\dots{}",
}));

/** The letters and punctuation that LaTeX can typeset without a package. */
const BUILT_IN = /[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĴ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-ž‘’“”–—]/;

const CHARACTER = "\\uievalchar";

/**
 * pdfLaTeX stops at a character that it has no font for, so this macro prints the code point instead. XeLaTeX and
 * LuaLaTeX get the character itself. A paper can override the macro by defining it first.
 */
const DEFINITION = String.raw`\providecommand{${CHARACTER}}[2]{\ifdefined\Umathchar#1\else
  \ifcsname u8:\detokenize{#1}\endcsname{\def\old{OT1}\edef\now{\encodingdefault}%
    \ifx\old\now\fontencoding{T1}\selectfont\fi#1}%
  \else{[U+#2]}\fi\fi}%`;

/** Escapes users' and models' text, so that LaTeX prints it literally. */
export function latexText(text: string): string {
  const chars = [...truncate(printable(text).normalize(), MAX_CHARS)];
  const isGreek = (char = "") => /\p{Script=Greek}/u.test(char);
  return chars.map((char, i) => {
    const code = char.codePointAt(0)!;
    // A Greek letter by itself is a symbol, as in Spearman's ρ.
    const symbol = isGreek(chars[i - 1]) || isGreek(chars[i + 1]) ? undefined : GREEK.split(" ")[code - 0x3b1];
    if (symbol && symbol !== "-") return `$\\${symbol}$`;
    // Two of these would join into a dash or a quotation mark.
    if ("-',".includes(char) && chars[i + 1] === char) return `${char}{}`;
    if (BUILT_IN.test(char) || COMMANDS.has(char)) return COMMANDS.get(char) ?? char;
    const point = code.toString(16).toUpperCase().padStart(4, "0");
    return /\p{C}|\p{Z}/u.test(char) ? `{[U+${point}]}` : `${CHARACTER}{${char}}{${point}}`;
  }).join("");
}

/** Escapes a number or an interval, turning each hyphen into a minus sign. */
export function latexNumber(text: string): string {
  return latexText(text.replaceAll("-", "−")).replaceAll("+", () => "$+$");
}

/** Returns the macro definitions that the output of {@link latexText} needs, if any. */
export function definitionsFor(latex: string): string[] {
  return latex.includes(CHARACTER)
    ? ["% pdfLaTeX shows a character that it has no font for as [U+...]", DEFINITION]
    : [];
}
