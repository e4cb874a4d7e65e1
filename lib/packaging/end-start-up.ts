interface Runtime {
  Bun?: { unsafe?: { setJITPolicy?(scale: number): void } };
}

/** Restores normal JIT compilation, which the executable delays in order to start faster (see `scripts/build.ts`). */
export function endStartUp(): void {
  (globalThis as Runtime).Bun?.unsafe?.setJITPolicy?.(1);
}
