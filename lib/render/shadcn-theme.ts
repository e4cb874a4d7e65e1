// shadcn/ui's default theme, which gives classes such as `bg-primary` their colours.
import { shippedJson } from "./libraries.ts";

type Colours = Record<string, string>;

/** Omits `text-muted` and `text-secondary`: they are more often Bootstrap's, and would be nearly white here. */
const THEME_CLASS =
  /(?<![\w.-])((bg|border|ring|from|to|fill)-(background|foreground|primary|secondary|muted|accent|destructive|card|popover|border|input)|text-(foreground|primary|destructive|\w+-foreground))(?![\w-])/g;

/** Whether the code uses a theme class without defining it. */
export function hasThemeClass(source: string): boolean {
  return [...new Set(source.match(THEME_CLASS))].some((name) => !source.includes(`.${name}`));
}

export interface Theme {
  /** CSS that sets the theme's variables. The reply's values override them. */
  variables: string;
  /** The CSS value of each colour, by the name used in classes. */
  colours: Colours;
}

/**
 * Builds the theme for a reply's code and CSS. Older projects store a colour as three numbers for `hsl()`, and newer
 * ones as a complete colour. Each variable takes the form in which `source` defines or uses it.
 */
export function shadcnTheme(source: string): Theme {
  const { light, dark } = shippedJson<{ light: Colours; dark: Colours }>("shadcn-theme.json");
  const isCompleteColour = (name: string) => {
    const defined = new RegExp(`--${name}\\s*:\\s*(\\S)`).exec(source)?.[1];
    return defined ? !/[\d.]/.test(defined) : new RegExp(`(?<!hsla?\\(\\s?)var\\(--${name}\\)`).test(source);
  };
  const completeColours = new Set(Object.keys(light).filter(isCompleteColour));
  const declarations = (colours: Colours) =>
    Object.entries(colours).map(([name, value]) => `--${name}: ${completeColours.has(name) ? `hsl(${value})` : value};`)
      .join("");
  const colour = (name: string) => completeColours.has(name) ? `var(--${name})` : `hsl(var(--${name}))`;
  return {
    variables: `@layer uieval { :root { ${declarations(light)} --radius: 0.5rem } .dark { ${declarations(dark)} } }`,
    colours: Object.fromEntries(
      Object.keys(light).map((name) => [name.replace("sidebar-background", "sidebar"), colour(name)]),
    ),
  };
}

const RADII = { lg: "var(--radius)", md: "calc(var(--radius) - 2px)", sm: "calc(var(--radius) - 4px)" };

export function tailwind3Config({ colours }: Theme): object {
  const withAlpha = (colour: string) =>
    colour.startsWith("hsl") ? colour : `color-mix(in srgb, ${colour} calc(<alpha-value> * 100%), transparent)`;
  const colors = Object.fromEntries(Object.entries(colours).map(([name, colour]) => [name, withAlpha(colour)]));
  const extend = { colors, borderRadius: RADII, borderColor: { DEFAULT: colours.border } };
  return { darkMode: "class", theme: { extend } };
}

export function tailwind4Css({ colours }: Theme): string {
  const lines = [
    ...Object.entries(colours).map(([name, colour]) => `--color-${name}: ${colour};`),
    ...Object.entries(RADII).map(([name, radius]) => `--radius-${name}: ${radius};`),
  ];
  return `@theme inline { ${lines.join(" ")} } @layer base { * { border-color: ${colours.border} } }`;
}
