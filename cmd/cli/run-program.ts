import { writeSync } from "node:fs";
import process from "node:process";
import { type Command, CommanderError, type OutputConfiguration } from "commander";
import { AuthenticationError, reasonOf, UievalError, ValidationError } from "../../lib/base/errors.ts";
import { printable } from "../../lib/base/text.ts";
import { endStartUp } from "../../lib/packaging/end-start-up.ts";
import { shardName } from "../../lib/run/shard.ts";
import type { GateReport } from "./gate-report.ts";
import { interruptedStatus } from "./interrupt.ts";
import { EXIT } from "./output.ts";

/** Runs the command that the arguments name, and turns whatever it throws into a message and an exit status. */
export async function runProgram(program: Command): Promise<void> {
  const commands = everyCommand(program);
  for (const command of commands) command.exitOverride().enablePositionalOptions().configureOutput(HELP_OUTPUT);
  commands.forEach(refuseRepeats);
  let debug = false;
  let gates: GateReport | undefined;
  let failure: unknown;
  program.hook("preAction", async (_, command) => {
    endStartUp();
    // Errors of stdout reach the writer's callback, and those of stderr have nowhere to go.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
    const { logLevel, shard, failIf, failOnRegression, junit } = command.opts();
    debug = ["debug", "silly"].includes(logLevel);
    if (shard?.count > 1 && !["error", "warn"].includes(logLevel)) {
      process.stderr.write(`Doing only shard ${shardName(shard)}\n`);
    }
    if ((failIf ?? failOnRegression ?? junit) === undefined) return;
    const { openGateReport } = await import("./gate-report.ts");
    gates = await openGateReport(fullName(command), command.opts(), command.args);
  });
  try {
    await program.parseAsync(normaliseFlags(process.argv.slice(2), commands), { from: "user" });
  } catch (error) {
    failure = error;
    process.exitCode = report(error, debug);
  }
  if (gates) await closeGates(gates, failure, debug);
  // A reader that closes stdout early is not a failure, but it must not turn a failed gate into a pass.
  const interrupted = interruptedStatus();
  if (interrupted || process.exitCode !== EXIT.gate) process.exitCode = interrupted ?? process.exitCode;
}

/** Writes `--junit`. A gate that was never tested does not pass. */
async function closeGates(gates: GateReport, failure: unknown, debug: boolean): Promise<void> {
  const [untested] = gates.untested();
  const interrupted = interruptedStatus();
  let reason = process.exitCode === EXIT.pending ? "jobs are pending" : "the run is incomplete";
  if (failure !== undefined) reason = reasonOf(failure);
  if (interrupted !== undefined) reason = "the command was stopped";
  if (untested !== undefined && !(interrupted ?? process.exitCode)) {
    process.stderr.write(`error: gate '${printable(untested)}' was not tested: ${printable(reason)}\n`);
    process.exitCode = EXIT.gate;
  }
  await gates.write(reason, { isBadUsage: process.exitCode === EXIT.usage }).catch((error) => {
    const status = report(error, debug);
    process.exitCode ||= status;
  });
}

function fullName(command: Command): string {
  return command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();
}

function everyCommand(command: Command): Command[] {
  return [command, ...command.commands.flatMap(everyCommand)];
}

/** Matches the flags that name what is measured. For other flags the last value wins, which wrapper scripts rely on. */
const INPUT_FLAG =
  /^--(model|eval-model|answer|rubric-file|preferred|requests|images|pairs|meta|catalog|group-by|cluster|prompt|\S*prompts?-file|(gt|pred)-\w+)$/;

/** Refuses two values for an input flag, because taking the last would silently ignore the first. */
function refuseRepeats(command: Command): void {
  for (const option of command.options.filter(({ long, parseArg }) => INPUT_FLAG.test(long ?? "") && !parseArg)) {
    const given = new Set<string>();
    command.on(`option:${option.name()}`, (value: string) => {
      if (given.add(value).size > 1) {
        command.error(
          `error: ${option.long} takes one value, and was given ${[...given].map(printable).join(" and ")}`,
        );
      }
    });
  }
}

/** Spells `--snake_case` flags in kebab case and drops a bare `--`, as package managers pass it. Values stay as typed. */
function normaliseFlags(args: string[], commands: Command[]): string[] {
  const takesValue = new Set(commands.flatMap(({ options }) => options.filter((o) => o.required).map((o) => o.long)));
  const normalised: string[] = [];
  for (let i = 0; i < args.length; i++) {
    if (args[i] === "--") continue;
    const arg = args[i].replace(/^--[\w-]+/, (flag) => flag.replaceAll("_", "-"));
    normalised.push(arg);
    if (takesValue.has(arg) && i + 1 < args.length) normalised.push(args[++i]);
  }
  return normalised;
}

/** Prints an error, and returns the exit status for it. */
function report(error: unknown, debug: boolean): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (interruptedStatus() !== undefined && error instanceof Error && error.name === "AbortError") return 0;
  const hint = error instanceof UievalError ? "" : " (--log-level debug shows where)";
  const text = debug && error instanceof Error && error.stack ? error.stack : reasonOf(error) + hint;
  process.stderr.write(`error: ${text.split("\n").map(printable).join("\n")}\n`);
  return error instanceof ValidationError || error instanceof AuthenticationError ? EXIT.usage : EXIT.incomplete;
}

const STDOUT = 1;

/** Prints `--help` and `--version` without `process.stdout`, whose streams take a third of their time to load. */
const HELP_OUTPUT: OutputConfiguration = {
  writeOut(text) {
    try {
      writeSync(STDOUT, text);
    } catch {
      // The reader has closed stdout.
    }
  },
  getOutHelpWidth: () => 80,
  getOutHasColors: () => false,
};
