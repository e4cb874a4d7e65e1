import { compileFilter, type FieldValue, type Filter, parseFilter, requiresValue, withValue } from "../filter.ts";
import { closest, create, detailPieces, find, findAll } from "./dom.ts";
import { setState, watchState } from "./state.ts";

type Fields = Map<string, FieldValue[]>;

const collator = new Intl.Collator("en", { numeric: true });
const quotedTextCache = new Map<string, string>();

/** Sorts, filters and pages a table from `../item-table.ts`. `key` is the prefix of its names in the page's state. */
export function setUpItemTable(box: HTMLElement, key: string): void {
  const search = find<HTMLInputElement>("input", box);
  const menus = findAll<HTMLSelectElement>("select", box);
  const moreButton = find(".more", box);
  const headings = findAll("th", box);
  const rows = findAll<HTMLTableRowElement>("tbody tr", box);
  const pageSize = Number(box.dataset.page);
  const columnFields = readColumns(headings, rows);
  const givenFields: Fields = new Map(JSON.parse(find("script", box).textContent!));
  const fields: Fields = new Map([...columnFields, ...givenFields]);
  const texts: string[] = [];
  const textAt = (i: number) =>
    texts[i] ??= [...columnFields.values(), ...givenFields.values()].flatMap((values) => values[i])
      .filter((value) => typeof value === "string")
      .concat(detailPieces(find(".id", rows[i])).map(quotedText)).join("\n").toLowerCase();

  let order = [...rows.keys()];
  let sortKey = "";
  /** The filter in use. It is empty while the text in the search box is invalid. */
  let filter: Filter = [[]];
  let matches = (_row: number) => true;
  let matchingRows: HTMLTableRowElement[] = [];

  const showFirst = (count: number) => {
    for (const row of matchingRows.slice(0, count)) {
      row.hidden = false;
      // On a phone a row is a card, in which each cell shows its column's name.
      headings.forEach(({ dataset }, column) => row.cells[column].dataset.label ??= dataset.label);
    }
    moreButton.hidden = matchingRows.at(-1)?.hidden !== true;
  };
  const showMatches = () => {
    matchingRows = order.filter(matches).map((i) => rows[i]);
    const matching = new Set(matchingRows);
    for (const row of rows) {
      row.hidden = true;
      row.classList.toggle("unmatched", !matching.has(row));
    }
    showFirst(pageSize);
    find("output", box).textContent = `${matchingRows.length} of ${rows.length}`;
    find(".empty", box).hidden = matchingRows.length > 0;
  };

  // The sort key is a field's name after + or -.
  watchState(`${key}.sort`, (newKey) => {
    if (newKey === sortKey) return;
    sortKey = newKey;
    const isDescending = sortKey.startsWith("-");
    const values = fields.get(sortKey.slice(1)) ?? [];
    order = [...rows.keys()].sort((i, j) => compareValues(values[i] ?? null, values[j] ?? null, isDescending));
    find("tbody", box).append(...order.map((i) => rows[i]));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    for (const button of findAll("[data-sort]", box)) {
      const isChosen = button.classList.toggle("sorted", button.dataset.sort === sortKey.slice(1));
      if (isChosen) button.closest("th")!.ariaSort = isDescending ? "descending" : "ascending";
    }
    showMatches();
    find(".scroll", box).scrollTop = 0;
  });
  watchState(`${key}.filter`, (query) => {
    // Assigning the same text would move the caret.
    if (search.value !== query) search.value = query;
    let problem = "";
    try {
      filter = parseFilter(query);
      matches = compileFilter(filter, { fields, textAt });
    } catch (error) {
      problem = `The filter is not applied: ${(error as Error).message}.`;
      filter = [[]];
      matches = () => true;
    }
    search.ariaInvalid = String(problem !== "");
    find("[role=alert]", box).textContent = problem;
    find(".clear", box).hidden = query === "";
    for (const menu of menus) {
      menu.value = [...menu.options].find(({ value }) => requiresValue(filter, menu.name, value))?.value ?? "";
    }
    const isOnlyText = filter.flat().every(({ field }) => field === undefined);
    find(".empty", box).textContent = isOnlyText ? `No row has the text “${query.trim()}”.` : "No row matches.";
    showMatches();
    // Scrolling forces a layout, which would slow the opening of the page.
    if (query) find(".scroll", box).scrollTop = 0;
  });

  const pushFilter = (query: string) => setState(`${key}.filter`, query, { push: true });
  search.addEventListener("input", () => setState(`${key}.filter`, search.value));
  for (const menu of menus) menu.addEventListener("change", () => pushFilter(withValue(filter, menu.name, menu.value)));
  find(".clear", box).addEventListener("click", () => {
    pushFilter("");
    box.focus({ preventScroll: true });
  });
  box.addEventListener("filter", (event) => {
    pushFilter((event as CustomEvent<string>).detail);
    box.focus({ preventScroll: true });
    box.scrollIntoView();
  });
  find("thead", box).addEventListener("click", (event) => {
    const name = (closest(event, "button") ?? closest(event, "th")?.querySelector("button"))?.dataset.sort;
    if (name) setState(`${key}.sort`, (sortKey === `+${name}` ? "-" : "+") + name);
  });
  moreButton.addEventListener("click", () => {
    const firstHidden = matchingRows.findIndex(({ hidden }) => hidden);
    showFirst(firstHidden + pageSize);
    find("button", matchingRows[firstHidden]).focus();
  });
  // The dialog sends this event when it steps to a row, which may be on a later page.
  box.addEventListener("reveal", (event) => {
    const position = matchingRows.indexOf(closest<HTMLTableRowElement>(event, "tr")!) + 1;
    showFirst(pageSize * Math.ceil(position / pageSize));
  });
  keepFocusUncovered(find(".scroll", box));
}

