/// <reference lib="dom" />
// Runs beside a page's own scripts, before them. It adds to the renderer's script what can't be done from the isolated
// world: recording errors, and moving the clock. The page can't reach the record, and it decides no step's result.
import "../../render/page/main.ts";
import * as clock from "../../render/page/clock.ts";
import type { PageSettings } from "../../render/page/protocol.ts";
import { resolveRemoteImages } from "../../render/page/remote-images.ts";
import { after, answerEvent } from "../../render/page/settle.ts";

declare const SETTINGS: PageSettings;

/** The result of `takeOverClock`, which `scripts/web/check-scripts.ts` adds to the renderer's clock. */
interface Clock {
  timers: Map<number, { due: number; delay: number; repeats: boolean; run(): void }>;
  frames: Map<number, FrameRequestCallback>;
  now: number;
  setTime(time: number): void;
}

const MAX_LOG_CHARS = 100_000;
const FRAME_MS = 16;
/** As in a browser, a timer that repeats or is set by another timer takes this long, so the clock always moves on. */
const MIN_DELAY_MS = 4;
/** After an action, timeouts shorter than this and animation frames may run, for `MAX_REACTION_MS` in all. */
const SHORT_TIMER_MS = 250;
const MAX_REACTION_MS = 500;

// A page can replace any method, so the record is a plain string, and the getters are saved before the page runs.
let errorLog = "";
const getter = (owner: object, name: string) =>
  Function.prototype.call.bind(Object.getOwnPropertyDescriptor(owner, name)!.get!);
const messageOf = getter(ErrorEvent.prototype, "message");
const reasonOf = getter(PromiseRejectionEvent.prototype, "reason");
const listen = addEventListener.bind(self);

function recorder(read: (event: Event) => unknown): (event: Event) => void {
  return (event) => {
    try {
      if (errorLog.length < MAX_LOG_CHARS) errorLog += `${read(event)}\0`;
    } catch { /* The event is that of a file which failed to load. */ }
  };
}
const recordError = recorder(messageOf);
const recordRejection = recorder(reasonOf);

function watchErrors(): void {
  listen("error", recordError, true);
  listen("unhandledrejection", recordRejection, true);
}
watchErrors();
// These methods can remove all of a window's listeners.
for (const name of ["open", "write", "writeln"]) after(Document.prototype, name, watchErrors);

// A closed shadow root would hide its content from the rules.
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  return attachShadow.call(this, { ...options, mode: "open" });
};

// The sandbox would answer no to every question.
Object.assign(self, { confirm: () => true, prompt: (_?: string, suggestion = "") => suggestion });

// Smooth scrolling takes real time, so a step's result would depend on the machine's speed.
for (const owner of [self, Element.prototype]) {
  for (const name of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"].filter((name) => name in owner)) {
    const scroll = Reflect.get(owner, name);
    Reflect.set(owner, name, function (this: unknown, ...args: ScrollOptions[]) {
      return scroll.apply(this, args[0]?.behavior ? [{ ...args[0], behavior: "instant" }] : args);
    });
  }
}

let manual: Clock;

/** Stops the clock from running by itself. A timer that the renderer skipped while loading starts again. */
function beginSteps(): void {
  manual = (clock as unknown as { takeOverClock(): Clock }).takeOverClock();
  for (const timer of manual.timers.values()) if (timer.due < manual.now) timer.due = manual.now + timer.delay;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { scroll-behavior: auto !important; caret-color: transparent !important }");
  document.adoptedStyleSheets.push(sheet);
}

function runSafely(run: () => void): void {
  try {
    run();
  } catch (error) {
    reportError(error);
  }
}

/** Moves the clock to the next timer or frame and runs it. If none is due by `until`, goes there and returns false. */
function tick(until: number): boolean {
  const { timers, frames } = manual;
  const [id, timer] = [...timers].sort(([, a], [, b]) => a.due - b.due)[0] ?? [];
  const frameDue = frames.size > 0 ? (Math.floor(manual.now / FRAME_MS) + 1) * FRAME_MS : Infinity;
  const due = Math.min(timer?.due ?? Infinity, frameDue);
  const now = manual.now = Math.max(manual.now, Math.min(due, until));
  manual.setTime(now);
  if (due > until) return false;
  if (due === frameDue) {
    for (const [frame, draw] of [...frames]) if (frames.delete(frame)) runSafely(() => draw(now));
    return true;
  }
  if (timer.repeats) timer.due = now + Math.max(MIN_DELAY_MS, timer.delay);
  else timers.delete(id);
  runSafely(timer.run);
  return true;
}

/** Lets the page react to an action or, if `ms` is given, moves its clock on by that much. */
async function advance(ms?: number): Promise<void> {
  const { timers, frames } = manual;
  const until = manual.now + (ms ?? MAX_REACTION_MS);
  const isAnimating = () =>
    frames.size > 0 || [...timers.values()].some(({ delay, repeats }) => !repeats && delay < SHORT_TIMER_MS);
  await clock.realFrame();
  await answerEvent(SETTINGS);
  while (ms !== undefined || isAnimating()) {
    const before = new Set(timers.values());
    if (!tick(until)) break;
    await answerEvent(SETTINGS);
    for (const timer of timers.values()) {
      if (!before.has(timer)) timer.due = Math.max(timer.due, manual.now + MIN_DELAY_MS);
    }
  }
  await Promise.all([...document.images].map((image) => image.complete || image.decode().catch(() => {})));
  if (resolveRemoteImages()) await answerEvent(SETTINGS);
}

Object.defineProperty(globalThis, "__check", { value: Object.freeze({ errors: () => errorLog, beginSteps, advance }) });
