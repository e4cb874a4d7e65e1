import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, normalize, relative } from "node:path";
import { errorCode, UievalError } from "../../base/errors.ts";
import { draftPath } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { readRunLogs } from "../../run/run-log.ts";
import { unwritableStore } from "../../store/writer.ts";
import { BENCH_RUN, benchSettings } from "../record.ts";
import { nameOf } from "./places.ts";

const CLAIMS = ".run-names";

/**
 * The name of a prediction folder's run in a store: `chosen`, or else the folder's own name. If another folder has
 * that name there, its parent's name goes before it, and failing that a hash of its path after it. The first `predName`
 * to be scored gets that name, and any other adds its own. A folder keeps its name when it is moved or mounted
 * elsewhere together with the store.
 */
export async function claimRunName(store: string, predDir: string, predName: string, chosen?: string): Promise<string> {
  const folder = realpathSync(predDir);
  const claim = (run: string) => join(store, CLAIMS, sha256(run).slice(0, 32));
  const ownsFolder = (run: string) =>
    claims(claim(run), { folder, "folder-from-store": relative(realpathSync(store), folder) });
  const ownsFile = async (run: string) => {
    // A run that was copied from another store has no such claim, but its records tell.
    const first = existsSync(`${claim(run)}.pred`) ? undefined : await storedPredName(store, run);
    return claims(`${claim(run)}.pred`, { name: first ?? predName }, { name: predName });
  };
  const hashed = (name: string, path: string) => `${name}-${sha256(path).slice(0, 8)}`;
  try {
    mkdirSync(store, { recursive: true });
    const name = nameOf(predDir);
    const own = chosen === undefined ? [name, `${basename(dirname(predDir))}-${name}`, hashed(name, folder)] : [chosen];
    const base = own.find(ownsFolder) ?? own.at(-1)!;
    if (chosen !== undefined) return chosen;
    const stem = predName.replace(/\.\w+$/, "").replaceAll("/", "-").replace(/^\*$/, extname(predName).slice(1));
    for (const run of [base, `${base}-${stem}`]) if (ownsFolder(run) && await ownsFile(run)) return run;
    return hashed(base, predName);
  } catch (cause) {
    throw cause instanceof UievalError ? cause : unwritableStore(store, cause);
  }
}

/**
 * Which of an id's candidates a pair is, in a run that is given one pair at a time. A pair that was recorded before keeps
 * its place, and any other gets the next.
 *
 * @param pair what tells it from the id's other pairs
 */
export function claimRepeat(store: string, run: string, id: string, pair: string): number {
  const claim = (repeat: number) => join(store, CLAIMS, `${sha256(JSON.stringify([run, id])).slice(0, 32)}.${repeat}`);
  try {
    let repeat = 0;
    while (!claims(claim(repeat), { pair })) repeat++;
    return repeat;
  } catch (cause) {
    throw unwritableStore(store, cause);
  }
}

async function storedPredName(store: string, run: string): Promise<string | undefined> {
  // Another run's damaged file must not keep this one from being scored.
  const [log] = await readRunLogs(store, [BENCH_RUN], ({ id }) => ({ id }), { run }).catch(() => []);
  const name = benchSettings.safeParse(log?.runRecords.at(-1)?.settings).data?.pred_name;
  return name && normalize(name);
}

/**
 * Makes a claim, a folder of these files, unless there is one, and tells whether it has any of `ours`. Renaming onto a
 * full folder fails, even on NFS, so one claimant wins.
 */
function claims(claim: string, files: Record<string, string>, ours = files): boolean {
  const isOurs = () => Object.entries(ours).some(([file, text]) => readFileSync(join(claim, file), "utf8") === text);
  if (existsSync(claim)) return isOurs();
  const draft = draftPath(claim);
  mkdirSync(draft, { recursive: true });
  try {
    for (const [file, text] of Object.entries(files)) writeFileSync(join(draft, file), text);
    renameSync(draft, claim);
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return isOurs();
}
