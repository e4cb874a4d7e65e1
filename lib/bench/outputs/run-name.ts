import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, normalize, relative } from "node:path";
import { errorCode, UievalError } from "../../base/errors.ts";
import { draftPath } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { readRunLogs } from "../../run/run-log.ts";
import { unwritableStore } from "../../store/writer.ts";
import { BENCH_RUN, benchSettings } from "../record.ts";
import { defaultRunName } from "./sample-folders.ts";

const CLAIMS = ".run-names";

/**
 * Claims a run name in the store for a prediction folder. The name is `chosen`, or else the folder's name. If another
 * folder has claimed that, the parent's name is put in front or, failing that, a hash of the path is appended. The
 * first `predName` scored gets the plain name, and later ones get a suffix. A folder keeps its name when it is moved or
 * mounted elsewhere together with the store.
 */
export async function claimRunName(store: string, predDir: string, predName: string, chosen?: string): Promise<string> {
  const folder = realpathSync(predDir);
  const claim = (run: string) => join(store, CLAIMS, sha256(run).slice(0, 32));
  const ownsFolder = (run: string) =>
    tryClaim(claim(run), { folder, "folder-from-store": relative(realpathSync(store), folder) });
  const ownsFile = async (run: string) => {
    // A run copied from another store has no claim, but its records say which file was scored.
    const first = existsSync(`${claim(run)}.pred`) ? undefined : await storedPredName(store, run);
    return tryClaim(`${claim(run)}.pred`, { name: first ?? predName }, { name: predName });
  };
  const hashed = (name: string, path: string) => `${name}-${sha256(path).slice(0, 8)}`;
  try {
    mkdirSync(store, { recursive: true });
    const name = defaultRunName(predDir);
    const names = chosen === undefined
      ? [name, `${basename(dirname(predDir))}-${name}`, hashed(name, folder)]
      : [chosen];
    const base = names.find(ownsFolder) ?? names.at(-1)!;
    if (chosen !== undefined) return chosen;
    const stem = predName.replace(/\.\w+$/, "").replaceAll("/", "-").replace(/^\*$/, extname(predName).slice(1));
    for (const run of [base, `${base}-${stem}`]) if (ownsFolder(run) && await ownsFile(run)) return run;
    return hashed(base, predName);
  } catch (cause) {
    throw cause instanceof UievalError ? cause : unwritableStore(store, cause);
  }
}

/**
 * Claims a candidate number for a pair, in a run that is given one pair at a time. A pair that was recorded before
 * keeps its number, and a new pair gets the next one.
 *
 * @param pair text that distinguishes the pair from others with the same id
 */
export function claimRepeat(store: string, run: string, id: string, pair: string): number {
  const claim = (repeat: number) => join(store, CLAIMS, `${sha256(JSON.stringify([run, id])).slice(0, 32)}.${repeat}`);
  try {
    let repeat = 0;
    while (!tryClaim(claim(repeat), { pair })) repeat++;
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
 * Creates a claim (a folder holding `files`) unless it exists, and returns whether any of its files matches `expected`.
 * Renaming onto a non-empty folder fails, even on NFS, so only one process can create it.
 */
function tryClaim(claim: string, files: Record<string, string>, expected = files): boolean {
  const matches = () =>
    Object.entries(expected).some(([file, text]) => readFileSync(join(claim, file), "utf8") === text);
  if (existsSync(claim)) return matches();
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
  return matches();
}
