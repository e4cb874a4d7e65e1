import { type Command, Option } from "commander";
import { ValidationError } from "../lib/base/errors.ts";
import { isRunning } from "../lib/base/processes.ts";
import {
  DEFAULT_HOST,
  DEFAULT_KEEP,
  DEFAULT_MAX_BODY_MB,
  DEFAULT_METRICS,
  DEFAULT_QUEUE,
} from "../lib/serve/defaults.ts";
import type { ServeOptions } from "../lib/serve/serve.ts";
import { type CommonFlags, integer, positive, storeOption, subcommand } from "./cli/flags.ts";
import { interrupt, interruption } from "./cli/interrupt.ts";
import { printJson } from "./cli/output.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { addScoringFlags, deviceOf, type ScoringFlags, warnOfDepartures } from "./cli/scoring-flags.ts";

type ServeFlags = CommonFlags & ScoringFlags & Omit<ServeOptions, keyof ScoringFlags> & { owner?: number };

const OWNER_POLL_MS = 250;

export function addServe(program: Command): void {
  const command = subcommand(
    program,
    "serve",
    "Run an HTTP scoring server for training loops. A Unix socket also serves widget2code-bench's daemon protocol.",
    [
      "uieval serve --port 8000",
      "uieval serve --port 8000 --run grpo-1",
      "uieval serve --socket run/bench.sock",
      "UIEVAL_TOKEN=secret uieval serve --host 0.0.0.0 --port 8000 --root data",
    ],
  )
    .optionsGroup("Serving:")
    .option("--port <n>", "TCP port (default: any free port)", integer(0, 65_535))
    .option("--host <address>", `address to listen on; needs a token unless loopback (default: ${DEFAULT_HOST})`)
    .option("--socket <path>", "listen on a Unix socket instead of a port")
    .addOption(new Option("--token <text>", "bearer token that every request must send").env("UIEVAL_TOKEN"))
    .option("--root <dir>", "only read files under this folder (default: the working folder)")
    .option("--queue <n>", `maximum candidates in the queue (default: ${DEFAULT_QUEUE})`, integer(1))
    .option("--max-body <MB>", `maximum size of a request or file (default: ${DEFAULT_MAX_BODY_MB})`, positive)
    .option("--owner <pid>", "stop when this process ends", integer(1, 2 ** 31 - 1))
    .option("--share <n>", "size the default --workers for one of n servers in this job", integer(1))
    .optionsGroup("Rollouts:")
    .option("--run <name>", "keep a random sample of the candidates as a run, for stats report")
    .option("--keep <n>", `size of that sample (default: ${DEFAULT_KEEP})`, integer(1, 10_000))
    .addOption(storeOption());
  addRenderFlags(addScoringFlags(command, DEFAULT_METRICS)).action(run);
  const workers = command.options.find(({ long }) => long === "--workers")!;
  workers.description = "number of scoring processes, and of browsers (default: one per core, if memory allows)";
}

async function run(flags: ServeFlags, command: Command): Promise<void> {
  const signal = interruption();
  if (flags.owner !== undefined) stopWhenOwnerEnds(flags.owner);
  const { serve } = await import("../lib/serve/serve.ts");
  const { consoleReporter } = await import("./cli/console.ts");
  const reporter = consoleReporter(flags.logLevel);
  warnOfDepartures(flags, reporter);
  const usesStore = flags.run !== undefined || command.getOptionValueSource("store") === "cli";
  const store = usesStore ? flags.store : undefined;
  const server = await serve({ ...flags, store, device: deviceOf(flags), reporter, signal });
  try {
    await printJson({ url: server.url });
    await server.closed;
  } finally {
    await server.close();
  }
}

/** Polls, because Linux's parent-death signal tracks only the starting thread, and the owner's forks hold a pipe open. */
function stopWhenOwnerEnds(owner: number): void {
  if (!isRunning(owner)) throw new ValidationError(`--owner ${owner}: no such process`);
  setInterval(() => isRunning(owner) || interrupt(), OWNER_POLL_MS).unref();
}
