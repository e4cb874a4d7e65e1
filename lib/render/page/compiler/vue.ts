// Vue's compiler, which the compiler tab loads when a reply first has a single-file component.
import { compileScript, compileStyle, compileTemplate, parse } from "@vue/compiler-sfc";
import type { CompiledVue, VueJob } from "../protocol.ts";

declare const compiler: object;

/** Compiles a single-file component to an ES module and its CSS. */
function vue(job: VueJob): CompiledVue | { error: string } {
  try {
    return compile(job);
  } catch (error) {
    const { message, loc } = error as { message?: string; loc?: { start?: { line: number } } };
    const where = loc?.start ? `line ${job.line + loc.start.line - 1}: ` : "";
    return { error: where + (message ?? String(error)).split("\n")[0] };
  }
}

function compile({ text, id }: VueJob): CompiledVue {
  const { descriptor, errors } = parse(text, { filename: `${id}.vue`, sourceMap: false });
  const throwFirst = ([error]: unknown[]) => {
    if (error) throw error;
  };
  throwFirst(errors);
  const { script, scriptSetup, template, styles } = descriptor;
  const scoped = styles.some((style) => style.scoped);
  // Leave image URLs as they are, since a reply contains no image files to import.
  const templateOptions = { transformAssetUrls: false };
  const options = {
    id,
    isProd: true,
    sourceMap: false,
    inlineTemplate: true,
    genDefaultAs: "__component",
    templateOptions,
  };
  const parts = [script || scriptSetup ? compileScript(descriptor, options).content : "const __component = {};"];
  if (template && !scriptSetup) {
    const rendering = compileTemplate({
      ...templateOptions,
      id,
      scoped,
      source: template.content,
      filename: `${id}.vue`,
      isProd: true,
    });
    throwFirst(rendering.errors);
    parts.push(rendering.code.replace("export function render", "__component.render = function"));
  }
  if (scoped) parts.push(`__component.__scopeId = "data-v-${id}";`);
  const sheets = styles.map(({ content, scoped }) =>
    compileStyle({ id, scoped, source: content, filename: `${id}.vue`, isProd: true }).code
  );
  // Vue draws an unknown component as bare text. Such tags come from a globally registered library, so report them.
  const module = parts.join("\n").replace(/\b_resolveComponent\((?=")/g, "__registered(_resolveComponent, ");
  const registered = `function __registered(resolve, name, ...rest) {
    const found = resolve(name, ...rest);
    return found !== name || customElements.get(name) ? found : __uieval.lack("the Vue component <" + name + ">");
  }`;
  return { module: `${module}\n${registered}\n;export default __component;`, css: sheets.join("\n") };
}

Object.assign(compiler, { vue });
