// The style sheets of a component's page: Tailwind 3 or 4, shadcn/ui's theme, the reply's CSS and what it imports.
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

/** The tags for the page's head. */
export function styleTags(project: Project, options: StyleOptions): string {
  const given = [options.css, ...project.css].filter(Boolean).join("\n");
  const source = project.sources.join("\n");
  const imported = [...project.sheets].filter((sheet) => !options.css || !isProjectPath(sheet));
  // An `@import` counts only at the top of a sheet, where joining the reply's sheets does not leave it.
  const css = !project.isOpen ? given : given.replace(CSS_IMPORT, (rule, ...captures: (string | undefined)[]) => {
    const address = captures.slice(0, 5).find(Boolean) ?? "";
    if (/^tailwindcss\/(base|components)/.test(address)) return "@tailwind base;";
    if (/^(tailwindcss|tw-animate-css|shadcn\/)/.test(address)) {
      return /@import\s+["']tailwindcss\/base/.test(given) ? "" : rule;
    }
    imported.push(address);
    return "";
  }).replace(/:global\(((?:[^()]|\([^()]*\))*)\)/g, "$1");
  const links = imported.map((sheet) => `<link rel="stylesheet" href="${addressOf(sheet, project.isOpen)}">`).join("");

  const isVersion4 = project.isOpen && wantsTailwind4(css, source);
  const hasOwnTheme = options.hasConfig || isVersion4 && css !== "" ||
    imported.some((sheet) => sheet.includes("bootstrap"));
  const usesShadcn = [...project.libraries].some((name) => name.startsWith("shadcn/ui/"));
  const whole = `${css}\n${source}`;
  const theme = usesShadcn || project.isOpen && !hasOwnTheme && hasThemeClass(whole) ? shadcnTheme(whole) : undefined;
  const bodyColours = theme && !isVersion4 && !/@tailwind\b/.test(css) || theme && css === ""
    ? `@layer uieval { body { color: ${theme.colours.foreground} } }`
    : "";
  const themeTag = theme ? styleTag(theme.variables + bodyColours) : "";

  if (isVersion4) {
    // After a rule, the browser does not look ahead and fetch the import for itself.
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

/** A package's sheet is asked for as from a CDN, which is answered from the user's packages or ours, or noted as lacking. */
function addressOf(sheet: string, takesPackages: boolean): string {
  const font = /^@fontsource(?:-variable)?\/([\w-]+)/.exec(sheet)?.[1];
  if (font) {
    const family = font.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()).replaceAll("-", "+");
    return `https://fonts.googleapis.com/css2?family=${family}${sheet.includes("-variable") ? "+Variable" : ""}`;
  }
  if (/^(https?:)?\/\//.test(sheet)) return sheet.replaceAll('"', "%22");
  const isPackage = takesPackages && !isProjectPath(sheet) && (packageOf(sheet) !== sheet || sheet === "animate.css");
  return encodeURI((isPackage ? `https://unpkg.com/${sheet.replace(/^~/, "")}` : sheet).toWellFormed());
}
