// The package's `exports` hide its schemas. Imported by path, they are embedded in every build.
import basic from "../../../node_modules/@a2ui/web_core/src/v0_9/schemas/catalogs/basic/catalog.json" with {
  type: "json",
};
import minimal from "../../../node_modules/@a2ui/web_core/src/v0_9/schemas/catalogs/minimal/catalog.json" with {
  type: "json",
};
import common from "../../../node_modules/@a2ui/web_core/src/v0_9/schemas/common_types.json" with { type: "json" };
import envelope from "../../../node_modules/@a2ui/web_core/src/v0_9/schemas/server_to_client.json" with {
  type: "json",
};

/** The A2UI v0.9 schemas, as published. */
export const OFFICIAL = { envelope, common, basic, minimal };
