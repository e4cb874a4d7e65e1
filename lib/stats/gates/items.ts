// Gates on single items: their figure, and the items to blame.
import { describe, mean } from "../math/describe.ts";
import { meanOrNull, perId, withoutNulls } from "../per-id.ts";
import { type Condition, type Gate, type GateField, type GateValue, holds, isMetByHigh } from "./gate.ts";

/** What a gate's threshold is held against. Each candidate is an item, but in a mean, a median or a share an id weighs 1. */
export function figureOf({ aggregate, counts }: Gate, { value, items, values }: GateValue): number | null {
  if (value === null || !aggregate) return value;
  const known = withoutNulls(values);
  if (known.length === 0) return null;
  if (counts?.isShare) {
    return meanOrNull(perId(items).collapse(values.map((own) => own === null ? null : Number(holds(counts, own)))));
  }
  if (counts) return known.filter((own) => holds(counts, own)).length;
  if (aggregate === "min") return known.reduce((a, b) => Math.min(a, b));
  if (aggregate === "max") return known.reduce((a, b) => Math.max(a, b));
  const ofIds = withoutNulls(perId(items).collapse(values));
  return aggregate === "mean" ? mean(ofIds) : describe(ofIds).q2;
}

/** The places of the items that make a failed gate fail, worst first. A gate on a mean blames none. */
export function offendersOf(gate: Gate, { form }: GateField, { values }: GateValue, figure: number): number[] {
  const { aggregate, counts, comparison } = gate;
  const placesWhere = (test: (value: number) => boolean, isHighWorse: boolean) =>
    [...values.keys()].filter((place) => values[place] !== null && test(values[place]))
      .sort((a, b) => (values[a]! - values[b]!) * (isHighWorse ? -1 : 1));
  if (counts) {
    // Where too few items meet the condition, the others are to blame.
    const isTooMany = comparison === "!=" ? figure > gate.threshold : isMetByHigh(gate);
    return placesWhere((value) => holds(counts, value) === isTooMany, isMetByHigh(counts) === isTooMany);
  }
  if (aggregate === "min" || aggregate === "max") {
    const isOrder = comparison !== "==" && comparison !== "!=";
    const condition: Condition = isOrder ? gate : { comparison: "==", threshold: figure };
    return placesWhere((value) => holds(condition, value), isMetByHigh(condition));
  }
  return form === "total" && !aggregate && isMetByHigh(gate) ? placesWhere((value) => value > 0, true) : [];
}
