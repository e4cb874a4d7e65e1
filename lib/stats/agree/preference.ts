import { ValidationError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import { bootstrap, type BootstrapOptions } from "../math/bootstrap.ts";
import { weightedMean } from "../math/categories.ts";
import { canonical } from "./cells.ts";
import { type Join, overlap, unmatchedText } from "./join.ts";
import type { Findings } from "./pair.ts";
import { largest, leastOf, rowOf } from "./rows.ts";
import type { Source } from "./source.ts";

const SIDES = { a: ["a", "1", "first", "left", "model_a"], b: ["b", "2", "second", "right", "model_b"] };
const TIE = /^(tie|draw|equal|same|both|neither|tie \(bothbad\)|both[ _]?(bad|good))$/;

/** People's choices as `a`, `b` or `tie`. A side may also go by its run's name. Any other choice stays as it is. */
export function asSides(preferred: Source, sources: readonly Source[]): Source {
  const names = sources.map(({ name }) => canonical(name.split(/[:@]/)[0]));
  const sideOf = (cell: unknown) => {
    const choice = canonical(cell);
    if (names[0] !== names[1] && names.includes(choice)) return "ab"[names.indexOf(choice)];
    return SIDES.a.includes(choice) ? "a" : SIDES.b.includes(choice) ? "b" : TIE.test(choice) ? "tie" : cell;
  };
  return { ...preferred, type: undefined, judges: undefined, cells: preferred.cells.map(sideOf) };
}

/**
 * How often the better of two numbers is that of the candidate that people chose. Their ties are left out. Equal numbers
 * count as half, which is what tossing a coin would give.
 */
export function preferenceFindings(
  all: Join,
  options: BootstrapOptions & { top: number; lowerIsBetter?: boolean },
): Findings {
  const [a, b, people] = all.joined;
  const odd = people.votes.values.findIndex((choice) => !["a", "b", "tie"].includes(choice as string));
  if (odd >= 0) {
    const id = all.ids[people.votes.places[odd]];
    throw new ValidationError(
      `--preferred ${people.source.name}: ${id} has ${people.votes.values[odd]}, not A, B or tie`,
    );
  }
  const [better, other] = [a, b].map(({ source }) =>
    source.metric?.better ?? (options.lowerIsBetter ? "lower" : "higher")
  );
  if (better !== other || options.lowerIsBetter && better !== "lower") {
    throw new ValidationError(`${a.source.name} and ${b.source.name} must be one measure, with one better direction`);
  }
  const { shared, unmatched, nulls } = overlap(all, all.joined);
  const decided = shared.filter((place) => people.values[place] !== "tie");
  const leads = decided.map((place) =>
    ((a.values[place] as number) - (b.values[place] as number)) * (better === "lower" ? -1 : 1) *
    (people.values[place] === "a" ? 1 : -1)
  );
  const share = weightedMean(Float64Array.from(leads, (lead) => (Math.sign(lead) + 1) / 2));
  const estimates = bootstrap<"preference_accuracy">(
    (weights) => ({ preference_accuracy: share(weights) }),
    all.clustersAt(decided),
    leastOf,
    options,
  );
  const names = { a: a.source.name, b: b.source.name };
  const [ties, equal] = [shared.length - decided.length, leads.filter((lead) => lead === 0).length];
  const subject = { ...names, n: decided.length, unmatched: unmatched.length, without_value: nulls + ties };
  return {
    statistics: [
      rowOf("preference_accuracy", estimates.preference_accuracy, subject, () => "no id has both numbers and a choice"),
    ],
    disagreements: largest(leads.map((lead) => -lead), options.top).map((i) => ({
      ...{ ...names, id: all.ids[decided[i]], value_a: a.values[decided[i]], value_b: b.values[decided[i]] },
      ...{ difference: -leads[i], preferred: people.values[decided[i]] === "a" ? "A" as const : "B" as const },
    })),
    caveats: [
      ...unmatched.length > 0 ? [unmatchedText(all, all.joined, unmatched)] : [],
      ...ties > 0 ? [`${people.source.name} has a tie for ${counted(ties, "id")}, which are left out`] : [],
      ...equal > 0 ? [`The two numbers are equal for ${counted(equal, "id")}, which count as half`] : [],
    ],
  };
}
