/// <reference lib="dom" />
// Runs in every page before the model's code. The renderer defines SETTINGS, and calls the functions of `__uieval`.
//
// The minified scripts built from this folder are hashed into `RenderSettings.libraries`. Any change to them, even a
// renamed variable, can change that hash, which makes every stored render stale. Comments are safe to edit.
import { fixRandomness, fixTime } from "./clock.ts";
import { measure } from "./measure.ts";
import { container, define, lack, load, mount } from "./modules.ts";
import { resolveRemoteImages } from "./remote-images.ts";
import { painting, watchPainting } from "./pixels.ts";
import { BLOCKED_WORKER, type PageSettings, type Settled } from "./protocol.ts";
import { scrollThrough, watchScrolling } from "./scroll.ts";
import { answerEvent, freeze, settle, track, watchPage } from "./settle.ts";

declare const SETTINGS: PageSettings;

const MAX_LOGGED_MESSAGES = 20;

/** Explanations of the most common errors that React's production build reports only by number. */
const REACT_ERRORS: Record<string, string> = {
  31: "an object was given as a child",
  62: "the style property must be an object, not a string",
  130: "an element's type is no component",
  137: "a void element was given children",
  185: "it updates its state without end",
  299: "createRoot was given no element",
  301: "it sets its state while it renders",
  310: "it calls hooks conditionally",
  321: "it calls a hook outside a component",
};

const [errors, logged, warnings] = [new Set<string>(), new Set<string>(), new Set<string>()];

function note(list: Set<string>, message: unknown): void {
  if (list.size >= MAX_LOGGED_MESSAGES) return;
  const text = String(message).split("\n")[0].replace(/^Uncaught /, "")
    .replace(
      /Minified React error #(\d+).*/,
      (_, code) => `React error ${code}: ${REACT_ERRORS[code] ?? `see react.dev/errors/${code}`}`,
    );
  list.add(text.slice(0, 300));
}

function noteError(error: unknown): void {
  if (!String(error).includes("ResizeObserver loop")) { for (const list of [errors, logged]) note(list, error); }
}

fixTime();
fixRandomness();
watchPage(SETTINGS.captures === "auto");
watchPainting();
if (SETTINGS.captures === "auto") watchScrolling();

// These APIs would bypass the browser's network stack.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) {
  Reflect.deleteProperty(globalThis, name);
}

// The browser denies these too, but after an unpredictable delay.
const denied = () => new DOMException("Permission denied", "NotAllowedError");
const locate = (_: unknown, fail?: (error: object) => void) =>
  setTimeout(() => fail?.({ code: 1, message: "Permission denied" }));
Object.assign(Geolocation.prototype, { getCurrentPosition: locate, watchPosition: locate });
Object.assign(navigator.mediaDevices ?? {}, {
  getUserMedia: () => Promise.reject(denied()),
  enumerateDevices: () => Promise.resolve([]),
});

if (parent === self) {
  // The window name and session storage belong to the tab, so they outlive a page.
  self.name = "";
  sessionStorage.clear();
}
Object.defineProperty(History.prototype, "length", { get: () => 1 });
Object.assign(History.prototype, { back() {}, forward() {}, go() {} });

type Navigating = Event & { destination: { url: string; sameDocument: boolean } };
(self as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
  const { url, sameDocument } = (event as Navigating).destination;
  if (sameDocument) return;
  event.preventDefault();
  note(warnings, `blocked a navigation to ${url}`);
});
addEventListener("error", (event) => noteError(event.error instanceof Error ? event.error : event.message));
// The browser rejects `file:` URLs before they become requests, so report them here.
addEventListener("error", ({ target }) => {
  const url = target instanceof Element && (target.getAttribute("href") ?? target.getAttribute("src"));
  if (url && /^\s*file:/i.test(url)) note(warnings, `blocked a request for ${url}`);
}, true);
addEventListener("unhandledrejection", (event) => noteError(event.reason));
addEventListener(
  "securitypolicyviolation",
  ({ blockedURI, effectiveDirective, disposition }) =>
    disposition === "enforce" &&
    note(warnings, effectiveDirective === "worker-src" ? BLOCKED_WORKER : `blocked a request for ${blockedURI}`),
);
// deno-lint-ignore no-console
console.error = (...parts: unknown[]) =>
  note(
    logged,
    parts.map((part) => typeof part === "object" && !(part instanceof Error) ? "[object]" : String(part)).join(" "),
  );

async function settled(): Promise<Settled> {
  await settle(SETTINGS);
  if (SETTINGS.captures === "auto" && await scrollThrough(() => answerEvent(SETTINGS))) await settle(SETTINGS);
  if (resolveRemoteImages()) await settle(SETTINGS);
  const layout = measure(SETTINGS, container);
  return {
    ...layout,
    errors: [...errors],
    console: [...logged],
    warnings: [...warnings, ...layout.warnings.slice(0, MAX_LOGGED_MESSAGES)],
  };
}

/** Makes an HTML page transparent, as the script of widget2code-baselines does. */
async function clearBackground(): Promise<void> {
  while (document.readyState !== "complete") {
    await new Promise((resolve) => document.addEventListener("readystatechange", resolve));
  }
  document.documentElement.style.background = "transparent";
  Object.assign(document.body?.style ?? {}, { background: "transparent", overflow: "hidden" });
}

Object.defineProperty(globalThis, "__uieval", {
  value: Object.freeze({ settled, freeze, painting, clearBackground, define, lack, load, mount, track }),
});
