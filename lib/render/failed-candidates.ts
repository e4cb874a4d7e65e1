// A candidate whose code fails has no image, so `bench` would average only its id's other candidates. Each one therefore
// leaves an empty file in a hidden folder, named `<item>#<suffix>`: the image `card-2.png` of the id `card` gives `card#-2`.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { withoutCandidate } from "./code-names.ts";

const FOLDER = ".uieval-failed";

function failuresIn(out: string): string[] {
  return existsSync(join(out, FOLDER)) ? readdirSync(join(out, FOLDER)).filter((name) => name.includes("#")) : [];
}

/** Returns the stems of the candidates' images that a folder of renders lacks because their code failed. */
export function failedStems(out: string): string[] {
  return [...new Set(failuresIn(out).map((name) => name.replace("#", "")))];
}

/**
 * Records the failed candidates of a run in its folder of renders. An `item` is the `safeName` of an id, so it has no
 * `#`. A `stem` is that of its image, which for a repeated id ends in a suffix such as `-2`.
 */
export class FailedCandidates {
  readonly #folder: string;
  readonly #earlier: Map<string, string[]>;
  /** The numbered stems, with and without their numbers. */
  readonly #candidates = new Set<string>();
  readonly #itemsByFailedStem = new Map<string, string>();

  constructor(out: string) {
    this.#folder = join(out, FOLDER);
    this.#earlier = groupBy(failuresIn(out), (name) => name.split("#")[0]);
  }

  /** Notes an image that the run will render, and removes the failures that an earlier run recorded for its item. */
  begin(item: string, stem = item): void {
    for (const name of this.#earlier.get(item) ?? []) rmSync(join(this.#folder, name), { force: true });
    this.#earlier.delete(item);
    if (withoutCandidate(stem) !== stem) this.#candidates.add(stem).add(withoutCandidate(stem));
  }

  fail(item: string, stem = item): void {
    this.#itemsByFailedStem.set(stem, item);
  }

  /** Writes the failures. Whether an unnumbered item has further candidates is known only at the end of the run. */
  async save(): Promise<void> {
    for (const [stem, item] of this.#itemsByFailedStem) {
      if (this.#candidates.has(stem)) await writeAtomic(join(this.#folder, `${item}#${stem.slice(item.length)}`), "");
    }
  }
}
