import { distance } from "fastest-levenshtein";

/** Returns the known name closest to a mistyped name, ignoring case and separators, or undefined if none is close. */
export function closestName(typed: string, known: readonly string[]): string | undefined {
  const normalise = (name: string) => name.slice(0, 100).toLowerCase().replace(/[-_ ]/g, "");
  const given = normalise(typed);
  const names = known.map((name) => ({ name, plain: normalise(name), edits: distance(given, normalise(name)) }));
  const [best] = names.toSorted((a, b) => a.edits - b.edits);
  const maxEdits = 1 + Number(given.length >= 4) + Number(given.length >= 9);
  if (best && best.edits <= maxEdits) return best.name;
  return names.find(({ plain }) => given.length >= 4 && (plain.includes(given) || given.startsWith(plain)))?.name;
}

/** Returns ` Did you mean X?` to append to a message, or "" if no name is close. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const closest = closestName(typed, known);
  return closest === undefined ? "" : ` Did you mean ${closest}?`;
}
