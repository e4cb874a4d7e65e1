// Builds the scripts that define CommonJS modules in a page (see `page/modules.ts`).

/** Lists the specifiers that a script passes to `require`. It also matches such calls in strings and comments. */
export function requiredBy(script: string): string[] {
  const calls = script.matchAll(/(?<![\w$]|[^.]\.)require\(\s*["'`]([^"'`\s]{1,300})["'`]\s*\)/g);
  return [...new Set([...calls].map(([, specifier]) => specifier))];
}

/** The environment variables that bundlers define. */
const ENVIRONMENT = '{ NODE_ENV: "production", MODE: "production", PROD: true, BASE_URL: "/" }';

/** Wraps `body` as a module. `links` maps each import to a module; without it, specifiers are module names. */
export function defineScript(name: string, body: string, links?: Record<string, string>): string {
  const given = [
    /\bprocess\.\w/.test(body) &&
    `process = { env: ${ENVIRONMENT}, browser: true, nextTick: queueMicrotask.bind(self) }`,
    /\bglobal\b/.test(body) && "global = self",
    /\bimport\.meta\b/.test(body) && `__importMeta = { env: ${ENVIRONMENT}, url: location.href }`,
  ].filter(Boolean);
  // Replace `import.meta` only where an expression can start, since a page's visible text may contain it too.
  const code = body.replace(
    /(?<=[=(,:?|&!{[;]\s{0,9}|return |^\s{0,40})import\.meta\b(?=\.(env|url|hot)\b)/gm,
    "__importMeta",
  );
  const factory = `function (require, module, exports) {${code}\n}`;
  const scoped = given.length > 0 ? `((${given.join(", ")}) => ${factory})()` : factory;
  return `__uieval.define(${JSON.stringify(name)}, ${scoped}, ${JSON.stringify(links)});\n`;
}
