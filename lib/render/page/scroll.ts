/// <reference lib="dom" />
// Reveals content that appears on scrolling, and leaves the page scrolled to the top.
import { after } from "./settle.ts";

const SCROLL_STOP_LIMIT = 24;

let [hasListener, isOurScroll] = [false, false];

export function watchScrolling(): void {
  // The browser fires scroll events whenever it next draws, so they would make the render depend on timing.
  addEventListener("scroll", (event) => isOurScroll && event.isTrusted && event.stopImmediatePropagation(), true);
  after<unknown>(EventTarget.prototype, "addEventListener", (target, _, type) => {
    hasListener ||= type === "scroll" && (target === undefined || target === self || target === document);
  });
}

/**
 * Scrolls down a screenful at a time if the page has a scroll listener, and returns to the top. `wait` lets the page
 * react to each step. Returns false if nothing had to be done.
 */
export async function scrollThrough(wait: () => Promise<void>): Promise<boolean> {
  const isUnrolled = unrollBody();
  const height = document.scrollingElement?.scrollHeight ?? 0;
  const isLong = height > innerHeight;
  const isRevealed = isLong && showSkippedContent();
  const stops: number[] = [];
  if (isLong && (hasListener || self.onscroll || document.onscroll)) {
    const stride = Math.max(0.8 * innerHeight, height / SCROLL_STOP_LIMIT);
    for (let top = stride; top < height - innerHeight + stride; top += stride) stops.push(top);
  }
  if (stops.length === 0 && scrollX === 0 && scrollY === 0) return isUnrolled || isRevealed;
  isOurScroll = true;
  for (const top of [...stops, 0]) {
    scrollTo({ left: 0, top, behavior: "instant" });
    document.dispatchEvent(new Event("scroll", { bubbles: true }));
    await wait();
  }
  return true;
}

/** If the body scrolls instead of the page, expands the body so that the page scrolls. */
function unrollBody(): boolean {
  const { body, documentElement: html } = document;
  if (!body || getComputedStyle(html).overflow === "visible") return false;
  const { overflowX, overflowY } = getComputedStyle(body);
  if (!/auto|scroll/.test(overflowY) || body.scrollHeight <= body.clientHeight + 1) return false;
  force(body, { overflow: "visible", height: "auto", "max-height": "none", position: "relative" });
  force(html, { "overflow-y": "auto", ...overflowX === "hidden" && { "overflow-x": "hidden" } });
  return true;
}

/** Forces content with `content-visibility: auto` to be drawn even when it is off screen. */
function showSkippedContent(): boolean {
  const skipping = [...document.querySelectorAll<HTMLElement>("*")]
    .filter((element) => getComputedStyle(element).contentVisibility === "auto");
  for (const element of skipping) force(element, { "content-visibility": "visible", contain: "content" });
  return skipping.length > 0;
}

function force({ style }: HTMLElement, properties: Record<string, string>): void {
  for (const [name, value] of Object.entries(properties)) style.setProperty(name, value, "important");
}
