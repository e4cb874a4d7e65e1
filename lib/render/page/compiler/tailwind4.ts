// Tailwind 4's compiler, which the compiler tab loads when a page first needs it.
import forms from "@tailwindcss/forms";
import typography from "@tailwindcss/typography";
import { compile } from "tailwindcss-4";
import animate from "tailwindcss-animate";
import type { TailwindJob } from "../protocol.ts";

/** The style sheets that may be imported. The build defines this. */
declare const STYLE_SHEETS: Record<string, string | undefined>;
declare const compiler: object;

const PLUGINS: Record<string, unknown> = {
  "@tailwindcss/forms": forms,
  "@tailwindcss/typography": typography,
  "tailwindcss-animate": animate,
};

/** Returns the CSS for a page's classes. A compiler remembers the classes it has seen, so each job gets a new one. */
async function tailwind4({ css, classes }: TailwindJob): Promise<string> {
  const { build } = await compile(css, {
    loadStylesheet: (path, base) =>
      Promise.resolve({ path, base, content: STYLE_SHEETS[path.replace(/\.css$/, "")] ?? "" }),
    loadModule: (path, base, kind) => {
      const module = (kind === "config" ? {} : Object.hasOwn(PLUGINS, path) ? PLUGINS[path] : () => {}) as never;
      return Promise.resolve({ path, base, module });
    },
  });
  return build(classes);
}

Object.assign(compiler, { tailwind4 });
