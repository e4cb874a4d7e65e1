const tints = [1, 2, 3, 4].flatMap((level) =>
  ["good", "bad"].map((tone) =>
    `.${tone}${level} { background: color-mix(in srgb, var(--${tone}) ${level * 6}%, transparent) }`
  )
);

export const STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0f1217);
  --card: light-dark(#fff, #181c23);
  --well: light-dark(#eef0f4, #222833);
  --line: light-dark(#dfe3e9, #2c333f);
  --ink: light-dark(#171b22, #e7eaf0);
  --soft: light-dark(#5a6474, #9ba5b5);
  --accent: light-dark(#3d56d6, #8fa3ff);
  --good: light-dark(#0f7145, #57d099);
  --bad: light-dark(#bd2637, #ff8590);
  --warn: light-dark(#8a5700, #f0bb5a);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
}
* { box-sizing: border-box; margin: 0 }
[hidden] { display: none !important }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
body {
  max-width: 1480px; margin: auto; padding: 32px clamp(14px, 3vw, 40px) 48px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; font-variant-numeric: tabular-nums;
}
button, input, select { font: inherit; color: inherit }
button { padding: 0; border: 0; background: none; cursor: pointer }
small, .lead, footer { color: var(--soft); font-weight: 400 }
code, .id, .quoted { font-family: var(--mono) }
h1, h2, h4, dd, li, .id, .badge, .prose, [role=tab] { overflow-wrap: anywhere }
h1 { font-size: 28px; line-height: 1.2; letter-spacing: -.02em }
h3 { font-size: 18px; letter-spacing: -.01em; margin-bottom: 10px }
h4 { font-size: 14px }
h5, .brand { font-size: 11px; font-weight: 600; letter-spacing: .07em; text-transform: uppercase; color: var(--soft) }
h5 { margin: 16px 0 4px }
header { display: flex; gap: 12px; align-items: baseline; justify-content: space-between }
body > header { margin-bottom: 24px; align-items: start }
footer { margin-top: 48px; font-size: 12px }
.brand { color: var(--accent) }
.block { margin-top: 36px }
.lead { margin: -8px 0 12px }
.control, .toolbar input, .toolbar select { padding: 6px 12px; border: 1px solid var(--line); border-radius: 8px; background: var(--card) }
.control { white-space: nowrap }
.control:hover, .more:hover { background: var(--well) }

.card { background: var(--card); border: 1px solid var(--line); border-radius: 12px; min-width: 0 }
.cards { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 300px), 1fr)) }
.cards.wide { grid-template-columns: repeat(auto-fill, minmax(min(100%, 520px), 1fr)) }
.split { display: grid; gap: 12px; grid-template-columns: minmax(0, 1fr) 320px; align-items: start }
.split > div:last-child { display: grid; gap: 12px }
.narrow { width: fit-content; min-width: min(100%, 480px); max-width: 100% }
.tiles { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); margin-top: 20px }
.tiles .card, .metric, .case { padding: 14px 16px }
.tiles dt { color: var(--soft); font-size: 13px }
.tiles dd { font-size: 22px; font-weight: 600; letter-spacing: -.01em }
.tiles small { font-size: 13px; letter-spacing: 0; display: inline-block }
.metric strong { font-size: 20px }
.metric p { color: var(--soft); font-size: 12px }
.case strong { white-space: nowrap }
.case > * + * { margin-top: 10px }
.notices { margin-top: 16px; padding: 10px 16px 10px 32px; border-radius: 12px; background: color-mix(in srgb, var(--warn) 13%, var(--card)) }
.badge { padding: 1px 8px; border-radius: 10px; font-size: 12px; font-weight: 500; color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent) }
td .badge { white-space: nowrap }
.good { --tone: var(--good) } .bad { --tone: var(--bad) } .warn { --tone: var(--warn) } .plain { --tone: var(--soft) }
.tags { display: flex; flex-wrap: wrap; gap: 4px }
.id { color: var(--accent); font-weight: 600; text-align: left }
.id:hover { text-decoration: underline }
.id:disabled { color: inherit; cursor: auto; text-decoration: none }
.best { color: var(--accent) }
.prose { color: var(--soft); font-size: 13px }

[role=tablist] { display: flex; flex-wrap: wrap; gap: 4px; margin: 12px 0 }
.block + [role=tablist] { margin-top: 36px }
[role=tab] { padding: 4px 11px; border-radius: 8px; color: var(--soft); font-size: 13px }
[role=tab]:hover { background: var(--line) }
[role=tab][aria-selected=true] { background: var(--ink); color: var(--page) }
main > [role=tablist] { gap: 0 24px; border-bottom: 1px solid var(--line) }
main > [role=tablist] [role=tab] { padding: 8px 0; border-radius: 0; background: none; font-size: 15px; font-weight: 600 }
main > [role=tablist] [aria-selected=true] { color: var(--ink); box-shadow: 0 2px var(--accent) }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: 13px }
th, td { padding: 7px 8px; text-align: right; white-space: nowrap }
th { color: var(--soft); font-size: 12px; font-weight: 600; line-height: 1.25; white-space: normal; vertical-align: bottom; padding-block: 10px }
td { border-top: 1px solid var(--line) }
tr > :first-child { padding-left: 16px } tr > :last-child { padding-right: 16px }
.text, .pictures, .prose { text-align: left }
td.prose { white-space: normal; min-width: 280px; width: 50% }
td .id { max-width: 26ch; overflow: hidden; text-overflow: ellipsis; vertical-align: bottom }
th button { text-align: inherit }
th button:hover, th[aria-sort] { color: var(--accent) }
th[aria-sort=ascending] { box-shadow: inset 0 3px var(--accent) }
th[aria-sort=descending] { box-shadow: inset 0 -3px var(--accent) }
tbody tr:hover { background: var(--well) }
td.pictures { padding-block: 4px }
td.pictures > * { display: inline-block; width: 44px; height: 36px; margin-right: 4px; border-radius: 4px; object-fit: contain; vertical-align: middle; background: var(--well) }
td img, .case img { cursor: zoom-in }
.toolbar { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; padding: 12px 16px; border-bottom: 1px solid var(--line) }
.toolbar input { flex: 0 1 380px; min-width: 0 }
.toolbar output { margin-left: auto; color: var(--soft) }
.more { width: 100%; padding: 10px; border-top: 1px solid var(--line); border-radius: 0 0 12px 12px; color: var(--accent) }
${tints.join("\n")}

.histogram { position: relative; display: flex; gap: 2px; align-items: end; height: 56px; margin-top: 12px; border-bottom: 1px solid var(--line) }
.histogram i { flex: 1; border-radius: 2px 2px 0 0; background: var(--accent); opacity: .75 }
.histogram u, .interval u { position: absolute; top: -3px; bottom: -3px; border-left: 1.5px solid var(--ink) }
.axis { display: flex; justify-content: space-between; color: var(--soft); font-size: 11px }
.interval { position: relative; display: block; min-width: 200px; height: 14px; margin: 0 5px; color: var(--tone, var(--accent)); background: linear-gradient(var(--line) 0 0) center / 100% 1px no-repeat }
.interval u { top: -10px; bottom: -10px; border-left: 1px solid var(--soft) }
.interval i { position: absolute; top: 4px; height: 6px; border-radius: 3px; background: currentColor; opacity: .4 }
.interval b { position: absolute; top: 2px; width: 10px; height: 10px; margin-left: -5px; border-radius: 50%; background: currentColor }
td:has(> .interval) { width: 40% }
.plot { display: block; max-width: 300px; margin: auto; font-size: 5px; text-anchor: middle; fill: var(--soft) }
.plot path { fill: none; stroke: var(--line); stroke-width: .5 }
.plot .ideal { stroke: var(--soft); stroke-dasharray: 2 }
.plot circle { fill: var(--accent); opacity: .85 }

.figures { display: grid; gap: 8px; grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)) }
.frame { display: flex; height: var(--frame, 150px); padding: 6px; border-radius: 8px; background: var(--well) }
.frame img { width: 100%; height: 100%; object-fit: scale-down }
.frame .absent { margin: auto; color: var(--soft); font-size: 12px; text-align: center }
.frame .absent::after { content: attr(title) }
figcaption { margin-top: 3px; color: var(--soft); font-size: 11px; text-align: center; overflow-wrap: anywhere }
.beside { display: flex; flex-wrap: wrap; gap: 12px; --frame: 200px }
.beside > * { flex: 1 1 200px; min-width: 0 }
.reasons { padding-left: 18px; font-size: 13px }
.reasons ::marker { color: var(--bad) }

dialog { width: min(1280px, 96vw); max-height: 94vh; margin: auto; padding: 0; border: 1px solid var(--line); border-radius: 14px; background: var(--card); color: inherit }
dialog::backdrop { background: #0009 }
dialog header { position: sticky; top: 0; gap: 6px; align-items: center; padding: 12px 20px; border-bottom: 1px solid var(--line); background: var(--card) }
dialog h2 { flex: 1; font: 600 17px var(--mono) }
.articles { display: grid; gap: 28px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr)); padding: 16px 20px 20px }
article, article .beside { --frame: min(48vh, 480px); min-width: 0 }
article > :is(h4, .figures) { margin-bottom: 10px }
.scores { display: grid; gap: 0 24px; grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); font-size: 13px }
.scores div { display: flex; justify-content: space-between; padding: 4px 0; border-bottom: 1px solid var(--line) }
.scores dt { color: var(--soft) }
.quoted { padding: 10px 12px; border-radius: 8px; background: var(--well); font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere }

@media (max-width: 860px) { .split { grid-template-columns: minmax(0, 1fr) } }
@media print { .toolbar, .control, .more { display: none } .card { break-inside: avoid } * { print-color-adjust: exact } }
`;
