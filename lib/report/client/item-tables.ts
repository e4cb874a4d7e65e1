/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { FieldValue, parseFilter } from "./filter.ts";
import type { State } from "./state.ts";

/** Sorts, filters and pages a table of items. `key` names its part of the state. */
export function itemTable(box: HTMLElement, key: string, state: State, parse: typeof parseFilter): void {
  const part = <E extends HTMLElement>(selector: string) => box.querySelector<E>(selector)!;
  const [search, status] = [part<HTMLInputElement>("input"), part<HTMLSelectElement>(".status")];
  const [body, more] = [part<HTMLTableSectionElement>("tbody"), part(".more")];
  const headings = [...box.querySelectorAll("th")];
  const rows = [...body.rows];
  const page = Number(box.dataset.page);
  const collator = new Intl.Collator("en", { numeric: true });

  // A column is a field too, unless the table gives that field itself.
  const given: [string, FieldValue[]][] = JSON.parse(part("script").textContent!);
  const fields = new Map<string, FieldValue[]>();
  headings.forEach((heading, column) => {
    const valueOf = ({ cells: { [column]: { dataset, textContent } } }: HTMLTableRowElement) =>
      dataset.value ? Number(dataset.value) : textContent!.trim() || null;
    const name = heading.querySelector("button")?.dataset.sort;
    if (name) fields.set(name, rows.map(valueOf));
  });
  const searched = [...fields.values(), ...given.map(([, values]) => values)];
  const texts = rows.map((_, i) =>
    searched.flatMap((values) => values[i]).filter((value) => typeof value === "string").join("\n").toLowerCase()
  );
  for (const [name, values] of given) fields.set(name, values);

  let order = [...rows.keys()];
  let matching: HTMLTableRowElement[] = [];
  const showFirst = (count: number) => {
    for (const row of matching.slice(0, count)) {
      row.hidden = false;
      // On a phone a row is a card, in which each cell names its column.
      headings.forEach(({ dataset }, column) => row.cells[column].dataset.label ??= dataset.label);
    }
    more.hidden = matching.at(-1)?.hidden !== true;
  };

  /** @param by a field's name after + or - */
  const sort = (by: string) => {
    const [values = [], sign] = [fields.get(by.slice(1)), by[0] === "-" ? -1 : 1];
    const compare = (a: FieldValue = null, b: FieldValue = null) => {
      // Empty cells go last either way.
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`));
    };
    order = [...rows.keys()].sort((i, j) => compare(values[i], values[j]));
    body.append(...order.map((i) => rows[i]));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    for (const button of box.querySelectorAll<HTMLElement>("[data-sort]")) {
      const isChosen = button.dataset.sort === by.slice(1);
      button.classList.toggle("sorted", isChosen);
      if (isChosen) button.closest("th")!.ariaSort = sign > 0 ? "ascending" : "descending";
    }
  };

  const filter = () => {
    let [matches, problem] = [(_row: number) => true, ""];
    try {
      matches = parse(search.value, fields, texts);
    } catch (error) {
      problem = `The filter is not applied: ${(error as Error).message}.`;
    }
    const isWanted = (i: number) => (!status.value || rows[i].dataset.status === status.value) && matches(i);
    matching = order.filter(isWanted).map((i) => rows[i]);
    const kept = new Set(matching);
    for (const row of rows) {
      row.hidden = true;
      row.classList.toggle("unmatched", !kept.has(row));
    }
    showFirst(page);
    search.ariaInvalid = String(problem !== "");
    part("[role=alert]").textContent = problem;
    part("output").textContent = `${matching.length} of ${rows.length}`;
    part(".clear").hidden = !search.value && !status.value;
    const isText = search.value.trim() !== "" && !/[<>=≤≥≠]/.test(search.value) && !status.value;
    part(".empty").hidden = matching.length > 0;
    part(".empty").textContent = isText ? `No row has the text “${search.value.trim()}”.` : "No row matches.";
    part(".scroll").scrollTop = 0;
  };

  const names = { filter: `${key}.filter`, status: `${key}.status`, sort: `${key}.sort` };
  let [sorted, filtered] = ["", "never"];
  state.watch(() => {
    const wanted = Object.values(names).map(state.get);
    if (filtered === JSON.stringify(wanted)) return;
    filtered = JSON.stringify(wanted);
    // Setting the same text would move the caret.
    if (search.value !== wanted[0]) search.value = wanted[0];
    status.value = wanted[1];
    if (sorted !== wanted[2]) sort(sorted = wanted[2]);
    filter();
  });

  search.addEventListener("input", () => state.set({ [names.filter]: search.value }));
  status.addEventListener("change", () => state.set({ [names.status]: status.value }));
  box.querySelector<HTMLSelectElement>(".narrow")?.addEventListener("change", ({ target }) => {
    const menu = target as HTMLSelectElement;
    state.set({ [names.filter]: [search.value.trim(), menu.value].filter(Boolean).join(" and ") }, { push: true });
    menu.value = "";
  });
  part(".clear").addEventListener("click", () => {
    state.set({ [names.filter]: "", [names.status]: "" }, { push: true });
    box.focus({ preventScroll: true });
  });
  part("thead").addEventListener("click", ({ target }) => {
    const element = target as HTMLElement;
    const name = (element.closest("button") ?? element.closest("th")?.querySelector("button"))?.dataset.sort;
    if (name) state.set({ [names.sort]: (sorted === `+${name}` ? "-" : "+") + name });
  });
  more.addEventListener("click", () => {
    const next = matching.findIndex(({ hidden }) => hidden);
    showFirst(next + page);
    matching[next].querySelector("button")?.focus();
  });
  box.addEventListener("reveal", ({ target }) => {
    showFirst(page * Math.ceil((matching.indexOf((target as HTMLElement).closest("tr")!) + 1) / page));
  });
  box.addEventListener("filter", (event) => {
    state.set({ [names.filter]: (event as CustomEvent<string>).detail, [names.status]: "" }, { push: true });
    box.focus({ preventScroll: true });
    (box.closest(".block") ?? box).scrollIntoView();
  });
}

/** A browser takes what lies under a table's sticky row or column to be in view, and so does not scroll to it. */
export function keepInSight(scroller: HTMLElement): void {
  const uncover = ({ target }: Event) => {
    const cell = (target as HTMLElement).closest<HTMLTableCellElement>("th, td");
    const corner = scroller.querySelector("th")!;
    if (!cell || getComputedStyle(corner).position !== "sticky") return;
    const [own, fixed, view] = [cell, corner, scroller].map((one) => one.getBoundingClientRect());
    const shift = (start: number, end: number, low: number, high: number) =>
      Math.min(start - low, Math.max(0, end - high));
    if (cell.cellIndex > 0) {
      scroller.scrollLeft += shift(own.left, own.right, fixed.right, view.left + scroller.clientWidth);
    }
    if (cell.tagName === "TD") {
      scroller.scrollTop += shift(own.top, own.bottom, fixed.bottom, view.top + scroller.clientHeight);
    }
  };
  // Scrolling between a press and its release would send the click elsewhere.
  scroller.addEventListener("focusin", (event) => scroller.matches(":active") || uncover(event));
}
