/** A font family that ships with the renderer, taken from the Google Fonts package of the same name. */
export interface ShippedFont {
  family: string;
  weights: number[];
  /** The weights that also have an italic. */
  italics?: number[];
  /** The font families that this font replaces. */
  replaces?: string[];
  /** Matches the Google Fonts families for which this font is the closest substitute. */
  nearestTo?: RegExp;
}

const LIGHT_TO_EXTRA_BOLD = [300, 400, 500, 600, 700, 800];
const REGULAR_AND_BOLD = { weights: [400, 700], italics: [400, 700] };
const TIMES_FAMILIES = ["serif", "ui-serif", "Times", "Times New Roman", "Liberation Serif"];
const ARIAL_FAMILIES = ["sans-serif", "sans", "Arial", "Helvetica", "Helvetica Neue", "Liberation Sans"];
const SYSTEM_FAMILIES = ["system-ui", "ui-sans-serif", "-apple-system", "BlinkMacSystemFont", "Segoe UI"];

/** In matching order. The first three are metric-compatible with Times, Arial and Courier. */
export const FONTS: ShippedFont[] = [
  { family: "Tinos", ...REGULAR_AND_BOLD, replaces: [...TIMES_FAMILIES, "Georgia", "Cambria", "Garamond", "Palatino"] },
  { family: "Arimo", ...REGULAR_AND_BOLD, replaces: [...ARIAL_FAMILIES, "Tahoma", "Calibri", "Trebuchet MS"] },
  {
    family: "Cousine",
    weights: [400, 700],
    replaces: ["monospace", "mono", "Courier", "Courier New", "Liberation Mono", "Consolas"],
  },
  {
    family: "JetBrains Mono",
    weights: [400, 500, 700],
    replaces: ["ui-monospace", "SF Mono", "SFMono-Regular", "Menlo", "Monaco"],
    nearestTo: /mono\b|code\b|consol|courier|VT323/i,
  },
  {
    family: "Playfair Display",
    weights: [400, 600, 700],
    italics: [400],
    nearestTo: /playfair|serif display|bodoni|cinzel|abril|prata|fraunces|script|vibes|pacifico|lobster/i,
  },
  {
    family: "Poppins",
    weights: LIGHT_TO_EXTRA_BOLD,
    nearestTo: /poppins|outfit|lexend|urbanist|jost|quicksand|comfortaa|fredoka|varela|kanit|prompt/i,
  },
  { family: "Montserrat", weights: LIGHT_TO_EXTRA_BOLD, nearestTo: /montserrat|raleway|sora|orbitron|syne|unbounded/i },
  {
    family: "Open Sans",
    weights: LIGHT_TO_EXTRA_BOLD,
    nearestTo: /open sans|noto sans|source sans|lato|nunito|pt sans|mulish|hind/i,
  },
  {
    family: "Roboto",
    weights: [300, 400, 500, 700, 900],
    nearestTo: /^roboto(?! s[el])|condensed|barlow|oswald|bebas|ubuntu|heebo|rajdhani/i,
  },
  {
    family: "Inter",
    weights: [200, ...LIGHT_TO_EXTRA_BOLD, 900],
    italics: [400],
    replaces: [...SYSTEM_FAMILIES, "SF Pro", "SF Pro Display", "SF Pro Text"],
  },
  { family: "Noto Sans Arabic", weights: [400, 700] },
  { family: "Noto Sans Devanagari", weights: [400] },
  { family: "Noto Sans Thai", weights: [400] },
  { family: "Noto Sans SC", weights: [400] },
  { family: "Noto Sans KR", weights: [400] },
  { family: "Noto Color Emoji", weights: [400], replaces: ["emoji", "Apple Color Emoji", "Segoe UI Emoji"] },
];

const SERIFS =
  /serif|slab|garamond|merriweather|lora|baskerville|crimson|spectral|bitter|cardo|newsreader|literata|caslon/i;

/** Returns the shipped font that is closest to a Google Fonts family. */
export function nearestFont(family: string): ShippedFont {
  const named = (name: string) => FONTS.find((font) => font.family.toLowerCase() === name.toLowerCase());
  const latin = /^Noto /.test(family) && !/Emoji/.test(family) ? undefined : named(family);
  return latin ?? FONTS.find(({ nearestTo }) => nearestTo?.test(family)) ??
    named(SERIFS.test(family) ? "Tinos" : "Inter")!;
}

/** Lists each weight and style of a font, with its file name. */
export function facesOf({ family, weights, italics = [] }: ShippedFont) {
  const face = (isItalic: boolean) => (weight: number) => {
    return { weight, isItalic, file: `${family.replaceAll(" ", "")}-${weight}${isItalic ? "i" : ""}.ttf` };
  };
  return [...weights.map(face(false)), ...italics.map(face(true))];
}
