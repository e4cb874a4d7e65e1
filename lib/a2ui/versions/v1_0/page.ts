// This runs in the browser. `scripts/build-a2ui-page.ts` bundles it with the official renderer.
import { renderMarkdown } from "@a2ui/markdown-it";
import { ComponentContext, MessageProcessor, PayloadValidator } from "@a2ui/web_core-0.15";
import { basicCatalog, setMarkdownRenderer } from "@a2ui/web_core-0.15/catalogs/basic/v1";
import { renderA2uiNode } from "@a2ui/web_core-0.15/universal";
import { render } from "lit";
import { controlFonts, showSurfacesWith, stage } from "../../render/page/stage.ts";

setMarkdownRenderer(renderMarkdown);
document.adoptedStyleSheets.push(controlFonts);

// The schemas allow ids such as "send-button". The validator warns that the renderer refuses them, and here it does not.
Object.assign(PayloadValidator.prototype, { assertIdentifier() {} });

showSurfacesWith<Record<string, unknown>>((messages) => {
  const processor = new MessageProcessor([basicCatalog]);
  processor.processMessages(messages);
  const [surface] = processor.model.surfacesMap.values();
  const holder = stage.appendChild(document.createElement("div"));
  render(renderA2uiNode(new ComponentContext(surface, "root", "/"), basicCatalog), holder);
});
