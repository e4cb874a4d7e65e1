import { clipped } from "../base/text.ts";
import type { FieldValue } from "./client/filter.ts";
import { breakable, type Content, json, type Markup, markup } from "./parts.ts";

/** Beyond this many rows a page grows slow, and an export serves better. */
export const MAX_ROWS = 5000;
/** How many rows show at first, and how many more at each request. */
const PAGE_ROWS = 50;
const MAX_MENU_VALUES = 30;

export interface Column {
  title: string;
  kind: "text" | "figure" | "pictures" | "prose";
  /** The field that it sorts by, and that a filter names. Default: the title, less its arrow. */
  name?: string;
  /** A second field that its cells show and that it can sort by. */
  also?: { title: string; name: string };
  /** It runs from 0 to 1, so the filter can show on it how it takes a bound. */
  example?: boolean;
  /** The metric whose picture a click on one of its cells opens. */
  metric?: string;
}

export interface Row {
  /** What the table's menu filters by. */
  status: string;
  cells: Markup[];
  /** What else a filter can test. One with a column's name stands for that column's text. */
  fields?: Record<string, FieldValue>;
}

export function textCell(content: Content, kind: Column["kind"] = "text"): Markup {
  return markup`<td class="${kind}">${content}</td>`;
}

/** The class that colours a figure, from -1 (bad) to 1 (good). */
export function tintClass(tint: number): string {
  const level = Math.round(Math.min(1, Math.abs(tint)) * 4);
  return level > 0 ? `${tint < 0 ? "bad" : "good"}${level}` : "";
}

/** A figure that sorts by its value. */
export function figureCell(value: number | null, text: Content, tint = 0): Markup {
  if (value === null) return markup`<td></td>`;
  const colour = tintClass(tint);
  return markup`<td data-value="${exact(value)}"${colour && markup` class="${colour}"`}>${text}</td>`;
}

/** A value without the noise of arithmetic, so that a filter finds it equal to what it looks like. */
export function exact(value: number): number {
  return Number(value.toPrecision(10));
}

/** A condition as the filter reads it. Null stands for no value. */
export function condition(name: string, value: string | number | null, sign = "="): string {
  const isPlain = /^[\p{L}\p{N}_.-]+$/u.test(name) && !/^(and|or)$/i.test(name);
  return `${isPlain ? name : JSON.stringify(name)} ${sign} ${JSON.stringify(value ?? "")}`;
}

/** A button that shows, in its section's table, the rows that meet all these conditions. */
export function filterLink(content: Content, conditions: readonly string[]): Markup {
  const filter = conditions.join(" and ");
  return markup`<button class="link" data-filter="${filter}" title="Show the rows where ${filter}">${content}</button>`;
}

/** All the items if they fit in a table; otherwise the most telling, still in their order. */
export function listable<T>(items: readonly T[], interest: (item: T) => number): T[] {
  if (items.length <= MAX_ROWS) return [...items];
  const interests = items.map(interest);
  const chosen = [...items.keys()].sort((i, j) => interests[j] - interests[i]).slice(0, MAX_ROWS);
  return chosen.sort((i, j) => i - j).map((i) => items[i]);
}

function nameOf({ name, title }: Column): string {
  return name ?? title.replace(/ [↑↓]$/, "").replace(/^[A-Z][a-z]*$/, (word) => word.toLowerCase());
}

/** A table that the page's script sorts, filters and shows a page at a time. `total` counts the unlisted items too. */
export function itemTable(columns: Column[], rows: Row[], total: number, example?: string): Markup {
  const statuses = [...new Set(rows.map(({ status }) => status))].sort();
  const names = [...new Set(rows.flatMap(({ fields = {} }) => Object.keys(fields)))];
  const valueOf = ({ fields = {} }: Row, name: string) => Object.hasOwn(fields, name) ? fields[name] : null;
  const fields = names.map((name): [string, FieldValue[]] => [name, rows.map((row) => valueOf(row, name))]);
  const bounded = columns.find((column) => column.example);
  example ??= bounded && condition(nameOf(bounded), 0.5, "<");
  const head = columns.map((column) => {
    const { title, kind, also, metric } = column;
    const buttons = markup`<button data-sort="${nameOf(column)}">${breakable(title)}</button>${
      also && markup`<button data-sort="${also.name}" title="Sort by ${also.name}">${also.title}</button>`
    }`;
    return markup`<th scope="col" class="${kind}" data-label="${title}"${metric && markup` data-metric="${metric}"`}>${
      kind === "pictures" ? title : buttons
    }</th>`;
  });
  const body = rows.map(({ status, cells }, i) =>
    markup`<tr data-status="${status}"${i >= PAGE_ROWS && " hidden"}>${cells}</tr>`
  );
  const unlisted = total > rows.length &&
    markup`<p class="lead">These are the ${rows.length} that most need a look, of ${total}, and a filter finds no others. <code>uieval stats export</code> gives them all.</p>`;
  return markup`${unlisted}<div class="items card" data-page="${PAGE_ROWS}" tabindex="-1">
    <div class="toolbar">
      <input type="search" aria-label="Filter" autocomplete="off" autocapitalize="off" spellcheck="false"
        placeholder="Filter by text${example && `, or as in ${example}`}">
      <select class="status" aria-label="Status" autocomplete="off"><option value="">Any status</option>${
    statuses.map((status) => markup`<option value="${status}">${status}</option>`)
  }</select>
      ${fieldMenu(fields.filter(([name]) => !["id", "status", "reason"].includes(name)))}
      <button class="link clear" hidden>Clear</button>
      <output aria-live="polite"></output>
      <p role="alert"></p>
    </div>
    <div class="scroll" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>
    <p class="empty" hidden></p>
    <button class="more" hidden>Show more</button>
    <script type="application/json">${json(fields)}</script>
  </div>`;
}

/** A menu that adds a condition to the filter, on any field of a few kinds of text. */
function fieldMenu(fields: [string, FieldValue[]][]): Content {
  const groups = fields.flatMap(([name, values]) => {
    const texts = [...new Set(values.flat().filter((value) => typeof value === "string"))].sort();
    const options = texts.map((text) => markup`<option value="${condition(name, text)}">${clipped(text, 60)}</option>`);
    const tellsApart = new Set(values.map(String)).size > 1;
    return tellsApart && texts.length > 0 && texts.length <= MAX_MENU_VALUES
      ? markup`<optgroup label="${name}">${options}</optgroup>`
      : [];
  });
  return groups.length > 0 &&
    markup`<select class="narrow" aria-label="Add a condition" autocomplete="off"><option value="">Add a condition</option>${groups}</select>`;
}
