/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/** Sorts, filters and pages every item table. It is sent to the browser as its own source, so it stands alone. */
export function itemTables(): void {
  const collator = new Intl.Collator("en", { numeric: true });
  const plain = (text: string | null) => (text ?? "").replace(/[↑↓]/g, "").trim().toLowerCase();
  const valueOf = (row: HTMLTableRowElement, column: number) => Number(row.cells[column].dataset.value);

  for (const box of document.querySelectorAll<HTMLElement>(".items")) {
    const [search, status, body] = [
      box.querySelector("input")!,
      box.querySelector("select")!,
      box.querySelector("tbody")!,
    ];
    const more = box.querySelector<HTMLElement>(".more")!;
    const headings = [...box.querySelectorAll("th")];
    const rows = [...body.rows];
    const page = Number(box.dataset.page);
    let limit = page;

    const matcher = (query: string) => {
      const [, name, sign, orEqual, number] = /^([^<>]+)([<>])(=?)\s*(-?[\d.]+)$/.exec(query) ?? [];
      const column = name ? headings.findIndex((heading) => plain(heading.textContent) === name.trim()) : -1;
      return (row: HTMLTableRowElement) => {
        if (column < 0) {
          return [...row.cells].some((cell) => !cell.dataset.value && plain(cell.textContent).includes(query));
        }
        const gap = valueOf(row, column) - Number(number);
        return gap === 0 ? orEqual !== "" : sign === "<" ? gap < 0 : gap > 0;
      };
    };
    const show = () => {
      const matches = matcher(plain(search.value));
      let count = 0;
      for (const row of body.rows) {
        const wanted = (!status.value || row.dataset.status === status.value) && matches(row);
        row.hidden = !wanted || ++count > limit;
      }
      box.querySelector("output")!.value = `${count} of ${rows.length}`;
      more.hidden = count <= limit;
    };
    const sort = (heading: HTMLElement, column: number) => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row: HTMLTableRowElement) => row.cells[column].textContent ?? "";
      const compare = (a: HTMLTableRowElement, b: HTMLTableRowElement) =>
        valueOf(a, column) - valueOf(b, column) ||
        (heading.className === "figure" ? 0 : collator.compare(text(a), text(b)));
      // Empty cells go last either way.
      body.append(...[...rows].sort((a, b) => Number(!text(a)) - Number(!text(b)) || sign * compare(a, b)));
      show();
    };

    headings.forEach((heading, column) =>
      heading.querySelector("button") && heading.addEventListener("click", () => sort(heading, column))
    );
    box.addEventListener("input", () => {
      limit = page;
      show();
    });
    more.addEventListener("click", () => {
      const last = rows.filter((row) => !row.hidden).length;
      limit += page;
      show();
      [...body.rows].filter((row) => !row.hidden)[last]?.querySelector("button")?.focus();
    });
    show();
  }
}
