import { groupBy } from "../../base/group-by.ts";
import { isSettled, type Result } from "../record.ts";

/** One reason why replies failed. A reply with several kinds of error is listed under each. */
export interface FailureCause<R> {
  cause: string;
  replies: R[];
  /** The first reply's message for this cause. */
  example: string;
}

/** Groups the failed replies by cause, commonest first. No model writes this, so it is free and the same every time. */
export function failureCauses<R extends Result>(replies: readonly R[]): FailureCause<R>[] {
  const findings = replies.filter(isSettled).flatMap((reply) =>
    [...causesOf(reply)].map(([cause, example]) => ({ cause, example, reply }))
  );
  return [...groupBy(findings, ({ cause }) => cause)]
    .map(([cause, cases]) => ({ cause, replies: cases.map(({ reply }) => reply), example: cases[0].example }))
    .sort((a, b) => b.replies.length - a.replies.length);
}

/** Maps each distinct cause of a reply's failure to its first example. */
function causesOf({ outcome, errors = [], reasons, grade }: Result): Map<string, string> {
  switch (outcome) {
    case "invalid":
      if (errors.length === 0) return new Map([["Invalid", reasons[0] ?? "no reason given"]]);
      return new Map(
        errors.toReversed().map(({ code, message }) => [`Invalid, ${code.replaceAll("_", " ")}`, message]),
      );
    case "checks_failed":
      return new Map([["Missed what the prompt requires", reasons[0]]]);
    case "graded_failed": {
      const worst = ["critical", "significant", "minor"]
        .flatMap((name) => grade?.issues.find(({ severity }) => severity === name) ?? [])[0];
      const cause = worst ? `Graded down, ${worst.severity}` : "Graded down";
      return new Map([[cause, worst?.issue || (reasons[0] ?? "no reason given")]]);
    }
    case "truncated":
      return new Map([["Cut off", `${reasons[0]}; --max-tokens raises it`]]);
    case "empty":
      return new Map([["Empty", reasons[0]]]);
    default:
      return new Map();
  }
}
