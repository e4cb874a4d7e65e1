// Turns a data set or a table of tasks into the first prompt for each id. All bad input is found here, before any call.
import { readFile } from "node:fs/promises";
import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, listNames } from "../base/text.ts";
import { type InspectedImage, inspectImages, whyUnsendable } from "../calls/image-file.ts";
import { type FilledPrompt, fillTemplate, lookUp, templateNames, type Values, valuesHash } from "../calls/template.ts";
import { pageBeside } from "../inputs/listing.ts";
import type { DataRow } from "../inputs/data-rows.ts";
import type { Fields } from "../inputs/sample.ts";
import { parseWindow } from "../inputs/window.ts";
import { type Node, parse } from "../metrics/design2code/markup.ts";
import type { Model } from "../providers/model.ts";
import { codeText, isCodeName } from "../render/code-names.ts";
import type { RenderOptions, RenderWindow } from "../render/settings.ts";
import type { StopOptions } from "../run/stop.ts";
import { EXAMPLE_NAMES } from "./defaults.ts";
import { exampleTemplate } from "./examples.ts";
import type { Renders } from "./renders.ts";

export interface PromptOptions {
  /** A template, in which `{{NAME}}` is a row's field, `width`, `height` or `texts`, and `{{image}}` places the image. */
  prompt?: string;
  /** A file that holds the template. */
  promptFile?: string;
  /** A built-in template. @default "html" */
  example?: typeof EXAMPLE_NAMES[number];
  /** A file that holds a system prompt, which is sent verbatim. */
  systemFile?: string;
}

/** One id's first prompt. */
export interface Task {
  id: string;
  prompt: FilledPrompt;
  /** The target. Absent for a task in text. */
  image?: InspectedImage;
  gtHash?: string;
  fieldsHash?: string; /** Set if the ground truth is code: whether it was rendered as a whole page. */
  isPage?: boolean;
  window?: RenderWindow; /** The options that decide how a reply is rendered for its revision. */
  appearance: object;
  fields?: Fields;
}

/** The columns in which a built-in prompt looks for a task in text. */
export const TASK_FIELDS = ["task", "prompt", "instruction", "question", "description"];

/** Returns the user's own template, if there is one. */
export async function readPrompt({ prompt, promptFile, example }: PromptOptions): Promise<string | undefined> {
  if ([prompt, promptFile, example].filter((given) => given !== undefined).length > 1) {
    throw new ValidationError("give only one of --prompt, --prompt-file and --example");
  }
  const given = promptFile === undefined ? prompt : await readText(promptFile, { verbatim: true });
  if (given?.trim() === "") throw new ValidationError("the prompt is empty");
  return given;
}

/** Returns the user's template, or else the built-in one. Throws a ValidationError if it can't work for these rows. */
export function chooseTemplate(
  given: string | undefined,
  { example = "html" }: PromptOptions,
  rows: readonly DataRow[],
): string {
  if (!EXAMPLE_NAMES.includes(example)) throw new ValidationError(`--example: expected ${EXAMPLE_NAMES.join(", ")}`);
  const hasImages = rows[0].truth !== undefined;
  if (given !== undefined && !hasImages && templateNames(given).length === 0) {
    throw new ValidationError(
      "the prompt uses no field of --tasks, so all requests would be the same. Add one, as in {{task}}",
    );
  }
  if (given !== undefined || hasImages) return given ?? exampleTemplate(example);
  const fields = TASK_FIELDS.filter((name) => rows.some(({ values }) => lookUp(values, name) !== undefined));
  if (fields.length === 1) return exampleTemplate(example, fields[0]);
  throw new ValidationError(
    `--example ${example} needs exactly one column named ${TASK_FIELDS.join(", ")}, and --tasks has ` +
      `${listNames(Object.keys(rows[0].values), 30)}. Write your own prompt, as in --prompt 'Build this: {{NAME}}'`,
  );
}

/** Makes each row's task. Throws a ValidationError that names the rows that can't be sent. */
export async function prepareTasks(
  rows: readonly DataRow[],
  template: string,
  { model, renders }: { model: Model; renders: Renders },
  options: StopOptions & { reporter?: Reporter; render?: RenderOptions },
): Promise<Task[]> {
  const { reporter = SILENT } = options;
  const imagePaths = rows.flatMap(({ truth }) => truth && !truth.error && !isCodeName(truth.path) ? truth.path : []);
  const images = await inspectImages(imagePaths, options);
  const pages = await renders.ofTruths(rows.filter(({ truth }) => truth && isCodeName(truth.path)));
  const usesTexts = templateNames(template).includes("texts");
  const problems: string[] = [];
  const prepared = [];
  for (const { id, truth, fields, values } of rows) {
    const page = pages.get(id);
    const image = page?.image ?? (truth && images.get(truth.path));
    const problem = truth?.error ?? page?.error ?? (image && whyUnsendable([image], model)?.message);
    if (problem) {
      problems.push(`${id}: ${problem}`);
      continue;
    }
    const target = image as InspectedImage | undefined;
    const htmlPath = usesTexts && truth && (truth.page ?? (page ? truth.path : pageBeside(truth.path)));
    const builtIn: Values = { ...target?.size, ...htmlPath && { texts: await pageTexts(htmlPath) } };
    const task = {
      id,
      image: target,
      gtHash: page?.gtHash ?? target?.sha256,
      isPage: page?.isPage,
      fields,
      fieldsHash: valuesHash(rowFieldNames(template), values),
    };
    prepared.push({ id, task, values: { ...values, ...builtIn }, hasImage: target !== undefined });
  }
  if (problems.length > 0) {
    const count = counted(problems.length, "ground truth");
    throw new ValidationError(`${count} can't be sent, so nothing was requested. ${listNames(problems, 3)}`);
  }
  const prompts = fillTemplate(template, prepared, reporter);
  const { preset, viewport, scale, selector, background, preflight } = options.render ?? {};
  return prepared.map(({ task }, i) => {
    const window = task.fields && parseWindow(task.fields, task.id);
    return {
      ...task,
      prompt: prompts[i],
      window,
      appearance: { preset, viewport, scale, selector, background, preflight, window },
    };
  });
}

/** The names in a template that a data set's row must supply. */
export function rowFieldNames(template: string): string[] {
  return templateNames(template).filter((name) => !["id", "width", "height", "texts"].includes(name));
}

/** The hash of a task's first message, including where its image goes. */
export function taskHash({ prompt }: Task): string {
  return sha256(JSON.stringify([prompt.text, prompt.imagesAt]));
}

/** Returns the text nodes of a page's body, each with its white space collapsed. */
async function pageTexts(path: string): Promise<string[]> {
  const textsIn = (node: Node): string[] => {
    if ("name" in node) {
      return /^(title|script|style|template|noscript)$/.test(node.name) ? [] : node.children.flatMap(textsIn);
    }
    return node.around ? [] : [node.text.replace(/\s+/g, " ").trim()];
  };
  return textsIn(parse(codeText(await readFile(path)))).filter(Boolean);
}
