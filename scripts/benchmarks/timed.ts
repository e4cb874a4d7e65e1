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

/** Runs a command to its end, and throws if it fails. */
export async function timed(command: string[], { cwd, env }: TimedOptions = {}): Promise<Timing> {
  const start = performance.now();
  const child = Bun.spawn(command, { cwd, env: { ...process.env, ...env }, stdout: "pipe", stderr: "pipe" });
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => new Response(stream).text());
  const code = await child.exited;
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(`${command.join(" ")} ended with ${code}:\n${(await stderr).slice(-2000)}`);
  const { cpuTime, maxRSS } = child.resourceUsage()!;
  return { seconds, cpuSeconds: Number(cpuTime.total) / 1e6, peakBytes: Number(maxRSS), stdout: await stdout };
}

/** The run of middle duration among `count`, after one that warms the file cache. */
export async function medianRun(count: number, run: () => Promise<Timing>): Promise<Timing> {
  await run();
  const runs: Timing[] = [];
  while (runs.length < count) runs.push(await run());
  return runs.sort((a, b) => a.seconds - b.seconds)[count >> 1];
}
