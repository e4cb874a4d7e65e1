/**
 * Sucrase calls an imported function as `module.name.call(void 0, …)`. A proxy such as `motion` takes `call` for the name of
 * an element, so each becomes a plain call.
 */
export function withPlainCalls(script: string): string {
  return script.replace(/\b((?:_[\w$]+|exports)\.[\w$]+)\.call\(void 0, /g, "$1(");
}
