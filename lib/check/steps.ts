// Reads and validates scripted steps.
import { _keyDefinitions, type KeyInput } from "puppeteer-core/internal/common/USKeyboardLayout.js";
import { parse as parseYaml } from "yaml";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { didYouMean } from "../base/suggest.ts";
import { isPlainObject } from "../inputs/cells.ts";
import { axeFacts } from "./rules.ts";

/** Whether each action needs a `target` and a `value`. It may not have one that is not listed. */
const ACTIONS = {
  click: { target: "required" },
  hover: { target: "required" },
  fill: { target: "required", value: "required" },
  press: { target: "optional", value: "required" },
  wait: { value: "required" },
  checkpoint: { value: "required" },
  expect_visible: { target: "required" },
  expect_hidden: { target: "required" },
  expect_text: { target: "required", value: "required" },
  expect_count: { target: "required", value: "required" },
} as const;

const MAX_WAIT_MS = 3_600_000;
const MAX_STEPS = 500;

/** One thing to do to a page, or to expect of it. */
export interface Step {
  action: keyof typeof ACTIONS;
  /** A CSS selector, `text=Save` or `role=button[name="Save"]`. */
  target?: string;
  /** The text, key, milliseconds, checkpoint name or count, according to the action. */
  value?: string | number;
}

/** A parsed target: a CSS selector, a text, or a role with an optional name in `text`. */
export interface Target {
  css?: string;
  role?: string;
  text?: string;
  /** Whether the whole text must match. */
  isExact?: boolean;
}

/** The steps for all items, or for each id. */
export type StepLists = Step[] | Record<string, Step[]>;

/** Reads `--steps`, which is JSON or YAML. Throws a ValidationError that names the first bad step. */
export async function readSteps(source: string | StepLists): Promise<Step[] | Map<string, Step[]>> {
  const where = typeof source === "string" ? source : "steps";
  const given = typeof source === "string" ? parseText(await readText(source), where) : source;
  if (Array.isArray(given)) return parseSteps(given, where);
  if (!isPlainObject(given)) {
    throw new ValidationError(`${where}: expected a list of steps, or such a list for each id`);
  }
  return new Map(Object.entries(given).map(([id, steps]) => [id, parseSteps(steps, `${where}, id ${id}`)]));
}

function parseText(text: string, where: string): unknown {
  try {
    // Read every value as it is written, so that the id 007 and the price 1.50 keep their zeros.
    return parseYaml(text, { schema: "failsafe", customTags: ["null"] });
  } catch (cause) {
    throw new ValidationError(`${where}: expected JSON or YAML: ${reasonOf(cause).split("\n")[0]}`, { cause });
  }
}

/** Validates a list of steps, which a table's cell may hold as text. Throws a ValidationError that starts with `where`. */
export function parseSteps(given: unknown, where: string): Step[] {
  const list = (typeof given === "string" ? parseText(given, where) : given) ?? [];
  if (!Array.isArray(list)) throw new ValidationError(`${where}: expected a list of {action, target, value}`);
  if (list.length > MAX_STEPS) throw new ValidationError(`${where}: there may be at most ${MAX_STEPS} steps`);
  return list.map((step, index) => {
    try {
      return parseStep(step);
    } catch (cause) {
      throw new ValidationError(`${where}, step ${index + 1}: ${reasonOf(cause)}`, { cause });
    }
  });
}

function parseStep(given: unknown): Step {
  if (!isPlainObject(given)) throw new Error("expected {action, target, value}");
  const fields = ["action", "target", "value"];
  const stray = Object.keys(given).find((key) => !fields.includes(key) && given[key] !== null);
  if (stray) throw new Error(`a step has no field "${stray}".${didYouMean(stray, fields)}`);
  const action = String(given.action) as Step["action"];
  if (!Object.hasOwn(ACTIONS, action)) {
    const names = Object.keys(ACTIONS);
    throw new Error(`there is no action "${action}".${didYouMean(action, names)} The actions are ${names.join(", ")}`);
  }
  const needs: { target?: string; value?: string } = ACTIONS[action];
  const [target, value] = (["target", "value"] as const).map((field) => {
    const content = given[field] ?? undefined;
    if (typeof content === "object") throw new Error(`${field} must be a text or a number`);
    // Tables write an absent field as an empty text, but filling a field with nothing clears it.
    const isAbsent = content === undefined || content === "" && !(action === "fill" && field === "value");
    if (isAbsent && needs[field] === "required") throw new Error(`${action} needs a ${field}`);
    if (!isAbsent && !needs[field]) throw new Error(`${action} takes no ${field}`);
    return isAbsent ? undefined : String(content);
  });
  if (target !== undefined) parseTarget(target);
  if (action === "press") parseKeys(value!);
  if (action === "expect_count" && !/^\d+$/.test(value!)) throw new Error(`expected a whole number, not ${value}`);
  if (action === "wait" && !(/^\d+$/.test(value!) && Number(value) <= MAX_WAIT_MS)) {
    throw new Error(`expected whole milliseconds up to ${MAX_WAIT_MS}, not ${value}`);
  }
  return { action, target, value };
}

/** Parses a step's target. Only the browser knows all of CSS, so it tests the selectors again before the first item. */
export function parseTarget(target: string): Target {
  const textTarget = (given: string) => {
    const inQuotes = /^(["'])(.*)\1$/s.exec(given.trim())?.[2];
    const text = (inQuotes ?? given).replace(/\s+/g, " ").trim();
    if (text === "") throw new Error(`${target} has no text to look for`);
    if (inQuotes === undefined && /^\/.+\/[a-z]*$/.test(text)) {
      throw new Error(`${target}: regular expressions are not supported. Quote a text that has slashes at its ends`);
    }
    return { text, isExact: inQuotes !== undefined };
  };
  if (target.startsWith("text=")) return textTarget(target.slice("text=".length));
  if (target.startsWith("role=")) {
    const [, role, name] = /^role=([\w-]+)(?:\[name=(.*)\])?$/s.exec(target) ?? [];
    if (!role) throw new Error(`${target}: expected role=ROLE or role=ROLE[name="NAME"]`);
    const { roles } = axeFacts();
    if (!roles.includes(role)) throw new Error(`${role} is not an ARIA role.${didYouMean(role, roles)}`);
    return { role, ...name !== undefined && textTarget(name) };
  }
  // This is a valid selector that matches nothing, so `expect_hidden` would always hold.
  if (/^[A-Z][a-z]+( \w+)*$/.test(target)) throw new Error(`${target} names no element. Did you mean text=${target}?`);
  const bare = target.replace(/\\./gs, "x").replace(/"[^"]*"|'[^']*'/g, "x").replace(/\[[^[\]]+\]/g, "x");
  const isBalanced = bare.split("(").length === bare.split(")").length;
  if (!isBalanced || /[="'[\]{}/@!;]|>>|[#.](?![a-z_-]|[^ -~])|^\s*[>+~,]|(^|[>+~,:])\s*$/i.test(bare)) {
    throw new Error(`${target} is not a CSS selector, text=… or role=…`);
  }
  return { css: target };
}

/** Splits a key combination such as `Shift+Tab` into its keys. */
export function parseKeys(combination: string): KeyInput[] {
  const keys = combination.split(/(?<=[^+])\+/);
  const unknown = keys.find((key) => !Object.hasOwn(_keyDefinitions, key));
  if (unknown === undefined) return keys as KeyInput[];
  throw new Error(`there is no key "${unknown}".${didYouMean(unknown, Object.keys(_keyDefinitions))}`);
}
