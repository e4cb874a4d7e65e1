import aspectRatio from "@tailwindcss/aspect-ratio";
import containerQueries from "@tailwindcss/container-queries";
import forms from "@tailwindcss/forms";
import typography from "@tailwindcss/typography";
import postcss, { type Result, type Root } from "postcss";
import features from "tailwindcss/lib/processTailwindFeatures.js";
import resolveConfig from "tailwindcss/resolveConfig.js";
import animate from "tailwindcss-animate";
import type { TailwindJob } from "../protocol.ts";

/** The parts of Tailwind's compiler context that we use. Its PostCSS plugin, which reads files, is bypassed. */
interface Context {
  candidates?: string[];
  classCache: Map<unknown, unknown>;
  offsets: object;
}
type SetUp = (tools: { createContext(config: unknown, content: []): Context }) => () => Context;
const runTailwind = (features as unknown as { default?: unknown })
  .default as ((setUp: SetUp) => (root: Root, result: Result) => Promise<void>) ?? features;

const PLUGINS: Record<string, unknown> = {
  animate,
  forms,
  typography,
  "aspect-ratio": aspectRatio,
  "container-queries": containerQueries,
};

const MAX_CONTEXTS = 4;
/** Contexts by configuration, since creating one takes most of the time. Jobs use copies, never the cached context. */
const contexts = new Map<string, Context>();

/** Returns the CSS for a page's classes. The result does not depend on earlier pages. */
export async function tailwind({ classes, css, config, plugins, ownClasses }: TailwindJob): Promise<string> {
  // Plugins and `@layer` rules keep references to their context, so a job that has either cannot use the cache.
  const customPlugins = Array.isArray(config.plugins) ? config.plugins.filter(Boolean) : [];
  const key = css === "" && customPlugins.length === 0 && plugins.length === 0 ? JSON.stringify(config) : undefined;
  const safelist = Array.isArray(config.safelist) ? config.safelist.filter((name) => typeof name === "string") : [];
  let context!: Context;
  const setUp: SetUp = ({ createContext }) => () => {
    const official = plugins.map((name) => name.split("@")[0]).filter((name) => Object.hasOwn(PLUGINS, name)).map((
      name,
    ) => PLUGINS[name]);
    const resolved = () => resolveConfig({ ...config, content: [], plugins: [...official, ...customPlugins] });
    context = contexts.get(key!) ??
      createContext({ ...resolved(), safelist: [], content: { files: [], extract: {}, transform: {} } }, []);
    if (key !== undefined) {
      contexts.set(key, context);
      if (contexts.size > MAX_CONTEXTS) contexts.delete(contexts.keys().next().value!);
      context = copyOf(context);
    }
    return Object.assign(context, { candidates: [...classes, ...safelist] });
  };
  const plugin = {
    postcssPlugin: "tailwind",
    Once: (root: Root, { result }: { result: Result }) => runTailwind(setUp)(root, result),
  };
  const result = await postcss([plugin]).process(`@tailwind base;@tailwind components;@tailwind utilities;${css}`, {
    from: undefined,
    map: false,
  });
  const isUsed = !ownClasses || classes.some((name) => context.classCache.has(name) && !ownClasses.includes(name));
  return isUsed ? result.css : "";
}

/** Copies a context's caches, variants and sort order, which compiling modifies. */
function copyOf(context: Context): Context {
  const withCopiedTables = <T extends object>(original: T): T => {
    const copy = Object.assign(Object.create(Object.getPrototypeOf(original)), original);
    for (const [name, value] of Object.entries(original)) {
      if (value instanceof Map) copy[name] = new Map(value);
      else if (value instanceof Set) copy[name] = new Set(value);
    }
    return copy;
  };
  const offsets = withCopiedTables(context.offsets) as { offsets: object };
  offsets.offsets = { ...offsets.offsets };
  return { ...withCopiedTables(context), offsets };
}
