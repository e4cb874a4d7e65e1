// Scripts that define CommonJS modules in a page (see `page/modules.ts`).

/** What a CommonJS script may import. Text that only looks like an import is among them. */
export function requiredBy(script: string): string[] {
  const calls = script.matchAll(/(?<![\w$]|[^.]\.)require\(\s*["'`]([^"'`\s]{1,300})["'`]\s*\)/g);
  return [...new Set([...calls].map(([, specifier]) => specifier))];
}

/** Bundlers give code these. */
const ENVIRONMENT = '{ NODE_ENV: "production", MODE: "production", PROD: true, BASE_URL: "/" }';

/** @param links for each of its imports, the module that it is. Without them, it imports modules by their own names. */
export function defineScript(name: string, body: string, links?: Record<string, string>): string {
  const given = [
    /\bprocess\.\w/.test(body) &&
    `process = { env: ${ENVIRONMENT}, browser: true, nextTick: queueMicrotask.bind(self) }`,
    /\bglobal\b/.test(body) && "global = self",
    /\bimport\.meta\b/.test(body) && `__importMeta = { env: ${ENVIRONMENT}, url: location.href }`,
  ].filter(Boolean);
  // Only where an expression may start, since text that a page shows may have these words too.
  const code = body.replace(
    /(?<=[=(,:?|&!{[;]\s{0,9}|return |^\s{0,40})import\.meta\b(?=\.(env|url|hot)\b)/gm,
    "__importMeta",
  );
  const factory = `function (require, module, exports) {${code}\n}`;
  const scoped = given.length > 0 ? `((${given.join(", ")}) => ${factory})()` : factory;
  return `__uieval.define(${JSON.stringify(name)}, ${scoped}, ${JSON.stringify(links)});\n`;
}
