import { type Command, Option } from "commander";
import type { Reporter } from "../../lib/base/reporter.ts";
import { PROTOCOLS } from "../../lib/bench/defaults.ts";
import { type Profile, PROFILES } from "../../lib/metrics/metric.ts";
import type { Device } from "../../lib/nets/networks.ts";
import type { RenderOptions } from "../../lib/render/settings.ts";
import { collect, graceOption, integer, offlineOption, type WeightsFlags, weightsOption } from "./flags.ts";

/** The library's `ScoringOptions` go by the same names, but for the device. */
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

/** The flags of every command that scores with metrics. */
export function addScoringFlags(command: Command, defaultMetrics: string): Command {
  return command.optionsGroup("How:")
    .option(
      "--metrics <list>",
      "names, groups, all (the twelve), available, fast, lpips, text, contrast, palette, design2code, clip, reward " +
        `(default: ${defaultMetrics})`,
      collect,
    )
    .addOption(
      new Option(
        "--profile <name>",
        "reference keeps the published tools' bugs, for comparing with their tables (default: corrected)",
      ).choices(PROFILES),
    )
    .addOption(
      new Option("--protocol <paper>", "the metrics, the profile and the preset of that paper's table")
        .choices(Object.keys(PROTOCOLS)),
    )
    .option("--workers <n>", "processes that score (default: the usable cores, at most 4)", integer(1, 1024))
    .option("--cuda", "run the networks on an NVIDIA GPU")
    .option("--device <n>", "which one, from 0; implies --cuda", integer(0, 1023))
    .addOption(new Option("--webgpu", "run the networks on any GPU with a Vulkan driver").conflicts(["cuda", "device"]))
    .addOption(graceOption())
    .addOption(weightsOption())
    .addOption(offlineOption());
}

export function deviceOf({ cuda, device, webgpu }: ScoringFlags): Device {
  if (webgpu) return { kind: "webgpu" };
  return cuda || device !== undefined ? { kind: "cuda", index: device ?? 0 } : { kind: "cpu" };
}

/** Names the flags that override what `--protocol` sets. */
export function warnOfDepartures(flags: ScoringFlags & RenderOptions, reporter: Reporter): void {
  if (!flags.protocol) return;
  const usual = { ...PROTOCOLS[flags.protocol], profile: "reference" };
  for (const name of ["metrics", "profile", "preset"] as const) {
    if (`${flags[name] ?? usual[name]}` !== usual[name]) {
      reporter.log("warn", `--${name} departs from the protocol, which has ${usual[name]}`);
    }
  }
}
