import { readCatalogs } from "../../lib/a2ui/catalog/read-catalog.ts";
import { readReplies } from "../../lib/a2ui/read-replies.ts";
import { renderReplies } from "../../lib/a2ui/render/render-replies.ts";
import { requiredProtocol } from "../../lib/a2ui/versions/protocols.ts";
import { consoleReporter } from "../cli/console.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { interruption } from "../cli/interrupt.ts";
import { print, setExit } from "../cli/output.ts";

interface Flags extends CommonFlags {
  out: string;
  predName?: string;
  browser?: string;
  width: number;
  timeout: number;
  catalog?: string[];
  protocol?: string;
  strict?: boolean;
}

export async function render(file: string, flags: Flags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const catalog = await readCatalogs(flags.catalog, requiredProtocol(flags.protocol));
  const replies = await readReplies(file);
  const options = { ...flags, catalog, reporter, signal: interruption() };
  for await (const { name, path, error } of renderReplies(replies, flags.out, options)) {
    if (error === undefined) await print(path);
    else {
      reporter.log("error", `${name}: ${error}`);
      setExit("incomplete");
    }
  }
}
