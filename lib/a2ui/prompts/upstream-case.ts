import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { nameSome } from "../../base/text.ts";
import type { Protocol } from "../versions/protocol.ts";
import { findProtocol } from "../versions/protocols.ts";
import type { Prompt } from "./prompt.ts";

const words = z.string().trim().optional();

/** The keys that a case of upstream's evals has, beside those that it shares with a prompt. */
export const upstreamKeys = z.object({
  promptText: words,
  dataset: words,
  catalog: words,
  protocol_role: words,
  role_description: words,
  generation_rules: words,
  workflow_description: words,
  allowed_surface_ids: z.array(z.string()).optional(),
});

type UpstreamKeys = z.infer<typeof upstreamKeys>;

export function isUpstreamCase(line: object): boolean {
  return Object.keys(upstreamKeys.shape).some((key) => key in line);
}

/** What a case tells the model, beside its `system_prompt`. */
export function instructionsOf(line: UpstreamKeys): string[] {
  const surfaceIds = line.allowed_surface_ids?.map((id) => JSON.stringify(id)).join(", ");
  return [
    line.protocol_role || line.role_description,
    line.generation_rules || line.workflow_description,
    surfaceIds && `Use no other surface ids than these: ${surfaceIds}.`,
  ].filter((text): text is string => Boolean(text));
}

const VERSION_FOLDER = /^v\d[\d_]*$/;
/** The folders in which upstream's repository has kept the basic catalog, but for the version's. */
const BASIC_FOLDERS = ["specification", "{version}", "catalogs", "basic", "json"];

/** The folders of a path that leads to upstream's basic catalog; undefined for any other. */
function basicCatalogFolders(path: string): string[] | undefined {
  const folders = path.replace(/^(https:\/\/a2ui\.org\/|(\.\.?\/)+)/, "").split("/");
  const file = folders.pop();
  const isBasic = file === "basic_catalog.json" || file === "catalog.json" && folders.includes("basic");
  const isUpstreams = folders.every((name) => BASIC_FOLDERS.includes(name) || VERSION_FOLDER.test(name));
  return isBasic && isUpstreams ? folders : undefined;
}

/** Refuses cases whose `catalog` is not the run's, since their replies would be held to the wrong components. */
export function refuseOtherCatalogs(prompts: Prompt[], protocol: Protocol, { hasOwn }: { hasOwn: boolean }): void {
  const namesByCatalog = new Map<string, string[]>();
  for (const { name, catalog } of prompts) {
    if (catalog === undefined) continue;
    const basicFolders = basicCatalogFolders(catalog);
    const version = findProtocol(basicFolders?.find((folder) => VERSION_FOLDER.test(folder)) ?? "");
    if (version && version.common !== protocol.common) {
      throw new ValidationError(
        `the prompt ${name} is for the catalog of A2UI ${version.name}: pass --protocol ${version.name}`,
      );
    }
    const key = basicFolders ? "the basic one" : catalog;
    namesByCatalog.set(key, [...namesByCatalog.get(key) ?? [], name]);
    if (!basicFolders && !hasOwn) {
      throw new ValidationError(
        `the prompt ${name} is for the catalog ${catalog}: pass that file as --catalog, or choose others with --prompt`,
      );
    }
  }
  if (namesByCatalog.size < 2) return;
  const groups = [...namesByCatalog].map(([catalog, names]) => `${catalog} (${nameSome(names, 3)})`);
  throw new ValidationError(
    `the prompts are for different catalogs: ${groups.join(", ")}. A run has one, so choose its prompts with --prompt`,
  );
}
