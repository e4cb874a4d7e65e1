import { Buffer } from "node:buffer";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { DIALOG_STYLES } from "./client/dialog-styles.ts";
import type { Picture } from "./client/pictures.ts";
import { SCRIPT } from "./client/script.ts";
import { STYLES } from "./client/styles.ts";
import { TABLE_STYLES } from "./client/table-styles.ts";
import { REPORT_MARK } from "./defaults.ts";
import { type Content, json, Markup, markup } from "./parts.ts";

export interface PageParts {
  title: string;
  body: Content;
  templates: Content;
  /** What `Pictures` encoded. */
  pictures: Picture[];
}

const ZOOM = markup`<span class="joined zoom" role="group" aria-label="Zoom">
  <button data-zoom="-1" aria-label="Zoom out">−</button><button data-zoom="0">Fit</button><button data-zoom="1" aria-label="Zoom in">+</button>
</span>`;

/** Turns the difference of two pictures into red, the more opaque the greater it is, and lets compression's noise pass. */
const RED = markup`<svg width="0" height="0" aria-hidden="true"><filter id="red" color-interpolation-filters="sRGB">
  <feColorMatrix values="0 0 0 0 .9  0 0 0 0 .05  0 0 0 0 .2  .33 .33 .33 0 -.01"/><feComponentTransfer><feFuncA type="gamma" exponent=".7"/></feComponentTransfer></filter></svg>`;

const DIALOG = markup`<dialog aria-labelledby="detail-title">
  <header>
    <h2 id="detail-title"></h2><output></output>
    <span class="joined"><button data-step="-1" aria-label="Previous">←</button><button data-step="1" aria-label="Next">→</button></span>
    <button class="control" id="close" autofocus>Close</button>
  </header>
  <div class="viewer zoomable">
    <div class="tools">
      <span class="joined modes" role="group" aria-label="View">
        <button data-mode="side">Side by side</button><button data-mode="slider">Slider</button><button data-mode="overlay">Overlay</button><button data-mode="difference">Difference</button>
      </span>
      <span class="pair"><select aria-label="First picture"></select><select aria-label="Second picture"></select></span>
      <input type="range" step="0.5" aria-label="How much of the first picture shows" autocomplete="off">
      <small class="legend">The redder, the more they differ.</small>
      <label><input type="checkbox" checked autocomplete="off"> Stretch to the same shape</label>
      ${ZOOM}
    </div>
    <div class="panes"></div>
  </div>
  <div class="articles"></div>
  ${RED}
</dialog>
<template id="figure"><figure><div class="pane" tabindex="0"><div class="canvas"><div class="stack"></div></div></div><figcaption></figcaption></figure></template>
<template id="explanation"><div class="explanation zoomable"><div class="tools"><h5></h5>${ZOOM}</div></div></template>`;

/** The whole document. It holds no date, so that the same runs give the same bytes. */
export function page({ title, body, templates, pictures }: PageParts): string {
  const count = (test: (picture: Picture) => unknown) => pictures.filter(test).length;
  const links = count(({ link }) => link);
  const onlyLinked = count(({ link, data }) => link && !data);
  const reduced = count(({ size }) => size);
  // The page may load nothing but the pictures that it links to, and run no script but ours.
  const policy = `default-src 'none'; img-src data:${links > 0 ? " 'self' file:" : ""}; style-src 'unsafe-inline'; ` +
    `base-uri 'none'; script-src 'sha256-${Buffer.from(sha256(SCRIPT), "hex").toString("base64")}'`;
  const about = [
    `Made by uieval ${VERSION}.`,
    pictures.length > 0 && ` Pictures in this file: ${count(({ data }) => data)}`,
    pictures.length > 0 && (reduced > 0 ? `, ${reduced} of them reduced.` : "."),
    onlyLinked > 0 && ` Another ${onlyLinked} are links, which need it to stay where it was written.`,
  ];
  return markup`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      ${new Markup(REPORT_MARK)}
      <title>${title} · uieval report</title>
      <link rel="icon" href="data:,">
      <style>${new Markup(STYLES + TABLE_STYLES + DIALOG_STYLES)}</style>
    </head>
    <body>
      <header>
        <div><p class="brand">uieval report</p><h1>${title}</h1></div>
        <button class="control" id="theme" aria-label="Swap light and dark" title="Swap light and dark"></button>
      </header>
      <noscript>Pictures, sorting and tabs need JavaScript.</noscript>
      <p class="notices" id="moved" hidden>Some pictures are links to files that are not where this report expects them.
        Open it where it was written, or write it again with a higher <code>--embed</code>.</p>
      <main>${body}</main>
      <footer>${about}</footer>
      ${DIALOG}
      ${templates}
      <script type="application/json" id="pictures">${json(pictures)}</script>
      <script>${new Markup(SCRIPT)}</script>
    </body>
    </html>
  `.html;
}
