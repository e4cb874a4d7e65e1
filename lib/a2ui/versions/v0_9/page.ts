// This runs in the browser. `scripts/build-a2ui-page.ts` bundles it with the official renderer.
import { A2uiSurface, basicCatalog, Context } from "@a2ui/lit/v0_9";
import { renderMarkdown } from "@a2ui/markdown-it";
import { type A2uiMessage, Catalog, createFunctionImplementation, MessageProcessor } from "@a2ui/web_core/v0_9";
import { RequiredApi } from "@a2ui/web_core/v0_9/basic_catalog";
import { ContextProvider } from "@lit/context";
import { controlFonts, showSurfacesWith, stage } from "../../render/page/stage.ts";

new ContextProvider(stage, { context: Context.markdown, initialValue: renderMarkdown });

showSurfacesWith<A2uiMessage>((messages) => {
  const processor = new MessageProcessor([basicCatalog, minimalCatalog]);
  processor.processMessages(messages);
  const element = new A2uiSurface();
  [element.surface] = processor.model.surfacesMap.values();
  stage.append(element);
  element.shadowRoot?.adoptedStyleSheets.push(controlFonts);
});

const capitalize = createFunctionImplementation(
  { name: "capitalize", returnType: "string", schema: RequiredApi.schema },
  ({ value }) => String(value ?? "").replace(/^./u, (first) => first.toUpperCase()),
);

/** The renderer ships only the basic catalog. The minimal catalog is a subset of it, plus the function `capitalize`. */
const minimalCatalog = new Catalog(
  basicCatalog.id.replace("/basic/", "/minimal/"),
  [...basicCatalog.components.values()],
  [capitalize],
);
