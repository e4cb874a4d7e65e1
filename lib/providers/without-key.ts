/** Servers repeat a key that they refuse. A placeholder such as `x` is no secret, and is left in their words. */
export function withoutKey(text: string, key: string | null): string {
  return key && key.length > 5 ? text.replaceAll(key, "[key]") : text;
}
