import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { inputName } from "../../base/input.ts";
import { userId } from "../../base/json-lines.ts";
import { readRows } from "../../base/rows.ts";
import { listNames } from "../../base/text.ts";
import { property } from "../fields.ts";
import type { Ratings } from "./source.ts";
import { type Row, withoutSummaries } from "./summary-rows.ts";

type ColumnOptions = { rater?: string; cluster?: string };

const RATER = /^(rater|annotator|worker|reviewer|labell?er|coder|user|participant|person)(id|name)?$/;
const anyObject = z.custom<Row["value"]>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  "expected an object with an id",
);

/**
 * Reads columns of a table that has an `id` column. A selector is `COLUMN`, `A+B+C` (a column for each rater) or
 * `COLUMN@RATER` (a row for each rating), with an optional `SHEET!` in front.
 */
export async function readRatings(path: string, selectors: string[], options: ColumnOptions): Promise<Ratings[]> {
  const sheetOf = (selector: string) => /\.xls[xm]$/i.test(path) ? /^(.+?)!./.exec(selector)?.[1] : undefined;
  const ratings = new Map<string, Ratings>();
  for (const [sheet, sheetSelectors] of groupBy(selectors, sheetOf)) {
    const table = new RatingsTable(inputName(path), await readRows(path, anyObject, { known: ["id"], sheet }));
    const start = sheet ? sheet.length + 1 : 0;
    for (const selector of sheetSelectors) ratings.set(selector, table.ratings(selector.slice(start), options));
  }
  return selectors.map((selector) => ratings.get(selector)!);
}

class RatingsTable {
  readonly #name: string;
  readonly #rows: Row[];
  /** The headings of the columns that are not empty. */
  readonly #titles = new Set<string>();
  readonly #caveats: string[];

  constructor(name: string, rows: Row[]) {
    if (rows.length === 0) throw new ValidationError(`${name} holds no ratings`);
    this.#name = name;
    this.#rows = rows;
    for (const { value } of rows) for (const title in value) this.#titles.add(title);
    const kept = withoutSummaries(rows, this.#column("id"));
    this.#rows = kept.rows;
    this.#caveats = kept.caveats;
  }

  ratings(selector: string, options: ColumnOptions): Ratings {
    const [, columnNames, onlyRater] = !this.#find(selector) && /^(.+?)@(.+)$/s.exec(selector) || ["", selector];
    const names = this.#find(columnNames) ? [columnNames] : columnNames.split("+");
    if (new Set(names.map(normaliseTitle)).size < names.length) {
      throw new ValidationError(`${this.#name}:${selector} has a column twice`);
    }
    const columns = names.map((name) => this.#column(name));
    const idOf = this.#column("id");
    const isRaterTitle = (title: string) =>
      RATER.test(normaliseTitle(title)) && !names.map(normaliseTitle).includes(normaliseTitle(title));
    const raterTitle = options.rater ?? [...this.#titles].find(isRaterTitle);
    const raterColumn = raterTitle === undefined ? undefined : this.#find(raterTitle);
    const raterOf = (row: Row) => String(raterColumn?.(row) ?? "").trim().toLowerCase();
    const clusterOf = options.cluster === undefined ? undefined : this.#find(options.cluster);

    const ratings = { ids: [] as string[], cells: [] as unknown[], where: [] as string[], clusters: [] as unknown[] };
    const whereSeen = new Map<string, string>();
    const raters = new Set<string>();
    for (const row of this.#rows) {
      const idCell = idOf(row) ?? "";
      if (idCell === "" && columns.every((cellOf) => (cellOf(row) ?? "") === "")) continue;
      const rater = raterOf(row);
      raters.add(rater);
      if (onlyRater !== undefined && rater !== onlyRater.trim().toLowerCase()) continue;
      const id = idText(idCell, row.where);
      const key = raterColumn ? `${rater}\n${id}` : id;
      if (whereSeen.has(key)) {
        const forRater = raterColumn ? ` for the rater ${rater || "with no name"}` : "";
        const hint = raterColumn ? "Keep one rating" : "If each rating has a row, name the raters' column with --rater";
        throw new ValidationError(
          `${row.where}: id ${id} is repeated${forRater}, as at ${whereSeen.get(key)}. ${hint}`,
        );
      }
      whereSeen.set(key, row.where);
      for (const cellOf of columns) {
        ratings.ids.push(id);
        ratings.cells.push(cellOf(row) ?? null);
        ratings.where.push(row.where);
        if (clusterOf) ratings.clusters.push(clusterOf(row));
      }
    }
    if (options.rater !== undefined && !raterColumn) this.#column(options.rater);
    if (ratings.ids.length === 0) {
      const known = listNames([...raters].filter(Boolean)) || "no column of raters";
      throw new ValidationError(`${this.#name} has no rater ${onlyRater}. It has ${known}`);
    }
    const hasRepeats = new Set(ratings.ids).size < ratings.ids.length;
    const raterCount = columns.length * (onlyRater === undefined ? raters.size : 1);
    return { ...ratings, caveats: this.#caveats, raters: hasRepeats ? raterCount : undefined };
  }

  /** Finds a column by its exact heading, then ignoring case and spacing, then as a dotted path. */
  #find(name: string): ((row: Row) => unknown) | undefined {
    const titles = this.#titles.has(name)
      ? [name]
      : [...this.#titles].filter((title) => normaliseTitle(title) === normaliseTitle(name));
    if (titles.length > 1 && this.#rows.some(({ value }) => titles.filter((title) => title in value).length > 1)) {
      throw new ValidationError(`${this.#name} has the columns ${titles.join(" and ")}: spell ${name} as one of them`);
    }
    if (titles.length > 0) {
      return ({ value }) => value[titles.find((title) => Object.hasOwn(value, title)) ?? titles[0]];
    }
    const follow = ({ value }: Row) => name.split(".").reduce<unknown>(property, value);
    return name.includes(".") && this.#rows.some((row) => follow(row) !== undefined) ? follow : undefined;
  }

  #column(name: string): (row: Row) => unknown {
    const column = this.#find(name);
    if (column) return column;
    const problem = name === ""
      ? `name a column, as in ${this.#name}:COLUMN`
      : `${this.#name} has no column ${name}, or it is empty`;
    throw new ValidationError(`${problem}. It has ${listNames([...this.#titles], 20)}`);
  }
}

function idText(cell: unknown, where: string): string {
  if (typeof cell === "string" && cell !== "") return cell;
  const { data, error } = userId.safeParse(cell);
  if (data !== undefined) return data;
  const problem = cell === "" ? "it has a rating and no id" : `id: ${error.issues[0].message}`;
  throw new ValidationError(`${where}: ${problem}`);
}

function normaliseTitle(title: string): string {
  return title.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, "");
}
