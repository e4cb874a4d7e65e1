// Builds the style tags of a component's page: Tailwind 3 or 4, shadcn/ui's theme, and the reply's CSS and imports.
import { packageOf } from "./cdn-address.ts";
import { OWN } from "./page/protocol.ts";
import type { Project } from "./project.ts";
import { isProjectPath } from "./project-paths.ts";
import type { Preset } from "./settings.ts";
import { hasThemeClass, shadcnTheme, tailwind3Config, tailwind4Css } from "./shadcn-theme.ts";

const IMPORTS_TAILWIND_4 = /@import\s+(url\()?["']tailwindcss(\/(theme|preflight)(\.css)?)?["'][^;]*;?/;
const CSS_IMPORT = /@import\s+(?:url\(\s*(?:"([^"]*)"|'([^']*)'|([^)]*))\s*\)|"([^"]*)"|'([^']*)')[^;\n]*;?/g;

export interface StyleOptions {
  css: string;
  tailwind: NonNullable<Preset["component"]>["tailwind"];
  preflight: boolean;
  /** Whether the reply has a `tailwind.config.js`. */
  hasConfig: boolean;
}

/** Whether a reply is written for Tailwind 4. Only that version has `bg-linear-to-*`. */
export function wantsTailwind4(css: string, source: string): boolean {
  return IMPORTS_TAILWIND_4.test(css) || /@theme\b[\w\s]*\{/.test(css) ||
    !/@tailwind\b/.test(css) && /\bbg-linear-to-[trbl]/.test(source);
}

/** Returns the tags for the page's `<head>`. */
export function styleTags(project: Project, options: StyleOptions): string {
  const joinedCss = [options.css, ...project.css].filter(Boolean).join("\n");
  const source = project.sources.join("\n");
  const imported = [...project.sheets].filter((sheet) => !options.css || !isProjectPath(sheet));
  // An `@import` works only at the top of a sheet. The reply's sheets are concatenated, so imports become links.
  const css = !project.isOpen
    ? joinedCss
    : joinedCss.replace(CSS_IMPORT, (rule, ...captures: (string | undefined)[]) => {
      const address = captures.slice(0, 5).find(Boolean) ?? "";
      if (/^tailwindcss\/(base|components)/.test(address)) return "@tailwind base;";
      if (/^(tailwindcss|tw-animate-css|shadcn\/)/.test(address)) {
        return /@import\s+["']tailwindcss\/base/.test(joinedCss) ? "" : rule;
      }
      imported.push(address);
      return "";
    }).replace(/:global\(((?:[^()]|\([^()]*\))*)\)/g, "$1");
  const links = imported.map((sheet) => `<link rel="stylesheet" href="${sheetUrl(sheet, project.isOpen)}">`).join("");

  const isVersion4 = project.isOpen && wantsTailwind4(css, source);
  const hasCustomTheme = options.hasConfig || isVersion4 && css !== "" ||
    imported.some((sheet) => sheet.includes("bootstrap"));
  const usesShadcn = [...project.libraries].some((name) => name.startsWith("shadcn/ui/"));
  const allCode = `${css}\n${source}`;
  const theme = usesShadcn || project.isOpen && !hasCustomTheme && hasThemeClass(allCode)
    ? shadcnTheme(allCode)
    : undefined;
  const bodyColours = theme && !isVersion4 && !/@tailwind\b/.test(css) || theme && css === ""
    ? `@layer uieval { body { color: ${theme.colours.foreground} } }`
    : "";
  const themeTag = theme ? styleTag(theme.variables + bodyColours) : "";

  if (isVersion4) {
    // The empty rule stops the browser's preload scanner from fetching the import.
    const start = `:root {} ${IMPORTS_TAILWIND_4.exec(css)?.[0].replace(/;?$/, ";") ?? '@import "tailwindcss";'}`;
    const sheet = start + (theme ? tailwind4Css(theme) : "") +
      css.replace(IMPORTS_TAILWIND_4, "").replace(/@tailwind [^;]*;/g, "");
    return `${themeTag}${links}<script src="${OWN}tailwind.js?v4"></script>${styleTag(sheet, "text/tailwindcss")}`;
  }
  const usesDirectives = /@apply\b|@tailwind\b/.test(css) && options.tailwind;
  const isAlwaysOn = options.preflight || usesDirectives || usesShadcn || options.hasConfig;
  const tailwind = options.tailwind
    ? `<script src="${OWN}tailwind.js?${isAlwaysOn ? "always" : options.tailwind}"></script>`
    : "";
  const config = theme ? `<script>tailwind.config = ${JSON.stringify(tailwind3Config(theme))}</script>` : "";
  const sheet = css && styleTag(css.replace(/@tailwind [^;]*;/g, ""), usesDirectives ? "text/tailwindcss" : undefined);
  return themeTag + tailwind + config + (project.isOpen ? links + sheet : sheet + links);
}

function styleTag(css: string, type?: string): string {
  return `<style${type ? ` type="${type}"` : ""}>${css.replace(/<\/style/gi, "<\\/style")}</style>`;
}

/** Returns a style sheet's URL. A package's sheet gets a CDN URL, so that it is served like any other CDN file. */
function sheetUrl(sheet: string, takesPackages: boolean): string {
  const font = /^@fontsource(?:-variable)?\/([\w-]+)/.exec(sheet)?.[1];
  if (font) {
    const family = font.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()).replaceAll("-", "+");
    return `https://fonts.googleapis.com/css2?family=${family}${sheet.includes("-variable") ? "+Variable" : ""}`;
  }
  if (/^(https?:)?\/\//.test(sheet)) return sheet.replaceAll('"', "%22");
  const isPackage = takesPackages && !isProjectPath(sheet) && (packageOf(sheet) !== sheet || sheet === "animate.css");
  return encodeURI((isPackage ? `https://unpkg.com/${sheet.replace(/^~/, "")}` : sheet).toWellFormed());
}
