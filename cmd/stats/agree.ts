import { ValidationError } from "../../lib/base/errors.ts";
import { counted } from "../../lib/base/text.ts";
import { agree, type AgreeOptions } from "../../lib/kinds.ts";
import { agreementText } from "../../lib/stats/agree/agreement-text.ts";
import { AGREEMENT, gatedRows } from "../../lib/stats/agree/gates.ts";
import { metricNotes } from "../../lib/stats/agree/source.ts";
import { AGREE_FORMATS, type AgreeTable } from "../../lib/stats/formats/names.ts";
import { percent } from "../../lib/stats/formats/numbers.ts";
import { agreementLatex } from "../../lib/stats/latex/agreement.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { readGates } from "../cli/gates.ts";
import { checkFlags, loadOptions, outputFormat, type RunFlags } from "./named-runs.ts";

interface AgreeFlags extends RunFlags, Omit<AgreeOptions, "rubric"> {
  table?: AgreeTable;
  format?: typeof AGREE_FORMATS[number];
  out?: string;
  json?: boolean;
}

/** `stats agree`. */
export async function measureAgreement(sources: string[], flags: AgreeFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags({ ...flags, failIf: undefined });
  const gates = await readGates(flags, [AGREEMENT]);
  const format = outputFormat(flags, AGREE_FORMATS);
  if (format === "latex" && (flags.table ?? "statistics") !== "statistics") {
    throw new ValidationError(`--table ${flags.table}: LaTeX has only the statistics`);
  }
  const send = await openDestination("--out", flags.out);
  const agreement = await agree(sources, await loadOptions(flags, reporter));
  const render = {
    table: () => agreementText(agreement, flags.table) + "\n",
    json: () => JSON.stringify(agreement[flags.table ?? "statistics"]) + "\n",
    latex: () => agreementLatex(agreement),
  };
  await send(render[format]());
  // If the table of sources is not printed, warn about the values that they lack.
  const showsSources = format === "table" && !flags.table;
  for (const { source, ids, without_value, calls, null_calls } of showsSources ? [] : agreement.sources) {
    const gaps = [
      without_value > 0 && `${without_value} of ${counted(ids, "id")} (${percent(without_value / ids)})`,
      null_calls && `${null_calls} of ${counted(calls!, "call")} (${percent(null_calls / calls!)})`,
    ].filter(Boolean);
    if (gaps.length > 0) reporter.log("warn", `${source} has no value for ${gaps.join(" and ")}`);
  }
  if (format === "json") { for (const note of metricNotes(agreement.metrics)) reporter.log("info", note); }
  for (const caveat of agreement.caveats) reporter.log("warn", caveat);
  gates.enforce({ kind: AGREEMENT.name, items: gatedRows(agreement.statistics) }, reporter);
}
