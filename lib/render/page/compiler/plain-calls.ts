/**
 * Rewrites Sucrase's `module.name.call(void 0, …)` as a plain call. A proxy such as `motion` would take `call` for
 * the name of an element.
 */
export function withPlainCalls(script: string): string {
  return script.replace(/\b((?:_[\w$]+|exports)\.[\w$]+)\.call\(void 0, /g, "$1(");
}
