interface Runtime {
  Bun?: { unsafe?: { setJITPolicy?(scale: number): void } };
}

/** The executable starts with its compiler held back (see `scripts/build.ts`). This lets it go, for the real work. */
export function endStartUp(): void {
  (globalThis as Runtime).Bun?.unsafe?.setJITPolicy?.(1);
}
