/// <reference lib="dom" />
// Replaces the page's clock and random numbers with deterministic ones. A busy machine then renders the same pixels,
// and no animation is waited for in real time.

const START_TIME_MS = Date.UTC(2025, 0, 15, 10, 9, 0);
/** A timer this slow paces content, such as a clock or a carousel. A faster one drives an animation. */
const SLOW_TIMER_MS = 250;
const LAST_TIMER_MS = 5000;
/** Frames get longer, so that a time-based animation finishes in a few of them. */
const FRAME_MS = [16, 16, 128, 512];
/** Frames and intervals that keep running without changing the document are assumed to draw on a canvas forever. */
const MOST_IDLE_REPEATS = 24;
const MOST_FRAMES = 240;
const MAX_TOTAL_STEPS = 700;
/** After this many clock reads in one step, each read takes a millisecond, so that a busy-wait loop ends. */
const FREE_READINGS = 20_000;

interface Timer {
  due: number;
  delay: number;
  repeats: boolean;
  run(): void;
}

const timers = new Map<number, Timer>();
const immediates = new Map<number, () => void>();
const frames = new Map<number, FrameRequestCallback>();
let [now, lastId, readings, steps, framesDone, idleRepeats] = [0, 0, 0, 0, 0, 0];
let nextFrame: number | undefined;

const realFrames = requestAnimationFrame.bind(globalThis);
const channel = new MessageChannel();

/** Resolves when the browser has laid out and drawn the page, and has notified its observers. */
export function realFrame(): Promise<void> {
  return new Promise((resolve) => realFrames(() => nextTask().then(resolve)));
}

const waiting: (() => void)[] = [];

export function nextTask(): Promise<void> {
  channel.port1.onmessage ??= () => waiting.shift()?.();
  channel.port2.postMessage(0);
  return new Promise((resolve) => waiting.push(resolve));
}

function runSafely(run: () => void): void {
  try {
    run();
  } catch (error) {
    reportError(error);
  }
}

/** Runs the `setImmediate` callbacks, which React uses for scheduling. Returns false if there were none. */
export function runImmediates(): boolean {
  const due = [...immediates.values()];
  immediates.clear();
  due.forEach(runSafely);
  return due.length > 0;
}

/**
 * Advances the clock to the next timer or frame, and runs it. Returns false if only endless ones remain, or none.
 * `hasChanged` says whether the document has changed since the previous step.
 */
export function step(waitMs: number, hasChanged: boolean): boolean {
  if (steps++ >= MAX_TOTAL_STEPS) return false;
  readings = 0;
  if (hasChanged) idleRepeats = 0;
  const mayRepeat = idleRepeats < MOST_IDLE_REPEATS;
  let earliest: [number, Timer] | undefined;
  for (const [id, timer] of timers) {
    const { due, delay, repeats } = timer;
    const runs = delay >= SLOW_TIMER_MS ? !repeats && due <= waitMs : due <= LAST_TIMER_MS && (mayRepeat || !repeats);
    if (runs && due < (earliest?.[1].due ?? Infinity)) earliest = [id, timer];
  }
  if (frames.size > 0 && mayRepeat && framesDone < MOST_FRAMES) {
    nextFrame ??= now + FRAME_MS[Math.min(framesDone, FRAME_MS.length - 1)];
    if (nextFrame < (earliest?.[1].due ?? Infinity)) return runFrame();
  }
  if (!earliest) return false;
  const [id, timer] = earliest;
  now = Math.max(now, timer.due);
  if (timer.repeats) {
    timer.due = now + Math.max(4, timer.delay);
    idleRepeats++;
  } else timers.delete(id);
  runSafely(timer.run);
  return true;
}

function runFrame(): true {
  now = Math.max(now, nextFrame!);
  nextFrame = undefined;
  framesDone++;
  idleRepeats++;
  for (const [id, callback] of [...frames]) if (frames.delete(id)) runSafely(() => callback(now));
  return true;
}

function readClock(): number {
  return ++readings > FREE_READINGS ? ++now : now;
}

export function fixTime(): void {
  const schedule = (repeats: boolean) => (handler: unknown, wait?: unknown, ...args: unknown[]) => {
    const delay = Math.max(0, Number(wait) || 0);
    const run = () => typeof handler === "function" ? handler(...args) : (0, eval)(String(handler));
    timers.set(++lastId, { due: now + delay, delay, repeats, run });
    return lastId;
  };
  const cancel = (id: number) => void (timers.delete(id) || frames.delete(id) || immediates.delete(id));
  const RealDate = Date;
  const FixedDate = new Proxy(RealDate, {
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [START_TIME_MS + readClock()], subclass),
    apply: () => String(new RealDate(START_TIME_MS + readClock())),
  });
  RealDate.now = () => START_TIME_MS + readClock();
  RealDate.prototype.constructor = FixedDate;
  Object.assign(globalThis, {
    Date: FixedDate,
    setTimeout: schedule(false),
    setInterval: schedule(true),
    setImmediate: (run: () => void) => (immediates.set(++lastId, run), lastId),
    requestAnimationFrame: (callback: FrameRequestCallback) => (frames.set(++lastId, callback), lastId),
    requestIdleCallback: (callback: IdleRequestCallback) =>
      schedule(false)(callback, 1, { didTimeout: false, timeRemaining: () => Math.max(0, 50 - readings++ / 100) }),
    clearTimeout: cancel,
    clearInterval: cancel,
    clearImmediate: cancel,
    cancelAnimationFrame: cancel,
    cancelIdleCallback: cancel,
    // These would expose the real clock. Pages cope without them, as other browsers lack them too.
    Temporal: undefined,
    webkitRequestAnimationFrame: undefined,
  });
  const fix = (owner: object, name: string, get: () => unknown) =>
    Object.defineProperty(owner, name, { get, configurable: true });
  Performance.prototype.now = readClock;
  fix(Performance.prototype, "timeOrigin", () => START_TIME_MS);
  fix(Event.prototype, "timeStamp", readClock);
  fix(AnimationTimeline.prototype, "currentTime", readClock);
  fix(Document.prototype, "lastModified", () => "01/15/2025 10:09:00");

  const formats = Intl.DateTimeFormat.prototype;
  const [format, toParts] = [Object.getOwnPropertyDescriptor(formats, "format")!.get!, formats.formatToParts];
  fix(formats, "format", function (this: Intl.DateTimeFormat) {
    return (date: unknown = START_TIME_MS + readClock()) => format.call(this)(date);
  });
  formats.formatToParts = function (date: Date | number = START_TIME_MS + readClock()) {
    return toParts.call(this, date);
  };
}

export function fixRandomness(): void {
  // Mulberry32.
  let state = 0x2545f491;
  const next = () => {
    let t = state = state + 0x6d2b79f5 | 0;
    t = Math.imul(t ^ t >>> 15, t | 1);
    t ^= t + Math.imul(t ^ t >>> 7, t | 61);
    return (t ^ t >>> 14) >>> 0;
  };
  Math.random = () => next() / 2 ** 32;
  Object.assign(Crypto.prototype, {
    getRandomValues(array: ArrayBufferView) {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      for (let i = 0; i < bytes.length; i++) bytes[i] = next();
      return array;
    },
    randomUUID: () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (next() & 15).toString(16)),
  });
}
