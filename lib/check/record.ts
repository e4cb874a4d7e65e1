import { z } from "zod";
import type { Fields } from "../inputs/sample.ts";
import { ERROR_CODES } from "../render/errors.ts";
import type { RunKind } from "../run/identity.ts";
import { envelope } from "../store/records.ts";

const finding = z.object({
  /** Such as `overlap` or `axe:image-alt`. */
  rule: z.string(),
  /** Only an error fails the item. */
  severity: z.enum(["error", "warning"]),
  /** Such as `375x667`. */
  viewport: z.string(),
  /** The element's CSS selector; null for a script error or a missing file. */
  selector: z.string().nullable(),
  /** Where to look, in CSS pixels from the page's corner; null if there is nothing to point at. */
  box: z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }).nullable(),
  message: z.string(),
});

const stepResult = z.object({
  action: z.string(),
  target: z.string().nullable(),
  value: z.string().optional(),
  /** The steps after a failed one are skipped. */
  status: z.enum(["pass", "fail", "skipped"]),
  /** Why the step failed. */
  message: z.string().nullable(),
});

const screenshot = z.object({
  /** The viewport for a whole page, the name of a checkpoint, or `failure` for the moment at which a step failed. */
  name: z.string(),
  viewport: z.string(),
  /** The index in `steps` of the step that took it. Absent for a whole page. */
  step: z.number().int().optional(),
  path: z.string(),
  sha256: z.string(),
  /** In CSS pixels. */
  width: z.number(),
  height: z.number(),
});

const checkResult = z.object({
  id: z.string(),
  /** How many earlier items have the same id. Absent for the first. */
  repeat: z.number().int().optional(),
  /** Null if the item could not be checked, for a reason that is not its code's fault. */
  passed: z.boolean().nullable(),
  findings: z.array(finding),
  steps: z.array(stepResult),
  screenshots: z.array(screenshot),
  /** Why there is no page to check. `error_code` is absent if the input or the browser is at fault. */
  error: z.string().optional(),
  error_code: z.enum(ERROR_CODES).optional(),
  /** The libraries that the page requested and uieval lacks. */
  unsupported: z.array(z.string()).optional(),
  /** The renderer's notes, such as the requests that it blocked. */
  warnings: z.array(z.string()).optional(),
  /** The file that holds the code. */
  file: z.string().optional(),
  /** The short fields of the item's row. */
  meta: z.custom<Fields>().optional(),
});

const checkRecord = envelope.extend({
  kind: z.literal("check"),
  ...checkResult.shape,
  code_sha256: z.string().optional(),
  /** The rules that were applied. Absent if all were. */
  rules: z.array(z.string()).optional(),
  /** For a judge's template: the code, unless it is in `file`, and the whole values of the item's row. */
  code: z.string().optional(),
  task: z.record(z.string(), z.unknown()).optional(),
});

/** One defect of a page, in one viewport. */
export type Finding = z.infer<typeof finding>;
/** How one step ended. */
export type StepResult = z.infer<typeof stepResult>;
/** The result for one item, as `uieval check` prints it. */
export type CheckResult = z.infer<typeof checkResult>;
export type CheckRecord = z.infer<typeof checkRecord>;

export const CHECK_RUN: RunKind<CheckRecord> = {
  name: "check",
  schema: checkRecord,
  pinned: ({ inputs_sha256, ...settings }) => ({ ...settings, "the code or its steps": inputs_sha256 }),
  // Checking is free, so running again under a name replaces all that run's results.
  replacesEarlier: () => true,
};
