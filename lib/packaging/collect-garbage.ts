interface Runtime {
  Bun?: unknown;
  process: { getBuiltinModule(name: "bun:jsc"): { edenGC(): void; gcAndSweep(): void } };
}

/**
 * Runs Bun's garbage collector, and does nothing on other runtimes. Bun lets garbage grow as large as the live heap,
 * which doubles the peak memory of reading a large run. By default only new objects are collected, which is cheap.
 */
export function collectGarbage({ full = false } = {}): void {
  const runtime = globalThis as unknown as Runtime;
  if (runtime.Bun) runtime.process.getBuiltinModule("bun:jsc")[full ? "gcAndSweep" : "edenGC"]();
}

const MAX_SHARE_OF_TIME = 0.1;
let nextFullCollection = 0;

/**
 * Like {@link collectGarbage}, but also frees objects that survived earlier collections, such as the body of a request
 * that was in flight. A full collection takes longer as the heap grows, so it is limited to a tenth of the time.
 */
export function collectOldGarbage(): void {
  const start = performance.now();
  const full = start >= nextFullCollection;
  collectGarbage({ full });
  if (full) nextFullCollection = start + (performance.now() - start) / MAX_SHARE_OF_TIME;
}
