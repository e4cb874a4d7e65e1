const tints = [1, 2, 3, 4].flatMap((level) =>
  ["good", "bad"].map((tone) =>
    `.${tone}${level} { background: color-mix(in srgb, var(--${tone}) ${level * 6}%, transparent) }`
  )
);

export const TABLE_STYLES = `
/* The shadow at the right edge is covered once there is no more to scroll to. */
.scroll {
  overflow: auto;
  background: linear-gradient(var(--card) 0 0) right / 16px 100% no-repeat local,
    linear-gradient(90deg, transparent, var(--ring)) right / 16px 100% no-repeat var(--card);
}
table { width: 100%; border-collapse: collapse; font-size: 13px }
th, td { padding: 7px 6px; text-align: right; white-space: nowrap }
th { color: var(--soft); font-size: 12px; font-weight: 600; line-height: 1.25; white-space: normal; vertical-align: bottom; padding-block: 10px }
td { border-top: 1px solid var(--line) }
tr > :first-child { padding-left: 16px } tr > :last-child { padding-right: 16px }
.text, .pictures, .prose { text-align: left; padding-right: 12px }
.under { display: block; font-size: 11px; line-height: 1.2 }
td.prose { white-space: normal; min-width: 280px; width: 50% }
td .id { max-width: 26ch; overflow: hidden; text-overflow: ellipsis; vertical-align: bottom }
td .wrap { display: block; min-width: 110px; font-size: 12px; white-space: normal }
table:not(.matrix) tbody tr:hover { background: var(--well) }
${tints.join("\n")}

.matrix { border-collapse: separate; border-spacing: 3px }
.matrix :is(th, td) { padding: 4px 12px !important; border: 0; text-align: center; vertical-align: middle }
.matrix td[data-value] { min-width: 56px; height: 56px; padding: 0 !important; border-radius: 6px; font-size: 17px; font-weight: 600; box-shadow: inset 0 0 0 1px var(--line) }
.matrix .link { width: 100%; height: 56px; border-radius: 6px; color: inherit; text-decoration: underline dotted var(--soft); text-underline-offset: 4px }
.matrix .link:hover { box-shadow: inset 0 0 0 2px var(--accent) }

.toolbar { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; padding: 12px 16px; border-bottom: 1px solid var(--line) }
.toolbar input { flex: 0 1 440px; min-width: 0 }
.toolbar select { max-width: 200px }
.toolbar [aria-invalid=true] { border-color: var(--bad); outline-color: var(--bad) }
.toolbar [role=alert] { flex: 1 1 100%; color: var(--bad); overflow-wrap: anywhere }
.toolbar [role=alert]:empty { position: absolute }
.toolbar output { margin-left: auto; white-space: nowrap; color: var(--soft) }
.empty { padding: 24px 16px; color: var(--soft); text-align: center; overflow-wrap: anywhere }
.more { width: 100%; padding: 10px; border-top: 1px solid var(--line); border-radius: 0 0 12px 12px; color: var(--accent) }

.items { overflow: clip; outline: 0 }
.items .scroll { outline-offset: -2px }
.items tbody tr { cursor: pointer; scroll-margin-block: 72px 8px }
.items tr.current { background: color-mix(in srgb, var(--accent) 12%, var(--card)) }
th button { text-align: inherit }
th button + button { display: block; margin-left: auto; font-size: 11px; font-weight: 400 }
th button:hover, .sorted { color: var(--accent) }
.sorted::before { content: "▲"; margin-right: 3px; font-size: 9px }
[aria-sort=descending] .sorted::before { content: "▼" }
td.pictures { padding-block: 4px }
td.pictures > * { display: inline-block; width: 72px; height: 52px; margin: 0 4px 0 0; border-radius: 4px; object-fit: contain; vertical-align: middle; background: var(--well) }
td.pictures > .absent { align-content: center; overflow: hidden; border: 1px dashed var(--soft); background: none; font-size: 10px; line-height: 1.2; white-space: normal }
td .unlinked::after { content: "Not in this file" }

@media (min-width: 641px) {
  .items .scroll { isolation: isolate; max-height: calc(100vh - 120px); min-height: 0 }
  .items th { position: sticky; top: 0; z-index: 2; background: var(--card); box-shadow: 0 1px var(--line) }
  .items th:first-child { left: 0; z-index: 3 }
  .items td:first-child { position: sticky; left: 0; background: var(--card); box-shadow: 1px 0 var(--line) }
  .items tr:hover td:first-child { background: var(--well) }
  .items .current td:first-child { background: color-mix(in srgb, var(--accent) 12%, var(--card)); box-shadow: inset 3px 0 var(--accent) }
}

/* On a phone a row is a card with large pictures, and the headings are a strip of buttons that sort. */
@media (max-width: 640px) {
  .toolbar input { flex: 1 1 100%; font-size: 16px }
  .toolbar select { flex: 1 1 45%; min-width: 0; max-width: none; padding-inline: 6px }
  .items :is(table, thead, tbody) { display: block }
  .items thead tr { display: flex; align-items: center; overflow-x: auto; padding: 0 8px 0 16px }
  .items thead tr::before { content: "Sort by"; flex: none; color: var(--soft); font-size: 12px }
  .items th { display: flex; flex: none; gap: 4px; padding: 0 8px; color: var(--ink) }
  .items th button { padding: 12px 0 }
  .items th.pictures { display: none }
  .items tbody tr { display: flex; flex-wrap: wrap; gap: 6px; padding: 12px; border-top: 1px solid var(--line) }
  .items tbody td { flex: 0 0 calc((100% - 12px) / 3); min-width: 0; padding: 2px 4px; border: 0; border-radius: 4px; text-align: left; white-space: normal; overflow-wrap: anywhere }
  .items td:empty { display: none }
  .items td:not(:first-child, [data-label=Status], [data-label=Images], .prose)::before { content: attr(data-label); display: block; overflow: hidden; color: var(--soft); font-size: 11px; text-overflow: ellipsis; white-space: nowrap }
  .items td:first-child { flex: 1 1 30%; order: -3; font-size: 15px }
  .items td[data-label=Status] { flex: 0 1 auto; order: -2; text-align: right }
  .items td .badge { white-space: normal }
  .items td.prose { flex-basis: 100%; width: auto }
  .items td.pictures { display: flex; flex: 1 1 100%; flex-wrap: wrap; gap: 0 6px; order: -1; padding: 0 }
  .items td.pictures::before { width: 100% }
  /* The two runs of a comparison share a line. */
  .items td.pictures + td.pictures { flex-basis: 45% }
  .items td.pictures:empty { display: none }
  .items td.pictures > * { flex: 1 1 45%; width: 0; height: 132px; margin: 0; font-size: 12px }
}
`;
