/// <reference lib="dom" />
// Settles a page without sleeping: waits for real work such as loading, and fast-forwards timers and animations.
import { nextTask, realFrame, runImmediates, step } from "./clock.ts";
import type { PageSettings } from "./protocol.ts";

/** A page that changes on every real frame would otherwise never settle. */
const REAL_FRAME_LIMIT = 30;
const MOST_ROUNDS = 500;
const NO_TRANSITIONS = "*, ::before, ::after { transition: none !important }";
const LAST_FRAME = `*, ::before, ::after {
  animation-duration: 1ms !important; animation-delay: -1ms !important;
  animation-iteration-count: 1 !important; animation-fill-mode: forwards !important;
}`;

const pending = new Set<Promise<unknown>>();
const observedSizes = new Map<Element, string>();
let [isFrameDue, hasChanged, hasAnimated, realFrames] = [false, false, false, 0];

/** Makes `settle` wait for a promise. */
export function track<T>(work: Promise<T>): Promise<T> {
  const done: Promise<unknown> = work.catch(() => {}).then(() => pending.delete(done));
  pending.add(done);
  return work;
}

function nextEvent(target: EventTarget, ...events: string[]): Promise<unknown> {
  return new Promise((resolve) => events.forEach((name) => target.addEventListener(name, resolve, { once: true })));
}

/** Tracks the asynchronous work that a page starts. With `showsAll`, content that appears on scroll appears at once. */
export function watchPage(showsAll: boolean): void {
  const asyncMethods: [object, string[]][] = [
    [globalThis, ["fetch", "createImageBitmap"]],
    [Response.prototype, ["json", "text", "blob", "arrayBuffer"]],
    [Blob.prototype, ["text", "arrayBuffer"]],
    [FontFace.prototype, ["load"]],
    [HTMLImageElement.prototype, ["decode"]],
  ];
  for (const [owner, names] of asyncMethods) {
    for (const name of names) {
      after(owner, name, (_, result) => track(result as Promise<unknown>));
    }
  }
  after(
    XMLHttpRequest.prototype,
    "send",
    (request: XMLHttpRequest) => request.readyState !== 4 && track(nextEvent(request, "loadend")),
  );
  for (const name of ["readAsDataURL", "readAsText", "readAsArrayBuffer"]) {
    after(FileReader.prototype, name, (reader: FileReader) => track(nextEvent(reader, "loadend")));
  }
  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src")!;
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    ...source,
    set(url) {
      source.set!.call(this, url);
      this.decode().catch(() => {});
      isFrameDue = true;
    },
  });
  after(ResizeObserver.prototype, "observe", (_, __, element) => observedSizes.set(element as Element, ""));
  after(IntersectionObserver.prototype, "observe", () => isFrameDue = true);
  for (const name of ["animationend", "transitionend"]) addEventListener(name, () => hasAnimated = true, true);
  addEventListener("resize", (event) => {
    if (!isFrozen) return;
    event.stopImmediatePropagation();
    endAnimations();
  }, true);
  globalThis.ResizeObserver = class extends ResizeObserver {
    constructor(callback: ResizeObserverCallback) {
      super((entries, observer) => isFrozen || callback.call(observer, entries, observer));
    }
  };
  if (showsAll) {
    globalThis.IntersectionObserver = class extends IntersectionObserver {
      constructor(callback: IntersectionObserverCallback, options?: IntersectionObserverInit) {
        super(callback, options?.root ? options : { ...options, rootMargin: "100000px 0px" });
      }
    };
  }
}

let isFrozen = false;

/** Makes the page ignore resizes, since the browser briefly resizes it to capture beyond the viewport. */
export function freeze(): void {
  isFrozen = true;
  addStyle(NO_TRANSITIONS);
}

/**
 * Forces a fresh paint by hiding everything for a frame. An element that has animated, or has `will-change`, otherwise
 * keeps a compositor layer with the scale and rounding of whichever frame first drew it.
 */
async function dropLayers(): Promise<void> {
  const focused = document.activeElement;
  isFrozen = true;
  addStyle(NO_TRANSITIONS);
  addStyle("*, ::before, ::after { visibility: hidden !important; will-change: auto !important }");
  await realFrame();
  await realFrame();
  document.adoptedStyleSheets.pop();
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  isFrozen = false;
}

/** Patches a method so that `then` runs after each call. */
export function after<This>(
  owner: object,
  name: string,
  then: (self: This, result: unknown, ...args: unknown[]) => unknown,
): void {
  const original = Reflect.get(owner, name);
  Reflect.set(owner, name, function (this: This, ...args: unknown[]) {
    const result = original.apply(this, args);
    then(this, result, ...args);
    return result;
  });
}

const changes = new MutationObserver((records) => {
  hasChanged = true;
  for (const node of records.flatMap(({ addedNodes }) => [...addedNodes])) {
    if (
      node instanceof HTMLLinkElement && node.isConnected && node.rel === "stylesheet" && node.href && !node.disabled &&
      !node.sheet
    ) {
      track(nextEvent(node, "load", "error"));
    }
    // A script added through `innerHTML` never runs and fires no event, so also stop waiting once our fetch of it ends.
    if (node instanceof HTMLScriptElement && node.src) {
      track(Promise.race([nextEvent(node, "load", "error"), fetch(node.src).finally(realFrame)]));
    }
  }
});

let hasBegun = false;

