import { ProviderError } from "./provider-error.ts";
import type { ModelReply } from "./request.ts";

const CUT_OFF =
  /^(length|continuation|truncated)$|^max_\w*(tokens?|len(gth)?)|_length|(length|token|context)_(limit|window)/i;
const BLOCKED =
  /filter|refusal|safety|recitation|prohibited|blocklist|spii|^language|armor|escalation|sensitive|guardrail/i;
const FAILED =
  /error|fail|abort|cancel|time_?out|deadline|malformed|overload|insufficient|other$|steered|pause|max_messages|(unexpected|too_many)_tool|signature/i;
/** Google's reasons for an account that is limited or disabled. */
const ACCOUNT_DISABLED = /^PUP_/;

/**
 * Interprets any provider's finish reason. Throws a ProviderError if the provider itself failed, because the text of
 * such a reply is not the model's answer.
 */
export function readFinishReason(reason?: string | null): Pick<ModelReply, "refusal" | "truncated"> {
  const is = (pattern: RegExp) => pattern.test(reason ?? "");
  if (is(ACCOUNT_DISABLED)) {
    throw new ProviderError("rejected", `the provider has limited or disabled this account (${reason})`);
  }
  if (is(FAILED) && !is(BLOCKED)) {
    throw new ProviderError("bad_response", `the provider did not finish the reply (${reason})`);
  }
  return { refusal: is(BLOCKED) ? reason! : null, truncated: is(CUT_OFF) };
}
