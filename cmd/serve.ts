import { type Command, Option } from "commander";
import { ValidationError } from "../lib/base/errors.ts";
import { isRunning } from "../lib/base/processes.ts";
import type { RenderOptions } from "../lib/render/settings.ts";
import { DEFAULT_HOST, DEFAULT_MAX_BODY_MB, DEFAULT_METRICS, DEFAULT_QUEUE } from "../lib/serve/defaults.ts";
import { type CommonFlags, integer, positive, subcommand } from "./cli/flags.ts";
import { interrupt, interruption } from "./cli/interrupt.ts";
import { printJson } from "./cli/output.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { addScoringFlags, deviceOf, type ScoringFlags, warnOfDepartures } from "./cli/scoring-flags.ts";

interface ServeFlags extends CommonFlags, ScoringFlags, RenderOptions {
  port?: number;
  host?: string;
  socket?: string;
  root?: string;
  token?: string;
  queue?: number;
  maxBody?: number;
  owner?: number;
}

const OWNER_POLL_MS = 250;

export function addServe(program: Command): void {
  const command = subcommand(
    program,
    "serve",
    "Score over HTTP, for training loops. On a socket, also speak widget2code-bench's daemon protocol.",
    [
      "uieval serve --port 8000",
      "uieval serve --socket run/bench.sock",
      "UIEVAL_TOKEN=secret uieval serve --host 0.0.0.0 --port 8000 --root data",
    ],
  )
    .optionsGroup("Serving:")
    .option("--port <n>", "the TCP port (default: 0, which takes any that is free)", integer(0, 65_535))
    .option("--host <address>", `where to listen; any but loopback needs a token (default: ${DEFAULT_HOST})`)
    .option("--socket <path>", "listen on a Unix socket instead")
    .addOption(new Option("--token <text>", "the bearer token that every request must carry").env("UIEVAL_TOKEN"))
    .option("--root <dir>", "the only folder whose files may be read (default: the working folder)")
    .option("--queue <n>", `candidates held at once; past that, 503 (default: ${DEFAULT_QUEUE})`, integer(1))
    .option(
      "--max-body <MB>",
      `the largest request or file; past that, 413 (default: ${DEFAULT_MAX_BODY_MB})`,
      positive,
    )
    .option("--owner <pid>", "stop when this process ends", integer(1, 2 ** 31 - 1));
  addRenderFlags(addScoringFlags(command, DEFAULT_METRICS)).action(run);
}

async function run(flags: ServeFlags): Promise<void> {
  const signal = interruption();
  if (flags.owner !== undefined) stopWith(flags.owner);
  const [{ serve }, { consoleReporter }] = await Promise.all([
    import("../lib/serve/serve.ts"),
    import("./cli/console.ts"),
  ]);
  const reporter = consoleReporter(flags.logLevel);
  warnOfDepartures(flags, reporter);
  const server = await serve({ ...flags, device: deviceOf(flags), reporter, signal });
  try {
    await printJson({ url: server.url });
    await server.closed;
  } finally {
    await server.close();
  }
}

/** The kernel's own signal for this follows the starting thread, and a pipe is held open by the owner's forks. */
function stopWith(owner: number): void {
  if (!isRunning(owner)) throw new ValidationError(`--owner ${owner}: no such process`);
  setInterval(() => isRunning(owner) || interrupt(), OWNER_POLL_MS).unref();
}
