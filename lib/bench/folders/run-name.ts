import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { draftPath } from "../../base/drafts.ts";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";

const CLAIMS = ".run-names";
const OWNER = "folder";

/**
 * The name of a prediction folder's run in a store: `chosen`, or else the folder's own name. If another folder has
 * that name there, its parent's name goes before it, and failing that a hash of its path after it.
 */
export function claimRunName(store: string, predDir: string, chosen?: string): string {
  const folder = realpathSync(predDir);
  const name = basename(predDir);
  const unique = `${name}-${sha256(folder).slice(0, 8)}`;
  try {
    const candidates = chosen === undefined ? [name, `${basename(dirname(predDir))}-${name}`, unique] : [chosen];
    return candidates.find((candidate) => ownerOf(store, candidate, folder) === folder) ?? chosen ?? unique;
  } catch (cause) {
    throw new ValidationError(`cannot write the store ${store}: ${reasonOf(cause)}. Choose another with --store`, {
      cause,
    });
  }
}

/** The folder that claimed a name first. Renaming onto a full folder fails, even on NFS, so one claimant wins. */
function ownerOf(store: string, name: string, claimant: string): string {
  const claim = join(store, CLAIMS, sha256(name).slice(0, 32));
  const draft = draftPath(claim);
  try {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, OWNER), claimant);
    renameSync(draft, claim);
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return readFileSync(join(claim, OWNER), "utf8");
}
