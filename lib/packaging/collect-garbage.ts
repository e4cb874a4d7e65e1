interface Runtime {
  Bun?: unknown;
  process: { getBuiltinModule(name: "bun:jsc"): { edenGC(): void; gcAndSweep(): void } };
}

/**
 * Bun lets garbage pile up to the size of all that is live, which doubles the peak memory of reading a large run. This
 * collects what was made since the last time, at little cost; or, with `full`, everything. Elsewhere it does nothing.
 */
export function collectGarbage({ full = false } = {}): void {
  const runtime = globalThis as unknown as Runtime;
  if (runtime.Bun) runtime.process.getBuiltinModule("bun:jsc")[full ? "gcAndSweep" : "edenGC"]();
}
