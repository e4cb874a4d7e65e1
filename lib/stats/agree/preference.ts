import { ValidationError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import { bootstrap } from "../math/bootstrap.ts";
import { weightedMean } from "../math/categories.ts";
import type { AgreementOptions } from "./agreement.ts";
import { canonical } from "./cells.ts";
import { type Join, overlap, unmatchedText } from "./join.ts";
import type { Findings } from "./pair.ts";
import { agreementRow, largest } from "./rows.ts";
import type { Source } from "./source.ts";

const SIDES = { a: ["a", "1", "first", "left", "model_a"], b: ["b", "2", "second", "right", "model_b"] };
const TIE = /^(tie|draw|equal|same|both|neither|tie \(bothbad\)|both[ _]?(bad|good))$/;

/** Rewrites people's choices as `a`, `b` or `tie`. A run's name also names its side. Other text is left unchanged. */
export function normaliseSides(preferred: Source, sources: readonly Source[]): Source {
  const names = sources.map(({ name }) => canonical(name.split(/[:@]/)[0]));
  const sideOf = (cell: unknown) => {
    const choice = canonical(cell);
    if (names[0] !== names[1] && names.includes(choice)) return "ab"[names.indexOf(choice)];
    if (SIDES.a.includes(choice)) return "a";
    if (SIDES.b.includes(choice)) return "b";
    return TIE.test(choice) ? "tie" : cell;
  };
  return { ...preferred, type: undefined, judges: undefined, cells: preferred.cells.map(sideOf) };
}

/** Measures how often people chose the side with the better number. Ties are skipped; equal numbers count as half. */
export function preferenceFindings(all: Join, options: AgreementOptions & { top: number }): Findings {
  const [a, b, people] = all.joined;
  const invalid = people.votes.values.findIndex((choice) => !["a", "b", "tie"].includes(choice as string));
  if (invalid >= 0) {
    const problem = `${all.ids[people.votes.places[invalid]]} has ${people.votes.values[invalid]}, not A, B or tie`;
    throw new ValidationError(`--preferred ${people.source.name}: ${problem}`);
  }
  const defaultDirection = options.lowerIsBetter ? "lower" : "higher";
  const [better, other] = [a, b].map(({ source }) => source.metric?.better ?? defaultDirection);
  if (better !== other || options.lowerIsBetter && better !== "lower") {
    throw new ValidationError(`${a.source.name} and ${b.source.name} must be one measure, with one better direction`);
  }
  const { shared, unmatched, nulls } = overlap(all, all.joined);
  const decided = shared.filter((i) => people.values[i] !== "tie");
  // How far the chosen side's number is ahead of the other side's.
  const leads = decided.map((i) => {
    const sign = (better === "lower" ? -1 : 1) * (people.values[i] === "a" ? 1 : -1);
    return sign * ((a.values[i] as number) - (b.values[i] as number));
  });
  const accuracy = weightedMean(Float64Array.from(leads, (lead) => (Math.sign(lead) + 1) / 2));
  const { value } = bootstrap((weights) => ({ value: accuracy(weights) }), all.clustersAt(decided), () => 0, options);
  const names = { a: a.source.name, b: b.source.name };
  const ties = shared.length - decided.length;
  const equal = leads.filter((lead) => lead === 0).length;
  const subject = { ...names, n: decided.length, unmatched: unmatched.length, without_value: nulls + ties };
  return {
    statistics: [agreementRow("preference_accuracy", value, subject, () => "no id has both numbers and a choice")],
    disagreements: largest(leads.map((lead) => -lead), options.top).map((nth) => {
      const i = decided[nth];
      const preferred = people.values[i] === "a" ? "A" : "B";
      return {
        ...names,
        id: all.ids[i],
        value_a: a.values[i],
        value_b: b.values[i],
        difference: -leads[nth],
        preferred,
      };
    }),
    caveats: [
      ...unmatched.length > 0 ? [unmatchedText(all, all.joined, unmatched)] : [],
      ...ties > 0 ? [`${people.source.name} has a tie for ${counted(ties, "id")}, which are left out`] : [],
      ...equal > 0 ? [`The two numbers are equal for ${counted(equal, "id")}, which count as half`] : [],
    ],
  };
}
