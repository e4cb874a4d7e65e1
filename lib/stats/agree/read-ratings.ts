import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { inputName } from "../../base/input.ts";
import { userId } from "../../base/json-lines.ts";
import { readRows } from "../../base/rows.ts";
import { nameSome } from "../../base/text.ts";
import type { Ratings } from "./source.ts";
import { withoutSummaries } from "./summary-rows.ts";

type Row = { where: string; value: Record<string, unknown> };

const RATER = /^(rater|annotator|worker|reviewer|labell?er|coder|user|participant|person)(id|name)?$/;
const anyObject = z.custom<Row["value"]>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  "expected an object with an id",
);

/**
 * Reads columns of a table with an `id`. A selector is `COLUMN`; `A+B+C`, for a column a rater; or `COLUMN@RATER`, where
 * each rating has a row. `SHEET!` may come first.
 */
export async function readRatings(
  path: string,
  selectors: string[],
  options: { rater?: string; cluster?: string },
): Promise<Ratings[]> {
  const sheetOf = (selector: string) => /\.xls[xm]$/i.test(path) ? /^(.+?)!./.exec(selector)?.[1] : undefined;
  const ratings = new Map<string, Ratings>();
  for (const [sheet, own] of groupBy(selectors, sheetOf)) {
    const table = new Table(inputName(path), await readRows(path, anyObject, { known: ["id"], sheet }));
    for (const one of own) ratings.set(one, table.ratings(one.slice(sheet ? sheet.length + 1 : 0), options));
  }
  return selectors.map((selector) => ratings.get(selector)!);
}

class Table {
  readonly #name: string;
  readonly #rows: Row[];
  /** Those that hold anything. */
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

  ratings(selector: string, options: { rater?: string; cluster?: string }): Ratings {
    const [, wanted, only] = !this.#find(selector) && /^(.+?)@(.+)$/s.exec(selector) || ["", selector];
    const names = this.#find(wanted) ? [wanted] : wanted.split("+");
    if (new Set(names.map(keyOf)).size < names.length) {
      throw new ValidationError(`${this.#name}:${selector} has a column twice`);
    }
    const columns = names.map((name) => this.#column(name));
    const idOf = this.#column("id");
    const raterTitle = options.rater ??
      [...this.#titles].find((title) =>
        RATER.test(keyOf(title)) && !names.some((name) => keyOf(name) === keyOf(title))
      );
    const raterColumn = raterTitle === undefined ? undefined : this.#find(raterTitle);
    const raterOf = (row: Row) => String(raterColumn?.(row) ?? "").trim().toLowerCase();
    const clusterOf = options.cluster === undefined ? undefined : this.#find(options.cluster);

    const ratings = { ids: [] as string[], cells: [] as unknown[], where: [] as string[], clusters: [] as unknown[] };
    const [seen, raters] = [new Map<string, string>(), new Set<string>()];
    for (const row of this.#rows) {
      const [given, rater] = [idOf(row) ?? "", raterOf(row)];
      if (given === "" && columns.every((cellOf) => (cellOf(row) ?? "") === "")) continue;
      raters.add(rater);
      if (only !== undefined && rater !== only.trim().toLowerCase()) continue;
      const id = idText(given, row.where);
      const key = raterColumn ? `${rater}\n${id}` : id;
      if (seen.has(key)) {
        throw new ValidationError(
          `${row.where}: id ${id} is repeated${raterColumn ? ` for the rater ${rater || "with no name"}` : ""}, as at ${
            seen.get(key)
          }. ` +
            (raterColumn ? "Keep one rating" : "If each rating has a row, name the raters' column with --rater"),
        );
      }
      seen.set(key, row.where);
      for (const cellOf of columns) {
        ratings.ids.push(id);
        ratings.cells.push(cellOf(row) ?? null);
        ratings.where.push(row.where);
        if (clusterOf) ratings.clusters.push(clusterOf(row));
      }
    }
    if (options.rater !== undefined && !raterColumn) this.#column(options.rater);
    if (ratings.ids.length === 0) {
      throw new ValidationError(
        `${this.#name} has no rater ${only}. It has ${nameSome([...raters].filter(Boolean)) || "no column of raters"}`,
      );
    }
    const hasRepeats = new Set(ratings.ids).size < ratings.ids.length;
    return {
      ...ratings,
      caveats: this.#caveats,
      raters: hasRepeats ? columns.length * (only === undefined ? raters.size : 1) : undefined,
    };
  }

  /** By its title as it is, else in another case or spacing, else as a dotted path. */
  #find(name: string): ((row: Row) => unknown) | undefined {
    const titles = this.#titles.has(name) ? [name] : [...this.#titles].filter((title) => keyOf(title) === keyOf(name));
    if (titles.length > 1 && this.#rows.some(({ value }) => titles.filter((title) => title in value).length > 1)) {
      throw new ValidationError(`${this.#name} has the columns ${titles.join(" and ")}: spell ${name} as one of them`);
    }
    if (titles.length > 0) {
      return ({ value }) => value[titles.find((title) => Object.hasOwn(value, title)) ?? titles[0]];
    }
    const follow = ({ value }: Row) =>
      name.split(".").reduce<unknown>(
        (part, key) => Object.hasOwn(Object(part), key) ? Object(part)[key] : undefined,
        value,
      );
    return name.includes(".") && this.#rows.some((row) => follow(row) !== undefined) ? follow : undefined;
  }

  #column(name: string): (row: Row) => unknown {
    const column = this.#find(name);
    if (column) return column;
    const problem = name === ""
      ? `name a column, as in ${this.#name}:COLUMN`
      : `${this.#name} has no column ${name}, or it is empty`;
    throw new ValidationError(`${problem}. It has ${nameSome([...this.#titles], 20)}`);
  }
}

function idText(given: unknown, where: string): string {
  if (typeof given === "string" && given !== "") return given;
  const { data, error } = userId.safeParse(given);
  if (data !== undefined) return data;
  throw new ValidationError(
    `${where}: ${given === "" ? "it has a rating and no id" : `id: ${error.issues[0].message}`}`,
  );
}

function keyOf(title: string): string {
  return title.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, "");
}
