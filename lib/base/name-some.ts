/** Lists the first few names for a message, and counts the rest. */
export function nameSome(names: readonly string[], most = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** A count with its noun, such as `1 sample` or `3 samples`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