/** Reads the values of every sortable column from its cells. */
function readColumns(headings: HTMLElement[], rows: HTMLTableRowElement[]): Fields {
  const fields: Fields = new Map();
  const cellValue = ({ dataset, textContent }: HTMLElement) =>
    dataset.value ? Number(dataset.value) : textContent!.trim() || null;
  headings.forEach((heading, column) => {
    const name = heading.querySelector("button")?.dataset.sort;
    if (name) fields.set(name, rows.map(({ cells }) => cellValue(cells[column])));
  });
  return fields;
}

/** Returns the prompts, rationales and other quoted text in a piece of the dialog's HTML, but not the listings of code. */
function quotedText(html: string): string {
  if (!quotedTextCache.has(html)) {
    const { content } = create("template", { innerHTML: html });
    quotedTextCache.set(html, findAll("p.quoted", content).map(({ textContent }) => textContent).join("\n"));
  }
  return quotedTextCache.get(html)!;
}

/** Empty cells go last in either direction. */
function compareValues(a: FieldValue, b: FieldValue, isDescending: boolean): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);
  return isDescending ? -order : order;
}

/** Scrolls a focused cell out from under the sticky row and column. Browsers think that such a cell is already in view. */
function keepFocusUncovered(scroller: HTMLElement): void {
  scroller.addEventListener("focusin", (event) => {
    const cell = closest<HTMLTableCellElement>(event, "th, td");
    const corner = find("th", scroller);
    // Scrolling between a press and its release would send the click to another cell.
    if (!cell || scroller.matches(":active") || getComputedStyle(corner).position !== "sticky") return;
    const [focused, sticky, view] = [cell, corner, scroller].map((element) => element.getBoundingClientRect());
    const offset = (start: number, end: number, min: number, max: number) =>
      Math.min(start - min, Math.max(0, end - max));
    if (cell.cellIndex > 0) {
      scroller.scrollLeft += offset(focused.left, focused.right, sticky.right, view.left + scroller.clientWidth);
    }
    if (cell.tagName === "TD") {
      scroller.scrollTop += offset(focused.top, focused.bottom, sticky.bottom, view.top + scroller.clientHeight);
    }
  });
}
