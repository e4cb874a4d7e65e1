import { ValidationError } from "../../lib/base/errors.ts";
import { WEIGHT_NAMES } from "../../lib/nets/weights/catalog.ts";
import { findWeights } from "../../lib/nets/weights/find-weights.ts";
import { pullWeights } from "../../lib/nets/weights/pull-weights.ts";
import { consoleReporter } from "../cli/console.ts";
import { interruption } from "../cli/interrupt.ts";
import type { ModelsFlags } from "../models.ts";
import { printWeights } from "./list.ts";

export async function pull({ to, weights, offline, json, logLevel }: ModelsFlags): Promise<void> {
  const options = { weights, offline, reporter: consoleReporter(logLevel), signal: interruption() };
  const { files, missing } = await (to ? pullWeights(to, options) : findWeights(WEIGHT_NAMES, options));
  await printWeights(files, json);
  const faults = missing.map(({ reason }) => reason);
  if (faults.length > 0) throw new ValidationError(["not everything could be fetched:", ...faults].join("\n  "));
}
