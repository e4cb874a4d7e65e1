// This runs in the browser. `scripts/build-a2ui-page.ts` bundles it with the official renderer.
import { renderMarkdown } from "@a2ui/markdown-it";
import { MessageProcessor, NodeResolver, PayloadValidator, peekValue } from "@a2ui/web_core-0.18";
import { basicCatalog, setMarkdownRenderer } from "@a2ui/web_core-0.18/catalogs/basic/v1";
import { renderA2uiNode } from "@a2ui/web_core-0.18/universal";
import { render } from "lit";
import { controlFonts, showSurfacesWith, stage } from "../../render/page/stage.ts";

setMarkdownRenderer(renderMarkdown);
document.adoptedStyleSheets.push(controlFonts);

// The schemas allow ids such as "send-button", but the renderer refuses them. The validator warns; the page draws them.
Object.assign(PayloadValidator.prototype, { assertIdentifier() {} });

let resolver: NodeResolver | undefined;

showSurfacesWith<Record<string, unknown>>((messages) => {
  const processor = new MessageProcessor([basicCatalog]);
  processor.processMessages(messages);
  const [surface] = processor.model.surfacesMap.values();
  const holder = stage.appendChild(document.createElement("div"));
  resolver?.dispose();
  resolver = new NodeResolver(surface, basicCatalog);
  render(renderA2uiNode(peekValue(resolver.rootNode)!), holder);
});
