import { Buffer } from "node:buffer";
import type { CDPSession, Protocol } from "puppeteer-core";
import { truncate } from "../base/text.ts";
import { type Browser, evaluate, ScriptError } from "./browser.ts";
import { cdnResource, type Resource } from "./cdn.ts";
import { parseCdnAddress } from "./cdn-address.ts";
import { Compiler } from "./compiler.ts";
import { shippedFile } from "./libraries.ts";
import { type FileAccess, MEDIA_TYPES, readLocalFile } from "./local-files.ts";
import { FLAT_BOX_PATH, OWN, type PageSettings } from "./page/protocol.ts";
import { flatBox, localImage, remoteImage } from "./placeholders.ts";
import type { Viewport } from "./settings.ts";
import type { MissingLibraries } from "./unsupported.ts";
import type { UserPackages } from "./user-packages.ts";

const ORIGIN = "https://page.invalid";
const PAGE_URL = `${ORIGIN}/`;
const MAX_WARNINGS = 20;

/** Blocks what request interception does not see: sockets, workers, dialogs, windows, forms and downloads. */
const POLICY =
  "default-src https: data: blob: 'unsafe-inline' 'unsafe-eval'; worker-src 'none'; object-src https: data:; " +
  "upgrade-insecure-requests; sandbox allow-scripts allow-same-origin";

/** A sandbox without `allow-forms` fires no `submit` event. This policy fires it, and still sends nothing. */
const POLICY_WITH_FORMS = `${POLICY} allow-forms; form-action 'none'`;

