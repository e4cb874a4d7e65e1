export const STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0f1217);
  --card: light-dark(#fff, #181c23);
  --well: light-dark(#eef0f4, #222833);
  --ring: light-dark(#0000001f, #ffffff1f);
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
  font: 14px/1.5 Inter, -apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", sans-serif; font-variant-numeric: tabular-nums;
}
button, input, select { font: inherit; color: inherit; accent-color: var(--accent) }
select { max-width: 100% }
button { padding: 0; border: 0; background: none; cursor: pointer }
small, .lead, footer { color: var(--soft); font-weight: 400 }
code, .id, .quoted { font-family: var(--mono) }
h1, h2, h4, dt, dd, li, .id, .badge, .lead, .prose, [role=tab] { overflow-wrap: anywhere }
h1 { font-size: 28px; line-height: 1.2; letter-spacing: -.02em }
h3 { font-size: 18px; letter-spacing: -.01em; margin-bottom: 10px }
h3:focus { outline: 0 }
h4 { font-size: 14px }
h5, .brand { font-size: 11px; font-weight: 600; letter-spacing: .07em; text-transform: uppercase; color: var(--soft) }
h5 { margin: 16px 0 4px }
header { display: flex; gap: 12px; align-items: baseline; justify-content: space-between }
body > header { margin-bottom: 12px; align-items: start }
footer { margin-top: 48px; font-size: 12px }
.brand { color: var(--accent) }
.block { margin-top: 36px; scroll-margin-top: 48px }
nav + .block { margin-top: 12px }
.lead { margin: -8px 0 12px }
.control, .toolbar input, select { padding: 6px 12px; border: 1px solid var(--line); border-radius: 8px; background: var(--card) }
.control { white-space: nowrap }
#theme { flex: none; width: 36px; height: 36px; padding: 9px }
#theme::before { content: ""; display: block; height: 100%; box-sizing: border-box; border: 1.5px solid; border-radius: 50%; background: linear-gradient(90deg, currentColor 50%, transparent 0) }
nav { position: sticky; top: 0; z-index: 3; display: flex; flex-wrap: wrap; gap: 0 20px; background: var(--page) }
nav button { padding: 10px 0; color: var(--soft); font-size: 13px; outline-offset: -2px }
nav button:only-child { display: none }
nav button:hover { color: var(--accent) }
.control:hover, .more:hover { background: var(--well) }

.card { background-color: var(--card); border: 1px solid var(--line); border-radius: 12px; min-width: 0 }
.cards { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 288px), 1fr)) }
.cards.wide { grid-template-columns: repeat(auto-fill, minmax(min(100%, 520px), 1fr)) }
.cards.panels { grid-template-columns: repeat(auto-fit, minmax(min(100%, 280px), 1fr)); margin-top: 12px }
.cards.panels > .scroll { margin: 0 }
.panels > .metric { display: flex; flex-direction: column }
.panels .histogram { flex: 1; min-height: 80px }
.panels .metric .scroll { margin: auto 0; padding-top: 8px }
.rest { display: contents }
.all { grid-column: 1 / -1; justify-self: center; color: var(--accent) }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 8px 0 12px }
.tiles > * { flex: 1 1 160px }
.tiles .card, .metric, .case { padding: 14px 16px }
.tiles dt { color: var(--soft); font-size: 13px }
.tiles dd { font-size: 24px; font-weight: 600; letter-spacing: -.01em; color: var(--tone) }
.tiles small { font-size: 13px; letter-spacing: 0; display: inline-block; margin-left: 2px }
.metric strong { font-size: 20px; line-height: 1 }
.metric p { color: var(--soft); font-size: 12px }
.case strong { white-space: nowrap }
.case > * + * { margin-top: 10px }
.notices { margin: 8px 0; padding: 10px 16px; list-style: none; border-left: 3px solid var(--warn); border-radius: 4px 12px 12px 4px; background: color-mix(in srgb, light-dark(#ffb400, #f0bb5a) 13%, var(--card)) }
.badge { padding: 1px 8px; border-radius: 10px; font-size: 12px; font-weight: 500; color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent) }
td .badge { white-space: nowrap }
.good { --tone: var(--good) } .bad { --tone: var(--bad) } .warn { --tone: var(--warn) } .plain { --tone: var(--soft) }
.tags { display: flex; flex-wrap: wrap; gap: 4px }
.id { color: var(--accent); font-weight: 600; text-align: left }
.id:hover { text-decoration: underline }
.id:disabled { color: inherit; cursor: auto; text-decoration: none }
.link { color: var(--accent); text-align: inherit }
.link:hover { text-decoration: underline }
.lead code { color: var(--ink); font-size: 12px }
.case { scroll-margin: 52px }
.case.current { outline: 2px solid var(--accent) }
.case :is(img, .tags) { cursor: pointer }
.card + .scroll, .cards + .scroll, [role=tabpanel] + .scroll, .signature { margin-top: 12px }
.signature { color: var(--soft); font: 12px/1.5 var(--mono); overflow-wrap: anywhere }
.best { color: var(--accent) }
.prose { color: var(--soft); font-size: 13px }

[role=tablist] { display: flex; flex-wrap: wrap; gap: 4px; margin: 12px 0 }
.block + [role=tablist] { margin-top: 36px }
[role=tab] { padding: 4px 10px; border-radius: 8px; color: var(--soft); font-size: 13px }
[role=tab]:hover { background: var(--line) }
[role=tab][aria-selected=true] { background: var(--ink); color: var(--page) }
main > [role=tablist] { gap: 0 28px; margin-bottom: 0; box-shadow: inset 0 -1px var(--line) }
main > [role=tablist] small { display: block; font-size: 11px; line-height: 1.2; letter-spacing: .05em; text-transform: uppercase }
main > [role=tablist] [role=tab] { padding: 8px 0; border-radius: 0; background: none; font-size: 15px; font-weight: 600; text-align: left }
main > [role=tablist] [aria-selected=true] { color: var(--ink); box-shadow: inset 0 -2px var(--accent) }

.histogram { position: relative; display: flex; gap: 2px; align-items: end; height: 56px; margin-top: 12px; border-bottom: 1px solid var(--line) }
.histogram i { flex: 1; border-radius: 2px 2px 0 0; background: var(--accent); opacity: .75 }
.histogram u, .interval u { position: absolute; top: -3px; bottom: -3px; border-left: 1.5px solid var(--ink) }
.axis { display: flex; justify-content: space-between; color: var(--soft); font-size: 11px }
.interval { position: relative; display: block; min-width: 200px; height: 14px; margin: 0 5px; color: var(--tone, var(--accent)); background: linear-gradient(var(--line) 0 0) center / 100% 1px no-repeat }
.interval u { top: -10px; bottom: -10px; border-left: 1px solid var(--soft) }
.interval i { position: absolute; top: 4px; height: 6px; border-radius: 3px; background: currentColor; opacity: .4 }
.interval b { position: absolute; top: 2px; width: 10px; height: 10px; margin-left: -5px; border-radius: 50%; background: currentColor }
td:has(> .interval) { width: 40% }
.plot { display: block; width: 100%; max-width: 230px; margin: 4px auto 0; font-size: 6px; text-anchor: middle; fill: var(--soft) }
.plot.large { max-width: 340px; margin: auto; font-size: 4.5px }
.plot path { fill: none; stroke: var(--line); stroke-width: .5 }
.plot .ideal { stroke: var(--soft); stroke-dasharray: 2 }
.plot circle { fill: var(--accent); opacity: .85 }

.figures { display: grid; gap: 8px; grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)) }
.frame { display: flex; height: var(--frame, 136px); padding: 6px; border-radius: 8px; background: var(--well) }
.frame img { max-width: 100%; max-height: 100%; margin: auto; border-radius: 2px; box-shadow: 0 0 0 1px var(--ring) }
.absent { margin: auto; color: var(--soft); font-size: 12px; text-align: center; overflow-wrap: anywhere }
.absent::after { content: attr(title) }
img[src] { background: #fff }
figcaption { margin-top: 3px; color: var(--soft); font-size: 11px; text-align: center; overflow-wrap: anywhere }
.beside { display: flex; flex-wrap: wrap; gap: 12px; --frame: 200px }
.beside > * { flex: 1 1 200px; min-width: 0 }
.reasons { padding-left: 18px; font-size: 13px }
.reasons ::marker { color: var(--bad) }

.facts { display: grid; gap: 0 32px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 210px), 1fr)); font-size: 13px }
.facts div { display: flex; gap: 16px; justify-content: space-between; padding: 4px 0; border-bottom: 1px solid var(--line) }
.facts dt { color: var(--soft) }
.settings { padding: 10px 16px }
.settings .facts { grid-template-columns: 1fr }
.settings .facts div { display: grid; grid-template-columns: minmax(110px, 1fr) 4fr }
.settings .facts div:last-child { border: 0 }
.settings dd { font: 12px/20px var(--mono) }
.quoted { padding: 10px 12px; border-radius: 8px; background: var(--well); font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere }
.code { max-height: 420px; margin: 0; overflow: auto; tab-size: 2 }

@media (max-width: 640px) {
  body { padding-top: 20px }
  h1 { font-size: 22px }
  nav, [role=tablist] { flex-wrap: nowrap; overflow-x: auto; white-space: nowrap }
  [role=tab] { flex: none; outline-offset: -2px }
  .tiles dd { font-size: 18px }
  th:empty, td:has(> .interval) { padding: 0; width: 0 }
  .interval { display: none }
  .figures { grid-template-columns: 1fr }
  .frame { height: auto; min-height: 64px }
  .frame img { width: 100%; max-height: 60vh; object-fit: contain; box-shadow: none }
}
@media print { .items .scroll { max-height: none } nav, .toolbar, .control, .more { display: none } .card { break-inside: avoid } * { print-color-adjust: exact } }
`;
