import { readFileSync } from "node:fs";
import type { Files } from "./bundle.ts";

/** Extracts the colour variables of shadcn/ui's default theme, as hue, saturation and lightness. */
export function shadcnTheme(): Files {
  const css = readFileSync("node_modules/shadcn-packaged/index.css", "utf8");
  const coloursIn = (selector: string) => {
    const start = css.indexOf(`${selector} {`);
    if (start < 0) throw new Error(`shadcn/ui's theme has no ${selector}`);
    const declarations = css.slice(start, css.indexOf("}", start)).matchAll(/--([\w-]+): ([\d. ]+%[\d. ]+%)/g);
    return Object.fromEntries([...declarations].map(([, name, colour]) => [name, colour]));
  };
  return { "shadcn-theme.json": JSON.stringify({ light: coloursIn(":root"), dark: coloursIn(".dark") }) };
}
