import process from "node:process";
import { counted } from "../../lib/base/text.ts";
import { BrowserError, describeFailures, type ErrorCode } from "../../lib/render/errors.ts";
import { type CodeInput, listCodeInputs } from "../../lib/inputs/code-inputs.ts";
import { OutputFolder, type RenderLine } from "../../lib/render/output-folder.ts";
import { Renderer } from "../../lib/render/renderer.ts";
import { forEachConcurrently, stopping } from "../../lib/run/stop.ts";
import { consoleReporter } from "../cli/console.ts";
import { interruption } from "../cli/interrupt.ts";
import { printJson, setExit } from "../cli/output.ts";
import type { RenderFlags } from "../render.ts";

/** The maximum number of output lines that may wait behind a slow item or a slow reader of stdout. */
const MAX_UNPRINTED = 1000;

/** Renders the inputs, and prints a JSON line for each in input order. */
export async function render(paths: string[], flags: RenderFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const inputs = await listCodeInputs(paths, { ...flags, reporter });
  const stop = stopping({ signal: interruption(), grace: flags.grace });
  const renderer = await Renderer.open({ ...flags, reporter });
  const progress = inputs.hasPipe ? undefined : reporter.progress("Rendering", inputs.ids.length);
  const failures: Partial<Record<ErrorCode, number>> = {};
  const printing: Promise<unknown>[] = [];
  let total = 0;
  let rendered = 0;
  try {
    const folder = await OutputFolder.open(flags.out, inputs.ids, flags.preset);
    const draw = async (input: CodeInput): Promise<RenderLine> => {
      if (input.error !== undefined) return input;
      const image = folder.claim(input.id);
      const rendering = await renderer.render(input, stop.deadline).catch((error) => {
        if (error instanceof BrowserError) return { error: error.message };
        throw error;
      });
      return folder.put(input.id, image, rendering);
    };
    await forEachConcurrently(inputs.read(), async (input) => {
      const drawn = draw(input);
      const printed = Promise.allSettled([drawn, printing.at(-1)]).then(([line]) =>
        line.status === "fulfilled" ? printJson(line.value) : undefined
      );
      printed.catch(() => {});
      if (printing.push(printed) > MAX_UNPRINTED) await printing.shift();
      const { error, error_code } = await drawn;
      total++;
      if (error === undefined) rendered++;
      else setExit("incomplete");
      if (error_code) failures[error_code] = (failures[error_code] ?? 0) + 1;
      progress?.advance();
    }, { limit: renderer.concurrency, signal: stop.signal }).finally(() => folder.close());
  } finally {
    progress?.finish();
    stop.release();
    await renderer.close();
    // After a signal, a client that still holds its end of the pipe open would keep this process alive.
    if (paths.includes("-")) process.stdin.destroy();
    await Promise.all(printing);
  }
  const { preset, browser } = renderer.settings;
  const summary = `${rendered} of ${counted(total, "item")}${describeFailures(failures)}`;
  reporter.log("info", `Rendered ${summary} with the preset ${preset} in ${browser}`);
}
