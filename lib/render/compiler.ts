import type { CDPSession } from "puppeteer-core";
import { lazy } from "../base/lazy.ts";
import { type Browser, evaluate } from "./browser.ts";
import { CodeError } from "./errors.ts";
import { shippedFile } from "./libraries.ts";
import type { CompiledComponent, CompiledVue, ComponentJob, VueJob } from "./page/protocol.ts";

/** These compilers are separate scripts, because few pages need them. */
const LOADED_ON_DEMAND = ["vue", "tailwind4"];

/** Compiles code in a tab that pages cannot reach and that never runs the code. Bad code throws a CodeError. */
export class Compiler {
  readonly #tab: () => Promise<CDPSession>;
  readonly #loading = new Map<string, Promise<unknown>>();

  constructor(browser: Browser) {
    this.#tab = lazy(async () => {
      const tab = await browser.newTab();
      await evaluate(tab, `${shippedFile("compiler.js")};0`);
      return tab;
    });
  }

  async component(job: ComponentJob): Promise<CompiledComponent> {
    return orThrow(await this.run("component", JSON.stringify(job)) as CompiledComponent);
  }

  async vue(job: VueJob): Promise<CompiledVue> {
    return orThrow(await this.run("vue", JSON.stringify(job)) as CompiledVue);
  }

  /** Converts ES modules to CommonJS. */
  async packageFiles(files: { path: string; text: string }[]): Promise<string[]> {
    return await this.run("packageFiles", JSON.stringify(files)) as string[];
  }

  /** Calls a function of `page/compiler/` with a JSON-encoded job. */
  async run(what: "component" | "vue" | "packageFiles" | "tailwind" | "tailwind4", job: string): Promise<unknown> {
    const tab = await this.#tab();
    if (LOADED_ON_DEMAND.includes(what) && !this.#loading.has(what)) {
      this.#loading.set(what, evaluate(tab, `${shippedFile(`compiler-${what}.js`)};0`));
    }
    await this.#loading.get(what);
    return evaluate(tab, `compiler.${what}(JSON.parse(${JSON.stringify(job)}))`);
  }
}

function orThrow<T extends object>(compiled: T | { error: string }): T {
  if (!("error" in compiled)) return compiled;
  throw compiled.error.includes("call stack")
    ? new CodeError("too_large", "the code is nested too deeply")
    : new CodeError("syntax", compiled.error.slice(0, 300));
}
