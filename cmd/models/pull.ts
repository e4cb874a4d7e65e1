import process from "node:process";
import { reasonOf, ValidationError } from "../../lib/base/errors.ts";
import { metricsNeeding } from "../../lib/metrics/select.ts";
import { pullCudaProvider } from "../../lib/nets/gpu/cuda-provider.ts";
import { missingFor } from "../../lib/nets/gpu/missing-for.ts";
import { ALL_WEIGHT_NAMES, sourceUrl, WEIGHT_NAMES, type WeightName, WEIGHTS } from "../../lib/nets/weights/catalog.ts";
import { type FindOptions, findWeights, pullWeights, type WeightFiles } from "../../lib/nets/weights/find-weights.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { consoleReporter } from "../cli/console.ts";
import { interruption } from "../cli/interrupt.ts";
import { print, printJson } from "../cli/output.ts";
import type { ModelsFlags } from "../models.ts";

export async function pull({ to, cuda, clip, weights, offline, json, logLevel }: ModelsFlags): Promise<void> {
  const options = { weights, offline, reporter: consoleReporter(logLevel), signal: interruption() };
  const names = clip ? ALL_WEIGHT_NAMES : WEIGHT_NAMES;
  const { files, missing } = await (to ? pullWeights(to, options, names) : findWeights(names, options));
  await printWeights(names, files, json);
  const problems = missing.map(({ reason }) => reason);
  if (cuda) await pullCuda({ ...options, downloadTo: to }).catch((error) => problems.push(reasonOf(error)));
  options.signal.throwIfAborted();
  if (problems.length > 0) throw new ValidationError(["some downloads failed:", ...problems].join("\n  "));
}

async function pullCuda(options: FindOptions): Promise<void> {
  const dir = await pullCudaProvider(options);
  options.reporter?.log("info", `the CUDA provider is in ${dir}`);
  const missing = options.downloadTo ? [] : missingFor("cuda");
  if (missing.length > 0) options.reporter?.log("warn", ["--cuda still needs:", ...missing].join("\n  "));
}

export async function list({ clip, weights, json, logLevel }: ModelsFlags): Promise<void> {
  const reporter = consoleReporter(logLevel);
  const names = clip ? ALL_WEIGHT_NAMES : WEIGHT_NAMES;
  const { files, missing } = await findWeights(names, { weights, offline: true, reporter });
  await printWeights(names, files, json);
  if (missing.length > 0) {
    reporter.log("info", "Missing weights are downloaded on first use, or by `uieval models pull`.");
  }
}

function printWeights(names: readonly WeightName[], files: WeightFiles, json = false): Promise<void> {
  const rows = names.map((name) => ({
    name,
    metrics: metricsNeeding(name),
    status: files[name] ? "verified" : "missing",
    path: files[name]?.path ?? null,
    ...WEIGHTS[name].files[0],
    url: sourceUrl(WEIGHTS[name], process.env).shown,
  }));
  if (json) return printJson(rows);
  return print(textTable([
    ["name", "for", "size", "status", "file"],
    ...rows.map((row) => [
      row.name,
      row.metrics.join(", "),
      `${Math.round(row.size / 1e6)} MB`,
      row.status,
      row.path ?? row.file,
    ]),
  ], { textColumns: 5 }));
}
