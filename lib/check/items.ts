// Lists the items to check, each with its steps.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, listNames } from "../base/text.ts";
import { type CodeInput, type CodeInputOptions, listCodeInputs, readCodeFile } from "../inputs/code-inputs.ts";
import { isStepsName } from "../inputs/column-names.ts";
import { type DataRow, readDataRows } from "../inputs/data-rows.ts";
import { rowFinder } from "../inputs/keys.ts";
import type { ItemId } from "../store/records.ts";
import { parseSteps, readSteps, type Step, type StepLists } from "./steps.ts";

/** An input to check. One that `isPending` has no code yet, and leaves the run unfinished. */
export type Source = CodeInput & { site?: string; isPending?: boolean };
/** Reads the inputs. It is called twice, so that all are validated first and none has to be kept in memory. */
export type Sources = () => Iterable<Source> | AsyncIterable<Source>;

export interface ItemOptions {
  /** A JSON or YAML file of steps, or its content: a list for all items, or a list for each id. */
  steps?: string | StepLists;
  /** A table with a row for each id, whose `steps` and other fields are added to the items. */
  tasks?: string;
}

export interface ListedItem extends ItemId {
  steps: Step[];
  /** The item's row in `tasks`. */
  task?: DataRow;
}

/** Opens paths as `render` does, except that a folder with an `index.html` is a site, of which every page is an item. */
export async function openSources(paths: readonly string[], options: CodeInputOptions): Promise<Sources> {
  const isSite = (path: string) => existsSync(join(path, "index.html"));
  const sites = paths.filter(isSite).map((site) => ({ site, pages: pagesOf(site) }));
  for (const { site, pages } of sites) {
    options.reporter.log(
      "info",
      `${site} has an index.html, so it is checked as a site of ${counted(pages.length, "page")}`,
    );
  }
  const others = await listCodeInputs(paths.filter((path) => !isSite(path)), options);
  // A pipe can be read only once.
  const piped: Source[] = [];
  if (others.hasPipe) { for await (const input of others.read()) piped.push(input); }
  return async function* () {
    for (const { site, pages } of sites) {
      for (const page of pages) yield { ...readCodeFile(join(site, page), page.replace(/\.html?$/i, "")), site };
    }
    yield* others.hasPipe ? piped : others.read();
  };
}

function pagesOf(site: string, folder = ""): string[] {
  return readdirSync(join(site, folder), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => {
      const path = folder + entry.name;
      if (entry.isDirectory()) return pagesOf(site, `${path}/`);
      return /\.html?$/i.test(path) && statSync(join(site, path), { throwIfNoEntry: false }) ? path : [];
    }).sort();
}

/** Lists the items in the order of their sources, with a hash of them all. Throws a ValidationError for a bad step. */
export async function listItems(sources: Sources, options: ItemOptions) {
  const given = options.steps === undefined ? undefined : await readSteps(options.steps);
  const hash = createHash("sha256");
  const counts = new Map<string, number>();
  const items: ListedItem[] = [];
  const models = new Set<unknown>();
  for await (const source of sources()) {
    const id = source.id ?? `unreadable-${items.length + 1}`;
    const repeat = counts.get(id) ?? 0;
    counts.set(id, repeat + 1);
    const readable = source.error === undefined ? source : undefined;
    items.push({ id, repeat: repeat || undefined, steps: parseSteps(stepsCell(readable?.values), `the row of ${id}`) });
    if (readable?.fields?.model) models.add(readable.fields.model);
    hash.update(JSON.stringify([id, sha256(readable?.code ?? ""), readable?.window]));
  }
  if (items.length === 0) throw new ValidationError("there is nothing to check: the input is empty");

  const ids = [...counts.keys()];
  const tasks = options.tasks === undefined ? undefined : await readTasks(options.tasks, ids);
  const strays = given instanceof Map ? [...given.keys()].filter((id) => !counts.has(id)) : [];
  if (strays.length > 0) {
    throw new ValidationError(`--steps: no item has the id ${listNames(strays, 5)}. The ids are ${listNames(ids, 5)}`);
  }
  for (const item of items) {
    item.task = tasks?.get(item.id);
    const taskSteps = stepsCell(item.task?.values);
    if (taskSteps) item.steps = parseSteps(taskSteps, `${options.tasks}, id ${item.id}`);
    item.steps = (given instanceof Map ? given.get(item.id) : given) ?? item.steps;
    hash.update(JSON.stringify(item.steps));
  }
  const mixed = `The figures mix ${models.size} models. Check each in a run of its own, or use stats --group-by model`;
  return { items, sha256: hash.digest("hex"), caveats: models.size > 1 ? [mixed] : [] };
}

function stepsCell(values: Record<string, unknown> = {}): unknown {
  return Object.entries(values).find(([column]) => isStepsName(column))?.[1];
}

/** Returns each id's row. An id without one is refused, since it would pass without its steps. */
async function readTasks(tasks: string, ids: string[]): Promise<Map<string, DataRow>> {
  if (tasks === "-") throw new ValidationError("--tasks must be a file, not stdin");
  const { rows: outlines } = await readDataRows({ tasks }, { ids });
  const names = [...new Set(outlines.flatMap(({ values }) => Object.keys(values)))];
  const { rows } = await readDataRows({ tasks }, { ids, names });
  const findRow = rowFinder({ values: rows.map(({ id }) => id) });
  const lacking = ids.filter((id) => findRow(id) === undefined);
  if (lacking.length > 0) throw new ValidationError(`--tasks ${tasks} has no row for ${listNames(lacking, 5)}`);
  return new Map(ids.map((id) => [id, rows[findRow(id)!]]));
}
