import { Buffer } from "node:buffer";
import type { CDPSession, Protocol } from "puppeteer-core";
import { clipped } from "../base/text.ts";
import { type Browser, evaluate, ScriptError } from "./browser.ts";
import { type Answer, cdnAnswer } from "./cdn.ts";
import { parseCdnAddress } from "./cdn-address.ts";
import { Compiler } from "./compiler.ts";
import { shippedFile } from "./libraries.ts";
import { type FileAccess, MEDIA_TYPES, readLocalFile } from "./local-files.ts";
import { FLAT_BOX_PATH, OWN, type PageSettings } from "./page/protocol.ts";
import { flatBox, localImage, remoteImage } from "./placeholders.ts";
import type { Viewport } from "./settings.ts";
import type { Lacks } from "./unsupported.ts";
import type { UserPackages } from "./user-packages.ts";

const ORIGIN = "https://page.invalid";
const PAGE_URL = `${ORIGIN}/`;
const MAX_WARNINGS = 20;

/** What is fetched comes to `#answer`. This stops the rest: sockets, workers, dialogs, windows, forms and downloads. */
const POLICY =
  "default-src https: data: blob: 'unsafe-inline' 'unsafe-eval'; worker-src 'none'; object-src https: data:; " +
  "upgrade-insecure-requests; sandbox allow-scripts allow-same-origin";

