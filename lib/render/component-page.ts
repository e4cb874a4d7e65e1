import type { Compiler } from "./compiler.ts";
import { styleTags, wantsTailwind4 } from "./component-styles.ts";
import { CodeError } from "./errors.ts";
import type { Code, Snippet } from "./extract-code.ts";
import { iconScript, iconSet, moduleOf, shipped, withDependencies } from "./libraries.ts";
import { defineScript } from "./module-script.ts";
import { type NextPage, nextPage } from "./next-pages.ts";
import { type Mounting, OWN } from "./page/protocol.ts";
import { Project } from "./project.ts";
import type { Preset, RenderSettings } from "./settings.ts";
import { unsupportedError } from "./unsupported.ts";
import type { UserPackages } from "./user-packages.ts";

const GLOBALS = {
  React: "react",
  ReactDOM: "react-dom",
  Recharts: "recharts",
  echarts: "echarts",
  ReactECharts: "echarts-for-react",
};
const TAILWIND_CONFIG = /(^|\/)tailwind\.config\.[mc]?[jt]s$/;
/** Matches Sass and Less syntax that CSS lacks: variables, mixins and `&-suffix` selectors. Nesting is valid CSS. */
const SASS =
  /^\s*(\$|@(?!page\b|apply\b))[\w-]+\s*:|@(mixin|include|extend|use|each|for)\s|&(-|_)[\w-]+[^;{}]{0,200}\{/m;
const VUE_2 = /\bimport Vue from ["']vue["'][^]*\b(Vue\.(extend|use|component)|new Vue)\(/;
/** With a Next.js layout, the page's elements are laid out as direct children of the body. */
const LAYOUT_CSS = "@layer uieval { body { margin: 0 } } #root { display: contents }";

/** Builds a component's page, and the script that it loads as `component.js`. Throws a CodeError. */
export async function componentPage(
  { main, others, css }: Extract<Code, { language: "component" }>,
  host: NonNullable<Preset["component"]>,
  settings: RenderSettings,
  compiler: Compiler,
  packages?: UserPackages,
): Promise<{ html: string; script: string }> {
  const files = [...others, main];
  const project = new Project({ files, host, compiler, packages });
  const { page, layouts, route }: NextPage = project.isOpen ? nextPage(main, others) : { page: main, layouts: [] };
  const compiled = await project.compile(page);
  if (host.needsDefault && !compiled.hasDefault) {
    throw new CodeError("runtime", `the preset ${settings.preset} needs a default export`);
  }
  if (compiled.root === null && !compiled.mountsItself) throw new CodeError("no_code", "the code defines no component");

  const mountsItself = compiled.mountsItself && !host.needsDefault;
  const entry = await project.add(page);
  const wrappers: string[] = [];
  for (const layout of layouts) wrappers.push(await project.add(layout));
  const source = project.sources.join("\n");
  const config = project.isOpen && !wantsTailwind4(css, source) ? others.findLast(isTailwindConfig) : undefined;
  const tailwindConfig = config && await project.add(config);
  if (project.isOpen && SASS.test([css, ...project.css].join("\n"))) project.lacks.add("a Sass or Less compiler");
  if (VUE_2.test(source) && project.libraries.has("vue")) project.lacks.add("vue@2");
  if (project.lacks.size > 0) throw unsupportedError([...project.lacks].sort());

  const isVue = project.libraries.has("vue") || project.userImports.has("vue") || /\.vue$/.test(page.path ?? "");
  const router = mountsItself || isVue ? "" : routerScript(project, source);
  const globals = isVue || !host.globals ? {} : globalsIn(source);
  let mountedBy: Mounting["mountedBy"] = project.isOpen ? "project" : "react";
  if (mountsItself) mountedBy = "itself";
  else if (isVue) mountedBy = "vue";
  const mounting: Mounting = {
    container: mountsItself ? findMountId(page.text) ?? host.container : host.container,
    main: entry,
    mountedBy,
    layouts: router ? ["router", ...wrappers] : wrappers,
    route,
    tailwindConfig,
    globals,
    importedNames: [...project.importedNames],
    otherNames: project.isOpen ? otherNamesIn(source, project.libraries) : {},
  };
  const userBundle = await packages?.bundle([...project.userImports.values()], compiler, source);
  const reactRuntime = project.isOpen ? ["react-dom", "uieval/react"] : ["react-dom"];
  const runtime = isVue ? ["uieval/vue"] : reactRuntime;
  const all = withDependencies([
    ...runtime,
    ...project.libraries,
    ...Object.values(globals),
    ...userBundle?.libraries ?? [],
  ]);
  const script = [
    ...all.filter(iconSet).map((name) => iconScript(name, source + (userBundle?.script ?? ""), project.isOpen)),
    userBundle?.script,
    ...userOverrides(project.userImports),
    project.script,
    router,
    `__uieval.mount(${JSON.stringify(mounting)});`,
  ].join("");

  const { container } = mounting;
  const html = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<style>${(layouts.length > 0 ? LAYOUT_CSS : host.css).replaceAll("#root", `#${container}`)}</style>
${styleTags(project, { css, tailwind: host.tailwind, preflight: settings.preflight, hasConfig: config !== undefined })}
${all.filter((name) => !iconSet(name)).map((name) => `<script src="${OWN}modules/${name}.js"></script>`).join("")}
<script src="${OWN}component.js" defer></script></head><body><div id="${container}"></div></body></html>`;
  return { html, script };
}

function isTailwindConfig({ path, text }: Snippet): boolean {
  return path === undefined
    ? /\b(module\.exports\s*=|export default)\s*\{/.test(text) && /\btheme\s*:\s*\{\s*extend\s*:/.test(text)
    : TAILWIND_CONFIG.test(path);
}

/** Returns the globals to define. ECharts is a megabyte of script, so charts load only if the code mentions them. */
function globalsIn(source: string): Record<string, string> {
  const isNeeded = (name: string) =>
    name.startsWith("React") && name !== "ReactECharts" || source.includes(name) ||
    name === "echarts" && source.includes("ReactECharts");
  return Object.fromEntries(Object.entries(GLOBALS).filter(([name]) => isNeeded(name)));
}

/** Returns the id of the element in which a script mounts its component. */
function findMountId(script: string): string | undefined {
  const nearMount = script.slice(Math.max(0, script.lastIndexOf("createRoot(") - 120));
  const match = /\bgetElementById\(\s*["']([\w-]+)|\b(?:querySelector|mount)\(\s*["']#([\w-]+)/.exec(nearMount);
  return match?.[1] ?? match?.[2];
}

/** Returns a script that defines the `router` layout if the page uses React Router without a router, or else "". */
function routerScript({ libraries, userImports }: Project, source: string): string {
  const module = userImports.get("react-router-dom") ?? userImports.get("react-router") ??
    (libraries.has("react-router") ? "react-router" : undefined);
  const router = /<(Browser|Hash|Memory|Static)?Router(Provider)?[\s>]|\b(Browser|Hash|Memory)Router as\b/;
  if (module === undefined || router.test(source)) return "";
  return defineScript("router", `module.root = require(${JSON.stringify(module)}).BrowserRouter;`);
}

function otherNamesIn(source: string, libraries: Set<string>): Mounting["otherNames"] {
  const words = new Set(source.match(/\w+/g));
  return Object.fromEntries([...libraries].map((name) => {
    return [name, shipped().modules[name]?.otherNames?.filter((other) => words.has(other))];
  }));
}

/** Makes shipped modules use the user's copy of a package too: shadcn/ui's chart must share the reply's Recharts. */
function userOverrides(userImports: Map<string, string>): string[] {
  return [...userImports].filter(([specifier]) => moduleOf(specifier) === specifier).map(([specifier, module]) =>
    defineScript(specifier, `module.exports = require(${JSON.stringify(module)});`)
  );
}
