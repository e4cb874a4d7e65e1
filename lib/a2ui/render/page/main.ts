/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// This runs in the browser. `scripts/build-a2ui-page.ts` bundles it with the official renderer.
import { A2uiSurface, basicCatalog, Context } from "@a2ui/lit/v0_9";
import { renderMarkdown } from "@a2ui/markdown-it";
import { type A2uiMessage, MessageProcessor } from "@a2ui/web_core/v0_9";
import { ContextProvider } from "@lit/context";
import { minimalCatalog } from "./minimal-catalog.ts";
import { settle } from "./settle.ts";

const stage = document.querySelector("main")!;
new ContextProvider(stage, { context: Context.markdown, initialValue: renderMarkdown });

// Controls would otherwise take a font of the machine's.
const controlFonts = new CSSStyleSheet();
controlFonts.replaceSync("button, input, select, textarea { font-family: inherit; }");

/** Shows the one surface that a JSON list of messages builds, and gives its height once it has stopped changing. */
async function showSurface(messages: string): Promise<number> {
  stage.replaceChildren();
  const processor = new MessageProcessor([basicCatalog, minimalCatalog]);
  processor.processMessages(JSON.parse(messages) as A2uiMessage[]);
  const element = new A2uiSurface();
  [element.surface] = processor.model.surfacesMap.values();
  stage.append(element);
  element.shadowRoot?.adoptedStyleSheets.push(controlFonts);
  await settle(stage);
  return Math.ceil(stage.getBoundingClientRect().height);
}

Object.assign(globalThis, { showSurface });
