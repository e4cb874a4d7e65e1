import type { Gated } from "../../stats/gates/gate.ts";
import type { Item } from "../../stats/kind.ts";
import { computeGateValue, type Quantity, rate, toGateField, total } from "../../stats/quantities.ts";

/** One result of `validate`, reduced to what gates need. `valid` is null for a line that could not be read. */
export interface Verdict extends Item {
  protocol: string | null;
  valid: boolean | null;
  warnings: number;
}

const QUANTITIES: Quantity<Verdict>[] = [
  rate("valid_rate", "higher", ({ valid }) => valid),
  total("valid", "higher", ({ valid }) => valid),
  total("invalid", "lower", ({ valid }) => valid === null ? null : !valid),
  total("warnings", "lower", ({ valid, warnings }) => valid === null ? null : warnings),
  rate("error_rate", "lower", ({ valid }) => valid === null),
];

export const VERDICTS: Gated<Verdict> = {
  name: "validation",
  gateFields: QUANTITIES.map(toGateField).map((field) =>
    field.name === "valid_rate" ? { ...field, aliases: ["pass_rate"] } : field
  ),
  status: ({ valid }) => valid === null ? "failed" : "scored",
  gateValue(field, verdicts) {
    const figure = computeGateValue(QUANTITIES.find(({ name }) => name === field)!, verdicts);
    // Replies of no known version are not checked, so zero warnings would be misleading.
    const isUnknown = field === "warnings" && verdicts.every(({ protocol }) => protocol === null);
    return isUnknown ? { ...figure, value: null, notes: ["no reply holds a message of a known version"] } : figure;
  },
};

/** Labels each version as a model, so that gates test versions separately. A reply with no version counts in each. */
export function byProtocol(verdicts: Verdict[]): Verdict[] {
  const names = [...new Set(verdicts.flatMap(({ protocol }) => protocol ?? []))];
  if (names.length < 2) return verdicts;
  return names.flatMap((name) =>
    verdicts.flatMap((verdict) => (verdict.protocol ?? name) === name ? { ...verdict, model: `A2UI ${name}` } : [])
  );
}
