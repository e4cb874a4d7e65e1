import { dirname } from "node:path";
import process from "node:process";
import { sweepDrafts } from "../../lib/base/drafts.ts";
import { ValidationError } from "../../lib/base/errors.ts";
import { writeAtomic } from "../../lib/base/write-atomic.ts";
import { interruptedStatus } from "../cli/interrupt.ts";
import { write } from "../cli/output.ts";

type Data = string | Uint8Array;

/** Where output goes: the file of `--out`, whole or not at all, or else stdout. A workbook is kept off a terminal. */
export function destination(out = "-", format?: string): (data: Data | AsyncIterable<Data>) => Promise<void> {
  if (out !== "-") return (data) => sweepDrafts(dirname(out)).then(() => writeAtomic(out, data));
  if (format === "xlsx" && process.stdout.isTTY) throw new ValidationError("--format xlsx needs --out FILE");
  return async (data) => {
    for await (const chunk of typeof data === "string" || data instanceof Uint8Array ? [data] : data) {
      await write(chunk);
      if (interruptedStatus() !== undefined) break;
    }
  };
}