/** Resolves when the page has stopped changing. It can be called again, as after a change of viewport. */
export async function settle({ waitMs, holdsLastFrame }: PageSettings): Promise<void> {
  while (document.readyState !== "complete") await nextEvent(document, "readystatechange");
  const isFirst = !hasBegun;
  hasBegun = true;
  isFrameDue ||= !isFirst;
  changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  if (isFirst && holdsLastFrame) addStyle(LAST_FRAME);
  await drainTasks();
  if (isFirst && holdsLastFrame) await resizeCharts();
  await runTimers(waitMs);
  endSvgAnimations();
  if (document.activeElement !== document.body) addStyle("* { caret-color: transparent !important }");
  const styles = [...document.querySelectorAll("*")].map((element) => getComputedStyle(element));
  await Promise.all(
    backgroundImages(styles).map((url) => Object.assign(new Image(), { src: url }).decode().catch(() => {})),
  );
  await document.fonts.ready;
  hasAnimated ||= document.getAnimations().length > 0;
  if (hasAnimated || styles.some(({ willChange }) => willChange !== "auto")) await dropLayers();
}

async function runTimers(waitMs: number): Promise<void> {
  while (step(waitMs, hasChanged)) {
    hasChanged = false;
    await drainTasks();
  }
}

/** Lets a settled page react to an event. */
export async function answerEvent({ waitMs }: PageSettings): Promise<void> {
  await drainTasks();
  await runTimers(waitMs);
}

function addStyle(css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets.push(sheet);
}

/** Runs everything that takes no time on the page's clock: tasks, loads, layout and observers. */
async function drainTasks(): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    await nextTask();
    if (runImmediates()) continue;
    if (endAnimations()) isFrameDue = hasAnimated = true;
    // Force a layout, which is what starts font loading.
    document.documentElement?.getBoundingClientRect();
    const loading = [...document.images].filter((image) => !image.complete).map((image) =>
      image.decode().catch(() => {})
    );
    if (pending.size > 0 || document.fonts.status === "loading") {
      await Promise.all([...pending, ...loading, document.fonts.ready]);
      continue;
    }
    if (!(haveSizesChanged() || isFrameDue) || realFrames++ >= REAL_FRAME_LIMIT) return;
    isFrameDue = false;
    await realFrame();
  }
}

/** Finishes the finite animations and cancels the endless ones. Returns false if none was running. */
function endAnimations(): boolean {
  const roots = [document, ...openShadowRoots()];
  const running = roots.flatMap((root) => root.getAnimations())
    .filter(({ playState, playbackRate, timeline }) =>
      playState === "running" && playbackRate !== 0 && timeline instanceof DocumentTimeline
    );
  for (const animation of running) {
    if (animation.effect?.getComputedTiming().endTime === Infinity) animation.cancel();
    else animation.finish();
  }
  return running.length > 0;
}

/** Applies the final value of each SVG animation that freezes. The flag that stops GIFs stops these too. */
function endSvgAnimations(): void {
  for (
    const animation of document.querySelectorAll<SVGAnimationElement>(
      ':is(animate, animateTransform)[fill="freeze"], set:not([dur])',
    )
  ) {
    const read = (name: string) => animation.getAttribute(name);
    const [name, last] = [read("attributeName"), read("values")?.replace(/;\s*$/, "").split(";").at(-1) ?? read("to")];
    const runsOnce = read("repeatCount") !== "indefinite" && /^[\d.]+m?s?$|\.(end|begin)/.test(read("begin") ?? "0");
    if (!runsOnce || !name || !/^[\w:-]+$/.test(name) || last === null) continue;
    animation.targetElement?.setAttribute(
      name,
      animation.localName === "animateTransform" ? `${read("type") ?? "translate"}(${last})` : last.trim(),
    );
    animation.remove();
  }
}

const shadowRoots: ShadowRoot[] = [];
after(Element.prototype, "attachShadow", (_, root) => shadowRoots.push(root as ShadowRoot));

function openShadowRoots(): ShadowRoot[] {
  return shadowRoots.filter(({ host }) => host.isConnected);
}

function haveSizesChanged(): boolean {
  let changed = false;
  for (const [element, before] of observedSizes) {
    const size = `${element.clientWidth}x${element.clientHeight}`;
    changed ||= size !== before;
    observedSizes.set(element, size);
  }
  return changed;
}

/** Makes each chart measure its container again, as widget2code's renderer does. */
async function resizeCharts(): Promise<void> {
  const { echarts } = globalThis as { echarts?: { getInstanceByDom(dom: Element): { resize(): void } | undefined } };
  for (const chart of document.querySelectorAll("[_echarts_instance_]")) echarts?.getInstanceByDom(chart)?.resize();
  const styles = [...document.querySelectorAll<HTMLElement>(".recharts-responsive-container")].map(({ style }) =>
    style
  );
  const sizes = styles.map(({ width, height }) => ({ width, height }));
  for (const style of styles) Object.assign(style, { width: "1px", height: "1px" });
  await drainTasks();
  styles.forEach((style, i) => Object.assign(style, sizes[i]));
  await drainTasks();
}

/** Lists the URLs of CSS background and mask images, for which the browser fires no load events. */
function backgroundImages(styles: CSSStyleDeclaration[]): string[] {
  const urls = styles.flatMap(({ backgroundImage, maskImage }) => {
    return [...(backgroundImage + maskImage).matchAll(/url\("((?:[^"\\]|\\.)*)"\)/g)].map(([, url]) =>
      url.replace(/\\(.)/g, "$1")
    );
  });
  return [...new Set(urls)];
}
