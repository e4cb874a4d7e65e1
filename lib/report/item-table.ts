// The tables that have a row for each item. `client/item-table.ts` sorts, filters and pages them in the browser.
import { truncate } from "../base/text.ts";
import type { FieldValue } from "./filter.ts";
import { breakable, type Content, folded, json, type Markup, markup, note } from "./parts.ts";

/** A page with more rows than this is slow, and an export serves better. */
export const MAX_ROWS = 5000;
/** How many rows show at first, and how many each "Show more" adds. */
const PAGE_ROWS = 50;
const MAX_MENU_VALUES = 30;
const FIRST_MENUS = 3;

/** A number in a table. It sorts by `value`, and is coloured by `tint`, from -1 (bad) to 1 (good). */
export interface Figure {
  value: number | null;
  text: Content;
  tint?: number;
}

export interface Column<T> {
  title: string;
  /** The CSS class of its cells. Default: `figure` if it has `figure`, and otherwise `text`. */
  style?: "images" | "prose" | "remark";
  /** The field that it sorts by, and that a filter names. Default: the title, in lower case if it is one word. */
  name?: string;
  /** A second field that its cells show and that it can sort by. */
  secondField?: { title: string; name: string };
  /** The metric whose picture opens when one of its cells is clicked. */
  metric?: string;
  content?(item: T): Content;
  figure?(item: T): Figure;
}

/** A table's columns. An entry that is false is left out. */
type Columns<T> = (Column<T> | false)[];

interface TableOptions<T> {
  /** Returns the fields that a filter can test besides the columns. A field overrides a column of the same name. */
  fields(item: T): Record<string, FieldValue>;
  /** How many items there are, including those that have no row. */
  total: number;
  /** A condition for the filter's placeholder. */
  example?: string;
}

/** Returns the CSS class that colours a figure, given a tint from -1 (bad) to 1 (good). */
export function tintClass(tint: number): string {
  const level = Math.round(Math.min(1, Math.abs(tint)) * 4);
  return level > 0 ? `${tint < 0 ? "bad" : "good"}${level}` : "";
}

export function figureCell({ value, text, tint = 0 }: Figure): Markup {
  if (value === null) return markup`<td></td>`;
  const colour = tintClass(tint);
  return markup`<td data-value="${roundNoise(value)}"${colour && markup` class="${colour}"`}>${text}</td>`;
}

/** Rounds away floating-point noise, so that a filter finds `0.1 + 0.2` equal to `0.3`. */
export function roundNoise(value: number): number {
  return Number(value.toPrecision(10));
}

/** Returns a button that filters the nearest item table to the rows that meet all the conditions. */
export function filterLink(content: Content, conditions: readonly string[]): Markup {
  const filter = conditions.join(" and ");
  return markup`<button class="link" data-filter="${filter}" title="Show the rows where ${filter}">${content}</button>`;
}

/** Returns the items that get a row, in their original order: all of them, or the MAX_ROWS of highest priority. */
export function selectRows<T>(items: readonly T[], priority: (item: T) => number): T[] {
  if (items.length <= MAX_ROWS) return [...items];
  const priorities = items.map(priority);
  const chosen = [...items.keys()].sort((i, j) => priorities[j] - priorities[i]).slice(0, MAX_ROWS);
  return chosen.sort((i, j) => i - j).map((i) => items[i]);
}

/** Returns a table with a row for each item, and its filter. */
export function itemTable<T>(items: T[], allColumns: Columns<NoInfer<T>>, options: TableOptions<T>): Markup {
  const { total, example } = options;
  const columns = allColumns.filter((column) => column !== false);
  const rows = items.map((item, i) => {
    const cells = columns.map(({ figure, content, style = "text" }) =>
      figure ? figureCell(figure(item)) : markup`<td class="${style}">${content?.(item)}</td>`
    );
    return markup`<tr${i >= PAGE_ROWS && " hidden"}>${cells}</tr>`;
  });
  const fields = new Map<string, FieldValue[]>();
  items.forEach((item, i) => {
    for (const [name, value] of Object.entries(options.fields(item))) {
      if (!fields.has(name)) fields.set(name, new Array(items.length).fill(null));
      fields.get(name)![i] = value;
    }
  });
  const menus = [...fields].flatMap(([name, values]) => valueMenu(name, values) ?? []);
  const limitNote = total > items.length && note(
    markup`Only the ${items.length} most notable of ${total} rows are listed, and the filter searches no others.
      <code>uieval stats export</code> writes every result.`,
  );
  return markup`${limitNote}<div class="items card" data-page="${PAGE_ROWS}" tabindex="-1">
    <div class="toolbar">
      <input type="search" aria-label="Filter" autocomplete="off" autocapitalize="off" spellcheck="false"
        placeholder="Filter by text${example && `, or as in ${example}`}">
      ${folded(menus, FIRST_MENUS, "More fields")}
      <button class="link clear" hidden>Clear</button>
      <output aria-live="polite"></output>
      <p role="alert"></p>
    </div>
    <div class="scroll" tabindex="0">
      <table><thead><tr>${columns.map(heading)}</tr></thead><tbody>${rows}</tbody></table>
    </div>
    <p class="empty" hidden></p>
    <button class="more" hidden>Show more</button>
    <script type="application/json">${json([...fields])}</script>
  </div>`;
}

function heading<T>({ title, name, figure, style, secondField, metric }: Column<T>): Markup {
  name ??= /^[A-Z][a-z]*$/.test(title) ? title.toLowerCase() : title;
  const sortButtons = [
    markup`<button data-sort="${name}">${breakable(title)}</button>`,
    secondField &&
    markup`<button data-sort="${secondField.name}" title="Sort by ${secondField.name}">${secondField.title}</button>`,
  ];
  const attributes = [markup`data-label="${title}"`, metric && markup` data-metric="${metric}"`];
  const className = figure ? "figure" : style ?? "text";
  return markup`<th scope="col" class="${className}" ${attributes}>${style === "images" ? title : sortButtons}</th>`;
}

/** Returns a menu of a field's values, if they are a few texts and choosing one could narrow the table. */
function valueMenu(name: string, values: FieldValue[]): Markup | null {
  const texts = [...new Set(values.flat().filter((value) => typeof value === "string"))].sort();
  const isConstant = new Set(values.map(String)).size < 2;
  if (["id", "reason"].includes(name) || isConstant || texts.length === 0 || texts.length > MAX_MENU_VALUES) {
    return null;
  }
  const options = texts.map((text) => markup`<option value="${text}">${truncate(text, 60)}</option>`);
  return markup`<select name="${name}" aria-label="${name}" autocomplete="off">
    <option value="">Any ${name}</option>${options}</select>`;
}
