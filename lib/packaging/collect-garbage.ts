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
