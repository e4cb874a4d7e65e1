import { distance } from "fastest-levenshtein";

/** The known name that a mistyped one was probably meant to be, whatever its case and separators. */
export function closestName(typed: string, known: readonly string[]): string | undefined {
  const plain = (name: string) => name.slice(0, 100).toLowerCase().replace(/[-_ ]/g, "");
  const given = plain(typed);
  const [best] = known.map((name) => ({ name, edits: distance(given, plain(name)) })).sort((a, b) => a.edits - b.edits);
  if (best && best.edits <= (given.length < 4 ? 1 : given.length < 9 ? 2 : 3)) return best.name;
  return known.find((name) => given.length >= 4 && (plain(name).includes(given) || given.startsWith(plain(name))));
}

/** ` Did you mean X?`, to follow a sentence; empty if no name is near. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const near = closestName(typed, known);
  return near === undefined ? "" : ` Did you mean ${near}?`;
}
