import type { Command } from "commander";
import { jsonOption, offlineOption, subcommand, type WeightsFlags, weightsOption } from "./cli/flags.ts";
import { print, printJson, setExit } from "./cli/output.ts";
import { browserOption } from "./cli/render-flags.ts";

interface DoctorFlags extends WeightsFlags {
  browser?: string;
  json?: boolean;
}

export function addDoctor(program: Command): void {
  subcommand(program, "doctor", "Check the cache, weights, GPU, browser and API keys, and suggest fixes.", [
    "uieval doctor",
    "uieval doctor --weights ./weights --json",
  ])
    .addOption(weightsOption())
    .addOption(browserOption())
    .addOption(offlineOption().hideHelp())
    .addOption(jsonOption())
    .action(async ({ weights, browser, json }: DoctorFlags) => {
      const { diagnose } = await import("../lib/doctor/diagnose.ts");
      const findings = await diagnose({ weights, browser });
      const { textTable } = await import("../lib/stats/formats/table.ts");
      if (findings.some(({ status }) => status === "broken")) setExit("incomplete");
      const rows = findings.flatMap(({ check, status, detail }) =>
        detail.split("\n").map((line, i) => i === 0 ? [check, status, line] : ["", "", line])
      );
      if (json) await printJson(findings);
      else await print(textTable([["check", "status", "detail"], ...rows], { textColumns: 3 }));
    });
}
