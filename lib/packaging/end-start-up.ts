import { IS_EXECUTABLE } from "./is-executable.ts";

interface Runtime {
  Bun?: { unsafe?: { setJITPolicy?(scale: number): void } };
}

/** During start-up, code must run this many times more often than usual before it is compiled. */
export const START_UP_JIT_POLICY = 100;

function setJitPolicy(scale: number): void {
  (globalThis as Runtime).Bun?.unsafe?.setJITPolicy?.(scale);
}

/** Restores normal JIT compilation, which the executable delays in order to start faster (see `scripts/build.ts`). */
export function endStartUp(): void {
  setJitPolicy(1);
}

/** Delays JIT compilation again for synchronous work that is done once, where compiling would cost more than it saves. */
export function asStartUp<T>(work: () => T): T {
  if (!IS_EXECUTABLE) return work();
  setJitPolicy(START_UP_JIT_POLICY);
  try {
    return work();
  } finally {
    endStartUp();
  }
}
