import { type Command, Option } from "commander";
import type { Reporter } from "../../lib/base/reporter.ts";
import { PROTOCOLS } from "../../lib/bench/defaults.ts";
import { type Profile, PROFILES } from "../../lib/metrics/metric.ts";
import type { Device } from "../../lib/nets/networks.ts";
import type { RenderOptions } from "../../lib/render/settings.ts";
import { collect, graceOption, integer, offlineOption, type WeightsFlags, weightsOption } from "./flags.ts";

/** These flags have the same names as the library's `ScoringOptions`, except for the device. */
export interface ScoringFlags extends WeightsFlags {
  metrics?: string[];
  profile?: Profile;
  protocol?: keyof typeof PROTOCOLS;
  workers?: number;
  grace: number;
  cuda?: boolean;
  device?: number;
  webgpu?: boolean;
}

/** Adds the flags shared by every command that computes metrics. */
export function addScoringFlags(command: Command, defaultMetrics: string): Command {
  return command.optionsGroup("Scoring:")
    .option(
      "--metrics <list>",
      "comma-separated metrics or groups, or all (the 12 default metrics), available, fast, lpips, text, contrast, " +
        `palette, design2code, clip, reward (default: ${defaultMetrics})`,
      collect,
    )
    .addOption(
      new Option(
        "--profile <name>",
        "corrected fixes the published tools' bugs; reference reproduces their numbers (default: corrected)",
      ).choices(PROFILES),
    )
    .addOption(
      new Option("--protocol <paper>", "use that paper's metrics, profile and render preset")
        .choices(Object.keys(PROTOCOLS)),
    )
    .option("--workers <n>", "number of scoring processes (default: one per core, up to 4)", integer(1, 1024))
    .option("--cuda", "run the networks on an NVIDIA GPU")
    .option("--device <n>", "index of the NVIDIA GPU, from 0; implies --cuda", integer(0, 1023))
    .addOption(new Option("--webgpu", "run the networks on any GPU with a Vulkan driver").conflicts(["cuda", "device"]))
    .addOption(graceOption())
    .addOption(weightsOption())
    .addOption(offlineOption());
}

export function deviceOf({ cuda, device, webgpu }: ScoringFlags): Device {
  if (webgpu) return { kind: "webgpu" };
  return cuda || device !== undefined ? { kind: "cuda", index: device ?? 0 } : { kind: "cpu" };
}

/** Warns about flags that override the settings of `--protocol`. */
export function warnOfDepartures(flags: ScoringFlags & RenderOptions, reporter: Reporter): void {
  if (!flags.protocol) return;
  const protocol = { ...PROTOCOLS[flags.protocol], profile: "reference" };
  for (const name of ["metrics", "profile", "preset"] as const) {
    if (`${flags[name] ?? protocol[name]}` !== protocol[name]) {
      reporter.log("warn", `--${name} overrides the protocol, which uses ${protocol[name]}`);
    }
  }
}
