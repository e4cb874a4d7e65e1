/// <reference lib="dom" />

export interface FontOptions {
  variable?: string;
  weight?: string | string[];
  style?: string | string[];
}

export interface Font {
  className: string;
  variable: string;
  style: { fontFamily: string };
}

/** Imitates `next/font` for a family. The renderer serves the Google Fonts URL with the closest shipped font. */
export function loadFont(family: string, { variable, weight, style }: FontOptions = {}): Font {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = `https://fonts.googleapis.com/css2?family=${encodeURIComponent(family)}`;
  const fontFamily = `"${family}", sans-serif`;
  const className = `__font_${document.querySelectorAll("link").length}`;
  const onlyWeight = /^\d+$/.test(String(weight)) ? `font-weight: ${weight};` : "";
  const onlyStyle = String(style) === "italic" ? "font-style: italic;" : "";
  const sheet = document.createElement("style");
  sheet.textContent = `.${className} { font-family: ${fontFamily}; ${onlyWeight}${onlyStyle} }` +
    (variable ? `.${className}_variable { ${variable}: ${fontFamily} }` : "");
  document.head.append(link, sheet);
  return { className, variable: `${className}_variable`, style: { fontFamily } };
}