/** A page that does not match can neither store data nor act after it has been captured. */
export const MAY_RUN_CODE =
  /<([\w-]+:)?(script|i?frame|object|embed|video|audio)|\bon[a-z]+\s*=|http-equiv\s*=\s*(?!["']?(content-type|x-ua))/i;

/** One page to load, and the collections in which loading it records what happened. */
export interface Visit {
  html: string;
  /** Served as `component.js`. */
  script?: string;
  access: FileAccess;
  packages?: UserPackages;
  warnings: Set<string>;
  unsupported: MissingLibraries;
  /** The hash of each local file that the page requested; null if the request was refused. */
  files: Record<string, string | null>;
}

/** Changes to the tab, for a caller that inspects and operates pages instead of only capturing them. */
export interface Inspection {
  /** The shipped script that runs in every page in place of `page.js`. It must include all of that script. */
  pageScript: string;
  /** Prepares each new tab. */
  setUp(tab: CDPSession): Promise<void>;
}

const encoded = new WeakMap<Buffer, string>();

/** A tab that loads one page after another and intercepts all their requests. A second tab compiles for it. */
export class Stage {
  readonly tab: CDPSession;
  /** The number of requests for local files so far. */
  requests = 0;
  readonly compiler: Compiler;
  /** Set this after sending input to a page, so that the page is unloaded even if it has no script. */
  wasOperated = false;
  #policy = POLICY;
  /** Whether any image of known size may become a flat box. Other presets do so only for placeholder services. */
  readonly #drawsBoxes: boolean;
  #visit?: Visit & { isServed: boolean };
  #metrics = "";

  static async open(browser: Browser, settings: PageSettings, inspection?: Inspection): Promise<Stage> {
    const stage = new Stage(browser, await browser.newTab(), settings);
    if (inspection) stage.#policy = POLICY_WITH_FORMS;
    const script = `const SETTINGS = ${JSON.stringify(settings)}; ${shippedFile(inspection?.pageScript ?? "page.js")}`;
    const source = `if (self !== top || location.href !== "about:blank") { ${script} }`;
    const features = [
      { name: "prefers-color-scheme", value: "light" },
      { name: "prefers-reduced-motion", value: "no-preference" },
    ];
    await Promise.all([
      stage.tab.send("Fetch.enable"),
      stage.tab.send("Page.addScriptToEvaluateOnNewDocument", { source }),
      stage.tab.send("Emulation.setEmulatedMedia", { features }),
      inspection?.setUp(stage.tab),
    ]);
    return stage;
  }

  private constructor(browser: Browser, tab: CDPSession, settings: PageSettings) {
    this.tab = tab;
    this.#drawsBoxes = settings.captures === "auto";
    this.compiler = new Compiler(browser);
    // A response fails only if the page or the browser has gone, which the pool detects separately.
    tab.on("Fetch.requestPaused", (request) => this.#handleRequest(request).catch(() => {}));
    const acceptDialog = () => tab.send("Page.handleJavaScriptDialog", { accept: true }).catch(() => {});
    tab.on("Page.javascriptDialogOpening", acceptDialog);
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

  /** Whether the current page was served a local file for this URL. */
  hasServed(url: string): boolean {
    const { origin, pathname } = URL.canParse(url, PAGE_URL) ? new URL(url, PAGE_URL) : { origin: "", pathname: "" };
    return origin === ORIGIN && Boolean(this.#visit?.files[pathname]);
  }

  /** If the last page could run code, unloads it and clears everything that it stored. */
  async tidy(): Promise<void> {
    const last = this.#visit;
    this.#visit = undefined;
    // Skip the navigation where possible, since it is a third of the cost of a plain page.
    if (!last || !this.wasOperated && !MAY_RUN_CODE.test(last.html)) return;
    // The pointer would otherwise hover over the same spot of the next page.
    if (this.wasOperated) await this.tab.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: -1, y: -1 });
    this.wasOperated = false;
    await this.tab.send("Page.navigate", { url: "about:blank" });
    if (await evaluate(this.tab, "location.href") !== "about:blank") throw new Error("the last page did not unload");
    await Promise.all([
      this.tab.send("Storage.clearDataForOrigin", { origin: ORIGIN, storageTypes: "all" }),
      this.tab.send("Page.resetNavigationHistory"),
    ]);
  }

  /** Finds a substitute for a file on the internet: a user's package, a shipped library or a flat box. */
  async #remote(url: URL, type: Protocol.Network.ResourceType, visit: Visit): Promise<Resource | undefined> {
    const address = visit.packages && parseCdnAddress(url);
    const userFile = address &&
      await visit.packages!.resourceFor(address, type === "Stylesheet", this.compiler, visit.access);
    return userFile ?? cdnResource(url) ?? (type === "Image" ? remoteImage(url, this.#drawsBoxes) : undefined);
  }

  async #handleRequest({ requestId, request, resourceType }: Protocol.Fetch.RequestPausedEvent): Promise<void> {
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
      // Aborting a navigation keeps the current page, where any other failure would show an error page.
      const errorReason = resourceType === "Document" ? "Aborted" : "InternetDisconnected";
      return this.tab.send("Fetch.failRequest", { requestId, errorReason });
    };
    const blocked = `blocked a request for ${truncate(url.href, 160)}`;
    // Until the new page's HTML has been served, any other request comes from the previous page.
    if (!visit || !visit.isServed && resourceType !== "Document") return await refuse("");
    if (resourceType === "Document") {
      if (visit.isServed || url.href !== PAGE_URL) return await refuse(blocked);
      visit.isServed = true;
      return await fulfil(200, visit.html, {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": this.#policy,
        "content-security-policy-report-only": "font-src https:",
        "cache-control": "no-store",
        "x-dns-prefetch-control": "off",
      });
    }
    const serve = ({ type, body, warning }: Resource, isConstant: boolean) => {
      warn(warning);
      const caching = isConstant && !warning ? "max-age=31536000, immutable" : "no-store";
      return fulfil(200, body, {
        "content-type": MEDIA_TYPES[type]!,
        "cache-control": caching,
        "access-control-allow-origin": "*",
      });
    };
    if (url.origin !== ORIGIN) {
      const resource = await this.#remote(url, resourceType, visit);
      if (resource?.requested) visit.unsupported.noteOtherVersion(resource.requested);
      // Do not cache a user's packages, since the files that a page may load depend on its ground truth.
      if (resource) return await serve(resource, !visit.packages);
      // Models often link a Tailwind 3 or 4 style sheet. No CDN has one, so that is the model's mistake.
      const isLackingSheet = resourceType === "Stylesheet" &&
        (parseCdnAddress(url)?.name ?? "tailwindcss") !== "tailwindcss";
      if (resourceType === "Script" || isLackingSheet) visit.unsupported.noteBlocked(url.href);
      return await refuse(blocked);
    }
    if (url.pathname === FLAT_BOX_PATH) return await serve(flatBox(), true);
    const internalPath = url.pathname.startsWith(OWN) ? url.pathname.slice(OWN.length) : undefined;
    if (internalPath === "component.js") return await serve({ type: "js", body: visit.script ?? "" }, false);
    if (internalPath === "lacks") {
      visit.unsupported.noteThrown(url.searchParams.keys().next().value ?? "");
      return await serve({ type: "txt", body: "" }, false);
    }
    if (internalPath === "tailwind" || internalPath === "tailwind4") {
      const chunks = (request.postDataEntries ?? []).map(({ bytes = "" }) => Buffer.from(bytes, "base64"));
      const job = Buffer.concat(chunks).toString();
      return await this.compiler.run(internalPath, job).then(
        (css) => serve({ type: "css", body: String(css) }, false),
        (error) =>
          error instanceof ScriptError ? fulfil(500, error.message, { "cache-control": "no-store" }) : undefined,
      );
    }
    const body = internalPath && shippedFile(internalPath);
    if (body) return await serve({ type: "js", body }, true);
    if (url.pathname === "/favicon.ico" && resourceType === "Other") return await refuse("");
    const file = await readLocalFile(url.pathname, visit.access);
    visit.files[url.pathname] = file?.sha256 ?? null;
    this.requests++;
    const resource = file ?? (this.#drawsBoxes && resourceType === "Image" ? localImage(url) : undefined);
    if (resource) await serve(resource, false);
    else await refuse(`there is no file ${truncate(url.pathname.slice(1), 160)} that the page may load`);
  }
}
