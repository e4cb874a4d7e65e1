import { didYouMean } from "../../base/suggest.ts";
import { type Gated, type GateField, POOLED } from "./gate.ts";

type Fields = Pick<Gated, "gateFields" | "pool">;

const ANY_WORD = ".VALUE";

/** The field that a name means, in any case and by any alias. One of a family is given its own name. */
export function findField(typed: string, { gateFields, pool }: Fields): GateField | undefined {
  const lower = typed.toLowerCase();
  if (pool && lower.startsWith(POOLED)) {
    const field = findField(typed.slice(POOLED.length), { gateFields });
    return field && { ...field, name: POOLED + field.name };
  }
  const named = (name: string) =>
    gateFields.find((field) => field.name.toLowerCase() === name || field.aliases?.includes(name));
  const exact = gateFields.find(({ name }) => name === typed) ?? named(lower);
  if (exact && !isFamily(exact)) return exact;

  const [, stem, word] = /^([^.]+)\.(.+)$/s.exec(lower) ?? [];
  const family = stem === undefined ? undefined : named(stem + ANY_WORD.toLowerCase());
  if (family && isFamily(family) && (family.words?.includes(word) ?? true)) {
    return { ...family, name: family.name.replace(ANY_WORD, () => `.${word}`) };
  }
  const [, start, count] = /^(.+)[@.]([1-9]\d*)$/.exec(lower) ?? [];
  const counted = start === undefined ? undefined : named(`${start}@k`);
  return counted && { ...counted, name: counted.name.replace("@K", `@${count}`) };
}

/** Says that none of these kinds has a field, with the nearest name and a list of the fields. */
export function unknownField(typed: string, kinds: readonly Fields[]): string {
  const fields = kinds.flatMap(({ gateFields }) => gateFields);
  const [, word = "VALUE"] = /\.(.+)$/s.exec(typed) ?? [];
  const names = fields.flatMap(({ name, words = [word] }) =>
    words.map((word) => name.replace(ANY_WORD, () => `.${word}`))
  );
  const listed = new Set(fields.filter(({ isHidden }) => !isHidden).map(({ name }) => name));
  const words = fields.flatMap(({ name, words }) => words ? `. In ${name}, VALUE is one of ${words.join(", ")}` : []);
  const rubric = fields.some(({ name }) => name === `value${ANY_WORD}`)
    ? ". A rubric's field follows a dot, as in value.layout"
    : "";
  return `there is no field ${typed} here.${didYouMean(typed, names)} Use one of ${[...listed].join(", ")}` +
    (word === "VALUE" ? rubric : words.join(""));
}

function isFamily({ name }: GateField): boolean {
  return name.endsWith(ANY_WORD) || name.endsWith("@K");
}