/** A page that has none of these can neither store anything nor act once it has been captured. */
const MAY_RUN =
  /<([\w-]+:)?(script|i?frame|object|embed|video|audio)|\bon[a-z]+\s*=|http-equiv\s*=\s*(?!["']?(content-type|x-ua))/i;

/** One page to show, and what comes of showing it. */
export interface Visit {
  html: string;
  /** Served as `component.js`. */
  script?: string;
  access: FileAccess;
  packages?: UserPackages;
  warnings: Set<string>;
  unsupported: Lacks;
  /** The hash of each of its own files that it asked for; null for one that it did not get. */
  files: Record<string, string | null>;
}

const encoded = new WeakMap<Buffer, string>();

/**
 * A tab that shows one page after another, and answers all that they ask for. After one that can run code it goes blank, and
 * forgets all that was stored. A second tab compiles for it.
 */
export class Stage {
  readonly tab: CDPSession;
  /** How many requests have been answered, other than from our own copies. */
  requests = 0;
  readonly compiler: Compiler;
  /** Whether any image whose size is known may be a flat box. The published scripts get only a placeholder service's. */
  readonly #drawsBoxes: boolean;
  #visit?: Visit & { isServed: boolean };
  #metrics = "";

  static async open(browser: Browser, settings: PageSettings): Promise<Stage> {
    const stage = new Stage(browser, await browser.newTab(), settings);
    const source = `if (self !== top || location.href !== "about:blank") { const SETTINGS = ${
      JSON.stringify(settings)
    }; ${shippedFile("page.js")} }`;
    await Promise.all([
      stage.tab.send("Fetch.enable"),
      stage.tab.send("Page.addScriptToEvaluateOnNewDocument", { source }),
      stage.tab.send("Emulation.setEmulatedMedia", {
        features: [{ name: "prefers-color-scheme", value: "light" }, {
          name: "prefers-reduced-motion",
          value: "no-preference",
        }],
      }),
    ]);
    return stage;
  }

  private constructor(browser: Browser, tab: CDPSession, settings: PageSettings) {
    this.tab = tab;
    this.#drawsBoxes = settings.captures === "auto";
    this.compiler = new Compiler(browser);
    // An answer fails only if its page has gone, or its browser, which the pool sees for itself.
    tab.on("Fetch.requestPaused", (request) => this.#answer(request).catch(() => {}));
    tab.on(
      "Page.javascriptDialogOpening",
      () => tab.send("Page.handleJavaScriptDialog", { accept: true }).catch(() => {}),
    );
  }

  async resize({ width, height }: Viewport, deviceScaleFactor: number): Promise<void> {
    const metrics = { width, height, screenWidth: width, screenHeight: height, deviceScaleFactor, mobile: false };
    if (this.#metrics !== JSON.stringify(metrics)) await this.tab.send("Emulation.setDeviceMetricsOverride", metrics);
    this.#metrics = JSON.stringify(metrics);
  }

  /** Resolves once the page has begun to load. */
  async show(visit: Visit): Promise<void> {
    await this.tidy();
    this.#visit = { ...visit, isServed: false };
    const { errorText } = await this.tab.send("Page.navigate", { url: PAGE_URL });
    if (errorText) throw new Error(`cannot open the page: ${errorText}`);
  }

  /** Whether the page that is showing was given a file of its own for a URL. */
  hasServed(url: string): boolean {
    const { origin, pathname } = URL.canParse(url, PAGE_URL) ? new URL(url, PAGE_URL) : { origin: "", pathname: "" };
    return origin === ORIGIN && Boolean(this.#visit?.files[pathname]);
  }

  async tidy(): Promise<void> {
    const last = this.#visit;
    this.#visit = undefined;
    // A navigation is a third of a plain page's cost.
    if (!last || !MAY_RUN.test(last.html)) return;
    await this.tab.send("Page.navigate", { url: "about:blank" });
    if (await evaluate(this.tab, "location.href") !== "about:blank") throw new Error("the last page has not gone");
    await Promise.all([
      this.tab.send("Storage.clearDataForOrigin", { origin: ORIGIN, storageTypes: "all" }),
      this.tab.send("Page.resetNavigationHistory"),
    ]);
  }

  /** What stands for a file on the internet: one of the user's packages, one of ours, or a flat box. */
  async #remote(url: URL, type: Protocol.Network.ResourceType, visit: Visit): Promise<Answer | undefined> {
    const address = visit.packages && parseCdnAddress(url);
    const theirs = address && await visit.packages!.answer(address, type === "Stylesheet", this.compiler, visit.access);
    return theirs ?? cdnAnswer(url) ?? (type === "Image" ? remoteImage(url, this.#drawsBoxes) : undefined);
  }

  async #answer({ requestId, request, resourceType }: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    const visit = this.#visit;
    const url = new URL(request.url);
    const fulfil = (responseCode: number, body: string | Buffer, headers: Record<string, string>) => {
      if (typeof body !== "string" && !encoded.has(body)) encoded.set(body, body.toString("base64"));
      return this.tab.send("Fetch.fulfillRequest", {
        requestId,
        responseCode,
        responseHeaders: Object.entries(headers).map(([name, value]) => ({ name, value })),
        body: typeof body === "string" ? Buffer.from(body).toString("base64") : encoded.get(body),
      });
    };
    const warn = (text?: string) => text && visit && visit.warnings.size < MAX_WARNINGS && visit.warnings.add(text);
    const refuse = (why: string) => {
      warn(why);
      // A navigation that is aborted leaves the page as it is.
      return this.tab.send("Fetch.failRequest", {
        requestId,
        errorReason: resourceType === "Document" ? "Aborted" : "InternetDisconnected",
      });
    };
    const blocked = `blocked a request for ${clipped(url.href, 160)}`;
    // Until a page has been served, requests are the last one's.
    if (!visit || !visit.isServed && resourceType !== "Document") return await refuse("");
    if (resourceType === "Document") {
      if (visit.isServed || url.href !== PAGE_URL) return await refuse(blocked);
      visit.isServed = true;
      return await fulfil(200, visit.html, {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": POLICY,
        "content-security-policy-report-only": "font-src https:",
        "cache-control": "no-store",
        "x-dns-prefetch-control": "off",
      });
    }
    const serve = ({ type, body, warning }: Answer, isConstant: boolean) => {
      warn(warning);
      const caching = isConstant && !warning ? "max-age=31536000, immutable" : "no-store";
      return fulfil(200, body, {
        "content-type": MEDIA_TYPES[type]!,
        "cache-control": caching,
        "access-control-allow-origin": "*",
      });
    };
    if (url.origin !== ORIGIN) {
      const answer = await this.#remote(url, resourceType, visit);
      if (answer?.standsFor) visit.unsupported.noteOtherVersion(answer.standsFor);
      // Which of the user's files a page may load depends on its ground truth.
      if (answer) return await serve(answer, !visit.packages);
      // Models often ask for a sheet of Tailwind 3 or 4, which no CDN has either.
      const isLackingSheet = resourceType === "Stylesheet" &&
        (parseCdnAddress(url)?.name ?? "tailwindcss") !== "tailwindcss";
      if (resourceType === "Script" || isLackingSheet) {
        visit.unsupported.noteBlocked(url.href);
      }
      return await refuse(blocked);
    }
    if (url.pathname === FLAT_BOX_PATH) return await serve(flatBox(), true);
    const own = url.pathname.startsWith(OWN) ? url.pathname.slice(OWN.length) : undefined;
    if (own === "component.js") return await serve({ type: "js", body: visit.script ?? "" }, false);
    if (own === "lacks") {
      visit.unsupported.noteBlocked(url.searchParams.keys().next().value ?? "");
      return await serve({ type: "txt", body: "" }, false);
    }
    if (own === "tailwind" || own === "tailwind4") {
      const job = Buffer.concat((request.postDataEntries ?? []).map(({ bytes = "" }) => Buffer.from(bytes, "base64")))
        .toString();
      return await this.compiler.run(own, job).then(
        (css) => serve({ type: "css", body: String(css) }, false),
        (error) =>
          error instanceof ScriptError ? fulfil(500, error.message, { "cache-control": "no-store" }) : undefined,
      );
    }
    const body = own && shippedFile(own);
    if (body) return await serve({ type: "js", body }, true);
    if (url.pathname === "/favicon.ico" && resourceType === "Other") return await refuse("");
    const file = await readLocalFile(url.pathname, visit.access);
    visit.files[url.pathname] = file?.sha256 ?? null;
    this.requests++;
    const answer = file ?? (this.#drawsBoxes && resourceType === "Image" ? localImage(url) : undefined);
    await (answer
      ? serve(answer, false)
      : refuse(`there is no file ${clipped(url.pathname.slice(1), 160)} that the page may load`));
  }
}
