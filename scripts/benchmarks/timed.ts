/// <reference types="bun" />
import process from "node:process";

export interface Timing {
  /** From start to exit. */
  seconds: number;
  /** Of the process and its children. A busy machine moves it less. */
  cpuSeconds: number;
  /** The greatest resident memory of the process or of any one of its children. */
  peakBytes: number;
  stdout: string;
}

export interface TimedOptions {
  cwd?: string;
  /** Added to this process's own. */
  env?: Record<string, string>;
}

/**
 * Runs a command to its end, and throws if it fails. GNU time measures the memory, because a direct child's peak starts
 * at that of this process.
 */
export async function timed(command: string[], { cwd, env }: TimedOptions = {}): Promise<Timing> {
  const start = performance.now();
  const options = { cwd, env: { ...process.env, ...env }, stdout: "pipe", stderr: "pipe" } as const;
  const child = Bun.spawn(["time", "--format", "\n%M", ...command], options);
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => new Response(stream).text());
  const code = await child.exited;
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(`${command.join(" ")} ended with ${code}:\n${(await stderr).slice(-2000)}`);
  const cpuSeconds = Number(child.resourceUsage()!.cpuTime.total) / 1e6;
  const kibibytes = Number((await stderr).trimEnd().split("\n").at(-1));
  return { seconds, cpuSeconds, peakBytes: kibibytes * 1024, stdout: await stdout };
}

/** The run of middle duration among `count`, after one that warms the file cache. */
export async function medianRun(count: number, run: () => Promise<Timing>): Promise<Timing> {
  await run();
  const runs: Timing[] = [];
  while (runs.length < count) runs.push(await run());
  return runs.sort((a, b) => a.seconds - b.seconds)[count >> 1];
}
