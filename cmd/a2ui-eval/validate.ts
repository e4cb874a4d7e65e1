import { readCatalogs } from "../../lib/a2ui/catalog/read-catalog.ts";
import { byProtocol, type Verdict, VERDICTS } from "../../lib/a2ui/validate/gates.ts";
import { validateFile } from "../../lib/a2ui/validate/validate-file.ts";
import { requiredProtocol } from "../../lib/a2ui/versions/protocols.ts";
import { ValidationError } from "../../lib/base/errors.ts";
import { inputName } from "../../lib/base/input.ts";
import { consoleReporter } from "../cli/console.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { type GateFlags, readGates } from "../cli/gates.ts";
import { interruptedStatus } from "../cli/interrupt.ts";
import { print, setExit } from "../cli/output.ts";

interface Flags extends CommonFlags, GateFlags {
  catalog?: string[];
  protocol?: string;
  strict?: boolean;
}

/** Prints each line's result as soon as the line arrives, so that a training loop can keep one process open. */
export async function validate(file: string, flags: Flags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const gates = await readGates(flags, [VERDICTS]);
  const catalog = await readCatalogs(flags.catalog, requiredProtocol(flags.protocol));
  const counts = new Map<string | null, { valid: number; invalid: number }>();
  const verdicts: Verdict[] = [];
  for await (const results of validateFile(file, { ...flags, catalog })) {
    for (const result of results) {
      if ("error" in result) {
        reporter.log("error", result.error);
        setExit("incomplete");
        if (flags.failIf) verdicts.push({ id: result.name ?? result.error, protocol: null, valid: null, warnings: 0 });
        continue;
      }
      const { protocol, valid, warnings } = result;
      if (!counts.has(protocol)) counts.set(protocol, { valid: 0, invalid: 0 });
      counts.get(protocol)![valid ? "valid" : "invalid"]++;
      if (flags.failIf) verdicts.push({ id: result.name, protocol, valid, warnings: warnings.length });
    }
    await print(results.map((result) => JSON.stringify(result)).join("\n"));
    if (interruptedStatus() !== undefined) return;
  }
  if (counts.size === 0) throw new ValidationError(`${inputName(file)} has no line {name, reply}, and no A2UI message`);
  const tallies = [...counts].map(([protocol, { valid, invalid }]) =>
    protocol === null
      ? `${invalid} invalid, of no known version`
      : `A2UI ${protocol}: ${valid} valid, ${invalid} invalid`
  );
  reporter.log("info", tallies.join("; "));
  gates.enforce({ kind: VERDICTS.name, items: byProtocol(verdicts) }, reporter);
}
