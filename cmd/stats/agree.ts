import { counted } from "../../lib/base/text.ts";
import { agree, type AgreeOptions } from "../../lib/kinds.ts";
import { agreementText } from "../../lib/stats/agree/agreement-text.ts";
import type { AgreeTable } from "../../lib/stats/formats/names.ts";
import { percent } from "../../lib/stats/formats/numbers.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { checkFlags, loadOptions, type RunFlags } from "./named-runs.ts";

interface AgreeFlags extends RunFlags, Omit<AgreeOptions, "rubric"> {
  table?: AgreeTable;
  out?: string;
  json?: boolean;
}

/** `stats agree`. */
export async function agreement(sources: string[], flags: AgreeFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const send = await openDestination("--out", flags.out);
  const found = await agree(sources, await loadOptions(flags, reporter));
  await send(
    (flags.json ? JSON.stringify(found[flags.table ?? "statistics"]) : agreementText(found, flags.table)) + "\n",
  );
  // Where the table of sources is not shown, what they lack is still said.
  for (const { source, ids, without_value, calls, null_calls } of flags.json || flags.table ? found.sources : []) {
    const lacks = [
      without_value > 0 && `${without_value} of ${counted(ids, "id")} (${percent(without_value / ids)})`,
      null_calls && `${null_calls} of ${counted(calls!, "call")} (${percent(null_calls / calls!)})`,
    ].filter(Boolean);
    if (lacks.length > 0) reporter.log("warn", `${source} has no value for ${lacks.join(" and ")}`);
  }
  for (const caveat of found.caveats) reporter.log("warn", caveat);
}
