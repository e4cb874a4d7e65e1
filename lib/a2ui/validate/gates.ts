import type { Gated } from "../../stats/gates.ts";
import { type Item, share } from "../../stats/kind.ts";

/** What a gate needs of one line of `validate`. `valid` is null for a line that could not be read. */
export interface Verdict extends Item {
  protocol: string | null;
  valid: boolean | null;
  warnings: number;
}

export const VERDICTS: Gated = {
  name: "validation",
  gateFields: [
    { name: "valid_rate", alias: "pass_rate" },
    { name: "invalid", isScore: true },
    { name: "warnings", isScore: true },
  ],
  status: ({ valid }: Verdict) => valid === null ? "failed" : "scored",
  gateValue(field, verdicts: readonly Verdict[]) {
    const rate = share(verdicts, ({ valid }) => valid);
    if (field === "valid_rate") return rate;
    const countOf = ({ valid, warnings }: Verdict) => field === "invalid" ? Number(valid === false) : warnings;
    return { ...rate, value: verdicts.reduce((sum, verdict) => sum + countOf(verdict), 0) };
  },
};

/** Sets versions apart, as gates do models. A reply that names none counts against each. */
export function byProtocol(verdicts: Verdict[]): Verdict[] {
  const names = [...new Set(verdicts.flatMap(({ protocol }) => protocol ?? []))];
  if (names.length < 2) return verdicts;
  return names.flatMap((name) =>
    verdicts.flatMap((verdict) => (verdict.protocol ?? name) === name ? { ...verdict, model: `A2UI ${name}` } : [])
  );
}
