import { Option } from "commander";
import { REPORT_DEFAULTS } from "../../lib/stats/report/defaults.ts";
import { integer } from "./flags.ts";

/** The flags of {@link badPerMetricOption} and {@link catastrophicMinOption}. */
export interface ReportFlags {
  badPerMetric: number;
  catastrophicMin: number;
}

export function badPerMetricOption(): Option {
  return new Option("--bad-per-metric <n>", "how many of each metric's worst samples the report lists")
    .argParser(integer(0, 1000)).default(REPORT_DEFAULTS.badPerMetric);
}

export function catastrophicMinOption(): Option {
  return new Option("--catastrophic-min <n>", "on how many of those lists a sample is bad on many")
    .argParser(integer(1)).default(REPORT_DEFAULTS.catastrophicMin);
}
