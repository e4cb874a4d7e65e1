export const DIALOG_STYLES = `
dialog { width: min(1600px, 97vw); max-width: none; height: 96vh; max-height: none; margin: auto; padding: 0; border: 1px solid var(--line); border-radius: 14px; background: var(--card); color: inherit; overscroll-behavior: contain; scroll-padding: 64px 0 12px }
dialog::backdrop { background: #0009 }
dialog > svg { position: absolute; top: 0 }
dialog > header { position: sticky; top: 0; z-index: 2; gap: 10px; align-items: center; padding: 10px 20px; border-bottom: 1px solid var(--line); background: var(--card) }
dialog h2 { flex: 1; max-height: 4.5em; overflow: hidden; font: 600 17px var(--mono) }
dialog output { color: var(--soft); white-space: nowrap }
.joined { display: inline-flex; flex: none; border: 1px solid var(--line); border-radius: 8px; overflow: hidden }
.joined button { min-width: 36px; padding: 6px 12px; white-space: nowrap; outline-offset: -2px }
.joined button + button { border-left: 1px solid var(--line) }
.joined button:hover { background: var(--well) }
.joined [aria-pressed=true], .joined [aria-pressed=true]:hover { background: var(--ink); color: var(--card) }
.joined [aria-disabled=true] { opacity: .35; cursor: auto }

.viewer { padding: 10px 20px 0; --height: 44vh }
.viewer:not([data-mode=side]), .viewer.zoomed { --height: 68vh }
.tools { display: flex; flex-wrap: wrap; gap: 8px 12px; align-items: center; margin-bottom: 8px; font-size: 13px }
.tools h5 { flex: 1; margin: 0; text-transform: none; letter-spacing: 0; font-size: 13px }
.tools [type=range] { flex: 0 1 200px }
.pair { display: flex; gap: 6px; min-width: 0 }
.pair select { min-width: 0 }
.zoom { margin-left: auto }
.legend { display: none; font-size: 13px }
[data-mode=difference] .legend { display: inline }
.panes { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 280px), 1fr)) }
dialog figure { display: grid; grid-template: 1fr auto / minmax(0, 1fr) }
dialog figcaption { display: flex; gap: 16px; justify-content: center; color: var(--ink); font-size: 13px }
dialog figcaption:has(> :nth-child(2)) { justify-content: space-between }
.pane { display: flex; overflow: auto; min-height: 96px; max-height: calc(var(--height) + 12px); padding: 6px; border-radius: 8px; background: var(--well); cursor: zoom-in; user-select: none }
.zoomed .pane { cursor: grab }
/* A tall page is not shrunk to fit, but scrolls. */
.canvas { position: relative; flex: none; width: calc(var(--zoom, 1) * min(100%, var(--height) * max(var(--aspect, 9), .7))); margin: auto }
.stack { position: relative; display: grid; grid-template-columns: minmax(0, 1fr); align-items: start; isolation: isolate; overflow: hidden }
.stack > * { grid-area: 1 / 1; width: 100% }
/* The dialog keeps its height, and so its place, while the next item's pictures load. */
.stack > img { aspect-ratio: auto 2 }
.stack .absent { padding: 12px; font-size: 14px; cursor: auto }
.stack:has(img) { background: #fff; box-shadow: 0 0 0 1px var(--ring) }
.stack:has(.absent) { gap: 0; background: none; box-shadow: none }
.stack:has(.absent) > * { grid-area: auto; clip-path: none !important; opacity: 1 !important; mix-blend-mode: normal !important; position: static !important }
.zoomed .stack img { image-rendering: pixelated }
.viewer:has([type=checkbox]:checked) .stack > img + img { position: absolute; inset: 0; height: 100% }
[data-mode=slider] .stack > img + img { clip-path: inset(0 0 0 var(--at)) }
[data-mode=overlay] .stack > img + img { opacity: calc(100% - var(--at)) }
[data-mode=difference] .stack:not(:has(.absent)) { filter: url(#red); box-shadow: none }
[data-mode=difference] .stack > img + img { mix-blend-mode: difference }
[data-mode=difference] .canvas:not(:has(.absent)) { background: #fff }
img.faded { position: absolute; width: 100%; filter: grayscale(1); opacity: .2 }
.canvas:has(.absent) :is(.faded, .divider), .canvas > .absent { display: none }
.divider { position: absolute; inset: 0 auto 0 var(--at); width: 32px; margin-left: -16px; background: linear-gradient(90deg, transparent 14px, #0007 0 15px, #fff 0 17px, #0007 0 18px, transparent 0); cursor: ew-resize; touch-action: none }
.divider::after { content: "↔"; position: sticky; top: min(45%, 120px); display: block; height: 32px; border-radius: 50%; background: #fff; box-shadow: 0 0 0 1px #0007; color: #000; line-height: 30px; text-align: center }

.articles { display: flex; flex-wrap: wrap; gap: 8px 28px; padding: 14px 20px 20px }
.articles > article { flex: 1 1 380px; min-width: 0 }
.articles > section { flex: 1 1 100%; min-width: 0 }
article > h4 { margin-bottom: 8px }
.scores { display: grid; gap: 4px; grid-template-columns: repeat(auto-fill, minmax(148px, 1fr)); margin-top: 8px }
.scores > * { display: grid; grid-template-columns: auto 1fr; gap: 0 8px; align-items: baseline; padding: 4px 10px; border: 1px solid var(--line); border-radius: 8px; font-size: 12px; text-align: left }
.scores b { font-size: 15px }
.scores span { grid-column: 1 / -1 }
.scores small { font-size: 11px; text-align: right }
.scores button:hover { border-color: var(--accent) }
.scores [aria-pressed=true] { border-color: var(--accent); box-shadow: inset 0 0 0 1px var(--accent) }
.explanation { margin-top: 12px; --height: 78vh }
.explanation:not(.zoomed) .pane { max-height: none }
.explanation .canvas { width: calc(var(--zoom, 1) * 100%) }
.explanation figcaption { font-size: 0 }
.explanation figcaption small { font-size: 12px }
.tools label { display: flex; gap: 6px; align-items: center }
.words .badge { font: 12px/20px var(--mono) }
pre.code { counter-reset: line }
pre.code span { display: block; padding-left: 5ch; counter-increment: line }
pre.code span::before { content: counter(line); float: left; width: 4ch; margin-left: -5ch; color: var(--soft); text-align: right }

@media (max-width: 640px) {
  dialog { width: 100vw; height: 100dvh; border: 0; border-radius: 0 }
  dialog > header, .viewer, .articles { padding-inline: 12px }
  .viewer, .viewer:not([data-mode=side]), .viewer.zoomed { --height: 60vh }
  .modes { flex: 1 1 100% }
  .modes button { flex: auto; padding-inline: 4px }
  .joined button { padding-block: 8px }
  /* Each of its three cards is then as wide as the screen. */
  .explanation .canvas:has(img) { width: calc(var(--zoom, 1) * 290%) }
}
`;
