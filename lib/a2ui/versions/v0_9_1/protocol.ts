import type { Protocol } from "../protocol.ts";
import { V0_9 } from "../v0_9/protocol.ts";

const schema = JSON.parse(
  JSON.stringify(V0_9.envelope.schema),
  (key, value) => key === "version" ? { enum: ["v0.9", "v0.9.1"] } : value,
);

/** v0.9's schemas, with a second value for `version` and a second id for each catalog. No package ships them. */
export const V0_9_1: Protocol = {
  ...V0_9,
  name: "0.9.1",
  versions: ["v0.9.1", "v0.9"],
  envelope: { ...V0_9.envelope, schema },
  catalogs: [
    ...V0_9.catalogs,
    ...V0_9.catalogs.map((catalog) => ({ ...catalog, catalogId: catalog.catalogId.replace("/v0_9/", "/v0_9_1/") })),
  ],
};
