import { defaultArgs } from "puppeteer-core";
import { type FontSet, LIMITS } from "../settings.ts";

/** No name resolves, addresses included, and what needs no name must go through a proxy that has one. */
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
/** The published scripts leave these to the machine, as `--fonts system` does. */
const SAME_ON_EVERY_MACHINE = ["--disable-lcd-text", "--disable-skia-runtime-opts", "--font-render-hinting=none"];
/** A tab keeps one process for all its pages and their frames, and with it the libraries that it has compiled. */
const ONE_PROCESS_A_TAB = [
  "--disable-site-isolation-trials",
  "--disable-features=BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess," +
  "OriginKeyedProcessesByDefault,PaintHolding",
];

/** Nobody sees the window, so its address bar needs no pages of its own. */
const UNSEEN = [
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI",
  "--no-startup-window",
];

/** Puppeteer's defaults that would weaken containment. */
const UNWANTED = ["--disable-popup-blocking", "--disable-ipc-flooding-protection", "--no-sandbox"];

/** The command line of a headless browser that has no network, and is driven over a pipe. */
export function browserFlags(profile: string, fonts: FontSet | undefined, hasSandbox: boolean): string[] {
  const args = [
    ...NO_NETWORK,
    ...REPEATABLE,
    ...fonts === "bundled" ? SAME_ON_EVERY_MACHINE : [],
    ...ONE_PROCESS_A_TAB,
    `--js-flags=--max-old-space-size=${LIMITS.heapMb}`,
    ...UNSEEN,
  ];
  return [
    ...defaultArgs({ args, userDataDir: profile }).filter((flag) => !UNWANTED.includes(flag)),
    ...hasSandbox ? [] : ["--no-sandbox"],
    "--remote-debugging-pipe",
  ];
}
