/// <reference lib="dom" />
// Replaces Tailwind 3's Play CDN. Like the original, it styles each class as it appears, before the next script runs.
// The compiler stays loaded in another tab, and the renderer forwards our requests to it.
import colors from "tailwindcss/colors.js";
import defaultTheme from "tailwindcss/defaultTheme.js";
import { OWN, type TailwindJob } from "./protocol.ts";

declare const __uieval: { track<T>(work: Promise<T>): Promise<T> };
declare const compiler: { tailwind(job: TailwindJob): Promise<string> };

const script = document.currentScript as HTMLScriptElement;
const query = new URL(script.src).searchParams;
const plugins = query.get("plugins")?.split(",") ?? [];
const tailwind = {
  config: {},
  colors,
  defaultTheme,
  plugin: (plugin: unknown) => plugin,
};
const classes = new Set<string>();
const sheet = document.createElement("style");
let built = "";

function ask(path: string, body?: string): string {
  const request = new XMLHttpRequest();
  request.open(body ? "POST" : "GET", location.origin + OWN + path, false);
  request.send(body);
  if (request.status !== 200) throw new Error(`Tailwind: ${request.responseText}`);
  return request.responseText;
}

function show(css: string): void {
  sheet.textContent = css;
  if (!sheet.isConnected) document.head.append(sheet);
}

/** Moves the official plugins out of a `tailwind.config.js`, since the compiler takes those by name. */
function withOfficialPlugins(config: Record<string, unknown>): Pick<TailwindJob, "config" | "plugins"> {
  if (!Array.isArray(config?.plugins)) return { config, plugins };
  const listed = config.plugins.map((plugin) => plugin?.official ?? plugin);
  return {
    config: { ...config, plugins: listed.filter((plugin) => typeof plugin !== "string") },
    plugins: [...plugins, ...listed.filter((plugin) => typeof plugin === "string")],
  };
}

function build(): void {
  if (!document.body) return;
  for (const element of document.querySelectorAll("[class]")) for (const name of element.classList) classes.add(name);
  const textOf = (selector: string) =>
    [...document.querySelectorAll(selector)].filter((one) => one !== sheet).map((one) => one.textContent).join("");
  const job: TailwindJob = {
    classes: [...classes],
    css: textOf('style[type="text/tailwindcss"]'),
    ...withOfficialPlugins(tailwind.config),
  };
  if (query.has("if-used")) {
    job.ownClasses = [...textOf("style").matchAll(/\.([\w-]+)/g)].map(([, name]) => name);
    job.classes = job.classes.filter((name) => !/^(widget|recharts|lucide|echarts)\b/.test(name));
  }
  if (job.ownClasses && job.classes.length === 0) return;
  let hasCode = false;
  const json = JSON.stringify(job, (_, value) => {
    hasCode ||= typeof value === "function";
    return value instanceof RegExp ? undefined : value;
  });
  if (json === built) return;
  built = json;
  if (query.has("v4")) return show(ask("tailwind4", json));
  if (!hasCode) return show(ask("tailwind", json));
  // The configuration contains the model's functions, which must not run in the shared tab, so compile in this page.
  if (!("compiler" in globalThis)) (0, eval)(ask("compiler.js"));
  __uieval.track(compiler.tailwind(job).then(show)).catch(reportError);
}

Object.assign(globalThis, {
  tailwind: new Proxy(tailwind, {
    set: (target, key, value) => (queueMicrotask(build), Reflect.set(target, key, value)),
  }),
});
new MutationObserver(build).observe(document, { subtree: true, childList: true, attributeFilter: ["class"] });
addEventListener("load", build);
