import { defaultArgs } from "puppeteer-core";
import { type FontSet, LIMITS } from "../settings.ts";

/** No host name or IP address resolves, and all other traffic goes to a proxy that does not resolve either. */
const NO_NETWORK = [
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--proxy-server=http://proxy.invalid:1",
  "--proxy-bypass-list=<-loopback>",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
  "--disable-component-update",
];
const REPEATABLE = [
  "--disable-gpu",
  "--enable-unsafe-swiftshader",
  "--disable-partial-raster",
  "--disable-checker-imaging",
  "--force-color-profile=srgb",
  "--lang=en-US",
  "--blink-settings=lazyLoadEnabled=false,imageAnimationPolicy=2",
];
/** Used with the bundled fonts. The published scripts, like `--fonts system`, leave these to the machine. */
const SAME_ON_EVERY_MACHINE = ["--disable-lcd-text", "--disable-skia-runtime-opts", "--font-render-hinting=none"];
/** A tab keeps one process for all its pages and frames, and with it the libraries that it has compiled. */
const ONE_PROCESS_PER_TAB = [
  "--disable-site-isolation-trials",
  "--disable-features=BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess," +
  "OriginKeyedProcessesByDefault,PaintHolding",
];

/** Nobody sees the window, so do not load the pages behind its address bar. */
const NO_BROWSER_UI = [
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI",
  "--no-startup-window",
];

/** Puppeteer's defaults that would weaken containment. */
const UNWANTED = ["--disable-popup-blocking", "--disable-ipc-flooding-protection", "--no-sandbox"];

/** Returns the arguments for a headless browser that has no network and is driven over a pipe. */
export function browserFlags(profile: string, fonts: FontSet | undefined, hasSandbox: boolean): string[] {
  const args = [
    ...NO_NETWORK,
    ...REPEATABLE,
    ...fonts === "bundled" ? SAME_ON_EVERY_MACHINE : [],
    ...ONE_PROCESS_PER_TAB,
    `--js-flags=--max-old-space-size=${LIMITS.heapMb}`,
    ...NO_BROWSER_UI,
  ];
  return [
    ...defaultArgs({ args, userDataDir: profile }).filter((flag) => !UNWANTED.includes(flag)),
    ...hasSandbox ? [] : ["--no-sandbox"],
    "--remote-debugging-pipe",
  ];
}
