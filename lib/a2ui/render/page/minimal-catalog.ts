import { basicCatalog } from "@a2ui/lit/v0_9";
import { Catalog, createFunctionImplementation } from "@a2ui/web_core/v0_9";
import { RequiredApi } from "@a2ui/web_core/v0_9/basic_catalog";

const capitalize = createFunctionImplementation(
  { name: "capitalize", returnType: "string", schema: RequiredApi.schema },
  ({ value }) => String(value ?? "").replace(/^./u, (first) => first.toUpperCase()),
);

/** The renderer ships only the basic catalog. The minimal one is a subset of it, with one function of its own. */
export const minimalCatalog = new Catalog(
  basicCatalog.id.replace("/basic/", "/minimal/"),
  [...basicCatalog.components.values()],
  [capitalize],
);
