import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { listNames } from "../../base/text.ts";
import type { Protocol } from "../versions/protocol.ts";
import { findProtocol } from "../versions/protocols.ts";
import type { Prompt } from "./prompt.ts";

const optionalText = z.string().trim().optional();

/** The keys that only a case from upstream's evals has. */
export const upstreamKeys = z.object({
  promptText: optionalText,
  dataset: optionalText,
  catalog: optionalText,
  protocol_role: optionalText,
  role_description: optionalText,
  generation_rules: optionalText,
  workflow_description: optionalText,
  allowed_surface_ids: z.array(z.string()).optional(),
});

export function isUpstreamCase(line: object): boolean {
  return Object.keys(upstreamKeys.shape).some((key) => key in line);
}

/** Returns the instructions that a case adds to its `system_prompt`. */
export function upstreamInstructions(line: z.infer<typeof upstreamKeys>): string[] {
  const surfaceIds = line.allowed_surface_ids?.map((id) => JSON.stringify(id)).join(", ");
  return [
    line.protocol_role || line.role_description,
    line.generation_rules || line.workflow_description,
    surfaceIds && `Use no other surface ids than these: ${surfaceIds}.`,
  ].filter((text): text is string => Boolean(text));
}

const VERSION_FOLDER = /^v\d[\d_]*$/;
/** The folder names, other than a version's, in the paths at which upstream has kept the basic catalog. */
const BASIC_FOLDERS = ["specification", "{version}", "catalogs", "basic", "json"];

/** Returns the folders of a path to upstream's basic catalog, or undefined for any other path. */
function basicCatalogFolders(path: string): string[] | undefined {
  const folders = path.replace(/^(https:\/\/a2ui\.org\/|(\.\.?\/)+)/, "").split("/");
  const file = folders.pop();
  const isBasic = file === "basic_catalog.json" || file === "catalog.json" && folders.includes("basic");
  const isUpstreamPath = folders.every((name) => BASIC_FOLDERS.includes(name) || VERSION_FOLDER.test(name));
  return isBasic && isUpstreamPath ? folders : undefined;
}

/** Refuses cases whose `catalog` differs from the run's, since their replies would be checked against the wrong one. */
export function refuseOtherCatalogs(
  prompts: Prompt[],
  protocol: Protocol,
  { hasCustom }: { hasCustom: boolean },
): void {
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
    if (!basicFolders && !hasCustom) {
      throw new ValidationError(
        `the prompt ${name} is for the catalog ${catalog}: pass that file as --catalog, or choose others with --prompt`,
      );
    }
  }
  if (namesByCatalog.size < 2) return;
  const groups = [...namesByCatalog].map(([catalog, names]) => `${catalog} (${listNames(names, 3)})`);
  throw new ValidationError(
    `the prompts are for different catalogs: ${groups.join(", ")}. A run has one, so choose its prompts with --prompt`,
  );
}
